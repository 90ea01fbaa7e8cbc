package dev.flinkpravega.sql;

import static dev.flinkpravega.sql.SqlSession.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.local.PlainClient;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The four formats of change capture, with events as their tools spell them. */
@Tag("every-flink")
@Tag("extended")
class ChangeEnvelopesTest {
  private static final String DEBEZIUM = "debezium-json";
  private static final String MAXWELL = "maxwell-json";
  private static final String CANAL = "canal-json";
  private static final String OGG = "ogg-json";
  private static final String ALL = "SELECT * FROM t";
  private static final Map<String, String> INSERTION =
      Map.of(
          DEBEZIUM, "{'op':'c','after':%s}",
          MAXWELL, "{'type':'insert','data':%s}",
          CANAL, "{'type':'INSERT','data':[%s]}",
          OGG, "{'op_type':'I','after':%s}");

  @RegisterExtension final SqlSession sql = new SqlSession().set("parallelism.default", 1);
  private final PlainClient pravega = sql.pravega();

  @BeforeEach
  void createStreams() {
    pravega.createStream("t", 1);
    pravega.createStream("dead", 1);
  }

  @ParameterizedTest
  @ValueSource(strings = {DEBEZIUM, MAXWELL, CANAL, OGG})
  void aValueIsReadAsItWasMeantOrIsADecodeError(String format) {
    insert(
        format,
        "{'b':1,'d':12.345,'ts':'2026-01-02 03:04:05.678901'}",
        "{ 'b' : '0' , 'i' : '7' , 's' : { 'x' : [ 0.10 ] } , 'ts' : '2026-01-02T03:04:05' }",
        "{'\\u0069':8,'s':'\\u00e9]}','other':" + "[".repeat(100) + "]".repeat(100) + "}",
        "{'d':12345.5}",
        "{'b':2}",
        "{'b':'yes'}",
        "{'i':1.5}",
        "{'i':1,'i':2}",
        "{'ts':'2026-02-30 00:00:00'}");
    String columns = "b BOOLEAN, d DECIMAL(4, 2), i INT, s STRING, ts TIMESTAMP(3)";
    table(format, columns);

    assertThat(sql.rows(ALL))
        .containsExactly(
            "+I[true, 12.35, null, null, 2026-01-02T03:04:05.678]",
            "+I[false, null, 7, {\"x\":[0.10]}, 2026-01-02T03:04:05]",
            "+I[null, null, 8, é]}, null]");
    assertDeadLetters("has 12345.5", "has 2", "yes", "has 1.5", "two values", "02-30");

    write("{", "{'no':'change'}");
    table(format, columns, format + ".ignore-parse-errors=true", "scan.on-decode-error=fail");
    assertThat(sql.rows(ALL)).hasSize(8).endsWith("+I[null, null, null, null, null]");
  }

  @ParameterizedTest
  @ValueSource(strings = {DEBEZIUM, MAXWELL, CANAL, OGG})
  void whatFlinkWritesReadsBack(String format) throws Exception {
    table(
        format,
        "n DECIMAL(10, 0), b BYTES, d DATE, t TIME, ts TIMESTAMP_LTZ(6), m MAP<STRING, ROW<x FLOAT>>",
        format + ".timestamp-format.standard=ISO-8601");
    sql.run(
        "INSERT INTO t VALUES (1000, x'00ff', DATE '2026-01-02', TIME '03:04:00', TIMESTAMP '2026-01-02 03:04:05.678901', MAP['k', ROW(CAST(0.1 AS FLOAT))])");

    assertThat(sql.rows(ALL))
        .containsExactly(
            "+I[1000, [0, -1], 2026-01-02, 03:04, 2026-01-02T03:04:05.678901Z, {k=+I[0.1]}]");
  }

  @Test
  void canalTakesBackEachRowsOwnOldValues() {
    write(
        "{'type':'UPDATE','data':[{'id':'1','v':'b'},{'id':'3','v':'c'}],'old':[{'v':'a'},{'id':'2'}]}",
        "{'type':'UPDATE','data':[{'id':'1','v':'d'}],'old':[{'v':null}]}",
        "{'type':'UPDATE','data':[{'id':'1'},{'id':'3'}],'old':[{'id':'2'}]}",
        "{'type':'CREATE','data':null}",
        "{'type':'TRUNCATE','data':null}");
    table(CANAL, "id INT, v STRING");

    assertThat(sql.rows(ALL))
        .containsExactly("-U[1, a]", "+U[1, b]", "-U[2, c]", "+U[3, c]", "-U[1, null]", "+U[1, d]");
    assertDeadLetters("cannot be paired", "names no row");
  }

