package dev.flinkpravega.sql.catalog;

import static dev.flinkpravega.sql.SqlSession.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.sql.JobMetrics;
import dev.flinkpravega.sql.RunningJob;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** What a read of {@code pravega-arrow} gains by its events' statistics, with no index. */
@Tag("extended")
class SkippedEventsTest {
  private static final String ARROW = " WITH ('format' = 'pravega-arrow'%s)";
  private static final int ROWS = 500;

  /** Events of {@link #ROWS} rows, which are the same for all tests. */
  private static List<byte[]> events;

  @RegisterExtension final CatalogSession session = new CatalogSession();

  /** Fills table t with three events. Row n is of second n, from 0 to 1499. */
  private void table(String columns, String options) throws Exception {
    session.sql().set("table.optimizer.agg-phase-strategy", "TWO_PHASE");
    if (events == null) {
      session.run(
          "CREATE TABLE packed (n INT, s STRING, x DOUBLE, m DECIMAL(20, 2), ok BOOLEAN, h TIME,"
              + " ms BIGINT, ts TIMESTAMP(3), a ARRAY<INT>, gap INT)"
              + String.format(ARROW, ", 'sink.parallelism' = '1'"),
          "CREATE TEMPORARY TABLE numbers (i INT) WITH ('connector' = 'datagen', 'fields.i.kind' = 'sequence',"
              + " 'fields.i.start' = '0', 'fields.i.end' = '499', 'number-of-rows' = '500', 'scan.parallelism' = '1')");
      for (int first = 0; first < 3 * ROWS; first += ROWS) {
        session.run(
            "INSERT INTO packed SELECT n, 'k' || CAST(1000 + n AS STRING), IF(n = 700, CAST('NaN' AS DOUBLE), CAST(n AS DOUBLE)),"
                + " n / 4.0, n >= 1000, CAST(ts AS TIME), 1000 * n, ts, ARRAY[NULLIF(n, 701)], NULLIF(n, 702)"
                + " FROM (SELECT n, TIMESTAMPADD(SECOND, n, TIMESTAMP '1970-01-01 00:00:00') AS ts"
                + " FROM (SELECT i + "
                + first
                + " AS n FROM numbers))");
      }
      events = session.pravega().readAllBytes("packed");
      assertThat(events).hasSize(3);
    }
    session.run("CREATE TABLE t (" + columns + ")" + String.format(ARROW, options));
    session.pravega().writeBytes("t", events.toArray(new byte[0][]));
  }

  private static long eventsSkipped(RunningJob job) {
    return JobMetrics.counts(job.id(), "numRowsSkipped").stream().mapToLong(Long::longValue).sum()
        / ROWS;
  }

  /** Returns the events that the query skipped. */
  private long check(String query, String... rows) {
    RunningJob job = session.sql().start(query);
    assertThat(job.all()).as(query).containsExactly(rows);
    return eventsSkipped(job);
  }

  private static String counts(String... conditions) {
    return List.of(conditions).stream()
        .map(condition -> "(SELECT COUNT(*) FROM t WHERE " + condition + ")")
        .collect(Collectors.joining(", ", "SELECT * FROM ", ""));
  }

  @Test
  void aFilterSkipsByAColumnOfAnyTypeWithAnOrder() throws Exception {
    table(
        "n INT, s STRING, x DOUBLE, m DECIMAL(20, 2), ok BOOLEAN, h TIME, ts TIMESTAMP(3), gap INT, added INT",
        "");
    session.pravega().write("t", "{\"n\":5,\"added\":1}");
    // Each of the first four skips two events, and so do the next but for x, which has a NaN.
    assertThat(
            check(counts("n IN (5, 499)", "s >= 'k2499'", "m = 125.25", "ok"), "+I[3, 1, 1, 500]"))
        .isEqualTo(8);
    assertThat(check(counts("h < TIME '00:00:10'", "gap IS NULL", "x > 1400"), "+I[10, 2, 99]"))
        .isEqualTo(5);
    assertThat(
            check(counts("added IS NOT NULL", "CAST(ts AS DATE) = DATE '1970-01-03'"), "+I[1, 0]"))
        .isEqualTo(6);
  }

