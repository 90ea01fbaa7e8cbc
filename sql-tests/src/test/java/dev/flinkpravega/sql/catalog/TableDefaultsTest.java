package dev.flinkpravega.sql.catalog;

import static dev.flinkpravega.sql.SqlSession.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Collectors;
import org.apache.flink.runtime.util.EnvironmentInformation;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.catalog.Catalog;
import org.apache.flink.table.catalog.ObjectPath;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A catalog's {@code table-default.*} options. */
class TableDefaultsTest {
  private static final String ONE_ROW = " AS SELECT 1 AS a, 'x' AS b";

  @RegisterExtension final CatalogSession session = new CatalogSession();
  @RegisterExtension final GatewaySession gateway = new GatewaySession();

  @Test
  void newTableGetsWhatItDoesNotSetAndKeepsItUnderOtherDefaults() throws Exception {
    session
        .option("table-default.format", "pravega-arrow")
        .option("table-default.pravega-arrow.compression", "lz4")
        .option("table-default.json.timestamp-format.standard", "ISO-8601")
        .option("table-default.csv.field-delimiter", ";")
        .option("table-default.sink.semantic", "at-least-once");
    session.run(
        "CREATE TABLE plain (a INT)",
        "CREATE TABLE own (a INT) WITH ('format' = 'csv', 'sink.delivery-guarantee' = 'none')",
        "CREATE TABLE copy WITH ('format' = 'avro', 'sink.semantic' = 'exactly-once') LIKE plain",
        "CREATE TABLE fresh LIKE own (EXCLUDING OPTIONS)",
        "CREATE TABLE foreign_rows (a INT) WITH ('connector' = 'datagen')");

    TableEnvironment other = TableEnvironment.create(EnvironmentSettings.inBatchMode());
    other.executeSql(
        String.format(
            "CREATE CATALOG p WITH ('type' = 'pravega', 'controller-uri' = '%s', 'table-default.format' = 'raw', 'table-default.scan.parallelism' = '7')",
            session.pravega().controllerUri()));
    try {
      other.executeSql("ALTER TABLE p.`" + session.scope() + "`.plain ADD b INT");
      for (String table : List.of("plain", "fresh")) {
        assertThat(options(other, table))
            .containsExactly(
                "format=pravega-arrow",
                "json.timestamp-format.standard=ISO-8601",
                "pravega-arrow.compression=lz4",
                "sink.semantic=at-least-once");
      }
      assertThat(options(other, "own"))
          .containsExactly("csv.field-delimiter=;", "format=csv", "sink.delivery-guarantee=none");
      assertThat(options(other, "copy"))
          .containsExactly("format=avro", "sink.semantic=exactly-once");
      assertThat(options(other, "foreign_rows")).isEmpty();
    } finally {
      other.getCatalog("p").orElseThrow().close();
    }
  }

  @Test
  void defaultsOfStreamsAreOnlyForThoseThatTheTableMakes() throws Exception {
    session
        .option("table-default.stream.segments", 3)
        .option("table-default.stream.retention.time", "7 d");
    session.pravega().createStream("old", 1);
    session.run(
        "CREATE TABLE made (a INT)",
        "CREATE TABLE own (a INT) DISTRIBUTED INTO 2 BUCKETS WITH ('stream.retention.size' = '1 gb')",
        "CREATE TABLE `old` (a INT)",
        "CREATE TABLE second_name (a INT) WITH ('stream' = 'old')");

    assertThat(session.pravega().segments("made")).hasSize(3);
    assertThat(session.pravega().segments("own")).hasSize(2);
    assertThat(session.pravega().segments("old")).hasSize(1);
    assertThat(options("made"))
        .containsExactly("format=json", "stream.retention.time=7 d", "stream.segments=3");
    assertThat(options("own")).containsExactly("format=json", "stream.retention.size=1 gb");
    assertThat(options("old")).containsExactly("format=json");
    assertThat(options("second_name")).containsExactly("format=json", "stream=old");
  }

  @Test
  @Tag("extended")
  @Tag("every-flink")
  void tablesOfQueriesAreWrittenByTheirDefaults() throws Exception {
    session.option("table-default.format", "csv").option("table-default.csv.field-delimiter", ";");
    session.run("CREATE TABLE loose" + ONE_ROW);
    session.sql().set("table.rtas-ctas.atomicity-enabled", true);
    session.run(
        "CREATE TABLE staged (a INT) WITH ('format' = 'json')",
        "REPLACE TABLE staged WITH ('stream' = 'filled')" + ONE_ROW);

    assertThat(session.pravega().readAll("loose")).containsExactly("1;x");
    assertThat(session.pravega().readAll("filled")).containsExactly("1;x");
    assertThat(options("staged")).contains("format=csv", "csv.field-delimiter=;");
  }

