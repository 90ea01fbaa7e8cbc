package dev.flinkpravega.sql;

import static dev.flinkpravega.sql.Numbered.COLUMNS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.local.PlainClient;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.ResourceLock;

/** Exactly-once copies through failures, scaling and savepoints. */
@ResourceLock(Throttle.LOCK)
@ResourceLock(FailOnce.LOCK)
class RecoveryTest {
  private static final String COPY = "INSERT INTO t SELECT k, fail_once(n) FROM src";
  private static final String ROUTED = "sink.routing-key.field.name=k";

  @RegisterExtension final SqlSession sql = new SqlSession().checkpointing().restarts(20);
  private final PlainClient pravega = sql.pravega();

  @Test
  @Timeout(value = 6, unit = TimeUnit.MINUTES)
  @Tag("extended")
  void aMillionRowsArriveOnceAndInOrderUnderAReaderGroup() throws Exception {
    copyAMillionRowsThroughFailuresScalingAndARestore("scan.assignment=reader-group");
  }

  @Test
  @Timeout(value = 6, unit = TimeUnit.MINUTES)
  @Tag("extended")
  void aMillionRowsArriveOnceAndInOrderBySegments() throws Exception {
    copyAMillionRowsThroughFailuresScalingAndARestore("scan.assignment=segments");
  }

  private void copyAMillionRowsThroughFailuresScalingAndARestore(String assignment)
      throws Exception {
    pravega.createStream("src", 1);
    pravega.createStream("t", 4);
    sql.table("src", COLUMNS, assignment);
    sql.table("t", COLUMNS, ROUTED);
    // On a busy machine, checkpoints would follow each other with no time to read in between.
    sql.set("execution.checkpointing.min-pause", "500 ms");
    FailOnce.arm(sql, 150_000, 450_000, 850_000);

    RunningJob first = sql.start(COPY).awaitCheckpoint();
    Numbered.write(pravega, "src", 0, 250_000);
    pravega.scale("src", 4);
    Numbered.write(pravega, "src", 250_000, 500_000);
    first.awaitThat("two tasks have failed", () -> FailOnce.remaining() == 1);
    first.awaitCheckpoint();
    Numbered.write(pravega, "src", 500_000, 600_000);
    pravega.scale("src", 2);
    Numbered.write(pravega, "src", 600_000, 700_000);
    sql.restoreFrom(first.stopWithSavepoint()).set("parallelism.default", 3);

    RunningJob second = sql.start(COPY);
    Numbered.write(pravega, "src", 700_000, 1_000_000);
    pravega.seal("src");
    second.awaitEnd();

    assertThat(FailOnce.remaining()).isZero();
    assertThat(second.graph().getAllVertices().values())
        .allMatch(vertex -> vertex.getParallelism() == 3);
    Numbered.assertCopied(pravega, "t", 1_000_000);
  }

  @EachAssignment
  void twoTablesOnOneStreamEachGiveEveryEvent(String assignment) throws Exception {
    pravega.createStream("src", 4);
    pravega.createStream("t", 1);
    sql.table("a", COLUMNS, "stream=src", "scan.reader-group.name=shared", assignment);
    sql.table("b", COLUMNS, "stream=src", "scan.reader-group.name=shared", assignment);
    sql.table("t", "n INT", "format=csv");
    FailOnce.arm(sql, 150);
    // The planner reads table a only once for its two uses.
    String union =
        "INSERT INTO t SELECT fail_once(n) FROM a UNION ALL SELECT n FROM b UNION ALL SELECT n FROM a WHERE k = 'k0'";

    Numbered.write(pravega, "src", 0, 100);
    RunningJob first = sql.start(union).awaitCheckpoint();
    Numbered.write(pravega, "src", 100, 200);
    first.awaitThat("the failure is over", () -> Numbered.count(pravega, "t") >= 400);
    sql.restoreFrom(first.awaitCheckpoint().stopWithSavepoint());
    Numbered.write(pravega, "src", 200, 300);
    pravega.seal("src");
    sql.start(union).awaitEnd();

    List<String> expected =
        IntStream.range(0, 300)
            .flatMap(n -> IntStream.generate(() -> n).limit(n % Numbered.KEYS == 0 ? 3 : 2))
            .mapToObj(String::valueOf)
            .collect(Collectors.toList());
    assertThat(FailOnce.remaining()).isZero();
    assertThat(pravega.readAll("t")).containsExactlyInAnyOrderElementsOf(expected);
  }

  @Test
  void aBoundedJobRestoredMidwayEndsWhereItWasToEnd() throws Exception {
    pravega.createStream("src", 4);
    pravega.createStream("t", 2);
    Numbered.write(pravega, "src", 0, 20_000);
    sql.table("src", COLUMNS, "scan.bounded.mode=latest");
    sql.table("t", COLUMNS, ROUTED);
    Throttle.engage(sql);
    String copy = "INSERT INTO t SELECT k, throttle(n) FROM src";

    RunningJob first = sql.start(copy);
    first.awaitThat("some rows are copied", () -> Numbered.count(pravega, "t") > 0);
    sql.restoreFrom(first.stopWithSavepoint());
    assertThat(Numbered.count(pravega, "t")).isLessThan(20_000);

    Numbered.write(pravega, "src", 20_000, 20_100);
    Throttle.release();
    sql.start(copy).awaitEnd();
    Numbered.assertCopied(pravega, "t", 20_000);
  }
}
