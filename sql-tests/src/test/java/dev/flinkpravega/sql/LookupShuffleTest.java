package dev.flinkpravega.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.runtime.util.EnvironmentInformation;
import org.apache.flink.table.functions.ScalarFunction;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** With the hint 'shuffle', a subtask holds its share of the table and every row is still found. */
@Tag("extended")
class LookupShuffleTest {
  private static final int KEYS = 600;
  private static final String HINT = "/*+ LOOKUP('table' = 'p', 'shuffle' = 'true') */";

  @RegisterExtension final SqlSession sql = new SqlSession().set("parallelism.default", 3);

  /** Keeps rows in the network's buffers for as long as a test says. */
  public static final class Slowly extends ScalarFunction {
    private static final long serialVersionUID = 1L;
    static volatile boolean slow;

    public Integer eval(Integer value) {
      LockSupport.parkNanos(slow ? 50_000_000 : 0);
      return value;
    }
  }

  @BeforeEach
  void tables() {
    assumeFalse(EnvironmentInformation.getVersion().startsWith("1."), "The hint is Flink 2's.");
    sql.pravega().createStream("orders", 1);
    sql.pravega().createStream("products", 1);
    sql.pravega().createStream("sink", 1);
    sql.table("orders", "id BIGINT, shop INT, now AS PROCTIME()", "scan.assignment=segments");
    sql.table("products", "shop INT, id INT, n INT, PRIMARY KEY (shop, id) NOT ENFORCED");
    sql.table("sink", "n INT", "sink.semantic=at-least-once");
    sql.pravega()
        .write("products", KEYS, id -> "", id -> "{\"shop\":7,\"id\":" + id + ",\"n\":" + id + "}");
    order();
  }

  @Test
  @Tag("every-flink")
  void sharesHoldThroughACompiledPlanAndARescaling(@TempDir Path folder) throws Exception {
    sql.checkpointing();
    String plan = folder.resolve("plan.json").toString();
    sql.tables()
        .executeSql("COMPILE PLAN '" + plan + "' FOR " + join("p.n", "o.id = p.id AND p.shop = 7"));
    RunningJob job = sql.start("EXECUTE PLAN '" + plan + "'");
    awaitEachKey(job, 1);
    assertShared(job, 3);

    sql.restoreFrom(job.stopWithSavepoint()).set("parallelism.default", 2);
    order();
    job = sql.start("EXECUTE PLAN '" + plan + "'");
    awaitEachKey(job, 2);
    assertShared(job, 2);
  }

  @Test
  void eachOfTwoJoinsWithOneTableGetsItsOwnPartitioner() {
    RunningJob job =
        sql.start(
            "INSERT INTO sink SELECT /*+ LOOKUP('table' = 'p', 'shuffle' = 'true'), LOOKUP('table' = 'q', 'shuffle' = 'true') */ q.n"
                + " FROM orders o LEFT JOIN products FOR SYSTEM_TIME AS OF o.now p ON o.id = p.id"
                + " LEFT JOIN products FOR SYSTEM_TIME AS OF o.now q ON p.n = q.n");
    awaitEachKey(job, 1);
    // A column outside the key can change, so each subtask of the second join has all.
    assertThat(JobMetrics.lookupRows(job.id()).stream().mapToLong(rows -> rows).sum())
        .isEqualTo(KEYS + 3 * KEYS);
  }

