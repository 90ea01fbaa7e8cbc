package dev.flinkpravega.sql.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.catalog.Catalog;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What is defined in one session comes back in another. */
class DefinitionsTest {
  private static final String COLUMNS =
      " (`a,b` STRING NOT NULL COMMENT 'it''s the key', `größe` DECIMAL(10, 2), ts TIMESTAMP_LTZ(3),"
          + " nested ROW<`x y` ARRAY<INT NOT NULL> 'inner', m MAP<STRING, BYTES>>,"
          + " twice AS `größe` * 2 COMMENT 'computed', now AS PROCTIME(),"
          + " segment BIGINT METADATA VIRTUAL, place BIGINT METADATA FROM 'offset' VIRTUAL,"
          + " WATERMARK FOR ts AS ts - INTERVAL '5' SECOND,"
          + " CONSTRAINT pk PRIMARY KEY (`a,b`) NOT ENFORCED) COMMENT 'all kinds'";

  @RegisterExtension final CatalogSession session = new CatalogSession();

  @Test
  void everyKindOfColumnComesBackAsFlinksOwnCatalogKeepsIt() throws Exception {
    String rest =
        COLUMNS
            + " DISTRIBUTED BY HASH(`a,b`) INTO 3 BUCKETS PARTITIONED BY (`a,b`)"
            + " WITH ('connector' = 'other', 'comment' = 'an option', 'schema.0.name' = 'another')";
    session.run("CREATE TABLE t" + rest);
    TableEnvironment other = session.otherSession();
    other.executeSql("CREATE TABLE default_catalog.default_database.t" + rest);

    assertThat(afterName(show(other, "TABLE t")))
        .isEqualTo(afterName(show(other, "TABLE default_catalog.default_database.t")));
    assertThat(session.pravega().streams()).isEmpty();
  }

  @Test
  void alterationsAndRenamesKeepTheStream() throws Exception {
    session.run(
        "CREATE TABLE t" + COLUMNS,
        "ALTER TABLE t ADD extra INT COMMENT 'new' AFTER ts",
        "ALTER TABLE t RENAME nested TO deep",
        "ALTER TABLE t DROP twice",
        "ALTER TABLE t SET ('scan.startup.mode' = 'latest', 'sink.parallelism' = '2')",
        "ALTER TABLE t RESET ('sink.parallelism')",
        "ALTER TABLE t RENAME TO u");

    assertThat(show(session.otherSession(), "TABLE u"))
        .contains(
            "`extra` INT COMMENT 'new',\n  `deep` ROW", "WATERMARK FOR `ts`", "`pk`", "all kinds")
        .contains("'catalog.stream' = 't'", "'scan.startup.mode' = 'latest'", "'format' = 'json'")
        .doesNotContain("twice", "sink.parallelism");
    assertThat(session.tables()).containsExactly("u");
    assertThat(session.pravega().streams()).containsExactly("t");
  }

  @Test
  void viewsAreKeptAlteredAndDropped() throws Exception {
    session.run(
        "CREATE TABLE t (n INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts)",
        "CREATE VIEW v (m, ts, nothing) COMMENT 'doubled' AS SELECT n * 2, ts, '' FROM t");
    TableEnvironment other = session.otherSession();

    assertThat(other.listViews()).containsExactly("v");
    assertThat(
            other.explainSql(
                "SELECT SUM(m) FROM TABLE(TUMBLE(TABLE v, DESCRIPTOR(ts), INTERVAL '1' HOUR)) GROUP BY window_start, window_end"))
        .contains("WindowAggregate");

    session.run("ALTER VIEW v AS SELECT 7 AS seven", "ALTER VIEW v RENAME TO w");
    assertThat(session.rows("SELECT seven FROM w")).containsExactly("+I[7]");
    session.run("DROP VIEW w");
    assertThat(other.listTables()).containsExactly("t");
  }

  @Test
  void addressOfTheServerComesFromEachSessionsOwnCatalog() throws Exception {
    String uri = session.pravega().controllerUri().toString();
    session.run(
        "CREATE TABLE t (n INT) WITH ('controller-uri' = '"
            + uri.substring("tcp://".length())
            + "')",
        "ALTER TABLE t ADD m INT");
    String byNumber = uri.replace("localhost", "127.0.0.1");
    session.run(
        "CREATE CATALOG q WITH ('type' = 'pravega', 'controller-uri' = '" + byNumber + "')");

    assertThat(show(session.sql().tables(), "TABLE q.`" + session.scope() + "`.t"))
        .contains(byNumber);
    session.run("DROP CATALOG q");
  }

  @Test
  void databaseKeepsItsCommentAndProperties() throws Exception {
    String name = session.scope() + "-db";
    session.run(
        "CREATE DATABASE `" + name + "` COMMENT 'ours' WITH ('a' = '1')",
        "ALTER DATABASE `" + name + "` SET ('b' = '2')");
    Catalog other = session.otherSession().getCatalog("p").orElseThrow();

    assertThat(other.listDatabases()).contains(name).doesNotContain("_system");
    assertThat(other.getDatabase(name).getComment()).isEqualTo("ours");
    assertThat(other.getDatabase(name).getProperties()).isEqualTo(Map.of("a", "1", "b", "2"));
    assertThat(session.failure("CREATE DATABASE `" + name + "`")).contains("already exists");
  }

  @Test
  void firstTableMakesTheDefaultDatabase() throws Exception {
    String name = session.scope() + "-new";
    session.run(
        String.format(
            "CREATE CATALOG q WITH ('type' = 'pravega', 'controller-uri' = '%s', 'default-database' = '%s')",
            session.pravega().controllerUri(), name),
        "USE CATALOG q");
    assertThat(session.rows("SHOW TABLES")).isEmpty();

    session.run("CREATE TABLE t (n INT)");

    assertThat(session.rows("SHOW TABLES")).containsExactly("+I[t]");
    session.run("USE CATALOG p", "DROP CATALOG q");
  }

  @Test
  void whatCannotBeKeptIsRefusedPlainlyAndLeavesNothing() {
    assertThat(session.failure("CREATE DATABASE my_db")).contains("'my_db'", "no underscore");

    assertThat(session.failure("CREATE TABLE t (n INT) WITH ('stream.segments' = '0')"))
        .contains("stream.segments");
    assertThat(session.failure("CREATE TABLE t (n INT) WITH ('stream' = 'a_b')"))
        .contains("no underscore");
    assertThat(session.failure("CREATE TABLE t (n INT) WITH ('scope' = 'other')"))
        .contains("must name its stream");
    assertThat(session.failure("CREATE TABLE t (n INT) WITH ('security.auth-token' = 'hush')"))
        .contains("'security.auth-token'", "stores none")
        .doesNotContain("hush");
    assertThat(
            session.failure(
                "CREATE TABLE t (n INT) WITH ('connector' = 'jdbc', 'password' = 'hush')"))
        .contains("'password'")
        .doesNotContain("hush");
    assertThat(session.failure("CREATE TABLE t (n INT) WITH ('scan.commit.bookmark' = 'b')"))
        .contains("in a hint");
    assertThat(session.failure("CREATE CATALOG q WITH ('type' = 'pravega', 'json.nope' = '1')"))
        .contains("'json.nope' is not a JSON option");
    assertThat(session.tables()).isEmpty();
    assertThat(session.pravega().streams()).isEmpty();
  }

  private static String show(TableEnvironment tables, String what) {
    return tables.executeSql("SHOW CREATE " + what).collect().next().getFieldAs(0);
  }

  private static String afterName(String statement) {
    return statement.substring(statement.indexOf('('));
  }
}
