package dev.flinkpravega.dist;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.flinkpravega.local.ChildProcess;
import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.Loopback;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.localflink.Flink;
import dev.flinkpravega.localflink.FlinkCluster;
import dev.flinkpravega.localflink.Session;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URLConnection;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** Flink's Prometheus reporter has each metric and label that the files in monitoring/ name. */
@Tag("extended")
class MonitoringFilesTest {
  private static final String OPERATOR = "flink_taskmanager_job_task_operator_";
  private static final Pattern METRIC = Pattern.compile("\\b(flink_\\w+)");

  /** In a grouping, a selector, an alert's text, a panel's legend and a dashboard's variable. */
  private static final List<Pattern> LABELS =
      Stream.of(
              "\\b(?:by|on) \\(([\\w, ]+)\\)",
              "[{,] ?(\\w+)(?:=|!=|!~)",
              "\\$labels\\.(\\w+)",
              "\\{\\{(\\w+)}}",
              "label_values\\(\\w+, (\\w+)\\)")
          .map(Pattern::compile)
          .collect(Collectors.toList());

  private final List<Integer> ports = List.of(ChildProcess.freePort(), ChildProcess.freePort());

  @TempDir private Path directory;

  @Test
  void runningJobsReportWhatTheDashboardAndTheAlertsName() throws IOException {
    List<String> queries = queries();
    try (Deployment deployment = new Deployment(withReporter());
        Session session = deployment.openSession();
        PlainClient pravega = new PlainClient(LocalPravega.shared())) {
      startJobs(session, pravega);

      Deployment.await()
          .atMost(Duration.ofMinutes(1))
          .untilAsserted(
              () -> {
                List<String> samples = scrape();
                assertThat(queries.stream().flatMap(query -> missing(query, samples).stream()))
                    .isEmpty();
                assertThat(total(OPERATOR + "numRecordsInErrors", samples)).isEqualTo(1);
                assertThat(total(OPERATOR + "numDeadLetters", samples)).isEqualTo(1);
                assertThat(total(OPERATOR + "pravega_numDecodeErrors", samples)).isEqualTo(1);
                assertThat(total(OPERATOR + "numBytesIn", samples)).isPositive();
                assertThat(total(OPERATOR + "numRecordsSend", samples)).isEqualTo(1);
                assertThat(total(OPERATOR + "pravega_commits", samples)).isEqualTo(1);
                assertThat(total("flink_jobmanager_\\w+_numFailingTables", samples)).isEqualTo(1);
              });
      assertThat(missing("sum by (absent) (flink_jobmanager_job_numRestarts) + flink_no", scrape()))
          .containsExactly("flink_jobmanager_job_numRestarts{absent}", "flink_no");
      if (OS.LINUX.isCurrentOs()) {
        assertThat(Loopback.listeners(ProcessHandle.current()))
            .filteredOn(address -> ports.contains(address.getPort()))
            .hasSize(2)
            .allMatch(address -> address.getAddress().isLoopbackAddress());
      }
    }
  }

  private FlinkCluster.Builder withReporter() throws IOException {
    FlinkCluster.Builder cluster =
        Deployment.withJar(Flink.fromMaven())
            .plugin(Jars.downloaded("flink-metrics-prometheus"))
            .lib(Jars.pack(directory.resolve("loopback.jar"), LoopbackHttp.class, Map.of()));
    LoopbackHttp.JVM_OPTIONS.forEach(cluster::jvmOption);
    OtherTools.block("Prometheus and Grafana", "yaml")
        .replace("9249-9259", ports.get(0) + "," + ports.get(1))
        .lines()
        .map(line -> line.split(": "))
        .forEach(option -> cluster.config(option[0], option[1]));
    return cluster;
  }

