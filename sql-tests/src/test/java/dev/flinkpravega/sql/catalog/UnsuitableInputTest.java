package dev.flinkpravega.sql.catalog;

import static dev.flinkpravega.sql.SqlSession.failureOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.Arrays;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Columns and events that do not suit a format, and the ways out that their errors name. */
@Tag("every-flink")
@Tag("extended")
class UnsuitableInputTest {
  @RegisterExtension final CatalogSession session = new CatalogSession();

  @Test
  void aColumnThatTheFormatCannotHoldIsRefusedAtCreate() throws Exception {
    assertThat(session.failure("CREATE TABLE t (id INT, m MAP<INT, INT>)"))
        .contains("Format 'json' cannot hold column 'm'");
    assertThat(session.failure("CREATE TABLE t (m MAP<INT, INT>) WITH ('format' = 'ogg-json')"))
        .contains("Format 'ogg-json' cannot hold column 'm'");
    assertThat(session.failure("CREATE TABLE t (m MAP<STRING, INT>) WITH ('format' = 'csv')"))
        .contains("Format 'csv' cannot hold column 'm'");
    assertThat(session.pravega().streams()).doesNotContain("t");

    session.run("CREATE TABLE t (id INT)");
    assertThat(session.failure("ALTER TABLE t ADD m MAP<INT, INT>")).contains("cannot hold");
  }

  @Test
  void aVariantIsKeptAsAString() throws Exception {
    assumeTrue(Arrays.toString(LogicalTypeRoot.values()).contains("VARIANT"));
    assertThat(session.failure("CREATE TABLE t (v VARIANT)"))
        .contains("cannot hold column 'v'", "STRING", "PARSE_JSON");
    assertThat(session.tables()).isEmpty();

    session.run("CREATE TABLE t (v STRING)");
    session.pravega().write("t", "{\"v\":{\"a\":1}}");
    assertThat(session.rows("SELECT PARSE_JSON(v) FROM t")).containsExactly("+I[{\"a\":1}]");
  }

  @Test
  void aNumberInATimestampLeadsToAComputedColumn() throws Exception {
    session.run("CREATE TABLE t (ts TIMESTAMP_LTZ(3))");
    session.pravega().write("t", "{\"ts\":1767323045678}");
    assertThat(failureOf(() -> session.rows("SELECT * FROM t")))
        .contains("Column 'ts'", "has 1767323045678", "BIGINT", "TO_TIMESTAMP_LTZ(column, 3)")
        .doesNotContain("timestamp-format.standard");

    session.run(
        "CREATE TABLE u (ts BIGINT, moment AS TO_TIMESTAMP_LTZ(ts, 3)) WITH ('stream' = 't')");
    assertThat(session.rows("SELECT moment FROM u"))
        .containsExactly("+I[2026-01-02T03:04:05.678Z]");
  }

  @Test
  void aCsvHeaderIsNoRow() throws Exception {
    String csv = " WITH ('format' = 'csv', 'stream' = 't')";
    session.run(
        "CREATE TABLE t (id INT, name STRING) WITH ('format' = 'csv')",
        "CREATE TABLE texts (id STRING, name STRING)" + csv,
        "CREATE TABLE swapped (name STRING, id STRING)" + csv,
        "CREATE TABLE renamed (n INT, name STRING)" + csv);
    session.pravega().write("t", "id,name", "1,id", "\uFEFF\"ID\", Name\r\n2,name\r\n");

    assertThat(session.rows("SELECT * FROM t")).containsExactly("+I[1, id]", "+I[2, name]");
    assertThat(session.rows("SELECT * FROM texts")).containsExactly("+I[1, id]", "+I[2, name]");
    assertThat(failureOf(() -> session.rows("SELECT * FROM swapped")))
        .contains("declare the columns in the header's order");
    assertThat(failureOf(() -> session.rows("SELECT * FROM renamed")))
        .contains("'id,name' is no row", "If it is a CSV header, give the columns its names");
    assertThat(session.failure("INSERT INTO texts VALUES ('id', 'name')"))
        .contains("cannot write a row", "is a header");
  }

  @Test
  void theEncodingsOfDebeziumsEventsCanBeNamedAfterwards() throws Exception {
    session.run(
        "CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED, n DECIMAL(8, 2)) WITH ('format' = 'debezium-json')");
    session.pravega().write("t", "{\"op\":\"c\",\"after\":{\"id\":1,\"n\":\"+123\"}}");
    assertThat(failureOf(() -> session.rows("SELECT * FROM t")))
        .contains("'debezium-json.encodings' = 'n:base64(2)'");

    session.run("ALTER TABLE t SET ('debezium-json.encodings' = 'n:base64(2)')");
    assertThat(session.rows("SELECT * FROM t")).containsExactly("+I[1, -3036.89]");
  }

  @Test
  void goldenGatesEarlierUpdatesForbidANewColumn() throws Exception {
    session.run("CREATE TABLE t (id INT) WITH ('format' = 'ogg-json')");
    session.pravega().write("t", "{\"op_type\":\"I\",\"after\":{\"id\":1}}");
    assertThat(session.failure("ALTER TABLE t ADD n INT")).contains("earlier updates lack");
  }
}