  @Test
  @Tag("every-flink")
  void conditionsThatFlinkCannotHandToASourceStillWork() throws Exception {
    table("n INT, gap INT, ts TIMESTAMP(3)", "");
    session.sql().tables().createTemporarySystemFunction("add_some", new PushedFiltersTest.Plus(1));
    session.sql().tables().createTemporarySystemFunction("addsome", new PushedFiltersTest.Plus(2));
    String list =
        IntStream.range(0, 2000).mapToObj(i -> "" + 3 * i).collect(Collectors.joining(", "));
    assertThat(
            check(
                "SELECT n FROM t WHERE n < 8 AND gap IN ("
                    + list
                    + ") AND add_some(n) > 4"
                    + " AND (ts - TIMESTAMP '1970-01-01 00:00:00') DAY < INTERVAL '1' DAY",
                "+I[6]"))
        .isEqualTo(2);
  }

  @Test
  void aggregatesComeFromStatisticsWhereThoseAreExact() throws Exception {
    table(
        "n BIGINT, s STRING, x DOUBLE, m DECIMAL(20, 2), ts TIMESTAMP(3), gap INT, added INT", "");
    session.pravega().write("t", "{\"n\":-1}");
    assertThat(
            check(
                "SELECT COUNT(*), COUNT(gap), COUNT(x), MIN(n), MAX(s), MAX(m), MAX(ts), MIN(added) FROM t",
                "+I[1501, 1499, 1500, -1, k2499, 374.75, 1970-01-01T00:24:59, null]"))
        .isEqualTo(3);
    assertThat(check("SELECT MIN(x), MAX(x) FROM t", "+I[0.0, 1499.0]")).isEqualTo(2);
    assertThat(
            check(
                "SELECT COUNT(*) FROM t /*+ OPTIONS('scan.index.enabled' = 'false') */",
                "+I[1501]"))
        .isZero();
  }

  @Test
  void onlyTheEventsWithTheFirstRowsAreUnpacked() throws Exception {
    table("n INT, ts TIMESTAMP(3), gap INT", "");
    assertThat(check("SELECT n FROM t ORDER BY ts DESC LIMIT 2", "+I[1499]", "+I[1498]"))
        .isEqualTo(2);
    assertThat(check("SELECT n FROM t ORDER BY ts DESC LIMIT 1 OFFSET 500", "+I[999]"))
        .isEqualTo(1);
    assertThat(check("SELECT n FROM t ORDER BY gap NULLS FIRST LIMIT 2", "+I[702]", "+I[0]"))
        .isEqualTo(1);
  }

  @Test
  void skippingHidesNoBadEvent() throws Exception {
    table("n INT, gap INT NOT NULL", "");
    assertThat(failureOf(() -> session.rows("SELECT n FROM t WHERE n = 1")))
        .contains("'gap' is NOT NULL");
    byte[] damaged = events.get(0).clone();
    damaged[damaged.length - 20] ^= 1;
    session.pravega().writeBytes("t", damaged);
    assertThat(
            check(
                "SELECT COUNT(*) FROM t /*+ OPTIONS('scan.on-decode-error' = 'skip') */",
                "+I[1000]"))
        .isEqualTo(2);
    // In the first, one event has a NULL in an array. In the others, no event can be read.
    String other =
        String.format(ARROW, ", 'scan.streams' = 't', 'scan.on-decode-error' = 'skip'%s");
    session.run(
        "CREATE TABLE inner_rule (n INT, a ARRAY<INT NOT NULL>)" + String.format(other, ""),
        "CREATE TABLE other_type (n INT, s INT)" + String.format(other, ""),
        "CREATE TABLE missing (added INT NOT NULL)" + String.format(other, ""),
        "CREATE TABLE strict (added INT)"
            + String.format(other, ", 'json.fail-on-missing-field' = 'true'"));
    assertThat(
            check(
                "SELECT * FROM (SELECT COUNT(*) FROM inner_rule), (SELECT COUNT(*), COUNT(s) FROM other_type),"
                    + " (SELECT COUNT(*) FROM missing), (SELECT COUNT(*), COUNT(added) FROM strict)",
                "+I[1000, 0, 0, 0, 0, 0]"))
        .isZero();
  }

  @Test
  void onlyAKeyLetsChangesBeSkipped() throws Exception {
    table("n INT PRIMARY KEY NOT ENFORCED, gap INT", "");
    session.pravega().write("t", "{\"n\":1,\"gap\":-1}");
    assertThat(check("SELECT gap FROM t WHERE n = 1", "+I[-1]")).isEqualTo(2);
    assertThat(
            check(
                "SELECT * FROM (SELECT COUNT(*) FROM t), (SELECT COUNT(*) FROM t WHERE gap = 1)",
                "+I[1500, 0]"))
        .isZero();
    assertThat(session.rows("EXPLAIN ESTIMATED_COST SELECT * FROM t").get(0))
        .contains("rowcount = 1501.0");
  }