  @ParameterizedTest
  @ValueSource(strings = {"IGNORE", "TRY_RESOLVE"})
  void updatesAreNotShuffledAndMeetWholeCopies(String strategy) throws Exception {
    sql.set("table.optimizer.non-deterministic-update.strategy", strategy);
    sql.table("orders", "id INT PRIMARY KEY NOT ENFORCED, shop INT, now AS PROCTIME()");
    sql.table("sink", "n INT", "format=debezium-json", "sink.semantic=at-least-once");
    String insert = join("p.n", "o.id = p.id AND o.shop = p.shop");
    assertThat(sql.tables().explainSql(insert).contains("upsertMaterialize=[true]"))
        .isEqualTo(strategy.equals("TRY_RESOLVE"));
    sql.pravega().truncate("orders", sql.pravega().tailCut("orders"));
    RunningJob job = sql.start(insert).awaitRunning();
    assertThat(JobMetrics.lookupRows(job.id())).containsOnly((long) KEYS);
    order();
    job.awaitThat("the answers", () -> sql.pravega().readAll("sink").size() == KEYS);
    assertThat(sql.pravega().readAll("sink")).noneMatch(row -> row.contains("\"n\":null"));
  }

  @Test
  void theAdaptiveBatchSchedulerFindsEveryRow() {
    sql.set("execution.batch.adaptive.auto-parallelism.enabled", true)
        .set("execution.batch.adaptive.auto-parallelism.avg-data-volume-per-task", "1 kb")
        .batch();
    assertThat(sql.rows(select("p.n", "o.id = p.id AND o.shop = p.shop")))
        .hasSize(KEYS)
        .doesNotContain("+I[null]")
        .doesNotHaveDuplicates();
  }

  @Test
  void rowsOfAnUnalignedCheckpointAreFoundAtAnotherParallelism() throws Exception {
    sql.checkpointing()
        .set("execution.checkpointing.interval", "1 h")
        .set("execution.checkpointing.unaligned.enabled", true)
        .set("execution.checkpointing.unaligned.forced", true)
        .set("execution.checkpointing.externalized-checkpoint-retention", "RETAIN_ON_CANCELLATION");
    String insert = join("slowly(p.n)", "o.id = p.id AND o.shop = p.shop");
    sql.tables().createTemporarySystemFunction("slowly", Slowly.class);
    Slowly.slow = true;
    RunningJob job = sql.start(insert).awaitRunning();
    job.awaitThat("an answer", () -> !sql.pravega().readAll("sink").isEmpty());
    String checkpoint = SqlSession.cluster().triggerCheckpoint(job.id()).get();
    job.cancel();

    Slowly.slow = false;
    sql.restoreFrom(checkpoint).set("parallelism.default", 2);
    RunningJob restored = sql.start(insert);
    restored.awaitThat(
        "every key", () -> new HashSet<>(sql.pravega().readAll("sink")).size() >= KEYS);
    assertThat(sql.pravega().readAll("sink")).noneMatch(row -> !row.matches(".*\\d.*"));
    assertThat(JobMetrics.lookupRows(restored.id())).contains((long) KEYS);
  }

  private void order() {
    sql.pravega().write("orders", KEYS, id -> "", id -> "{\"shop\":7,\"id\":" + id + "}");
  }

  private static String join(String result, String condition) {
    return "INSERT INTO sink " + select(result, condition);
  }

  private static String select(String result, String condition) {
    return String.format(
        "SELECT %s %s FROM orders o LEFT JOIN products FOR SYSTEM_TIME AS OF o.now p ON %s",
        HINT, result, condition);
  }

  private void awaitEachKey(RunningJob job, int times) {
    job.awaitThat("the answers", () -> sql.pravega().readAll("sink").size() >= times * KEYS);
    assertThat(sql.pravega().readAll("sink"))
        .containsExactlyInAnyOrderElementsOf(
            IntStream.range(0, times * KEYS)
                .mapToObj(id -> "{\"n\":" + id % KEYS + "}")
                .collect(Collectors.toList()));
  }

  private static void assertShared(RunningJob job, int subtasks) {
    List<Long> rows = JobMetrics.lookupRows(job.id());
    assertThat(rows).hasSize(subtasks).allMatch(share -> share < 1.2 * KEYS / subtasks);
    assertThat(rows.stream().mapToLong(share -> share).sum()).isEqualTo(KEYS);
  }
}
