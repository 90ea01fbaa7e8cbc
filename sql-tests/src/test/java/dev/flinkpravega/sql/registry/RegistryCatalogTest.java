package dev.flinkpravega.sql.registry;

import static dev.flinkpravega.sql.SqlSession.failureOf;
import static dev.flinkpravega.sql.registry.RegistryFormatTest.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.flinkpravega.local.LocalRegistry;
import dev.flinkpravega.local.LocalRegistry.Codec;
import dev.flinkpravega.local.LocalRegistry.Group;
import dev.flinkpravega.sql.catalog.CatalogSession;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("extended")
class RegistryCatalogTest {
  @RegisterExtension
  final CatalogSession session =
      new CatalogSession().option("schema-registry-uri", LocalRegistry.shared().uri());

  @Test
  void streamWithAGroupHasTheColumnsOfItsLatestSchema() throws Exception {
    String start = "{'type':'record','name':'R','fields':[{'name':'n','type':'int'}";
    List.of("avro", "json", "plain", "odd")
        .forEach(name -> session.pravega().createStream(name, 1));
    session
        .pravega()
        .writeBytes(
            "avro",
            group("avro").avro(json(start + "]}"), Codec.NONE, json("{'n':1}")),
            group("avro")
                .avro(
                    json(start + ",{'name':'m','type':['null','long'],'default':null}]}"),
                    Codec.GZIP,
                    json("{'n':2,'m':{'long':3}}")));
    group("json")
        .json(
            json("{'type':'object','properties':{'a':{'type':'array','items':{'type':'number'}}}}"),
            Codec.NONE,
            "{}");
    group("odd")
        .avro(
            json(start + ",{'name':'u','type':['int','string']}]}"),
            Codec.NONE,
            json("{'n':1,'u':{'int':1}}"));

    session.run("INSERT INTO avro VALUES (4, 5)");

    assertThat(session.rows("SELECT * FROM avro"))
        .containsExactly("+I[1, null]", "+I[2, 3]", "+I[4, 5]");
    assertThat(group("avro").schemas()).hasSize(2);
    assertThat(show("json"))
        .contains("`a` ARRAY<DECIMAL(38, 18)>", "'pravega-registry.format' = 'Json'");
    assertThat(show("plain")).contains("`payload` VARBINARY");
    assertThat(show("odd")).contains("`payload` VARBINARY", "no type for field");
  }

  @Test
  @Tag("every-flink")
  void numbersAndTimesOfAnotherProgramsJsonKeepEveryDigit() {
    String schema =
        json(
            "{'type':'object','properties':{'n':{'type':'number'},"
                + "'at':{'type':'string','format':'date-time'}}}");
    String time = "2026-01-02T03:04:05.123456789+08:00";
    session.pravega().createStream("t", 1);
    byte[] event =
        group("t").json(schema, Codec.NONE, json("{'n':9007199254740993,'at':'" + time + "'}"));
    session.pravega().writeBytes("t", event);
    assertThat(session.rows("SELECT * FROM t"))
        .containsExactly("+I[9007199254740993.000000000000000000, " + time + "]");

    session.pravega().writeBytes("t", group("t").json(schema, Codec.NONE, json("{'n':1e-19}")));
    assertThat(failureOf(() -> session.rows("SELECT * FROM t")))
        .contains("Column 'n' is DECIMAL(38, 18), and the event has 1.0E-19");
  }

  @Test
  void tableWithoutAFormatRegistersItsSchemaAndEveryTypeComesBack() throws Exception {
    session.run(
        "CREATE TABLE all_types (b BOOLEAN, t TINYINT, l BIGINT NOT NULL, f FLOAT, d DECIMAL(20, 3), y BYTES,"
            + " dt DATE, tm TIME(0), ts TIMESTAMP(9), lt TIMESTAMP_LTZ(3), a ARRAY<ROW<x INT, s STRING>>, m MAP<STRING, DOUBLE>)");
    assertThat(group("all-types").schemas())
        .singleElement()
        .asString()
        .contains("local-timestamp-nanos");

    session.run(
        "INSERT INTO all_types SELECT TRUE, CAST(-7 AS TINYINT), 5000000000, CAST(1.5 AS FLOAT), -12.345, X'01FF',"
            + " DATE '1969-07-20', TIME '20:17:40', TIMESTAMP '1969-07-20 20:17:40.123456789', TO_TIMESTAMP_LTZ(1500, 3),"
            + " ARRAY[ROW(1, 'é'), CAST(NULL AS ROW<x INT, s STRING>)], MAP['k', 2.5E0]",
        "ALTER TABLE all_types ADD extra INT",
        "ALTER TABLE all_types RENAME TO renamed",
        "INSERT INTO renamed (l, extra) VALUES (1, 2)");

    assertThat(session.rows("SELECT * FROM renamed"))
        .containsExactly(
            "+I[true, -7, 5000000000, 1.5, -12.345, [1, -1], 1969-07-20, 20:17:40, 1969-07-20T20:17:40.123456789,"
                + " 1970-01-01T00:00:01.500Z, [+I[1, é], null], {k=2.5}, null]",
            "+I[null, null, 1, null, null, null, null, null, null, null, null, null, 2]");
    assertThat(group("all-types").schemas()).hasSize(2);
    assertThat(group("all-types").read(session.pravega().readAllBytes("all-types").get(0)))
        .contains("5000000000", "\"é\"", "2.5");
  }

  @Test
  void catalogsFormatAndJsonOptionsReachItsTablesAndATableCanBeMadeAnew() throws Exception {
    session
        .option("serialization.format", "Json")
        .option("json.timestamp-format.standard", "ISO-8601");
    session.run(
        "CREATE TABLE t (earlier INT)",
        "DROP TABLE t",
        "CREATE TABLE t (ts TIMESTAMP(0))",
        "CREATE TABLE c (n INT) WITH ('format' = 'csv')",
        "INSERT INTO t VALUES (TIMESTAMP '2020-01-02 03:04:05')");

    assertThat(group("t").read(session.pravega().readAllBytes("t").get(0)))
        .isEqualTo(json("{'ts':'2020-01-02T03:04:05'}"));
    assertThat(group("t").schemas()).hasSize(2).last().asString().doesNotContain("earlier");
    assertThatThrownBy(() -> group("c").schemas()).hasMessageContaining("does not exist");
  }

  @Test
  void aNewTableCannotDropWhatAnotherProgramsSchemaRequires() {
    group("t")
        .avro(
            json("{'type':'record','name':'R','fields':[{'name':'n','type':'int'}]}"),
            Codec.NONE,
            json("{'n':1}"));

    assertThat(session.failure("CREATE TABLE t (m INT)")).contains("requires field 'n'");
    assertThat(group("t").schemas()).hasSize(1);
  }

  @Test
  void tableThatAvroCannotHoldLeavesNothingBehind() {
    assertThat(session.failure("CREATE TABLE t (m MAP<INT, INT>)"))
        .contains("cannot hold column 'm'");
    assertThat(session.failure("CREATE TABLE t (`a-b` INT)")).contains("Avro names", "'a-b'");

    assertThat(session.tables()).isEmpty();
  }

  private Group group(String name) {
    return LocalRegistry.shared().group(session.scope(), name);
  }

  private String show(String table) {
    return session.row("SHOW CREATE TABLE `" + table + "`").getFieldAs(0);
  }
}