  @Test
  void skippedEventsMoveTheWatermark() throws Exception {
    table("n INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '5' SECOND", "");
    session.run(
        "CREATE TABLE computed (n INT, ms BIGINT, ts AS TO_TIMESTAMP_LTZ(ms, 3), WATERMARK FOR ts AS ts)"
            + String.format(ARROW, ", 'scan.streams' = 't'"),
        "CREATE TABLE odd (n INT, ts TIMESTAMP(3), WATERMARK FOR ts AS TIMESTAMPADD(SECOND, -MOD(n, 2), ts))"
            + String.format(ARROW, ", 'scan.streams' = 't'"));
    session.sql().streaming();
    for (String table : List.of("t", "computed", "odd")) {
      RunningJob job =
          session
              .sql()
              .start(
                  "SELECT COUNT(*) FROM "
                      + table
                      + " WHERE n < 3 GROUP BY TUMBLE(ts, INTERVAL '20' MINUTE)");
      assertThat(job.take(1)).containsExactly("+I[3]");
      assertThat(eventsSkipped(job)).as(table).isEqualTo(table.equals("odd") ? 0 : 2);
      job.cancel();
    }
  }

  @Test
  void aJobWithStateHasThePlanThatItHadWithJson() throws Exception {
    table("n INT", "");
    session.sql().streaming().checkpointing();
    String query =
        "SELECT n FROM j WHERE n = 1 UNION ALL SELECT n FROM j WHERE ts > TIMESTAMP '2026-01-01 00:00:00' UNION ALL SELECT n FROM j WHERE gap = 2";
    for (String option : List.of("'scan.parallelism' = '1'", "'scan.index.enabled' = 'true'")) {
      session.run(
          "DROP TABLE IF EXISTS j",
          "CREATE TABLE j (n INT, gap INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ("
              + option
              + ")");
      List<String> before = session.rows("EXPLAIN " + query);
      session.run("ALTER TABLE j SET ('format' = 'pravega-arrow')");
      assertThat(session.rows("EXPLAIN " + query)).isEqualTo(before);
    }
    session.run("ALTER TABLE t SET ('scan.index.columns' = 'n', 'scan.bounded.mode' = 'latest')");
    assertThat(check("SELECT n FROM t WHERE n = 1", "+I[1]")).isEqualTo(2);
  }

  @Test
  void aCompiledPlanSkipsToo(@TempDir Path folder) throws Exception {
    table("n INT", ", 'scan.bounded.mode' = 'latest'");
    session.sql().streaming();
    session.run(
        "CREATE TABLE copied (n INT)",
        "COMPILE PLAN '"
            + folder
            + "/plan.json' FOR INSERT INTO copied SELECT n FROM t WHERE n > 1498");
    RunningJob job = session.sql().start("EXECUTE PLAN '" + folder + "/plan.json'");
    job.awaitEnd();
    assertThat(session.pravega().readAll("copied")).containsExactly("{\"n\":1499}");
    assertThat(eventsSkipped(job)).isEqualTo(2);
  }

  @Test
  void thePlannerAndTheSchedulerAreToldTheSizeOfTheRows() throws Exception {
    table("n INT", ", 'stream.segments' = '4', 'scan.ordering' = 'none'");
    session.pravega().writeBytes("t", 297, i -> "k" + i, i -> events.get(i % 3));
    String plan = session.rows("EXPLAIN ESTIMATED_COST SELECT * FROM t").get(0);
    assertThat(Double.valueOf(plan.replaceAll("(?s).*?rowcount = ([\\d.E]+).*", "$1")))
        .isBetween(140_000.0, 160_000.0);
    session
        .sql()
        .set("parallelism.default", 4)
        .set("execution.batch.adaptive.auto-parallelism.enabled", true)
        .set(
            "execution.batch.adaptive.auto-parallelism.avg-data-volume-per-task",
            4 * session.pravega().retainedBytes("t"))
        .batch();
    RunningJob job = session.sql().start("SELECT COUNT(*) FROM t");
    assertThat(job.all()).containsExactly("+I[150000]");
    assertThat(JobMetrics.counts(job.id(), "numBytesIn")).hasSize(3);
  }
}
