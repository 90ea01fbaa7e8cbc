package dev.flinkpravega.sql.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.Mixin;
import dev.flinkpravega.local.LocalRegistry;
import dev.flinkpravega.sql.SqlSession;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** After an ALTER TABLE, older events read as they were written, or it was refused. */
@Tag("extended")
class AlterTableTest {
  @RegisterExtension final CatalogSession session = new CatalogSession();

  @Test
  @Tag("every-flink")
  void changesThatWouldMisreadJsonAreRefusedOnceThereAreEvents() throws Exception {
    session.run("CREATE TABLE t (was STRING, gone INT, ts TIMESTAMP(3), r ROW<x INT, y INT>)");
    alter("t", "RENAME was TO a", "MODIFY a INT", "DROP gone", "ADD (gone INT, c AS a + 1)");
    session.pravega().write("t", "{\"a\":7,\"gone\":1,\"r\":{\"x\":1,\"y\":2}}");

    alter("t", "DROP gone", "MODIFY r ROW<x INT>", "RENAME TO u");
    session.run("ALTER TABLE u SET ('json.ignore-parse-errors' = 'false')", "ALTER TABLE u DROP c");

    refused("u", "RENAME a TO b", "renames `a`");
    refused("u", "MODIFY r ROW<z INT>", "renames `r`.`x`");
    refused("u", "ADD gone INT", "dropped field");
    refused("u", "MODIFY r ROW<x INT, y INT>", "dropped field");
    refused("u", "ADD n INT NOT NULL", "NOT NULL");
    refused("u", "MODIFY a INT NOT NULL", "NOT NULL");
    refused("u", "MODIFY a SMALLINT", "from INT to SMALLINT");
    refused("u", "MODIFY a FLOAT", "from INT to FLOAT");
    refused("u", "MODIFY a DECIMAL(10, 1)", "to DECIMAL(10, 1)");
    refused("u", "MODIFY ts TIMESTAMP_LTZ(3)", "`ts`");
    refused("u", "ADD PRIMARY KEY (a) NOT ENFORCED", "the statement");
    refused("u", "ADD WATERMARK FOR ts AS ts", "may be NULL");
    session.run("ALTER TABLE u RESET ('json.ignore-parse-errors')");
    refused("u", "SET ('format' = 'csv')", "'format'");
    refused("u", "SET ('json.timestamp-format.standard' = 'ISO-8601')", "standard");
    refused("u", "SET ('json.fail-on-missing-field' = 'true')", "missing-field");
    alter("u", "ADD c AS a + 1");
    refused("u", "MODIFY c INT", "physical column");
    assertThat(session.rows("SELECT * FROM u")).containsExactly("+I[7, null, +I[1], 8]");

    session.run("CALL sys.truncate_stream('$/t', 'latest')");
    alter("u", "ADD gone STRING", "SET ('format' = 'csv')");
  }

  @Test
  @Tag("every-flink")
  void deletedKeyStaysDeleted() throws Exception {
    session.run(
        "CREATE TABLE t (k INT PRIMARY KEY NOT ENFORCED, v STRING) WITH ('format' = 'csv')");
    session.pravega().write("t", "1,a,false", "2,b,false", "2,b,true");

    refused("t", "ADD note STRING", "number of fields");
    refused("t", "DROP v", "number of fields");
    refused("t", "MODIFY v STRING FIRST", "in the place of");
    refused("t", "DROP PRIMARY KEY", "PRIMARY KEY");
    refused("t", "MODIFY k DECIMAL(20, 2) NOT NULL", "routing key");
    assertThat(session.failure("ALTER TABLE t RENAME v TO __deleted")).contains("marks deletions");
    refused("t", "SET ('upsert.delete-field' = 'other')", "come back");
    refused("t", "SET ('sink.routing-key.field.name' = 'k')", "in order");
    refused("t", "SET ('csv.field-delimiter' = ';')", "delimiter");
    alter("t", "RENAME v TO w", "MODIFY k BIGINT NOT NULL");

    assertThat(session.rows("SELECT k, w FROM t")).containsExactly("+I[1, a]");
  }

