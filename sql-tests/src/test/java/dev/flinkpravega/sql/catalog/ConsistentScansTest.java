package dev.flinkpravega.sql.catalog;

import static dev.flinkpravega.sql.SqlSession.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.sql.Gate;
import dev.flinkpravega.sql.RunningJob;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.apache.flink.table.api.TableEnvironment;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.ResourceLock;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A job reads one state of a stream, whatever happens to that stream while the job starts. */
@Tag("every-flink")
@Tag("extended")
@ResourceLock(Gate.LOCK)
class ConsistentScansTest {
  @RegisterExtension final CatalogSession session = new CatalogSession();
  private final PlainClient pravega = session.pravega();

  @Test
  void allScansOfAStreamEndAtOneCut() throws Exception {
    // Flink's default, under which each scan is also asked for its size.
    session.sql().set("execution.batch.adaptive.auto-parallelism.enabled", true).batch();
    session.run(
        "CREATE TABLE t (id INT) WITH ('scan.index.columns' = 'id')", atAnotherAddress("id INT"));
    AtomicBoolean writing = new AtomicBoolean(true);
    CompletableFuture<Void> writer =
        CompletableFuture.runAsync(
            () -> {
              while (writing.get()) {
                pravega.write("t", 200, i -> "key", ConsistentScansTest::pacedEvent);
              }
            },
            task -> new Thread(task).start());
    String query =
        "SELECT COUNT(*), MAX(n) - MIN(n) FROM (SELECT COUNT(*) AS n FROM t WHERE id >= 0"
            + " UNION ALL SELECT COUNT(*) FROM t WHERE id >= -1 UNION ALL SELECT COUNT(*) FROM same)";
    try {
      for (int round = 0; round < 3; round++) {
        assertThat(session.rows(query)).containsExactly("+I[3, 0]");
      }
    } finally {
      writing.set(false);
      writer.join();
    }

    assertThat(session.rows("SELECT COUNT(*) FROM t"))
        .as("a later job")
        .containsExactly("+I[" + pravega.readAll("t").size() + "]");
  }

  @Test
  void anOverwriteKnowsItsTargetAtAnotherAddress() throws Exception {
    session.run("CREATE TABLE t (n INT)", atAnotherAddress("n INT"));
    pravega.write("t", "{\"n\":1}");
    session.sql().beforeNextJobStarts(() -> pravega.write("t", "{\"n\":2}"));

    session.run("INSERT OVERWRITE t SELECT n * 10 FROM same");

    assertThat(pravega.readAll("t")).containsExactly("{\"n\":2}", "{\"n\":10}");
  }

  @ParameterizedTest
  @ValueSource(strings = {"DELETE FROM t WHERE v > 0", "UPDATE t SET v = 0"})
  void aStatementFailsIfAnExpiryRemovesItsRowsBeforeItReadsThem(String statement) throws Exception {
    session.run("CREATE TABLE t (k INT PRIMARY KEY NOT ENFORCED, v INT)");
    pravega.write("t", "{\"k\":1,\"v\":1}", "{\"k\":1,\"v\":2}", "{\"k\":2,\"v\":3}");
    session
        .sql()
        .beforeNextJobStarts(
            () -> {
              TableEnvironment other = session.otherSession();
              other.executeSql("CALL sys.compact_table('" + session.scope() + ".t')");
              other.executeSql("CALL sys.expire_history('" + session.scope() + ".t', '0 s')");
            });

    assertThat(failureOf(() -> session.run(statement))).contains("changed nothing", "Run it again");
    assertThat(pravega.readAll("t")).containsExactly("{\"k\":1,\"v\":2}", "{\"k\":2,\"v\":3}");

    session.run(statement);
    assertThat(session.rows("SELECT * FROM t WHERE v > 0")).isEmpty();
  }

  @Test
  void aStatementNeverSkipsEventsOfItsOwnTarget() throws Exception {
    session.run("CREATE TABLE t (k INT) WITH ('scan.on-truncation' = 'skip')");
    // More than a reader fetches ahead.
    pravega.write("t", 60, i -> "key", i -> "{\"k\":" + i + " ".repeat(1 << 20) + "}");
    Gate.close(session.sql());
    RunningJob overwrite = session.sql().start("INSERT OVERWRITE t SELECT gate(k) FROM t");
    overwrite.awaitThat("the read has begun", Gate::isReached);
    pravega.truncate("t", pravega.tailCut("t"));
    Gate.open();

    assertThat(failureOf(overwrite::awaitEnd)).contains("changed nothing", "was truncated");
    assertThat(pravega.readAll("t")).isEmpty();
  }

  /** One a millisecond, so that the tail moves between any two looks at it. */
  private static String pacedEvent(int id) {
    LockSupport.parkNanos(1_000_000);
    return "{\"id\":" + id + "}";
  }

  /** The table {@code same}, on the stream of {@code t}. */
  private String atAnotherAddress(String columns) {
    return "CREATE TEMPORARY TABLE same ("
        + columns
        + ")"
        + session
            .sql()
            .with("t", "controller-uri=tcp://127.0.0.1:" + pravega.controllerUri().getPort());
  }
}