  @Test
  void canalKeepsItsFiltersAndMetadataAndSendsBytesAsCharacters() {
    write(
        "{'type':'INSERT','database':'shop','table':'other','data':[{'b':5}]}",
        "{'type':'DELETE','database':'test','table':'t1','data':[{}]}",
        "{'type':'INSERT','database':'shop','table':'t1','sqlType':{'b':2004},'pkNames':['b'],'es':1000,'ts':2000,'data':[{'b':'abc\\u00ff'}]}");
    table(
        CANAL,
        "b BYTES"
            + metadata("STRING", "database", "table")
            + metadata("MAP<STRING, INT>", "sql-type")
            + metadata("ARRAY<STRING>", "pk-names")
            + metadata("TIMESTAMP_LTZ(3)", "event-timestamp", "ingestion-timestamp"),
        "canal-json.database.include=shop",
        "canal-json.table.include=t[0-9]");

    assertThat(sql.rows(ALL))
        .containsExactly(
            "+I[[97, 98, 99, -1], shop, t1, {b=2004}, [b], 1970-01-01T00:00:01Z, 1970-01-01T00:00:02Z]");
    assertDeadLetters();
  }

  @Test
  void maxwellGivesItsBootstrapAndItsMetadata() {
    String origin = "'database':'shop','table':'t','ts':2,'primary_key_columns':['id']";
    write(
        "{'type':'bootstrap-start','data':{}}",
        "{'type':'bootstrap-insert','data':{'id':1,'j':{'id':5}}," + origin + "}",
        "{'type':'bootstrap-complete','data':{}}",
        "{'type':'update','data':{'id':1,'j':null},'old':{'j':{'id':5}}," + origin + "}");
    table(
        MAXWELL,
        "id INT, j STRING"
            + metadata("STRING", "database", "table")
            + metadata("ARRAY<STRING>", "primary-key-columns")
            + metadata("TIMESTAMP_LTZ(3)", "ingestion-timestamp"));

    String rest = ", shop, t, [id], 1970-01-01T00:00:02Z]";
    assertThat(sql.rows(ALL))
        .containsExactly("+I[1, {\"id\":5}" + rest, "-U[1, {\"id\":5}" + rest, "+U[1, null" + rest);
    assertDeadLetters();
  }

  @Test
  void aColumnThatGoldenGateLeavesOutOfAnUpdateIsNotNull() {
    write(
        "{'op_type':'U','table':'S.T','primary_keys':['id'],'op_ts':'2026-01-02 03:04:05.000006','current_ts':'2026-01-02T03:04:06.000000','before':{'id':1,'n':1,'ts':'2026-01-02:03:04:05'},'after':{'id':1,'n':2}}",
        "{'op_type':'U','before':{},'after':{'id':2,'n':3}}");
    String columns =
        "id INT PRIMARY KEY NOT ENFORCED, n INT, ts TIMESTAMP(3)"
            + metadata("STRING", "table")
            + metadata("ARRAY<STRING>", "primary-keys")
            + metadata("TIMESTAMP_LTZ(6)", "event-timestamp", "ingestion-timestamp");
    table(OGG, columns);

    assertThat(sql.rows(ALL))
        .containsExactly(
            "+I[1, 2, 2026-01-02T03:04:05, S.T, [id], 2026-01-02T03:04:05.000006Z, 2026-01-02T03:04:06Z]");
    assertDeadLetters("leaves out column 'ts'");
    table(OGG, columns, "ogg-json.ignore-parse-errors=true");
    assertThat(sql.rows(ALL)).endsWith("+I[2, 3, null, null, null, null, null]");
  }

  @Test
  void debeziumsSchemaGivesUnitsAndScales() {
    String row = "{'n':'+123','d':20455,'ms':1767323045678,'us':1767323045678,'t':11045000000}";
    write(
        withSchema(2, row),
        withSchema(3, "{'n':'+123'}"),
        withSchema(0, "{'n':'+123'}"),
        withSchema(2, "{'ms':-9223372036832400}"),
        withSchema(2, "{'t':86400000000}"));
    table(DEBEZIUM, "n DECIMAL(7, 3), d DATE, ms TIMESTAMP(3), us TIMESTAMP(6), t TIME");

    assertThat(sql.rows(ALL))
        .containsExactly(
            "+I[-3036.890, 2026-01-02, 2026-01-02T03:04:05.678, 1970-01-21T10:55:23.045678, 03:04:05]",
            "+I[-303.689, null, null, null, null]");
    assertDeadLetters("-303689, which needs a wider", "infinity", "no value of the type");

    table(DEBEZIUM, "us TIMESTAMP_LTZ(6), d TIMESTAMP(3)", "scan.on-decode-error=fail");
    assertThat(failureOf(() -> sql.rows("SELECT d FROM t"))).contains("Declare the column as DATE");
    assertThat(failureOf(() -> sql.rows("SELECT us FROM t"))).contains("no time zone", "us:micros");
    table(DEBEZIUM, "us TIMESTAMP_LTZ(6), d BIGINT", "debezium-json.encodings=us:micros");
    assertThat(sql.rows(ALL)).startsWith("+I[1970-01-21T10:55:23.045678Z, 20455]");
  }

