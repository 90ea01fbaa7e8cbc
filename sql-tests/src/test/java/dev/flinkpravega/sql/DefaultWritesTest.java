package dev.flinkpravega.sql;

import static dev.flinkpravega.sql.SqlSession.failureOf;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.flinkpravega.local.PlainClient;
import java.time.Duration;
import java.util.BitSet;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.executiongraph.AccessExecutionVertex;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.functions.ScalarFunction;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.ResourceLock;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a table's sink does with no option set. */
@Tag("every-flink")
@Tag("extended")
@ResourceLock(FailOnce.LOCK)
class DefaultWritesTest {
  private static final String COPY = "INSERT INTO t SELECT k, fail_once(n) FROM src";
  private static final String ROUTED = "sink.routing-key.field.name=k";

  @RegisterExtension final SqlSession sql = new SqlSession();
  private final PlainClient pravega = sql.pravega();

  @BeforeEach
  void createTables() {
    pravega.createStream("src", 2);
    pravega.createStream("t", 2);
    sql.table("src", Numbered.COLUMNS, "scan.assignment=segments");
    sql.table("t", Numbered.COLUMNS, ROUTED);
    FailOnce.arm(sql);
  }

  @Test
  void copyRepeatsNothingAfterACrashAndRefusesAnOlderSavepoint() throws Exception {
    sql.checkpointing().restarts(5);
    FailOnce.arm(sql, 100);
    Numbered.write(pravega, "src", 0, 101);
    RunningJob job = sql.start(COPY);
    job.awaitThat("the rows are copied", () -> Numbered.count(pravega, "t") >= 101);
    String savepoint = job.awaitCheckpoint().savepoint();
    Numbered.write(pravega, "src", 101, 151);
    job.awaitThat("50 more are committed", () -> Numbered.count(pravega, "t") >= 151);
    job.cancel();
    assertThat(FailOnce.remaining()).isZero();

    pravega.seal("src");
    sql.restoreFrom(savepoint);
    assertThat(failureOf(() -> sql.start(COPY).awaitEnd())).contains("'sink.on-rewind' = 'repeat'");
    Numbered.assertCopied(pravega, "t", 151);

    sql.table("t", Numbered.COLUMNS, ROUTED, "sink.on-rewind= Repeat ");
    sql.start(COPY).awaitEnd();
    assertThat(Numbered.count(pravega, "t")).isEqualTo(201);
  }

  @Test
  void endlessInputWithoutCheckpointsIsWrittenAtOnce() {
    Numbered.write(pravega, "src", 0, 10);
    sql.start(COPY).awaitThat("the rows are there", () -> Numbered.count(pravega, "t") == 10);
  }

  @Test
  void batchInsertShowsAllItsRowsOrNone() throws Exception {
    Numbered.write(pravega, "src", 0, 2000);
    sql.batch().set("execution.batch.adaptive.auto-parallelism.enabled", true);
    // The failure waits for the other subtask, whose committer would have run by then.
    sql.tables().createFunction("fail_late", FailLate.class);
    RunningJob failing =
        sql.start(
            "INSERT INTO t SELECT k, fail_late(n) FROM src /*+ OPTIONS('scan.parallelism' = '2') */");
    failing.awaitThat("a writer has finished", () -> hasFinishedTask(failing));
    FailLate.NOW.countDown();
    assertThat(failureOf(failing::awaitEnd)).contains(FailLate.MESSAGE);
    assertThat(pravega.readAll("t")).isEmpty();

    FailOnce.arm(sql.restarts(2), 1999);
    sql.run(COPY);
    assertThat(FailOnce.remaining()).isZero();
    Numbered.assertCopied(pravega, "t", 2000);
  }

  @Test
  void jobWithoutCheckpointsThatStartsOverDoesNotRepeatWhatItCommitted() throws Exception {
    Numbered.write(pravega, "src", 0, 2000);
    sql.restarts(2);
    sql.set("table.exec.sink.require-on-conflict", false);
    sql.table("src", Numbered.COLUMNS, "scan.bounded.mode=latest");
    sql.table(
        "late",
        "k STRING PRIMARY KEY NOT ENFORCED, n INT",
        "stream.auto-create=true",
        "sink.parallelism=1");
    sql.tables().createFunction("fail_when_written", FailWhenWritten.class);
    FailWhenWritten.written = () -> Numbered.count(pravega, "t") == 2000;
    // One failover region, in which the second sink's input waits for the first's commit.
    String both =
        "EXECUTE STATEMENT SET BEGIN INSERT INTO t SELECT * FROM src;"
            + " INSERT INTO late SELECT 'all', fail_when_written(MAX(n)) FROM src; END";

    assertThat(failureOf(() -> sql.start(both).awaitEnd()))
        .contains("restarted without a checkpoint");
    Numbered.assertCopied(pravega, "t", 2000);
  }

