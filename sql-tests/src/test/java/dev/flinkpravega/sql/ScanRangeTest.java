package dev.flinkpravega.sql;

import static dev.flinkpravega.sql.Numbered.COLUMNS;
import static dev.flinkpravega.sql.Numbered.selected;
import static dev.flinkpravega.sql.SqlSession.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.local.PlainClient;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Which rows a read includes, and that it ends when it should. */
@Tag("extended")
class ScanRangeTest {
  private static final String QUERY = "SELECT n FROM t";

  @RegisterExtension final SqlSession sql = new SqlSession();
  private final PlainClient pravega = sql.pravega();

  @BeforeEach
  void writeTheFirstHundred() {
    pravega.createStream("t", 4);
    Numbered.write(pravega, "t", 0, 100);
  }

  @Test
  @Tag("every-flink")
  void cutsAsTextBoundABatchQuery() {
    String start = pravega.tailCut("t");
    Numbered.write(pravega, "t", 100, 110);
    String end = pravega.tailCut("t");
    Numbered.write(pravega, "t", 110, 120);

    sql.batch().table("t", COLUMNS, "scan.start-streamcuts=" + start, "scan.end-streamcuts=" + end);
    assertThat(sql.rows(QUERY)).containsExactlyInAnyOrderElementsOf(selected(100, 110));
  }

  @Test
  void cutsBoundAStreamingQuery() {
    String start = pravega.tailCut("t");
    Numbered.write(pravega, "t", 100, 150);
    pravega.scale("t", 2);
    Numbered.write(pravega, "t", 150, 200);
    String end = pravega.tailCut("t");
    Numbered.write(pravega, "t", 200, 300);

    sql.checkpointing()
        .table("t", COLUMNS, "scan.start-streamcuts=" + start, "scan.end-streamcuts= " + end + ";");
    assertThat(sql.rows(QUERY)).containsExactlyInAnyOrderElementsOf(selected(100, 200));
    assertThat(sql.rows(QUERY + " /*+ OPTIONS('scan.start-streamcuts' = '" + end + "') */"))
        .isEmpty();
    assertThat(sql.rows(QUERY + " /*+ OPTIONS('scan.start-streamcuts' = '') */"))
        .containsExactlyInAnyOrderElementsOf(selected(0, 200));
  }

  @EachAssignment
  void aSealedStreamEndsTheQuery(String assignment) {
    pravega.seal("t");
    sql.checkpointing().table("t", COLUMNS, assignment);
    assertThat(sql.rows(QUERY)).containsExactlyInAnyOrderElementsOf(selected(0, 100));
  }

  @EachAssignment
  void limitEndsAStreamingQuery(String assignment) {
    sql.checkpointing()
        .table("t", COLUMNS + ", twice AS 2 * n, segment BIGINT METADATA VIRTUAL", assignment);
    assertThat(sql.rows(QUERY + " LIMIT 3")).hasSize(3).isSubsetOf(selected(0, 100));
    assertThat(sql.rows("SELECT * FROM t LIMIT 3")).hasSize(3);
  }

  /** Flink does not offer such a table's source the limit in streaming mode. */
  @Test
  void limitOnATableWithAWatermarkEndsInTheDocumentedWays() throws Exception {
    sql.table("t", COLUMNS + ", ts AS TO_TIMESTAMP_LTZ(n, 3), WATERMARK FOR ts AS ts");
    assertThat(sql.rows(QUERY + " /*+ OPTIONS('scan.bounded.mode' = 'latest') */ LIMIT 3"))
        .hasSize(3);
    sql.run("CREATE TABLE peek LIKE t (EXCLUDING WATERMARKS)");
    assertThat(sql.rows("SELECT * FROM peek LIMIT 3")).hasSize(3);
    assertThat(sql.batch().rows("EXPLAIN " + QUERY + " LIMIT 3").get(0)).contains("limit=[3]");
  }

  @EachAssignment
  void latestLeavesOutWhatWasThere(String assignment) throws Exception {
    sql.checkpointing().table("t", COLUMNS, assignment, "scan.startup.mode=LATEST");
    RunningJob query = sql.start(QUERY).awaitCheckpoint();
    Numbered.write(pravega, "t", 100, 150);
    assertThat(query.take(50)).containsExactlyInAnyOrderElementsOf(selected(100, 150));
  }

  @EachAssignment
  void patternFindsStreamsThatAreMadeLater(String assignment) {
    pravega.createStream("other", 1);
    Numbered.write(pravega, "other", 900, 910);
    sql.checkpointing()
        .table(
            "t",
            COLUMNS,
            assignment,
            "scan.stream-pattern=t\\d*",
            "scan.discovery.interval=200 ms");
    RunningJob query = sql.start(QUERY);
    assertThat(query.take(100)).containsExactlyInAnyOrderElementsOf(selected(0, 100));

    pravega.createStream("t2", 1);
    Numbered.write(pravega, "t2", 100, 110);
    assertThat(query.take(10)).containsExactlyInAnyOrderElementsOf(selected(100, 110));
  }

  @EachAssignment
  void aCommittedBookmarkSplitsTheStreamInTwo(String assignment) throws Exception {
    sql.checkpointing().table("t", COLUMNS, assignment);
    RunningJob first = sql.start(QUERY + " /*+ OPTIONS('scan.commit.bookmark' = 'progress') */");
    assertThat(first.take(100)).hasSize(100);
    first.awaitCheckpoint().awaitCheckpoint().cancel();
    Numbered.write(pravega, "t", 100, 150);

    assertThat(sql.start(QUERY + " /*+ OPTIONS('scan.startup.bookmark' = 'progress') */").take(50))
        .containsExactlyInAnyOrderElementsOf(selected(100, 150));
    sql.table("t", COLUMNS, "scan.bounded.bookmark=progress");
    assertThat(sql.rows(QUERY)).containsExactlyInAnyOrderElementsOf(selected(0, 100));
  }

  @Test
  void positionsThatPravegaLacksAreNamed() {
    sql.restarts(Integer.MAX_VALUE).table("t", COLUMNS, "scan.startup.bookmark=absent");
    assertThat(failureOf(() -> sql.rows(QUERY))).contains("'absent'");
    sql.table("t", COLUMNS, "scan.startup.timestamp-millis=1000");
    assertThat(failureOf(() -> sql.rows(QUERY))).contains("sink.enable.watermark-propagation");
  }

  @Test
  void truncatedRowsAreAnErrorUnlessSkipped() {
    String start = pravega.headCut("t");
    pravega.truncate("t", pravega.tailCut("t"));
    Numbered.write(pravega, "t", 100, 150);
    sql.table("t", COLUMNS, "scan.start-streamcuts=" + start, "scan.bounded.mode=latest");
    assertThat(failureOf(() -> sql.rows(QUERY)))
        .contains(pravega.scope() + "/t", "'scan.on-truncation'");
    assertThat(sql.rows(QUERY + " /*+ OPTIONS('scan.on-truncation' = 'skip') */"))
        .containsExactlyInAnyOrderElementsOf(selected(100, 150));
  }
}