  @Test
  @Tag("extended")
  void systemTablesAndBareStreamsKeepTheirFormats() throws Exception {
    session
        .option("table-default.format", "csv")
        .option("table-default.json.fail-on-missing-field", true);
    session.run(
        "CREATE TABLE t (a INT) WITH ('scan.on-decode-error' = 'dead-letter', 'scan.dead-letter.stream' = 'letters')");
    session.pravega().createStream("bare", 1);
    session.pravega().write("t", "1", "2.5");

    assertThat(session.rows("SELECT a FROM t")).containsExactly("+I[1]");
    assertThat(session.rows("SELECT DECODE(payload, 'UTF-8') FROM `t$dead_letters`"))
        .containsExactly("+I[2.5]");
    assertThat(options("bare")).containsExactly("format=raw", "stream=bare");
    assertThat(options("t$snapshots")).noneMatch(option -> option.contains("csv"));
  }

  /** Flink alters the new table at once, to a definition that it made of the statement. */
  @Test
  @Tag("extended")
  @Tag("every-flink")
  void materializedTableKeepsItsDefaultsWhenItsRefreshStarts() throws Exception {
    gateway.option("table-default.format", "csv").option("table-default.csv.field-delimiter", ";");
    gateway.run("CREATE TABLE t (a INT, b STRING)");
    gateway.pravega().write("t", "1;x");
    String create = "CREATE MATERIALIZED TABLE m FRESHNESS = INTERVAL '1' DAY AS SELECT * FROM t";

    gateway.run(create, "ALTER MATERIALIZED TABLE m REFRESH");
    gateway.awaitRows("SELECT * FROM m", "+I[1, x]");
    if (!EnvironmentInformation.getVersion().matches("(1\\.|2\\.[0-2]\\.).*")) {
      gateway.run(create.replace("CREATE", "CREATE OR ALTER"));
    }

    assertThat(gateway.pravega().readAll("m")).containsExactly("1;x");
    assertThat(gateway.resolved("m").getOptions())
        .containsEntry("format", "csv")
        .containsEntry("csv.field-delimiter", ";");
    gateway.run("DROP MATERIALIZED TABLE m");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "format | JSON | no format of that name",
        "formt | json | names no option",
        "json.ignore-errors | true | names no option",
        "json.timestamp-format.standard | RFC | RFC",
        "pravega-arrow.compression | gzip | compression",
        "stream.segments | 0 | stream.segments",
        "sink.semantic | twice | exactly-once",
        "stream | all | Set 'stream' on each table",
        "scan.startup.mode | latest | on each table",
        "sink.routing-key.field.name | k | on each table",
        "scan.on-decode-error | Dead_Letter | Set both on each table",
        "connector | kafka | cannot be a default",
        "connection.timeout | 5 s | the catalog's own options",
        "pravega-registry.group-id | g | the catalog's own options",
        "security.auth-token | hush | the catalog's own options",
        "avro-confluent.basic-auth.user-info | me:hush | looks like a credential",
        "sink.write-ahead.spill-dir | s3://me:hush@bucket/spills | looks like a credential"
      })
  void unsuitableDefaultIsRefusedWithTheCatalog(String key, String value, String reason) {
    session.option("table-default." + key, value);

    String failure = failureOf(session::sql);

    // Flink's own part of the error lists the options.
    assertThat(failure.substring(failure.lastIndexOf("Caused by")))
        .contains("table-default.", reason)
        .doesNotContain("hush");
  }

  private List<String> options(String table) throws Exception {
    return options(session.sql().tables(), table);
  }

  /** Those that the catalog does not supply, in order. */
  private List<String> options(TableEnvironment tables, String table) throws Exception {
    Catalog catalog = tables.getCatalog("p").orElseThrow();
    return catalog.getTable(new ObjectPath(session.scope(), table)).getOptions().entrySet().stream()
        .map(option -> option.getKey() + "=" + option.getValue())
        .filter(option -> !option.matches("(connector|controller-uri|catalog\\.).*"))
        .sorted()
        .collect(Collectors.toList());
  }
}
