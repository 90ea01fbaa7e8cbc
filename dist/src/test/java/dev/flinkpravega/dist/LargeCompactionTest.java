package dev.flinkpravega.dist;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;

import dev.flinkpravega.local.ChildProcess;
import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.local.Waits;
import dev.flinkpravega.localflink.Flink;
import dev.flinkpravega.localflink.FlinkCluster;
import dev.flinkpravega.localflink.Job;
import dev.flinkpravega.localflink.Operation;
import dev.flinkpravega.localflink.Session;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class LargeCompactionTest {
  private static final int KEYS = Integer.getInteger("compaction.keys", 2_000_000);

  /** With the framework's 128 MB, that is the heap of a task manager of Flink's default size. */
  private static final int TASK_HEAP_MEGABYTES = 384;

  /** The jar is added to the session, which Flink hands to the jobs of queries only. */
  @Test
  @Timeout(value = 30, unit = TimeUnit.MINUTES)
  void compactionShowsProgressAndEndsAtOnceWhenCancelled(@TempDir Path storage) throws IOException {
    Path temporary = Files.createDirectory(storage.resolve("tmp"));
    try (LocalPravega server = LocalPravega.builder().optimizingCompiler().start();
        PlainClient pravega = new PlainClient(server);
        Deployment flink =
            new Deployment(
                Deployment.withoutJar(Flink.fromMaven())
                    .slots(1)
                    .optimizingCompiler()
                    .taskHeapMegabytes(TASK_HEAP_MEGABYTES)
                    .jvmOption("-Djava.io.tmpdir=" + temporary)
                    .config("metrics.fetcher.update-interval", "100 ms")
                    .config("web.refresh-interval", "100")
                    .environment("PRAVEGA_CONTROLLER_URI", server.controllerUri().toString()));
        Session session = flink.openCatalog(Jars.connector(), pravega.scope())) {
      session.set("parallelism.default", "1");
      session.execute(
          "CREATE TABLE t (k BIGINT PRIMARY KEY NOT ENFORCED, v INT) WITH ('history.retention' = '0 s')");
      pravega.write("t", KEYS, Integer::toString, key -> "{\"k\":" + key + ",\"v\":0}");
      long size = pravega.retainedBytes("t");
      pravega.write("t", KEYS, Integer::toString, key -> "{\"k\":" + key + ",\"v\":1}");
      String tail = pravega.tailCut("t");
      FlinkCluster cluster = flink.cluster();

      Operation compaction = session.start("CALL sys.compact_table('" + pravega.scope() + ".t')");
      Waits.until("the job", () -> !cluster.jobs().isEmpty() || compaction.hasEnded());
      if (compaction.hasEnded()) {
        fail("The call ended early with " + compaction.take(1));
      }
      Job job = cluster.jobs().get(0);
      Waits.until(
          "the web UI to show progress",
          () ->
              cluster
                      .rest()
                      .get("/jobs/" + job.id())
                      .at("/vertices/0/metrics/read-records")
                      .asLong()
                  > KEYS / 4);
      long start = System.nanoTime();
      compaction.close();
      job.awaitStatus("CANCELED", Duration.ofMinutes(1));
      System.out.printf("Cancelled in %d ms%n", (System.nanoTime() - start) / 1_000_000);

      assertThat(pravega.tailCut("t")).isEqualTo(tail);
      assertNothingLeft(cluster, temporary);

      Job maintenance = session.submit("CALL sys.maintain('" + pravega.scope() + "')");
      Waits.until("the upkeep", Duration.ofMinutes(15), () -> pravega.retainedBytes("t") == size);
      maintenance.cancel();

      assertThat(pravega.readAll("t")).hasSize(KEYS).allMatch(event -> event.endsWith("\"v\":1}"));
      assertNothingLeft(cluster, temporary);
    }
  }

  private static void assertNothingLeft(FlinkCluster cluster, Path temporary) {
    assertThat(temporary.toFile().list()).noneMatch(name -> name.startsWith("pravega"));
    for (ChildProcess process : List.of(cluster.jobManager(), cluster.taskManagers().get(0))) {
      Deployment.await()
          .untilAsserted(
              () ->
                  assertThat(new Jvm(process).threadNames())
                      .noneMatch(name -> name.startsWith("pravega")));
    }
    assertThat(cluster.logs()).doesNotContain("closed classloader");
  }
}
