package dev.flinkpravega.sql.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.history.History;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.sql.RunningJob;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * No reader sees a part of a batch statement, or loses rows to the order in which it wrote them.
 */
@Tag("extended")
class ConsistentReadsTest {
  private static final String HOURS =
      "SELECT COUNT(*) FROM TABLE(TUMBLE(TABLE ev, DESCRIPTOR(ts), INTERVAL '1' HOUR)) GROUP BY window_start, window_end";

  @RegisterExtension final CatalogSession session = new CatalogSession();
  private final PlainClient pravega = session.pravega();

  @Test
  void everyBookmarkHasWholeStatementsWhileThreeSessionsInsert() throws Exception {
    session.sql().set("parallelism.default", 1);
    session.run(
        "CREATE TABLE t (n INT) DISTRIBUTED INTO 32 BUCKETS", "CREATE TABLE source (n INT)");
    pravega.write("source", 640, i -> "", i -> "{\"n\":" + i + "}");
    StreamName stream = StreamName.of(session.scope(), "t");
    long bytesEach = pravega.retainedBytes("source");
    List<Long> sizes = new CopyOnWriteArrayList<>();
    AtomicBoolean done = new AtomicBoolean();
    try (PravegaConnection connection =
        PravegaConnection.open(ConnectionSettings.of(pravega.controllerUri().toString()))) {
      CompletableFuture<Void> reader =
          CompletableFuture.runAsync(
              () -> {
                while (!done.get()) {
                  // This is the tail that bookmarks, queries, lookups and statements take.
                  sizes.add(
                      History.stateOf(connection, stream).tail().offsets().values().stream()
                          .mapToLong(offset -> offset)
                          .sum());
                }
              },
              task -> new Thread(task).start());
      try {
        for (int round = 0; round < 3; round++) {
          List<RunningJob> jobs =
              Stream.generate(() -> session.sql().start("INSERT INTO t SELECT * FROM source"))
                  .limit(3)
                  .collect(Collectors.toList());
          session.run("CALL sys.create_bookmark('$/t', 'b" + round + "')");
          for (RunningJob job : jobs) {
            job.awaitEnd();
          }
        }
      } finally {
        done.set(true);
      }
      reader.get();
    }

    assertThat(sizes).hasSizeGreaterThan(20).allMatch(size -> size % bytesEach == 0);
    assertThat(
            session.rows(
                "SELECT MOD(COUNT(*), 640) FROM t /*+ OPTIONS('scan.bounded.bookmark' = 'b2') */"))
        .containsExactly("+I[0]");
    assertThat(pravega.retainedBytes("t")).isEqualTo(9 * bytesEach);
  }

  /** Each event is a second after the one before, over more than five hours. */
  private void events() throws Exception {
    session.run(
        "CREATE TABLE ev (u INT, ms BIGINT, ts AS TO_TIMESTAMP_LTZ(ms, 3), WATERMARK FOR ts AS ts - INTERVAL '5' SECOND) WITH ('stream.segments' = '4', 'scan.rate-limit' = '20000')");
    pravega.write("ev", 20_000, i -> "" + i % 50, i -> event(i % 50, 1000L * i));
  }

  private static String event(int user, long millis) {
    return "{\"u\":" + user + ",\"ms\":" + millis + "}";
  }

  private static long total(List<String> counts) {
    return counts.stream().mapToLong(row -> Long.parseLong(row.replaceAll("\\D", ""))).sum();
  }

  @Test
  void rowsOfABatchStatementAreNotLateToALaterOrARunningReader() throws Exception {
    events();
    session.run("INSERT OVERWRITE ev SELECT u, ms FROM ev WHERE u <> 7 ORDER BY ms DESC");
    session.sql().streaming();
    RunningJob reader = session.sql().start(HOURS);
    assertThat(total(reader.take(5))).isEqualTo(5 * 3600 * 49 / 50);

    session.sql().batch();
    session.run("INSERT INTO ev SELECT u, ms + 21600000 FROM ev ORDER BY ms DESC");

    assertThat(total(reader.take(6))).isEqualTo(19_600);
  }

  @Test
  void lookupSeesAllOfAStatementOrNone() throws Exception {
    session.sql().set("parallelism.default", 1);
    session.run("CREATE TABLE t (k INT PRIMARY KEY NOT ENFORCED, v INT)");
    pravega.write("t", 30_000, i -> "" + i, i -> "{\"k\":" + i + ",\"v\":0}");
    session.sql().streaming();
    session.run(
        "CREATE TEMPORARY TABLE probes (k INT, now AS PROCTIME()) WITH ('connector' = 'datagen', 'rows-per-second' = '4000', 'fields.k.min' = '0', 'fields.k.max' = '29999')",
        "CREATE TABLE seen (v INT)");
    RunningJob job =
        session
            .sql()
            .start(
                "INSERT INTO seen SELECT t.v FROM probes p JOIN t FOR SYSTEM_TIME AS OF p.now ON p.k = t.k");
    job.awaitThat("lookups are answered", () -> pravega.retainedBytes("seen") > 0);

    session.sql().batch();
    session.run("UPDATE t SET v = 1");
    job.awaitThat(
        "lookups have the new rows",
        () -> pravega.readAll("seen").stream().filter(event -> event.contains("1")).count() > 4000);
    job.cancel();

    assertThat(pravega.readAll("seen")).isSorted();
    assertThat(session.rows("SELECT DISTINCT operation FROM `seen$snapshots`"))
        .containsExactly("+I[STREAMING]");
  }
}
