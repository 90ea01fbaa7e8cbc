package dev.flinkpravega.sql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.source.PravegaSourceBuilder;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.runtime.checkpoint.CompletedCheckpointStats;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Segments merge while their rows wait in a shuffle, in jobs whose barriers cannot order them. A
 * row is a key, its count from 0, and padding that makes the backlog span several buffers.
 */
@Tag("every-flink")
@Tag("extended")
class MergeOrderTest {
  private static final int KEYS = 16;
  private static final int BACKLOG = 150;
  private static final int ALL = BACKLOG + 5;
  private static final String UNALIGNED = "execution.checkpointing.unaligned.enabled";

  // The cluster runs in the test's JVM.
  private static final Set<String> READ = ConcurrentHashMap.newKeySet();
  private static final Set<Integer> READERS = ConcurrentHashMap.newKeySet();
  private static final Map<String, Integer> LAST = new ConcurrentHashMap<>();
  private static final Queue<String> OUT_OF_TURN = new ConcurrentLinkedQueue<>();
  private static volatile boolean slow;

  @RegisterExtension final SqlSession sql = new SqlSession();
  private final PlainClient pravega = sql.pravega();

  @BeforeEach
  void reset() {
    List.of(READ, READERS, LAST.keySet(), OUT_OF_TURN).forEach(seen -> seen.clear());
    slow = true;
    pravega.createStream("t", 2);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void eachKeyOfAnUpsertTableEndsWithItsLatestRow(boolean unaligned) throws Exception {
    if (unaligned) {
      sql.checkpointing().set(UNALIGNED, true);
    }
    sql.table("t", "k STRING, n INT, pad STRING, PRIMARY KEY (k) NOT ENFORCED", "format=csv");
    RunningJob job =
        StringSources.start(
            sql,
            sql.tables()
                .toChangelogStream(sql.tables().from("t"))
                .filter(row -> row.getKind().shortString().startsWith("+"))
                .map(row -> note(row.getFieldAs("k"), row.<Integer>getFieldAs("n"))));
    job.awaitRunning();
    write(0, BACKLOG);
    merge();
    job.awaitThat("the backlog is half done", () -> done() > KEYS * BACKLOG / 2);
    finish(job);
  }

  @Test
  void onlyATableOfInsertionsMayGiveUpItsOrder() {
    sql.table("t", "k STRING, PRIMARY KEY (k) NOT ENFORCED", "scan.ordering= None");
    assertThat(SqlSession.failureOf(() -> sql.rows("EXPLAIN SELECT * FROM t")))
        .contains("'scan.ordering' is 'none'", "holds changes");
  }

  @Test
  void aSourceThatWasToldOfCheckpointsFindsOutThatThereAreNone() throws Exception {
    RunningJob job = start(StringSources.of(pravega, "t").checkpointing(true));
    write(0, BACKLOG);
    merge();
    job.awaitThat("the merged segment is read", () -> READ.size() == KEYS * ALL);
    finish(job);
    assertThat(OUT_OF_TURN).isEmpty();
  }

  @Test
  void keysKeepTheirOrderThroughRescalingFromAnUnalignedCheckpoint() throws Exception {
    sql.checkpointing()
        .set(UNALIGNED, true)
        .set("execution.checkpointing.externalized-checkpoint-retention", "RETAIN_ON_CANCELLATION");
    RunningJob job = start(StringSources.of(pravega, "t").keyOrder(false));
    write(0, BACKLOG);
    job.awaitThat("rows of both subtasks are in flight", () -> READ.size() == KEYS * BACKLOG);
    job.awaitCheckpoint().cancel();
    assertThat(READERS).containsOnly(0, 1);
    CompletedCheckpointStats checkpoint =
        job.graph().getCheckpointStatsSnapshot().getHistory().getLatestCompletedCheckpoint();
    assertThat(checkpoint.getPersistedData()).isPositive();

    READERS.clear();
    write(BACKLOG, BACKLOG + 2);
    pravega.scale("t", 1);
    write(BACKLOG + 2, ALL);
    slow = false;
    sql.set("parallelism.default", 3).restoreFrom(checkpoint.getExternalPath()).streaming();
    finish(start(StringSources.of(pravega, "t").checkpointing(true)));
    assertThat(OUT_OF_TURN).isEmpty();
    assertThat(READERS).hasSize(1);
  }

  private RunningJob start(PravegaSourceBuilder<String> source) {
    return StringSources.start(
            sql,
            StringSources.read(sql, source)
                .map(new NoteRead())
                .keyBy(MergeOrderTest::key)
                .map(new CheckTurn()))
        .awaitRunning();
  }

  private void write(int from, int to) {
    pravega.write(
        "t",
        (to - from) * KEYS,
        i -> "k" + i % KEYS,
        i -> "k" + i % KEYS + "," + (from + i / KEYS) + "," + "x".repeat(100));
  }

  private void merge() {
    pravega.scale("t", 1);
    write(BACKLOG, ALL);
  }

  private void finish(RunningJob job) throws Exception {
    slow = false;
    pravega.seal("t");
    job.awaitEnd();
    assertThat(LAST.values()).hasSize(KEYS).containsOnly(ALL - 1);
  }

  private static int done() {
    return LAST.values().stream().collect(Collectors.summingInt(n -> n));
  }

  private static String key(String row) {
    return row.split(",")[0];
  }

  private static String note(String key, int count) {
    if (slow) {
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(5));
    }
    LAST.put(key, count);
    return key;
  }

  private static final class NoteRead extends RichMapFunction<String, String> {
    private static final long serialVersionUID = 1L;

    @Override
    public String map(String row) {
      READERS.add(getRuntimeContext().getTaskInfo().getIndexOfThisSubtask());
      READ.add(row);
      return row;
    }
  }

  private static final class CheckTurn extends RichMapFunction<String, String> {
    private static final long serialVersionUID = 1L;

    @Override
    public String map(String row) throws Exception {
      ValueState<Integer> last =
          getRuntimeContext().getState(new ValueStateDescriptor<>("last", Integer.class));
      int count = Integer.parseInt(row.split(",")[1]);
      if (count != (last.value() == null ? 0 : last.value() + 1)) {
        OUT_OF_TURN.add(key(row) + ": " + count + " after " + last.value());
      }
      last.update(count);
      return note(key(row), count);
    }
  }
}