  @Test
  void withoutASchemaOnlyAValueWithOneReadingIsRead() {
    insert(
        DEBEZIUM,
        "{'n':'12.5','d':20455,'ts':1767323045678901}",
        "{'n':{'scale':1,'value':'Dw=='},'ts':0}",
        "{'n':'+123'}",
        "{'n':'1234'}",
        "{'ts':1767323045678}");
    write("{'op':'c','source':{'connector':'sqlserver'},'after':{'ts':1767323045678901}}");
    String columns = "n DECIMAL(8, 2), d DATE, ts TIMESTAMP(3)";
    table(DEBEZIUM, columns, "debezium-json.ignore-parse-errors=true");

    assertThat(sql.rows(ALL))
        .containsExactly(
            "+I[12.50, 2026-01-02, 2026-01-02T03:04:05.678]", "+I[1.50, null, 1970-01-01T00:00]");
    assertDeadLetters("'n:base64(2)'", "'n:text'", "millis or micros", "micros or nanos");

    table(DEBEZIUM, columns, "debezium-json.encodings= `n` : Base64(2); ts:MILLIS");
    assertThat(sql.rows(ALL))
        .contains("+I[-3036.89, null, null]", "+I[null, null, 2026-01-02T03:04:05.678]");
  }

  @Test
  void debeziumKeepsItsMetadata() {
    write(
        "{'schema':{'type':'struct'},'payload':{'op':'c','ts_ms':2000,'after':{},'source':{'ts_ms':1000,'schema':'s'}}}");
    table(
        DEBEZIUM,
        "id INT"
            + metadata("STRING", "schema", "source.schema")
            + metadata("TIMESTAMP_LTZ(3)", "source.timestamp", "ingestion-timestamp")
            + metadata("MAP<STRING, STRING>", "source.properties"),
        "debezium-json.schema-include=true");

    assertThat(sql.rows(ALL))
        .singleElement()
        .asString()
        .startsWith(
            "+I[null, {\"type\":\"struct\"}, s, 1970-01-01T00:00:01Z, 1970-01-01T00:00:02Z, {")
        .contains("ts_ms=1000", "schema=s");
  }

  @Test
  void anEncodingThatCannotApplyIsRefused() {
    Map.of(
            "x:millis", "The table has: n",
            "n:hex", "one of: millis",
            "n:text,n:text", "column once",
            "n:millis", "the column is INT")
        .forEach(
            (option, reason) -> {
              table(DEBEZIUM, "n INT", "debezium-json.encodings=" + option);
              assertThat(failureOf(() -> sql.rows(ALL))).contains(reason);
            });
    table(CANAL, "n INT", "debezium-json.encodings=n:text");
    assertThat(failureOf(() -> sql.rows(ALL))).contains("does not apply to format 'canal-json'");
  }

  private static String withSchema(int scale, String row) {
    return "{'schema':{'type':'struct','fields':[{'field':'after','type':'struct','fields':["
        + "{'field':'n','type':'bytes','name':'org.apache.kafka.connect.data.Decimal','parameters':{'scale':'"
        + scale
        + "'}},{'field':'d','type':'int32','name':'io.debezium.time.Date'},"
        + "{'field':'ms','type':'int64','name':'io.debezium.time.Timestamp'},"
        + "{'field':'us','type':'int64','name':'io.debezium.time.MicroTimestamp'},"
        + "{'field':'t','type':'int64','name':'io.debezium.time.MicroTime'}]}]},"
        + "'payload':{'op':'c','after':"
        + row
        + "}}";
  }

  private static String metadata(String type, String... keys) {
    StringBuilder columns = new StringBuilder();
    for (String key : keys) {
      columns.append(String.format(", `%s` %s METADATA FROM 'value.%1$s' VIRTUAL", key, type));
    }
    return columns.toString();
  }

  private void table(String format, String columns, String... options) {
    List<String> all = new ArrayList<>(List.of("format=" + format, "scan.bounded.mode=latest"));
    if (!List.of(options).contains("scan.on-decode-error=fail")) {
      all.addAll(List.of("scan.on-decode-error=dead-letter", "scan.dead-letter.stream=dead"));
    }
    all.addAll(List.of(options));
    sql.table("t", columns, all.toArray(String[]::new));
  }

  private void insert(String format, String... rows) {
    write(
        Stream.of(rows)
            .map(row -> String.format(INSERTION.get(format), row))
            .toArray(String[]::new));
  }

  private void write(String... singleQuoted) {
    pravega.write(
        "t", Stream.of(singleQuoted).map(text -> text.replace('\'', '"')).toArray(String[]::new));
  }

  private void assertDeadLetters(String... reasons) {
    assertThat(pravega.readAll("dead"))
        .zipSatisfy(List.of(reasons), (letter, reason) -> assertThat(letter).contains(reason));
  }
}
