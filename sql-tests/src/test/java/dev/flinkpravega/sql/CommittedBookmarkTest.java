package dev.flinkpravega.sql;

import static dev.flinkpravega.sql.SqlSession.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.bookmark.Bookmarks;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.source.Position;
import dev.flinkpravega.source.PravegaSourceBuilder;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.api.common.state.CheckpointListener;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.connector.base.source.hybrid.HybridSource;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A bookmark that a job moves never passes a row that the job has not delivered. */
@Tag("every-flink")
@Tag("extended")
class CommittedBookmarkTest {
  private static final String FROM_BOOKMARK =
      "SELECT v FROM t /*+ OPTIONS('scan.startup.bookmark' = 'job', 'scan.bounded.mode' = 'latest') */";

  @RegisterExtension final SqlSession sql = new SqlSession();
  private final PlainClient pravega = sql.pravega();

  @BeforeEach
  void writeTwoRows() {
    pravega.createStream("t", 1);
    pravega.write("t", "1", "2");
  }

  @Test
  void onlyAHintCanMakeAQueryMoveABookmark() throws Exception {
    String columns =
        "v INT, ts AS TO_TIMESTAMP_LTZ(v, 3), `offset` BIGINT METADATA,"
            + " WATERMARK FOR ts AS ts";
    sql.checkpointing().table("t", columns, "format=csv", "scan.commit.bookmark=job");
    for (String hint : List.of("", " /*+ OPTIONS('scan.bounded.mode' = 'latest') */")) {
      assertThat(failureOf(() -> sql.start("SELECT * FROM t" + hint)))
          .contains("RESET ('scan.commit.bookmark')", "OPTIONS('scan.commit.bookmark' = 'job')");
    }
    assertThat(bookmark()).isEmpty();

    sql.run("ALTER TABLE t RESET ('scan.commit.bookmark')");
    sql.start("SELECT v FROM t /*+ OPTIONS('scan.commit.bookmark' = 'job') */ WHERE v > 0")
        .awaitThat("the bookmark reaches the tail", this::isBookmarkAtTail);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aJobThatDiesBeforeItsCommitLeavesThoseRowsAfterTheBookmark(boolean chained)
      throws Exception {
    DataStream<String> rows =
        StringSources.read(
            sql.checkpointing(), StringSources.of(pravega, "t").commitBookmark("job", false));
    RunningJob job =
        StringSources.start(sql, (chained ? rows : rows.rebalance()).map(new DiesAtCommit()));
    job.awaitThat("the bookmark reaches the tail", this::isBookmarkAtTail);
    pravega.write("t", DiesAtCommit.FATAL, "4");
    assertThat(failureOf(job::awaitEnd)).contains("The test fails this commit");

    sql.table("t", "v STRING", "format=raw");
    assertThat(sql.rows(FROM_BOOKMARK)).containsExactly("+I[3]", "+I[4]");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void anEndThatFailsInItsLastCommitLeavesThoseRowsAfterTheBookmark(boolean stopped)
      throws Exception {
    pravega.write("t", DiesAtCommit.FATAL);
    RunningJob job = startUnchained(stopped);

    assertThat(failureOf(() -> end(job, stopped)))
        .contains(stopped ? "failed during stopping" : "The test fails this commit");
    assertThat(failureOf(job::awaitEnd)).contains("Job execution failed");
    assertThat(bookmark()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void theBookmarkIsExactAsSoonAsTheJobHasEnded(boolean stopped) throws Exception {
    pravega.write("t", "4");
    end(startUnchained(stopped), stopped);
    assertThat(isBookmarkAtTail()).isTrue();
  }

  @Test
  void aStopMovesTheBookmarkOfASourceInsideAHybridSource() throws Exception {
    Source<String, ?, ?> hybrid =
        HybridSource.builder(StringSources.of(pravega, "t").commitBookmark("job", false).build())
            .build();
    RunningJob job =
        startWithOneCheckpoint(
            () ->
                sql.execution()
                    .fromSource(hybrid, WatermarkStrategy.noWatermarks(), "in", Types.STRING));
    job.awaitThat("the rows have come", () -> DiesAtCommit.ROWS.get() == 2);
    job.stopWithSavepoint();
    assertThat(isBookmarkAtTail()).isTrue();
  }

  @Test
  void aSourceThatEndsBeforeItsJobMovesItsBookmarkToo() {
    pravega.createStream("endless", 1);
    DataStream<String> ending =
        StringSources.read(
            sql.checkpointing(),
            StringSources.of(pravega, "t").endAt(Position.latest()).commitBookmark("job", false));
    StringSources.start(
            sql, ending.union(StringSources.read(sql, StringSources.of(pravega, "endless"))))
        .awaitThat("the bookmark reaches the tail", this::isBookmarkAtTail);
  }

  @Test
  void unalignedCheckpointsAreRefusedWhereTheyOvertakeRows() {
    String query =
        "SELECT v, COUNT(*) FROM t /*+ OPTIONS('scan.commit.bookmark' = 'job', 'scan.bounded.mode' = 'latest') */ GROUP BY v";
    sql.checkpointing()
        .set("execution.checkpointing.unaligned.enabled", true)
        .table("t", "v INT", "format=csv");
    assertThat(failureOf(() -> sql.rows(query)))
        .contains("'execution.checkpointing.unaligned.enabled' = 'false'");

    sql.set("execution.checkpointing.unaligned.enabled", false);
    assertThat(sql.rows(query)).containsExactlyInAnyOrder("+I[1, 1]", "+I[2, 1]");
  }

  private RunningJob startUnchained(boolean endless) {
    PravegaSourceBuilder<String> source =
        StringSources.of(pravega, "t").commitBookmark("job", false);
    return startWithOneCheckpoint(
        () ->
            StringSources.read(
                sql, endless ? source.checkpointing(true) : source.endAt(Position.latest())));
  }

  /** The job's last checkpoint is its only one. */
  private RunningJob startWithOneCheckpoint(Supplier<DataStream<String>> rows) {
    DiesAtCommit.ROWS.set(0);
    sql.checkpointing()
        .set("execution.checkpointing.interval", "1 h")
        .set("execution.checkpointing.min-pause", "1 h");
    return StringSources.start(sql, rows.get().rebalance().map(new DiesAtCommit()));
  }

  private static void end(RunningJob job, boolean byStop) throws Exception {
    if (byStop) {
      job.awaitThat("the rows have come", () -> DiesAtCommit.ROWS.get() == 3);
      job.stopWithSavepoint();
    } else {
      job.awaitEnd();
    }
  }

  @Test
  void aJobWithoutCheckpointsIsRefused() {
    DataStream<String> rows =
        StringSources.read(sql, StringSources.of(pravega, "t").commitBookmark("job", false));
    assertThat(failureOf(() -> rows.executeAndCollect(1)))
        .contains("commitBookmark()", "enableCheckpointing()");
  }

  private boolean isBookmarkAtTail() {
    return bookmark().equals(Optional.of(Cut.parse(pravega.tailCut("t"))));
  }

  private Optional<Cut> bookmark() {
    try (PravegaConnection connection =
            PravegaConnection.open(ConnectionSettings.of(pravega.controllerUri().toString()));
        Bookmarks bookmarks = new Bookmarks(connection)) {
      return bookmarks.find(StreamName.of(pravega.scope(), "t"), "job");
    }
  }

  /** Commits as a two-phase sink does, and fails the commit of one row. */
  private static final class DiesAtCommit
      implements MapFunction<String, String>, CheckpointedFunction, CheckpointListener {
    static final String FATAL = "3";
    // The cluster runs in the test's JVM.
    static final AtomicInteger ROWS = new AtomicInteger();
    private static final long serialVersionUID = 1L;

    private boolean seen;
    private long fatalFrom = Long.MAX_VALUE;

    @Override
    public String map(String row) {
      seen |= row.equals(FATAL);
      ROWS.incrementAndGet();
      return row;
    }

    @Override
    public void snapshotState(FunctionSnapshotContext context) {
      if (seen) {
        fatalFrom = Math.min(fatalFrom, context.getCheckpointId());
      }
    }

    @Override
    public void notifyCheckpointComplete(long checkpointId) throws InterruptedException {
      if (checkpointId >= fatalFrom) {
        Thread.sleep(700); // The fault itself: a commit that hangs for several intervals.
        throw new IllegalStateException("The test fails this commit");
      }
    }

    @Override
    public void initializeState(FunctionInitializationContext context) {}
  }
}