  @Test
  @Tag("every-flink")
  void formatsThatNameTheirFieldsTakeNewColumnsAndWiderTypes() throws Exception {
    session.option("schema-registry-uri", LocalRegistry.shared().uri());
    String columns =
        " (k INT NOT NULL, gone INT NOT NULL, i INT, f FLOAT, d DECIMAL(4, 1), e INT, g INT,"
            + " ts TIMESTAMP(3), r ROW<x INT>";
    session.run(
        "CREATE TABLE j" + columns + ") WITH ('format' = 'json')",
        "CREATE TABLE ra" + columns + ")",
        "CREATE TABLE rj" + columns + ") WITH ('pravega-registry.format' = 'Json')",
        "CREATE TABLE cdc"
            + columns
            + ", PRIMARY KEY (k) NOT ENFORCED) WITH ('format' = 'debezium-json')");
    List<String> tables = List.of("j", "ra", "rj", "cdc");
    insert(
        tables,
        "1, 9, 2, CAST(1.5 AS FLOAT), 3.4, 5, 6, TIMESTAMP '2020-01-01 00:00:00.123', ROW(7)");

    for (String table : tables) {
      alter(
          table,
          "DROP gone",
          "ADD note STRING AFTER k",
          "MODIFY (i BIGINT, f DOUBLE, d DECIMAL(8, 3), e DOUBLE, g DECIMAL(12, 2),"
              + " ts TIMESTAMP(6), r ROW<y STRING, x BIGINT> FIRST)");
      refused(table, "RENAME i TO other", "renames");
      refused(table, "ADD gone INT", "dropped field");
    }
    refused("ra", "SET ('pravega-registry.group-id' = 'other')", "group-id");
    insert(
        tables,
        "ROW('y', 5000000000), 2, 'n', 5000000000, 0.1E0, 12345.678, 0.5E0, 0.25,"
            + " TIMESTAMP '2020-01-01 00:00:00.123456'");

    for (String table : tables) {
      assertThat(session.rows("SELECT * FROM " + table))
          .as(table)
          .containsExactlyInAnyOrder(
              "+I[+I[null, 7], 1, null, 2, 1.5, 3.400, 5.0, 6.00, 2020-01-01T00:00:00.123]",
              "+I[+I[y, 5000000000], 2, n, 5000000000, 0.1, 12345.678, 0.5, 0.25,"
                  + " 2020-01-01T00:00:00.123456]");
    }
  }

  @Test
  @Tag("every-flink")
  void binaryFormatsTakeOnlyChangesThatKeepEveryByteInPlace() throws Exception {
    session.run(
        "CREATE TABLE a (name VARCHAR(3) NOT NULL, root VARCHAR(3)) WITH ('format' = 'avro')",
        "CREATE TABLE r (n INT) WITH ('format' = 'raw')",
        "INSERT INTO a VALUES ('n', 'r')");
    session.pravega().writeBytes("r", new byte[] {0, 0, 0, 7});

    refused("a", "ADD note STRING", "number of fields");
    refused("a", "DROP root", "number of fields");
    refused("a", "MODIFY root VARCHAR(3) FIRST", "in the place of");
    refused("a", "MODIFY name VARCHAR(3)", "nullable");
    refused("a", "SET ('avro.encoding' = 'json')", "avro.encoding");
    refused("r", "MODIFY n BIGINT", "from INT to BIGINT");
    refused("r", "SET ('raw.endianness' = 'little-endian')", "endianness");
    alter("a", "RENAME root TO other", "MODIFY other STRING");
    alter("r", "RENAME n TO m");

    assertThat(session.rows("SELECT name, other, m FROM a, r")).containsExactly("+I[n, r, 7]");
  }

