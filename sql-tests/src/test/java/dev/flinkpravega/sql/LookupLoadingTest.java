package dev.flinkpravega.sql;

import static dev.flinkpravega.sql.SqlSession.failureOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.flinkpravega.flink.FlinkRelease;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.ResourceLock;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A copy that is not whole answers no lookup, and holds up no checkpoint. */
@ResourceLock(Gate.LOCK)
class LookupLoadingTest {
  private static final int ORDERS = 1000;
  private static final String JOIN =
      "INSERT INTO sink SELECT p.name FROM orders o LEFT JOIN products FOR SYSTEM_TIME AS OF o.now p"
          + " ON o.id = p.id";

  @RegisterExtension final SqlSession sql = new SqlSession().checkpointing();

  @AfterEach
  void openTheGate() {
    GatedFormat.open();
  }

  private void tables(String assignment, String format) {
    sql.pravega().createStream("orders", 2);
    sql.pravega().createStream("products", 1);
    sql.pravega().createStream("sink", 1);
    sql.table("orders", "id INT, n INT, now AS PROCTIME()", "scan.assignment=" + assignment);
    sql.table("products", "id INT PRIMARY KEY NOT ENFORCED, name STRING", "format=" + format);
    sql.table("sink", "name STRING");
  }

  @Tag("extended")
  @Tag("every-flink")
  @ParameterizedTest
  @ValueSource(strings = {"auto", "segments"})
  void checkpointsAndSavepointsGoOnWhileRowsWaitForTheCopy(String assignment) throws Exception {
    tables(assignment, GatedFormat.NAME);
    sql.pravega().write("products", product(1, "old"), product(2, "gate"), product(1, "new"));
    order(1);
    GatedFormat.close();
    RunningJob job = sql.start(JOIN);
    job.awaitThat("the copies load", () -> GatedFormat.waiting() == 2);
    sql.restoreFrom(job.awaitCheckpoint().stopWithSavepoint());
    job.awaitEnd();

    job = sql.start(JOIN).awaitCheckpoint();
    assertThat(sql.pravega().readAll("sink")).isEmpty();
    GatedFormat.open();
    assertThat(answers(job, ORDERS)).containsOnly("{\"name\":\"new\"}");
  }

  @Tag("extended")
  @Tag("every-flink")
  @ParameterizedTest
  @ValueSource(
      strings = {
        "/*+ LOOKUP('table' = 'p', 'shuffle' = 'true') */ p.name FROM orders",
        "p.name FROM (SELECT * FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY n ORDER BY now) AS r FROM orders) WHERE r = 1)"
      })
  void unalignedCheckpointsGoOnWhileShuffledRowsWaitForTheCopy(String left) throws Exception {
    assumeFalse(
        FlinkRelease.running().mayBeOneOf("1.20.1", "2.0.0"),
        "These align every barrier before a sink that commits");
    sql.set("execution.checkpointing.unaligned.enabled", true)
        .set("execution.checkpointing.externalized-checkpoint-retention", "RETAIN_ON_CANCELLATION");
    tables("segments", GatedFormat.NAME);
    sql.pravega().write("products", product(1, "old"), product(2, "gate"), product(1, "new"));
    order(1);
    GatedFormat.close();
    String join = JOIN.replace("p.name FROM orders", left);

    RunningJob job = sql.start(join);
    job.awaitThat("the copies load", () -> GatedFormat.waiting() == 2);
    job.awaitCheckpoint().awaitCheckpoint();
    sql.restoreFrom(SqlSession.cluster().triggerCheckpoint(job.id()).get());
    SqlSession.cluster().cancelJob(job.id()).get();
    SqlSession.cluster().requestJobResult(job.id()).get();
    assertThat(sql.pravega().readAll("sink")).isEmpty();
    job = sql.start(join);
    GatedFormat.open();

    assertThat(answers(job, ORDERS)).containsOnly("{\"name\":\"new\"}");
  }

  @Test
  @Tag("extended")
  void checkpointsGoOnWhileTheCopyTakesInAStatement() throws Exception {
    tables("auto", GatedFormat.NAME);
    sql.table("written", "id INT PRIMARY KEY NOT ENFORCED, name STRING", "stream=products");
    RunningJob job = sql.start(JOIN).awaitCheckpoint();
    GatedFormat.close();
    sql.batch().run("INSERT INTO written VALUES (1, 'gate')");
    job.awaitThat("the copies read the statement", () -> GatedFormat.waiting() == 2);
    order(1);
    job.awaitCheckpoint().awaitCheckpoint();
    assertThat(sql.pravega().readAll("sink")).isEmpty();
    GatedFormat.open();
    assertThat(answers(job, ORDERS)).containsOnly("{\"name\":\"gate\"}");
  }

  @Test
  void aCopyThatCannotLoadFailsAJobWithoutRows() {
    tables("auto", "json");
    sql.pravega().write("products", "not a row");
    assertThat(failureOf(() -> sql.start(JOIN).awaitEnd()))
        .contains("Could not decode", "products");
  }

  @Test
  @Tag("slow")
  void checkpointsGoOnWhileTwoMillionKeysLoad() throws Exception {
    int keys = 2_000_000;
    sql.set("parallelism.default", 1);
    tables("auto", "json");
    sql.pravega().write("products", keys, id -> "", id -> product(id, "name " + id));
    order(keys - 1);
    RunningJob job = sql.start(JOIN).awaitCheckpoint();
    long failed = failedCheckpoints(job);
    assertThat(sql.pravega().readAll("sink")).isEmpty();
    assertThat(answers(job, ORDERS)).containsOnly("{\"name\":\"name " + (keys - 1) + "\"}");
    assertThat(failedCheckpoints(job)).isEqualTo(failed);
    System.out.printf(
        "%d checkpoints, %d before the tasks ran, the longest of %d ms%n",
        job.completedCheckpoints(),
        failed,
        job.graph()
            .getCheckpointStatsSnapshot()
            .getSummaryStats()
            .getEndToEndDurationStats()
            .getMaximum());
  }

  private static long failedCheckpoints(RunningJob job) throws Exception {
    return job.graph().getCheckpointStatsSnapshot().getCounts().getNumberOfFailedCheckpoints();
  }

  private List<String> answers(RunningJob job, int count) throws Exception {
    job.awaitThat("the answers", () -> sql.pravega().readAll("sink").size() >= count);
    job.awaitCheckpoint();
    List<String> answers = sql.pravega().readAll("sink");
    assertThat(answers).hasSize(count);
    return answers;
  }

  private void order(int id) {
    sql.pravega().write("orders", ORDERS, i -> "" + i, i -> "{\"id\":" + id + ",\"n\":" + i + "}");
  }

  private static String product(int id, String name) {
    return "{\"id\":" + id + ",\"name\":\"" + name + "\"}";
  }
}
