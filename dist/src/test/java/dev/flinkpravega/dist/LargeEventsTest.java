package dev.flinkpravega.dist;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.localflink.Flink;
import dev.flinkpravega.localflink.Session;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The task manager has the heap of Flink's default configuration. */
@Tag("extended")
class LargeEventsTest {
  private static Deployment deployment;

  @BeforeAll
  static void start() {
    deployment =
        new Deployment(Deployment.withJar(Flink.fromMaven()).slots(1).taskHeapMegabytes(384));
  }

  @AfterAll
  static void stop() {
    deployment.close();
  }

  private static String table(LocalPravega server, PlainClient client, String options) {
    return String.format(
        "CREATE TABLE t (s STRING) WITH ('connector' = 'pravega', 'format' = 'json', 'controller-uri' = '%s', 'stream' = '%s/t'%s)",
        server.controllerUri(), client.scope(), options);
  }

  @ParameterizedTest
  @CsvSource({"600, 1100000, 300", "100, 7000000, 100"})
  @Tag("slow")
  void eventsInManySegmentsAreReadInBoundedMemory(int events, int length, int segments) {
    try (LocalPravega server =
            LocalPravega.builder().heapMegabytes(4096).cacheMegabytes(1536).start();
        PlainClient client = new PlainClient(server);
        Session session =
            deployment.gateway().openSession(Map.of("execution.runtime-mode", "batch"))) {
      client.createStream("t", segments);
      byte[] event = ("{\"s\":\"" + "x".repeat(length) + "\"}").getBytes(UTF_8);
      client.writeBytes("t", events, Integer::toString, n -> event);
      session.execute(table(server, client, ""));

      assertThat(session.execute("SELECT SUM(CAST(CHAR_LENGTH(s) AS BIGINT)) FROM t"))
          .containsExactly(Long.toString((long) events * length));
    }
  }

  @Test
  void whatCanBeWrittenCanBeReadAndALargerRowIsRefused() {
    try (PlainClient client = new PlainClient(LocalPravega.shared());
        Session session =
            deployment
                .gateway()
                .openSession(Map.of("execution.runtime-mode", "batch", "table.dml-sync", "true"))) {
      client.createStream("t", 1);
      session.execute(table(LocalPravega.shared(), client, ", 'sink.semantic' = 'at-least-once'"));
      session.execute(
          "CREATE TABLE seed (n INT) WITH ('connector' = 'datagen', 'number-of-rows' = '1', 'fields.n.min' = '0', 'fields.n.max' = '0')");
      int longest = (16 << 20) - "{\"s\":\"\"}".length();

      session.execute("INSERT INTO t SELECT REPEAT('x', n + " + longest + ") FROM seed");
      assertThatThrownBy(
              () ->
                  session.execute(
                      "INSERT INTO t SELECT REPEAT('x', n + " + (longest + 1) + ") FROM seed"))
          .hasMessageContaining("'connection.max-event-size'");

      assertThat(session.execute("SELECT CHAR_LENGTH(s) FROM t"))
          .containsExactly(Integer.toString(longest));
    }
  }
}
