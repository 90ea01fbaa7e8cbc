package dev.flinkpravega.dist;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.local.Waits;
import dev.flinkpravega.localflink.Flink;
import dev.flinkpravega.localflink.Operation;
import dev.flinkpravega.localflink.Session;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class LargeOverwriteTest {
  private static final int KEYS = Integer.getInteger("overwrite.keys", 20_000_000);

  /** With the framework's 128 MB, that is the heap of a task manager of Flink's default size. */
  private static final int TASK_HEAP_MEGABYTES = 384;

  @Test
  @Timeout(value = 30, unit = TimeUnit.MINUTES)
  void tableOfTwentyMillionKeysIsOverwrittenAndEmptiedInDefaultMemory(@TempDir Path storage) {
    try (LocalPravega server =
            LocalPravega.builder()
                .heapMegabytes(4096)
                .cacheMegabytes(2048)
                .optimizingCompiler()
                .property("pravegaservice.storage.impl.name", "FILESYSTEM")
                .property("filesystem.root", storage.resolve("pravega").toString())
                .start();
        PlainClient pravega = new PlainClient(server);
        Deployment flink =
            new Deployment(
                Deployment.withJar(Flink.fromMaven())
                    .slots(1)
                    .optimizingCompiler()
                    .taskHeapMegabytes(TASK_HEAP_MEGABYTES)
                    .environment("PRAVEGA_CONTROLLER_URI", server.controllerUri().toString()));
        Session session = flink.openSession()) {
      session.set("execution.runtime-mode", "batch");
      session.set("execution.batch.adaptive.auto-parallelism.enabled", "false");
      session.set("parallelism.default", "1");
      session.execute(
          "CREATE CATALOG p WITH ('type' = 'pravega', 'default-database' = '"
              + pravega.scope()
              + "')");
      session.execute("USE CATALOG p");
      session.execute(
          "CREATE TABLE t (k BIGINT PRIMARY KEY NOT ENFORCED, v INT) DISTRIBUTED BY (k) INTO 2 BUCKETS");
      session.execute("CREATE TABLE log (k BIGINT) WITH ('scan.streams' = 't')");
      pravega.write("t", KEYS, Integer::toString, key -> "{\"k\":" + key + ",\"v\":0}");

      long start = System.nanoTime();
      // One key in a hundred changes, and one in a thousand goes.
      session
          .submit(
              "INSERT OVERWRITE t SELECT k, CASE MOD(k, 100) WHEN 1 THEN 1 ELSE 0 END FROM log WHERE MOD(k, 1000) <> 0")
          .awaitStatus("FINISHED", Duration.ofMinutes(15));
      System.out.printf(
          "%,d keys overwritten in %d s%n", KEYS, (System.nanoTime() - start) / 1_000_000_000);
      start = System.nanoTime();
      Operation truncation = session.start("TRUNCATE TABLE t");
      Waits.until("the table to be empty", Duration.ofMinutes(15), truncation::hasEnded);
      truncation.take(1);
      System.out.printf(
          "%,d keys deleted in %d s%n", KEYS, (System.nanoTime() - start) / 1_000_000_000);

      assertThat(session.execute("SELECT operation, rows_written FROM `t$snapshots`"))
          .containsExactly(
              "EXTERNAL,null",
              "OVERWRITE," + (KEYS / 100 + KEYS / 1000),
              "TRUNCATE," + (KEYS - KEYS / 1000));
      assertThat(session.execute("SELECT COUNT(*) FROM t")).containsExactly("0");
    }
  }
}
