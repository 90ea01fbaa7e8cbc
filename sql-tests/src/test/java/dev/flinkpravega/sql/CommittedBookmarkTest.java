package dev.flinkpravega.sql;

import static dev.flinkpravega.sql.SqlSession.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.bookmark.Bookmarks;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.local.PlainClient;
import java.util.List;
import java.util.Optional;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.api.common.state.CheckpointListener;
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
    private static final long serialVersionUID = 1L;

    private boolean seen;
    private long fatalFrom = Long.MAX_VALUE;

    @Override
    public String map(String row) {
      seen |= row.equals(FATAL);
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
