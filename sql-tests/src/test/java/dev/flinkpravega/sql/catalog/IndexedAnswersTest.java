package dev.flinkpravega.sql.catalog;

import static dev.flinkpravega.sql.SqlSession.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.flink.FlinkRelease;
import dev.flinkpravega.sql.RunningJob;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Counts, extreme values, first rows and dates, for which an index spares most of a read. */
@Tag("extended")
class IndexedAnswersTest {
  @RegisterExtension final CatalogSession session = new CatalogSession();

  /** The bytes of one block. */
  private long block;

  /** Each call makes a block. */
  private void append(String... events) throws Exception {
    int last = events.length - 1;
    events[last] = IndexTest.endingBlock(events[last]);
    session.pravega().write("t", events);
    session.run("CALL sys.index_table('" + session.scope() + ".t')");
  }

  /** Block b has the rows from 10 b to 10 b + 9, which are of day b of 2026, from 1 to 5. */
  @BeforeEach
  void table() throws Exception {
    session.sql().set("table.optimizer.agg-phase-strategy", "TWO_PHASE");
    session.run(
        "CREATE TABLE t (n INT, big BIGINT, s STRING, x DOUBLE, ts TIMESTAMP(3), l TIMESTAMP_LTZ(3), other INT)"
            + " WITH ('scan.index.columns' = 'n, big, s, x, ts, l')");
    for (int day = 1; day <= 5; day++) {
      append(IntStream.range(10 * day, 10 * day + 10).mapToObj(n -> row(n)).toArray(String[]::new));
    }
    block = session.pravega().retainedBytes("t") / 5;
  }

  private static String row(int n) {
    String time = LocalDate.of(2026, 1, n / 10) + (n % 10 < 5 ? " 00:00:00.000" : " 23:59:59.999");
    return String.format(
        "{\"n\":%d,\"big\":%d,\"s\":%s,\"x\":%d,\"ts\":\"%s\",\"l\":\"%<sZ\",\"other\":7}",
        n, (1L << 60) + n, n == 33 || n / 10 == 4 ? "null" : "\"" + n + "\"", n, time);
  }

  /** Returns the blocks that the query skipped. */
  private long check(String query, String... rows) {
    RunningJob job = session.sql().start(query);
    assertThat(job.all()).as(query).containsExactly(rows);
    return job.bytesSkipped() / block;
  }

  @Test
  @Tag("every-flink")
  void onlyWhatTheIndexCannotCountOrRuleOutIsRead() {
    session.pravega().write("t", "{}");
    assertThat(check("SELECT COUNT(*) FROM t", "+I[51]")).isEqualTo(5);
    assertThat(check("SELECT COUNT(s), MIN(n), COUNT(*), MAX(s) FROM t", "+I[39, 10, 51, 59]"))
        .isEqualTo(2);
    assertThat(check("SELECT n FROM t ORDER BY ts DESC, n LIMIT 2 OFFSET 9", "+I[54]", "+I[45]"))
        .isEqualTo(3);
  }

  @Test
  void aggregatesOfExpressionsOrOfSomeRowsAreLeftToFlink() {
    assertThat(
            check(
                "SELECT * FROM (SELECT COUNT(NULLIF(n, 10)), COUNT(NULLIF(n / 10, 1)) FROM t),"
                    + " (SELECT COUNT(NULLIF(n, 11)) FROM t), (SELECT MAX(-n) FROM t),"
                    + " (SELECT COUNT(*) FROM t WHERE other <> 7), (SELECT COUNT(DISTINCT ts) FROM t),"
                    + " (SELECT COUNT(*) FILTER (WHERE other > 7) FROM t), (SELECT MAX(other) FROM t)",
                "+I[49, 40, 49, -10, 0, 10, 0, 7]"))
        .isZero();
  }

  @Test
  void aSortedScanIsNotSharedWithAnother() {
    check(
        "SELECT * FROM (SELECT n FROM t ORDER BY n DESC LIMIT 1), (SELECT n FROM t ORDER BY n LIMIT 1),"
            + " (SELECT SUM(n) FROM t), (SELECT SUM(n) FROM (SELECT n FROM t ORDER BY n DESC LIMIT 12)),"
            + " (SELECT n FROM t WHERE MOD(n, 47) = 0 ORDER BY n DESC LIMIT 1)",
        "+I[59, 10, 1725, 642, 47]");
  }

  @Test
  void valuesThatTheIndexRoundsOrCannotPlaceAreExact() throws Exception {
    check(
        "SELECT MIN(big), MAX(big) FROM t",
        "+I[" + ((1L << 60) + 10) + ", " + ((1L << 60) + 59) + "]");
    check("SELECT n FROM t ORDER BY s DESC NULLS FIRST, n LIMIT 1", "+I[33]");
    session.run("TRUNCATE TABLE t");
    check("SELECT COUNT(*), MAX(x) FROM t", "+I[0, null]");
    append("{\"x\":1}");
    append("{\"x\":\"NaN\"}");
    append("{\"x\":2}");
    check("SELECT MAX(x) FROM t", "+I[2.0]");
  }

