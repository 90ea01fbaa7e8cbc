package dev.flinkpravega.sql.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import org.apache.flink.table.api.TableEnvironment;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Which streams statements make, and which they delete. */
@Tag("extended")
class TableStreamsTest {
  @RegisterExtension final CatalogSession session = new CatalogSession();

  @Test
  void tableMakesItsStreamHoldsRowsAndTakesTheStreamAlong() throws Exception {
    session.run(
        "CREATE TABLE order_lines (n INT) WITH ('stream.segments' = '3')",
        "INSERT INTO order_lines VALUES (1)",
        "CREATE TABLE copied AS SELECT n + 1 AS m FROM order_lines",
        "CALL sys.create_bookmark('$/order-lines', 'b')");

    assertThat(session.pravega().segments("order-lines")).hasSize(3);
    assertThat(session.pravega().readAll("copied")).containsExactly("{\"m\":2}");
    assertThat(session.tables()).containsExactly("copied", "order_lines");

    session.run("DROP TABLE order_lines");
    assertThat(session.pravega().streams()).containsExactly("copied");
    session.run("CREATE TABLE order_lines (n INT)");
    assertThat(session.rows("CALL sys.bookmarks('$/order-lines')")).isEmpty();
  }

  @Test
  void tablesThatNameNoStreamNeverShareOne() throws Exception {
    session.run(
        "CREATE TABLE a_b (n INT)",
        "CREATE TABLE `a-b` (n INT)",
        "CREATE TABLE t (n INT)",
        "ALTER TABLE t ADD m INT",
        "ALTER TABLE t SET ('scan.streams' = 't;other')",
        "ALTER TABLE t RENAME TO archive",
        "CREATE TABLE t (n INT)",
        "CREATE TABLE `订单` (n INT)",
        "CREATE TABLE `客户` (n INT)");

    assertThat(session.pravega().streams()).hasSize(6).contains("a-b", "a-b-2", "t", "t-2");
    session.run("DROP TABLE t");
    assertThat(session.pravega().streams()).contains("t").doesNotContain("t-2");
  }

  @Test
  void streamOfAnotherProgramShowsAsBytesAndSurvivesEveryDrop() throws Exception {
    session.pravega().createStream("theirs", 1);
    session.pravega().write("theirs", "{\"n\":1}");

    assertThat(session.rows("SELECT CAST(payload AS STRING) FROM theirs"))
        .containsExactly("+I[{\"n\":1}]");
    assertThat(session.failure("DROP TABLE theirs")).contains("did not make");
    assertThat(session.failure("ALTER TABLE theirs RENAME TO ours"))
        .contains("cannot rename a stream");
    session.run("DROP TABLE IF EXISTS theirs", "CREATE TABLE theirs (n INT)");
    assertThat(session.rows("SELECT n FROM theirs")).containsExactly("+I[1]");
    session.run("DROP TABLE theirs", "CREATE TABLE mine (n INT)", "USE CATALOG memory");
    assertThat(session.failure("DROP DATABASE p.`" + session.scope() + "` CASCADE"))
        .contains("nothing was deleted", "did not make: theirs");

    assertThat(session.pravega().streams()).containsExactly("mine", "theirs");
    assertThat(session.pravega().readAll("theirs")).hasSize(1);
  }

  @Test
  void streamThatAnotherProgramMadeAgainIsNoLongerTheCatalogs() throws Exception {
    session.run("CREATE TABLE t (n INT)");
    session.pravega().delete("t");
    session.pravega().createStream("t", 1);

    session.run("DROP TABLE t");

    assertThat(session.pravega().streams()).containsExactly("t");
  }

  @Test
  void sharedStreamStaysUntilItsLastTableGoes() throws Exception {
    session.run(
        "CREATE TABLE t (n INT)", "CREATE TABLE same WITH ('stream' = 't') LIKE t", "DROP TABLE t");
    assertThat(session.pravega().streams()).containsExactly("t");
    assertThat(session.tables()).containsExactly("same");

    session.run("DROP TABLE same");
    assertThat(session.pravega().streams()).isEmpty();
  }

  @Test
  void createIfNotExistsMakesAStreamThatIsMissing() throws Exception {
    session.run("CREATE TABLE t (n INT) WITH ('stream.segments' = '2')");
    session.pravega().delete("t");

    session.run("CREATE TABLE IF NOT EXISTS t (n INT)");

    assertThat(session.pravega().segments("t")).hasSize(2);
  }

  @Test
  void databaseGoesOnlyWithCascadeAndCanBeMadeAgain() throws Exception {
    String database = "p.`" + session.scope() + "`";
    session.run(
        "CREATE TABLE t (n INT)",
        "CREATE VIEW v AS SELECT n FROM t",
        "CALL sys.create_bookmark('$/t', 'b')",
        "USE CATALOG memory");
    TableEnvironment other = session.otherSession();
    assertThat(other.listTables()).containsExactly("t", "v");

    assertThat(session.failure("DROP DATABASE " + database)).contains("not empty");
    assertThat(session.pravega().streams()).containsExactly("t");

    session.run("DROP DATABASE " + database + " CASCADE");
    assertThat(other.listDatabases()).doesNotContain(session.scope());

    session.run("CREATE DATABASE " + database, "CREATE TABLE " + database + ".u (n INT)");
    assertThat(other.listTables()).containsExactly("u");
  }
}