  /** A source, a lookup join and a sink with a bad event each to read, and a failing table. */
  private static void startJobs(Session session, PlainClient pravega) {
    Stream.of(
            "CREATE CATALOG p WITH ('type' = 'pravega', 'default-database' = '%s')",
            "USE CATALOG p",
            "CREATE TABLE orders (product INT, arrival AS PROCTIME()) WITH ("
                + "'scan.on-decode-error' = 'dead-letter', 'scan.dead-letter.stream' = 'bad')",
            "CREATE TABLE products (id INT PRIMARY KEY NOT ENFORCED, cents INT)"
                + " WITH ('scan.on-decode-error' = 'skip')",
            "CREATE TABLE prices (cents INT)",
            "CREATE TABLE missing (n INT) WITH ('scan.streams' = 'nowhere')")
        .forEach(statement -> session.execute(String.format(statement, pravega.scope())));
    pravega.write("products", "{\"id\":1,\"cents\":250}", "rubbish");
    pravega.write("orders", "{\"product\":1}", "rubbish");
    session.submit(
        "INSERT INTO prices SELECT p.cents FROM orders AS o"
            + " JOIN products FOR SYSTEM_TIME AS OF o.arrival AS p ON o.product = p.id");
    session.execute("CALL sys.maintain('" + pravega.scope() + "')");
  }

  /** The text of each alert, each query of a panel with its legend, and each variable's query. */
  private static List<String> queries() throws IOException {
    List<String> queries = new ArrayList<>();
    String alerts = Files.readString(Path.of("monitoring/prometheus-alerts.yml"));
    Stream.of(alerts.split("- alert: ")).skip(1).forEach(queries::add);
    int rules = queries.size();
    JsonNode dashboard =
        new ObjectMapper().readTree(Path.of("monitoring/grafana-dashboard.json").toFile());
    for (JsonNode target : dashboard.findParents("expr")) {
      queries.add(target.path("expr").asText() + " " + target.path("legendFormat").asText());
    }
    for (JsonNode variable : dashboard.at("/templating/list")) {
      if (variable.path("type").asText().equals("query")) {
        queries.add(variable.path("query").asText());
      }
    }
    assertThat(rules).isPositive().isLessThan(queries.size());
    assertThat(queries).allMatch(query -> METRIC.matcher(query).find());
    return queries;
  }

  /** The query's metrics that are not reported, and its labels that one of its metrics lacks. */
  private static Set<String> missing(String query, List<String> samples) {
    Set<String> missing = new TreeSet<>();
    for (String metric : names(METRIC, query)) {
      List<String> series = series(metric, samples);
      if (series.isEmpty()) {
        missing.add(metric);
      }
      for (Pattern use : LABELS) {
        for (String label : names(use, query)) {
          if (!series.stream().allMatch(sample -> sample.matches(".*[{,]" + label + "=\".*"))) {
            missing.add(metric + "{" + label + "}");
          }
        }
      }
    }
    return missing;
  }

  private static Set<String> names(Pattern pattern, String text) {
    return pattern
        .matcher(text)
        .results()
        .flatMap(found -> Stream.of(found.group(1).split(", *")))
        .collect(Collectors.toSet());
  }

  private static List<String> series(String metricPattern, List<String> samples) {
    Pattern start = Pattern.compile(metricPattern + "\\{");
    return samples.stream()
        .filter(sample -> start.matcher(sample).lookingAt())
        .collect(Collectors.toList());
  }

  /** Leaves out the maintenance job's subtasks, which read the same streams. */
  private static double total(String metricPattern, List<String> samples) {
    return series(metricPattern, samples).stream()
        .filter(sample -> !sample.matches("flink_taskmanager.*job_name=\"Maintain.*"))
        .mapToDouble(sample -> Double.parseDouble(sample.substring(sample.lastIndexOf(' '))))
        .sum();
  }

  private List<String> scrape() throws IOException {
    List<String> samples = new ArrayList<>();
    for (int port : ports) {
      URLConnection reporter =
          URI.create("http://127.0.0.1:" + port + "/metrics").toURL().openConnection();
      reporter.setReadTimeout(30_000);
      try (InputStream in = reporter.getInputStream()) {
        new String(in.readAllBytes(), UTF_8).lines().forEach(samples::add);
      }
    }
    return samples;
  }
}
