package dev.flinkpravega.dist;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.localflink.Flink;
import dev.flinkpravega.localflink.Session;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class LargeLookupTest {
  private static final int HEAP_MEGABYTES = 192;
  private static final int FRAMEWORK_MEGABYTES = 128;
  private static final int ROW_BYTES = 2000;
  private static final int ROWS = 10 * (HEAP_MEGABYTES << 20) / ROW_BYTES;

  @Test
  @Timeout(value = 15, unit = TimeUnit.MINUTES)
  void aTableOfTenTimesTheHeapIsLookedUp(@TempDir Path storage) {
    try (LocalPravega server =
            LocalPravega.builder()
                .heapMegabytes(4096)
                .cacheMegabytes(2048)
                .property("pravegaservice.storage.impl.name", "FILESYSTEM")
                .property("filesystem.root", storage.toString())
                .start();
        PlainClient pravega = new PlainClient(server);
        Deployment flink =
            new Deployment(
                Deployment.withJar(Flink.fromMaven())
                    .slots(1)
                    .taskHeapMegabytes(HEAP_MEGABYTES - FRAMEWORK_MEGABYTES)
                    .environment("PRAVEGA_CONTROLLER_URI", server.controllerUri().toString()));
        Session session = flink.openSession()) {
      String padding = "x".repeat(ROW_BYTES);
      pravega.createStream("wide", 1);
      pravega.createStream("keys", 1);
      // The keys come in no order.
      pravega.write(
          "wide", ROWS, i -> "", i -> "{\"k\":" + i * 7919L % ROWS + ",\"v\":\"" + padding + "\"}");
      pravega.write("keys", 2000, i -> "", i -> "{\"k\":" + (long) i * (ROWS / 1000) + "}");
      String options =
          " WITH ('connector' = 'pravega', 'format' = 'json', 'scope' = '"
              + pravega.scope()
              + "', 'stream' = ";
      session.execute(
          "CREATE TABLE wide (k BIGINT PRIMARY KEY NOT ENFORCED, v STRING)" + options + "'wide')");
      session.execute(
          "CREATE TABLE keys (k BIGINT, now AS PROCTIME())"
              + options
              + "'keys', 'scan.bounded.mode' = 'latest')");
      session.execute(
          "CREATE TABLE found (k BIGINT, size INT)"
              + options
              + "'found', 'stream.auto-create' = 'true')");

      long start = System.nanoTime();
      session
          .submit(
              "INSERT INTO found SELECT keys.k, CHAR_LENGTH(v) FROM keys JOIN wide FOR SYSTEM_TIME AS OF keys.now ON keys.k = wide.k")
          .awaitStatus("FINISHED", Duration.ofMinutes(10));
      System.out.printf("%,d rows in %d s%n", ROWS, (System.nanoTime() - start) / 1_000_000_000);

      assertThat(pravega.readAll("found"))
          .hasSize((ROWS - 1) / (ROWS / 1000) + 1)
          .allMatch(row -> row.endsWith(":" + ROW_BYTES + "}"));
    }
  }
}
