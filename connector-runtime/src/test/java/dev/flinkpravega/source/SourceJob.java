package dev.flinkpravega.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.Metric;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.executiongraph.AccessExecutionGraph;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.testutils.InMemoryReporter;

/** A running job: a source, a {@link Probe} and {@link CommittedRows}, all in one chain. */
final class SourceJob {
  private final MiniCluster cluster;
  private final InMemoryReporter reporter;
  private final JobID id;
  private final Path directory;

  SourceJob(MiniCluster cluster, InMemoryReporter reporter, JobGraph graph, Path directory) {
    this.cluster = cluster;
    this.reporter = reporter;
    this.directory = directory;
    id = cluster.submitJob(graph).join().getJobID();
  }

  private AccessExecutionGraph graph() {
    return cluster.getExecutionGraph(id).join();
  }

  /** Waits for a condition, and fails at once with the job's own failure if it has one. */
  void until(String what, Callable<Boolean> condition) {
    await(what)
        .pollInSameThread()
        .pollInterval(Duration.ofMillis(20))
        .atMost(Duration.ofSeconds(Long.getLong("test.patience", 90)))
        .until(
            () -> {
              if (status() == JobStatus.FAILED) {
                throw new AssertionError(graph().getFailureInfo().getExceptionAsString());
              }
              return condition.call();
            });
  }

  JobStatus status() {
    return cluster.getJobStatus(id).join();
  }

  void awaitRunning() {
    until(
        "all tasks run",
        () -> {
          List<ExecutionState> states = new ArrayList<>();
          graph().getAllExecutionVertices().forEach(task -> states.add(task.getExecutionState()));
          return !states.isEmpty() && states.stream().allMatch(ExecutionState.RUNNING::equals);
        });
  }

  long completedCheckpoints() {
    return Optional.ofNullable(graph().getCheckpointStatsSnapshot())
        .map(stats -> stats.getCounts().getNumberOfCompletedCheckpoints())
        .orElse(0L);
  }

  /** Of the last ten. */
  long medianCheckpointMillis() {
    long[] times =
        graph().getCheckpointStatsSnapshot().getHistory().getCheckpoints().stream()
            .filter(checkpoint -> checkpoint.getStatus().isCompleted())
            .mapToLong(checkpoint -> checkpoint.getEndToEndDuration())
            .sorted()
            .toArray();
    return times[times.length / 2];
  }

  long failedCheckpoints() {
    return graph().getCheckpointStatsSnapshot().getCounts().getNumberOfFailedCheckpoints();
  }

  /** Waits for a checkpoint that begins after this call, and for one more to follow its commit. */
  void awaitCheckpoint() {
    long target = completedCheckpoints() + 3;
    until("checkpoints complete", () -> completedCheckpoints() >= target);
  }

  void awaitFinished() {
    until("the job finishes", () -> status() == JobStatus.FINISHED);
  }

  /** The job's failure, with all its causes. */
  String awaitFailure() {
    await("the job fails")
        .atMost(Duration.ofSeconds(90))
        .until(() -> status().isGloballyTerminalState());
    assertThat(status()).isEqualTo(JobStatus.FAILED);
    return graph().getFailureInfo().getExceptionAsString();
  }

  String savepoint() {
    awaitRunning();
    return cluster
        .triggerSavepoint(id, directory.toUri().toString(), false, SavepointFormatType.CANONICAL)
        .join();
  }

  String stopWithSavepoint() {
    awaitRunning();
    String path =
        cluster
            .stopWithSavepoint(
                id, directory.toUri().toString(), false, SavepointFormatType.CANONICAL)
            .join();
    awaitFinished();
    return path;
  }

  /** The values of a counter or gauge, one per subtask or operator that has it. */
  List<Long> metric(String name) {
    List<Long> values = new ArrayList<>();
    for (MetricGroup group : reporter.findOperatorMetricGroups(id, "Source: pravega")) {
      Metric metric = reporter.getMetricsByGroup(group).get(name);
      if (metric != null) {
        values.add(
            metric instanceof Counter
                ? ((Counter) metric).getCount()
                : ((Number) ((Gauge<?>) metric).getValue()).longValue());
      }
    }
    return values;
  }

  long total(String name) {
    return metric(name).stream().mapToLong(Long::longValue).sum();
  }

  void cancel() {
    if (!status().isGloballyTerminalState()) {
      cluster.cancelJob(id).exceptionally(alreadyEnded -> null).join();
    }
    await("the job ends")
        .pollInterval(Duration.ofMillis(20))
        .atMost(Duration.ofSeconds(60))
        .until(() -> status().isGloballyTerminalState());
  }
}
