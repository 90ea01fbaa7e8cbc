package dev.flinkpravega.sql.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.index.Indexes;
import dev.flinkpravega.sql.RunningJob;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What an index is still good for once its table has other columns. */
@Tag("extended")
class ChangedIndexTest {
  @RegisterExtension final CatalogSession session = new CatalogSession();

  private void index(String table) throws Exception {
    session.run("CALL sys.index_table('" + session.scope() + "." + table + "')");
  }

  /** Returns the bytes that the query skipped. */
  private long check(String query, String... rows) {
    RunningJob job = session.sql().start(query);
    assertThat(job.all()).as(query).containsExactly(rows);
    return job.bytesSkipped();
  }

  private void create(String table, String columns, String options) throws Exception {
    session.run(
        String.format(
            "CREATE TABLE %s (%s) WITH ('stream' = 's', 'scan.index.columns' = 'k'%s)",
            table, columns, options));
  }

  private long indexedBytes() {
    try (PravegaConnection connection =
            PravegaConnection.open(
                ConnectionSettings.of(session.pravega().controllerUri().toString()));
        Indexes indexes = new Indexes(connection)) {
      return indexes.openAny(StreamName.of(session.scope(), "s")).orElseThrow().index().bytes();
    }
  }

  @Test
  void anIndexGoesOnThroughChangesOfItsOtherColumnsAndOfTheFormat() throws Exception {
    session.sql().set("table.optimizer.agg-phase-strategy", "TWO_PHASE");
    session.run(
        "CREATE TABLE t (k INT, s STRING, n INT NOT NULL, gone INT) WITH ('stream' = 's', 'scan.index.columns' = 'k, s')");
    session.pravega().write("s", "{\"k\":1,\"s\":\"a\",\"n\":1}");
    String second = session.pravega().tailCut("s");
    session.pravega().write("s", "{\"k\":2,\"s\":\"b\",\"n\":2}");
    index("t");
    long first = session.pravega().retainedBytes("s");
    session.run(
        "ALTER TABLE t DROP gone",
        "ALTER TABLE t ADD note STRING",
        "ALTER TABLE t MODIFY n BIGINT NOT NULL",
        "ALTER TABLE t MODIFY s STRING FIRST",
        "ALTER TABLE t SET ('format' = 'pravega-arrow')");
    assertThat(check("SELECT COUNT(*) FROM t", "+I[2]")).isEqualTo(first);

    session.run("INSERT INTO t SELECT 'c', k, 5000000000, 'x' FROM (VALUES 3, 4) AS v (k)");
    long all = session.pravega().retainedBytes("s");
    session.pravega().truncate("s", second);
    index("t");

    // One that was made anew would lack the truncated event.
    assertThat(indexedBytes()).isEqualTo(all);
    assertThat(check("SELECT * FROM t WHERE k = 3 AND s = 'c'", "+I[c, 3, 5000000000, x]"))
        .isZero();
    assertThat(check("SELECT * FROM t WHERE k = 5 OR s = 'd'")).isPositive();

    // The first definition would refuse the later events, and must not count them.
    create("former", "k INT, s STRING, n INT NOT NULL", ", 'format' = 'pravega-arrow'");
    assertThat(session.failure("SELECT n FROM former WHERE k = 5")).contains("Could not decode");
  }

  @Test
  void badValueInAnIndexedColumnHidesNoRowFromAQueryWithoutThatColumn() throws Exception {
    session.run(
        "CREATE TABLE t (k INT PRIMARY KEY NOT ENFORCED, n INT) WITH ('stream' = 's', 'format' = 'debezium-json', 'debezium-json.ignore-parse-errors' = 'true', 'scan.index.columns' = 'k, n')");
    session
        .pravega()
        .write(
            "s",
            "{\"op\":\"c\",\"after\":{\"k\":1,\"n\":1}}",
            "{\"op\":\"c\",\"after\":{\"k\":2,\"n\":\"bad\"}}");
    check("SELECT k FROM t WHERE k > 1", "+I[2]");

    index("t");

    check("SELECT k FROM t WHERE k > 1", "+I[2]");
  }

