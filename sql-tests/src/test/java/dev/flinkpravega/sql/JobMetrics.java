package dev.flinkpravega.sql;

import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import org.apache.flink.api.common.JobID;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.Metric;
import org.apache.flink.metrics.MetricConfig;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.metrics.reporter.MetricReporter;
import org.apache.flink.metrics.reporter.MetricReporterFactory;

/**
 * Keeps the names of the connector's metrics, and the counts with which they ended, for the shared
 * cluster.
 */
public final class JobMetrics implements MetricReporter, MetricReporterFactory {
  private static final Map<String, Map<String, List<Counter>>> BY_JOB = new ConcurrentHashMap<>();
  private static final Map<Metric, String> COPIES = new ConcurrentHashMap<>();

  /** For each subtask of the job's sources. */
  public static List<Long> counts(JobID job, String name) {
    return BY_JOB.get(job.toString()).get(name).stream()
        .map(Counter::getCount)
        .collect(Collectors.toList());
  }

  /** The rows of each copy that the job's lookup joins have now. */
  static List<Long> lookupRows(JobID job) {
    return COPIES.entrySet().stream()
        .filter(copy -> copy.getValue().equals(job.toString()))
        .map(copy -> (Long) ((Gauge<?>) copy.getKey()).getValue())
        .collect(Collectors.toList());
  }

  public static Set<String> names(JobID job) {
    return BY_JOB.getOrDefault(job.toString(), Map.of()).keySet();
  }

  @Override
  public void notifyOfAddedMetric(Metric metric, String name, MetricGroup group) {
    Map<String, String> scope = group.getAllVariables();
    boolean ofLookup = group.getMetricIdentifier(name).endsWith(".pravega." + name);
    if (name.equals("lookupRows")) {
      COPIES.put(metric, scope.get("<job_id>"));
    }
    if (ofLookup || scope.getOrDefault("<operator_name>", "").startsWith("Source")) {
      List<Counter> counters =
          BY_JOB
              .computeIfAbsent(scope.get("<job_id>"), job -> new ConcurrentHashMap<>())
              .computeIfAbsent(
                  ofLookup ? "pravega." + name : name, first -> new CopyOnWriteArrayList<>());
      // Any other metric would keep its task in memory.
      if (metric instanceof Counter
          && Set.of("numBytesSkipped", "numRowsSkipped", "numBytesIn").contains(name)) {
        counters.add((Counter) metric);
      }
    }
  }

  @Override
  public MetricReporter createMetricReporter(Properties properties) {
    return this;
  }

  @Override
  public void notifyOfRemovedMetric(Metric metric, String name, MetricGroup group) {
    COPIES.remove(metric);
  }

  @Override
  public void open(MetricConfig config) {}

  @Override
  public void close() {}
}
