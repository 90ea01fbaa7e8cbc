package dev.flinkpravega.dist;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.localflink.Job;
import dev.flinkpravega.localflink.Session;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** An exactly-once copy of numbered rows from stream "input" to stream "output". */
final class Pipeline {
  static final String INSERT = "INSERT INTO target SELECT k, n FROM origin";
  static final int KEYS = 10;

  private final PlainClient pravega;
  private final String options;
  private int written;

  Pipeline(PlainClient pravega) {
    this(pravega, "");
  }

  /** The options, each followed by a comma, go into both tables. */
  Pipeline(PlainClient pravega, String options) {
    this.pravega = pravega;
    this.options = options;
    pravega.createStream("input", 2);
    pravega.createStream("output", 2);
  }

  static String row(int n) {
    return "{\"k\":\"k" + n % KEYS + "\",\"n\":" + n + "}";
  }

  List<String> tables() {
    return List.of(
        table("origin", "'stream' = 'input'"),
        table("target", "'stream' = 'output',  'sink.routing-key.field.name' = 'k'"));
  }

  String table(String name, String moreOptions) {
    return String.format(
        "CREATE TABLE %s (k STRING, n INT) WITH ('connector' = 'pravega', 'format' = 'json',"
            + " 'scope' = '%s', %s %s)",
        name, pravega.scope(), options, moreOptions);
  }

  /** The whole pipeline for the SQL client. It ends once the input is sealed. */
  String script() {
    return "SET 'table.dml-sync' = 'true';\nSET 'parallelism.default' = '2';\n"
        + String.join(";\n", tables())
        + (";\n" + INSERT + ";\n");
  }

  void write(int rows) {
    int first = written;
    pravega.write("input", rows, i -> "k" + (first + i) % KEYS, i -> row(first + i));
    written += rows;
  }

  /** Runs the job while rows arrive and the input scales, until the input is sealed. */
  void runIn(Session session) {
    write(1000);
    Job job = submit(session);
    awaitCopied(job);
    pravega.scale("input", 3);
    write(1000);
    finish(job);
  }

  Job submit(Session session) {
    tables().forEach(session::execute);
    session.set("parallelism.default", "2");
    return session.submit(INSERT);
  }

  void awaitCopied(Job job) {
    awaitCopied(job, Deployment.PATIENCE);
  }

  void awaitCopied(Job job, Duration limit) {
    Deployment.await()
        .atMost(limit)
        .until(() -> job.hasEnded() || pravega.readAll("output").size() >= written);
    assertThat(job.exceptions()).isEmpty();
  }

  void finish(Job job) {
    pravega.seal("input");
    job.awaitStatus("FINISHED", Deployment.PATIENCE);
    assertCopied();
  }

  /** Every row is there once and in its key's order, and no reader group is left. */
  void assertCopied() {
    assertThat(byKey(pravega.readAll("output")))
        .isEqualTo(
            byKey(
                IntStream.range(0, written).mapToObj(Pipeline::row).collect(Collectors.toList())));
    Deployment.await().untilAsserted(() -> assertThat(pravega.readerGroups()).isEmpty());
  }

  static Map<String, List<String>> byKey(List<String> rows) {
    return rows.stream().collect(Collectors.groupingBy(row -> row.substring(0, row.indexOf(','))));
  }
}