  @Test
  void eventsThatOnlyTheNewColumnsRefuseChangeNoAnswer() throws Exception {
    session.sql().set("table.optimizer.agg-phase-strategy", "TWO_PHASE");
    create("t", "k INT", "");
    session
        .pravega()
        .write("s", IndexTest.endingBlock("{\"k\":1,\"x\":1}"), "{\"k\":2,\"x\":\"bad\"}");
    index("t");
    session.run("ALTER TABLE t ADD x INT");
    index("t");

    assertThat(check("SELECT * FROM t WHERE k = 1", "+I[1, 1]")).isPositive();
    String last = "SELECT * FROM t ORDER BY k DESC LIMIT 1";
    assertThat(session.failure(last)).contains("Could not decode");
    session.run("ALTER TABLE t SET ('scan.on-decode-error' = 'skip')");
    assertThat(check(last, "+I[1, 1]")).isZero();
    index("t");
    assertThat(check("SELECT * FROM t WHERE k = 7")).isPositive();

    session.run("CALL sys.drop_index('" + session.scope() + ".t')");
    create("narrow", "k INT", "");
    index("narrow");
    create("demanding", "k INT, x INT NOT NULL", "");
    assertThat(session.failure("SELECT COUNT(*) FROM demanding")).contains("Could not decode");
  }

  @Test
  void aLenientFormatKeepsItsIndexOnlyWhileItLeavesOutTheSameRecords() throws Exception {
    String lenient = ", 'format' = 'csv', 'csv.ignore-parse-errors' = 'true'";
    create("t", "k INT, n TINYINT NOT NULL", lenient);
    session.pravega().write("s", "1,1", "2,1000");
    index("t");
    session.run("ALTER TABLE t MODIFY n INT NOT NULL");
    assertThat(check("SELECT * FROM t WHERE k = 2", "+I[2, 1000]")).isZero();
    assertThat(check("SELECT * FROM t WHERE k = 3")).isZero();

    create("strict", "k INT, n INT", ", 'format' = 'csv'");
    index("strict");
    session.run("ALTER TABLE strict MODIFY n BIGINT");
    assertThat(check("SELECT * FROM strict WHERE k = 3")).isPositive();
    create("swapped", "n INT, k INT", ", 'format' = 'csv'");
    assertThat(check("SELECT * FROM swapped WHERE k = 1000", "+I[2, 1000]")).isZero();
  }

  @Test
  void aLenientIndexOfJsonSaysNothingOfEventsOfColumns() throws Exception {
    create("t", "k INT", ", 'json.ignore-parse-errors' = 'true'");
    create("packed", "k INT", ", 'format' = 'pravega-arrow'");
    session.run(
        "INSERT INTO packed SELECT 10 * a + b FROM (VALUES 1, 2, 3, 4, 5, 6) AS v (a), (VALUES 1, 2, 3, 4, 5, 6) AS w (b)");
    index("t");
    session.run("ALTER TABLE t SET ('format' = 'pravega-arrow')");
    assertThat(check("SELECT * FROM t WHERE k = 11", "+I[11]")).isZero();
  }

  @Test
  void tablesThatIndexOtherColumnsOfAStreamKeepAnIndexEach() throws Exception {
    create("t", "k INT, n INT", "");
    session.run("CREATE TABLE u (k INT, n INT) WITH ('stream' = 's', 'scan.index.columns' = 'n')");
    session.pravega().write("s", "{\"k\":1,\"n\":1}");
    index("t");
    index("u");
    assertThat(check("SELECT * FROM t WHERE k = 2")).isPositive();
    assertThat(check("SELECT * FROM u WHERE n = 2")).isPositive();
  }
}
