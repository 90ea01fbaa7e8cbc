package dev.flinkpravega.sql.columns;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.sql.catalog.CatalogSession;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Statements and compaction on tables whose rows share events. */
@Tag("extended")
class PackedStatementsTest {
  private static final String ARROW = " WITH ('format' = 'pravega-arrow')";

  @RegisterExtension final CatalogSession session = new CatalogSession();

  private String numbers(int from, int to) throws Exception {
    session.run();
    return Packed.numbers(session.sql(), from, to);
  }

  @BeforeEach
  void inBatchMode() {
    session.sql().batch();
  }

  private String summary(String table) {
    return session.rows("SELECT COUNT(*), SUM(k), SUM(v) FROM " + table).get(0);
  }

  private List<String> written() {
    return session.rows("SELECT operation, rows_written FROM `t$snapshots` ORDER BY snapshot_id");
  }

  @Test
  void keyedTableFollowsEveryStatementAndGoesBack() throws Exception {
    session.run(
        "CREATE TABLE t (k INT PRIMARY KEY NOT ENFORCED, v INT) DISTRIBUTED BY (k) INTO 2 BUCKETS"
            + ARROW,
        "INSERT INTO t SELECT n, 1" + numbers(1, 1000),
        "UPDATE t SET v = 2 WHERE k <= 500");
    session.pravega().scale("t", 3);
    session.run("DELETE FROM t WHERE k > 900");
    assertThat(summary("t")).isEqualTo("+I[900, 405450, 1400]");

    // It changes 401 to 500, deletes 1 to 100, and adds 901 to 1000.
    session.run("INSERT OVERWRITE t SELECT n, IF(n <= 400, 2, 1)" + numbers(101, 1000));
    assertThat(summary("t")).isEqualTo("+I[900, 495450, 1200]");

    session.run("CALL sys.compact_table('" + session.scope() + ".t')");
    assertThat(summary("t")).isEqualTo("+I[900, 495450, 1200]");

    session.run("CALL sys.restore_table('" + session.scope() + ".t', '2')");
    assertThat(summary("t")).isEqualTo("+I[1000, 500500, 1500]");
    assertThat(written())
        .containsExactly(
            "+I[INSERT, 1000]",
            "+I[UPDATE, 500]",
            "+I[DELETE, 100]",
            "+I[OVERWRITE, 300]",
            "+I[COMPACT, 900]",
            "+I[RESTORE, 200]");
    assertThat(session.pravega().readAllBytes("t")).allMatch(Packed::isArrow).hasSizeLessThan(40);
  }

  @Test
  void compactionKeepsColumnsThatTheTableLacksAndEventsOfJson() throws Exception {
    session.run(
        "CREATE TABLE t (k INT PRIMARY KEY NOT ENFORCED, v INT, extra STRING)" + ARROW,
        "CREATE TABLE part (k INT PRIMARY KEY NOT ENFORCED, v INT) WITH ('format' = 'pravega-arrow', 'stream' = 't')",
        "INSERT INTO t SELECT n % 300, n, 'e' || CAST(n AS STRING)"
            + numbers(1, 600)
            + " WHERE n <= 300",
        "INSERT INTO part SELECT n, -n" + numbers(0, 99));
    session.pravega().write("t", List.of("{\"k\":50,\"v\":7,\"extra\":\"json\"}"), event -> "50");
    List<String> before = session.rows("SELECT * FROM t");

    assertThat(session.failure("UPDATE part SET v = 0")).contains("would lose field 'extra'");
    session.run(
        "CALL sys.compact_table('" + session.scope() + ".part')",
        "CALL sys.expire_history('" + session.scope() + ".t', '0 s')");

    assertThat(session.rows("SELECT * FROM t"))
        .hasSize(300)
        .containsExactlyInAnyOrderElementsOf(before);
    // One event for each set of columns, and the one of JSON.
    assertThat(session.pravega().readAllBytes("t"))
        .extracting(Packed::isArrow)
        .containsExactlyInAnyOrder(true, true, false);
  }

  @Test
  void tableWithoutAKeyIsRestoredWithEachRoutingKeyInOrder() throws Exception {
    session.sql().set("parallelism.default", 1);
    session.run(
        "CREATE TABLE t (k INT, v INT) DISTRIBUTED BY (k) INTO 1 BUCKETS WITH ('format' = 'pravega-arrow', 'history.retention' = '1 h')",
        "INSERT INTO t SELECT n % 50, n" + numbers(1, 1000),
        "INSERT OVERWRITE t SELECT 0, n" + numbers(1, 100));
    session.pravega().scale("t", 3);
    session.run(
        "CALL sys.restore_table('" + session.scope() + ".t', '1')",
        "ALTER TABLE t ADD `segment` BIGINT METADATA VIRTUAL");

    assertThat(written())
        .containsExactly("+I[INSERT, 1000]", "+I[OVERWRITE, 100]", "+I[RESTORE, 1000]");
    assertThat(
            session.rows(
                "SELECT COUNT(DISTINCT `segment`), COUNT(*) FROM (SELECT DISTINCT k, `segment` FROM t)"))
        .containsExactly("+I[3, 50]");
    assertThat(session.rows("SELECT v FROM t WHERE k = 7"))
        .isEqualTo(
            IntStream.range(0, 20)
                .mapToObj(i -> "+I[" + (7 + 50 * i) + "]")
                .collect(Collectors.toList()));
  }

  @Test
  void keyWithMoreDigitsThanItsTypeStaysInItsSegment() throws Exception {
    session.sql().set("parallelism.default", 1);
    session.run(
        "CREATE TABLE fine (k TIMESTAMP(3) NOT NULL)",
        "CREATE TABLE t (k TIMESTAMP(3) PRIMARY KEY NOT ENFORCED) DISTRIBUTED BY (k) INTO 2 BUCKETS"
            + ARROW,
        "CREATE TABLE twin (k TIMESTAMP(3) PRIMARY KEY NOT ENFORCED) DISTRIBUTED BY (k) INTO 2 BUCKETS");
    session
        .pravega()
        .write("fine", 100, n -> "", n -> "{\"k\":\"2026-01-01 00:00:00." + (100 + n) + "001\"}");

    session.run("INSERT INTO t SELECT * FROM fine", "INSERT INTO twin SELECT * FROM fine");

    assertThat(session.pravega().readBySegment("t"))
        .isEqualTo(session.pravega().readBySegment("twin"));
  }

  @Test
  void lookupJoinFindsTheLatestRow() throws Exception {
    session.run(
        "CREATE TABLE t (k INT PRIMARY KEY NOT ENFORCED, v STRING)" + ARROW,
        "INSERT INTO t SELECT n, 'old'" + numbers(1, 100),
        "INSERT INTO t SELECT n, 'new'" + numbers(51, 100),
        "DELETE FROM t WHERE k > 80");

    assertThat(
            session.rows(
                "SELECT v, COUNT(*) FROM (SELECT n, PROCTIME() AS now"
                    + numbers(1, 100)
                    + ") JOIN t FOR SYSTEM_TIME AS OF now ON k = n GROUP BY v"))
        .containsExactlyInAnyOrder("+I[old, 50]", "+I[new, 30]");
  }
}