  /** Flink keeps at most 5 MiB of a subtask's state when it has no folder for checkpoints. */
  @ParameterizedTest
  @ValueSource(strings = {"streaming", "batch"})
  void largeBacklogNeedsNoFolder(String mode) throws Exception {
    int rows = mode.equals("batch") ? 40_000 : 12_000;
    (mode.equals("batch") ? sql.batch() : sql).set("parallelism.default", 1);
    sql.set("execution.checkpointing.interval", "4 s")
        .set("execution.checkpointing.min-pause", "1 s");
    sql.tables()
        .executeSql(
            "CREATE TABLE numbers (n INT) WITH ('connector' = 'datagen', 'rows-per-second' = '1000000',"
                + " 'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '"
                + rows
                + "', 'number-of-rows' = '"
                + rows
                + "')");
    sql.table("t", "n INT, padding STRING", "format=csv");

    sql.run("INSERT INTO t SELECT n, REPEAT('x', 1000) FROM numbers");

    BitSet seen = new BitSet();
    pravega.forEach(
        "t", event -> seen.flip(Integer.parseInt(new String(event, UTF_8).split(",")[0])));
    assertThat(seen.cardinality()).isEqualTo(rows);
    assertThat(Numbered.count(pravega, "t")).isEqualTo(rows);
    assertThat(pravega.streams()).containsExactlyInAnyOrder("src", "t");
  }

  @ParameterizedTest
  @CsvSource({
    "execution.checkpointing.mode, AT_LEAST_ONCE",
    "execution.checkpointing.checkpoints-after-tasks-finish, false"
  })
  void checkpointsThatCannotKeepThePromiseAreRefusedAtPlanning(String key, String value) {
    sql.checkpointing().set(key, value);
    assertThatThrownBy(() -> sql.tables().explainSql(COPY))
        .isInstanceOf(ValidationException.class)
        .hasMessageContainingAll(key, "'sink.semantic' = 'at-least-once'");

    sql.table("t", Numbered.COLUMNS, "sink.semantic=at-least-once");
    assertThat(sql.tables().explainSql(COPY)).contains("Sink(");
  }

  @Test
  void unionOfScansWithDifferentParallelismKeepsEachKeysOrder() throws Exception {
    pravega.createStream("none", 1);
    Numbered.write(pravega, "src", 0, 20_000);
    sql.table("none", Numbered.COLUMNS, "scan.bounded.mode=latest", "scan.parallelism=3");
    sql.table("src", Numbered.COLUMNS, "scan.bounded.mode=latest");
    // NOT NULL puts an operator between the union and the sink.
    sql.table("t", "k STRING NOT NULL, n INT", ROUTED);

    sql.run("INSERT INTO t SELECT * FROM `none` UNION ALL SELECT * FROM src");

    Numbered.assertCopied(pravega, "t", 20_000);
  }

  private static boolean hasFinishedTask(RunningJob job) throws Exception {
    for (AccessExecutionVertex task : job.graph().getAllExecutionVertices()) {
      if (task.getExecutionState() == ExecutionState.FINISHED) {
        return true;
      }
    }
    return false;
  }

  /** Fails at the last row, once the test says so. */
  public static final class FailLate extends ScalarFunction {
    static final String MESSAGE = "The test fails this task for good";
    static final CountDownLatch NOW = new CountDownLatch(1);
    private static final long serialVersionUID = 1L;

    public Integer eval(Integer value) throws InterruptedException {
      if (value == 1999) {
        NOW.await();
        throw new IllegalStateException(MESSAGE);
      }
      return value;
    }
  }

  /** Fails at the last row, once the other sink has committed. */
  public static final class FailWhenWritten extends ScalarFunction {
    static volatile Callable<Boolean> written;
    private static final long serialVersionUID = 1L;

    public Integer eval(Integer value) {
      if (value == 1999) {
        Awaitility.await().atMost(Duration.ofMinutes(1)).until(written);
        throw new IllegalStateException("The test fails this task");
      }
      return value;
    }
  }
}