  @Test
  void badEventsCountAsInAFullRead() throws Exception {
    append("{\"n\":99} {\"n\":\"bad\"}", "{\"n\":60,\"other\":\"bad\"}");
    String query = "SELECT COUNT(*), MAX(n) FROM t";
    assertThat(failureOf(() -> session.rows(query))).contains("Could not decode");
    assertThat(check(query + " /*+ OPTIONS('scan.on-decode-error' = 'skip') */", "+I[51, 60]"))
        .isEqualTo(4);
    check(
        query
            + " /*+ OPTIONS('scan.on-decode-error' = 'dead-letter', 'scan.dead-letter.stream' = 'bad') */",
        "+I[51, 60]");
    assertThat(session.pravega().readAll("bad")).hasSize(1);
  }

  @Test
  void onlyTheRowsInTheReadsRangeCount() throws Exception {
    String head = session.pravega().headCut("t");
    session.run("INSERT INTO t (n) VALUES (60)");
    String cut = session.pravega().tailCut("t");
    append(row(61), row(62));
    append(row(70));
    String query = "SELECT COUNT(*), MIN(n), MAX(n) FROM t /*+ OPTIONS('%s' = '%s') */";
    check(String.format(query, "scan.end-streamcuts", cut), "+I[51, 10, 60]");
    assertThat(check(String.format(query, "scan.snapshot-id", 2), "+I[51, 10, 60]")).isEqualTo(3);
    session.pravega().truncate("t", cut);
    check("SELECT COUNT(*), MIN(n) FROM t", "+I[3, 61]");
    String fromHead = "SELECT COUNT(*) FROM t /*+ OPTIONS('scan.start-streamcuts' = '" + head + "'";
    assertThat(failureOf(() -> session.rows(fromHead + ") */"))).contains("truncat");
    check(fromHead + ", 'scan.on-truncation' = 'skip') */", "+I[3]");
  }

  @Test
  void aCompiledPlanGivesTheSameAnswers(@TempDir Path folder) throws Exception {
    Assumptions.assumeFalse(
        FlinkRelease.running().mayBeBefore(2, 0), "Flink 1 compiles no batch plans");
    session.run(
        "CREATE TABLE copied (a BIGINT, b INT, c INT)",
        "COMPILE PLAN '"
            + folder
            + "/plan.json' FOR INSERT INTO copied SELECT * FROM (SELECT COUNT(*), MAX(n) FROM t), (SELECT n FROM t ORDER BY n LIMIT 1)");
    session.pravega().write("t", row(60));
    RunningJob job = session.sql().start("EXECUTE PLAN '" + folder + "/plan.json'");
    job.awaitEnd();
    assertThat(session.pravega().readAll("copied")).containsExactly("{\"a\":51,\"b\":60,\"c\":10}");
    assertThat(job.bytesSkipped()).isEqualTo(4 * block);
  }

  @Test
  @Tag("every-flink")
  void aDateIsFoundHoweverItIsSpelled() {
    session.sql().set("table.local-time-zone", "Asia/Kolkata");
    List<String> conditions =
        List.of(
            "CAST(ts AS DATE) = DATE '2026-01-02'", // Skips 4 blocks,
            "CAST(ts AS DATE) > '2026-01-02' AND DATE '2026-01-05' > CAST(ts AS DATE)", // 3,
            "CAST(l AS DATE) = DATE '2026-01-02'", // 3,
            "DATE_FORMAT(ts, 'yyyy-MM-dd') <= '2026-01-01'", // 4,
            "FLOOR(ts TO DAY) = TIMESTAMP '2026-01-05 00:00:00'", // 4,
            "ts >= '2026-01-04'", // 3
            "YEAR(l) < 2026"); // and 5.
    RunningJob job =
        session
            .sql()
            .start(
                conditions.stream()
                    .map(
                        one ->
                            "(SELECT CONCAT(MIN(CAST(n AS STRING)), '-', MAX(CAST(n AS STRING))) FROM t WHERE "
                                + one
                                + ")")
                    .collect(Collectors.joining(", ", "SELECT * FROM ", "")));
    assertThat(job.all()).containsExactly("+I[20-29, 30-49, 15-24, 10-19, 50-59, 40-59, null]");
    assertThat(job.bytesSkipped()).isEqualTo(26 * block);
  }

  @Test
  void aTimeBefore1970HasTheDateThatFlinkGivesIt() throws Exception {
    append("{\"n\":1,\"ts\":\"1969-12-31 12:00:00\"}");
    String query = "(SELECT COUNT(*) FROM t%s WHERE CAST(ts AS DATE) = DATE '1970-01-01')";
    String full = String.format(query, " /*+ OPTIONS('scan.index.enabled' = 'false') */");
    check("SELECT " + String.format(query, "") + " - " + full, "+I[0]");
  }

  @Test
  void aJobWithStateTakesNoMoreFiltersThanItDid() {
    session.sql().streaming().checkpointing();
    assertThat(
            session
                .rows("EXPLAIN SELECT n FROM t WHERE CAST(ts AS DATE) = DATE '2026-01-02'")
                .get(0))
        .contains("filter=[]");
  }
}