  @Test
  void jsonTableChangesToColumnsAndKeepsItsEventsAndItsRules() throws Exception {
    session.run(
        "CREATE TABLE t (k INT PRIMARY KEY NOT ENFORCED, gone INT, i INT, f FLOAT, d DECIMAL(4, 1), e INT,"
            + " g INT, ts TIMESTAMP(3), r ROW<x INT>) WITH ('json.timestamp-format.standard' = 'ISO-8601')",
        "CREATE TEMPORARY TABLE numbers (k INT) WITH ('connector' = 'datagen', 'fields.k.kind' = 'sequence',"
            + " 'fields.k.start' = '1', 'fields.k.end' = '1000', 'number-of-rows' = '1000')");
    session
        .pravega()
        .write(
            "t",
            "{\"k\":0,\"gone\":9,\"i\":2,\"f\":0.1,\"d\":3.4,\"e\":5,\"g\":6,"
                + "\"ts\":\"2020-01-01T00:00:00.123\",\"r\":{\"x\":7}}",
            "{\"k\":1,\"i\":-1}");
    refused(
        "t",
        "SET ('format' = 'pravega-arrow', 'json.timestamp-format.standard' = 'SQL')",
        "standard");

    alter("t", "SET ('format' = 'pravega-arrow')", "SET ('pravega-arrow.compression' = 'lz4')");
    session.run(
        "INSERT INTO t SELECT k, 9, 2, CAST(0.1 AS FLOAT), 3.4, 5, 6, TIMESTAMP '2020-01-01 00:00:00.123', ROW(7) FROM numbers");
    assertThat(session.pravega().readAllBytes("t"))
        .extracting(event -> event[0])
        .contains((byte) '{', (byte) 0xFF);
    session.run(
        "CREATE TABLE stale (k INT) WITH ('stream' = 't', 'json.ignore-parse-errors' = 'true')");
    assertThat(SqlSession.failureOf(() -> session.rows("SELECT * FROM stale")))
        .contains("Read it with 'format' = 'pravega-arrow'");
    session.run("ALTER TABLE stale SET ('format' = 'pravega-arrow')");
    assertThat(session.rows("SELECT * FROM stale")).hasSize(1002);
    alter(
        "t",
        "RESET ('pravega-arrow.compression')",
        "DROP gone",
        "ADD note STRING AFTER k",
        "MODIFY (k BIGINT NOT NULL, i BIGINT, f DOUBLE, d DECIMAL(28, 3), e DOUBLE, g DECIMAL(12, 2),"
            + " ts TIMESTAMP(9), r ROW<y STRING, x BIGINT> FIRST)");

    refused("t", "RENAME i TO other", "renames");
    refused("t", "ADD gone INT", "dropped field");
    refused("t", "MODIFY i INT", "from BIGINT to INT");
    refused("t", "RESET ('json.timestamp-format.standard')", "standard");
    refused("t", "SET ('json.fail-on-missing-field' = 'true')", "missing-field");
    refused("t", "SET ('format' = 'json')", "WITH ('format' = 'json')");
    refused("t", "RESET ('format')", "WITH ('format' = 'json')");
    String query =
        "SELECT r, note, i, f, d, e, g, ts, COUNT(*), SUM(k) FROM t GROUP BY r, note, i, f, d, e, g, ts";
    String all =
        "+I[+I[null, 7], null, 2, 0.1, 3.400, 5.0, 6.00, 2020-01-01T00:00:00.123, 1001, 500500]";
    assertThat(session.rows(query)).containsExactly(all);

    session.sql().set("table.rtas-ctas.atomicity-enabled", true);
    session.run("REPLACE TABLE t WITH ('format' = 'json', 'stream' = 'text') AS SELECT * FROM t");
    assertThat(session.pravega().readAll("text"))
        .hasSize(1001)
        .allMatch(event -> event.startsWith("{"));
    assertThat(session.rows(query)).containsExactly(all);
  }

  /** Flink 1.20's format needs an older protobuf library than the tests have. */
  @Test
  void protobufColumnsKeepTheNamesOfTheMessagesFields() throws Exception {
    session.run(
        "CREATE TABLE p (name VARCHAR(3), root VARCHAR(3)) WITH ('format' = 'protobuf',"
            + " 'protobuf.message-class-name' = '"
            + Mixin.class.getName()
            + "')");
    session
        .pravega()
        .writeBytes("p", Mixin.newBuilder().setName("n").setRoot("r").build().toByteArray());

    refused("p", "RENAME root TO other", "renames");
    refused("p", "ADD note STRING", "would not read as NULL");
    refused("p", "SET ('protobuf.message-class-name' = 'other.Type')", "class-name");
    alter("p", "MODIFY root STRING FIRST", "DROP name");

    assertThat(session.rows("SELECT * FROM p")).containsExactly("+I[r]");
  }

  private void insert(List<String> tables, String values) throws Exception {
    session.run(
        tables.stream()
            .map(table -> "INSERT INTO " + table + " SELECT " + values + ";")
            .collect(Collectors.joining(" ", "EXECUTE STATEMENT SET BEGIN ", " END")));
  }

  private void alter(String table, String... changes) throws Exception {
    for (String change : changes) {
      session.run("ALTER TABLE " + table + " " + change);
    }
  }

  private void refused(String table, String change, String reason) {
    assertThat(session.failure("ALTER TABLE " + table + " " + change))
        .as(change)
        .contains("was not altered", reason, "REPLACE TABLE AS");
  }
}
