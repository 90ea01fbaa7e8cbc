package dev.flinkpravega.sql.catalog;

import static dev.flinkpravega.sql.SqlSession.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import io.pravega.client.stream.RetentionPolicy;
import io.pravega.client.stream.ScalingPolicy;
import io.pravega.client.stream.StreamConfiguration;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.table.api.TableEnvironment;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each clause and option of a definition takes effect, or the definition is refused. */
@Tag("every-flink")
@Tag("extended")
class HonouredDefinitionsTest {
  @RegisterExtension final CatalogSession session = new CatalogSession();

  private StreamConfiguration stream() {
    return session.pravega().controller().getStreamConfiguration(session.scope(), "t").join();
  }

  @Test
  void setAndResetChangeTheirPartOfTheStreamAndNoOther() throws Exception {
    session.run(
        "CREATE TABLE t (n INT)",
        "INSERT INTO t VALUES (1)",
        "ALTER TABLE t SET ('stream.segments' = '3')");
    assertThat(session.pravega().segments("t")).hasSize(3);

    session.run(
        "CALL sys.scale_stream('$/t', 2)",
        "ALTER TABLE t SET ('stream.retention.time' = '2 h', 'stream.scaling.events-per-second' = '50')");
    assertThat(stream().getRetentionPolicy())
        .isEqualTo(RetentionPolicy.byTime(Duration.ofHours(2)));
    assertThat(stream().getScalingPolicy()).isEqualTo(ScalingPolicy.byEventRate(50, 2, 2));

    session.run("ALTER TABLE t SET ('stream.segments' = '3')");
    assertThat(session.pravega().segments("t")).hasSize(3);
    assertThat(session.failure("ALTER TABLE t SET ('stream.retention.size' = '1 gb')"))
        .contains("not by both");

    session.run(
        "ALTER TABLE t RESET ('stream.segments', 'stream.retention.time', 'stream.scaling.events-per-second')");
    assertThat(stream().getRetentionPolicy()).isNull();
    assertThat(stream().getScalingPolicy()).isEqualTo(ScalingPolicy.fixed(1));
    assertThat(session.pravega().segments("t")).hasSize(1);
    assertThat(session.rows("SELECT n FROM t")).containsExactly("+I[1]");

    session.run("DROP TABLE t");
    assertThat(session.pravega().streams()).as("the stream is still the catalog's").isEmpty();
  }

  @Test
  void changeThatNoStreamCanTakeLeavesTheDefinition() throws Exception {
    session.run(
        "CREATE TABLE t (n INT)",
        "CREATE TABLE many (n INT) WITH ('scan.stream-pattern' = '.*')",
        "CALL sys.seal_stream('$/t')");

    assertThat(session.failure("ALTER TABLE t SET ('stream.segments' = '3')")).contains("sealed");
    assertThat(session.failure("ALTER TABLE many SET ('stream.segments' = '3')"))
        .contains("one stream");
    assertThat(
            session.failure(
                "CREATE TABLE u (n INT) WITH ('stream' = 't', 'stream.segments' = '3')"))
        .contains("exists", "ALTER TABLE");
    assertThat(session.rows("SHOW CREATE TABLE t").get(0)).doesNotContain("stream.segments");
    assertThat(session.tables()).containsExactly("many", "t");
  }

  @Test
  void bucketsAreSegmentsAndTheirKeyIsTheRoutingKey() throws Exception {
    session.run(
        "CREATE TABLE t (`k, really` STRING, n INT) DISTRIBUTED BY (`k, really`) INTO 4 BUCKETS WITH ('format' = 'csv')",
        "INSERT INTO t SELECT k, n FROM (VALUES 'a', 'b', 'c', 'd', 'e', 'f') AS x(k), (VALUES 1, 2, 3) AS y(n)");
    session
        .pravega()
        .write(
            "t", List.of("a,4", "b,4", "c,4", "d,4", "e,4", "f,4"), event -> event.substring(0, 1));

    assertThat(session.pravega().segments("t")).hasSize(4);
    assertThat(
            session.pravega().readBySegment("t").values().stream()
                .flatMap(events -> events.stream().map(event -> event.charAt(0)).distinct()))
        .containsExactlyInAnyOrder('a', 'b', 'c', 'd', 'e', 'f');

    assertThat(session.failure("ALTER TABLE t SET ('stream.segments' = '2')"))
        .contains("MODIFY DISTRIBUTION");
    session.run("ALTER TABLE t MODIFY DISTRIBUTION BY (n) INTO 2 BUCKETS");
    assertThat(session.pravega().segments("t")).hasSize(2);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "(k INT) PARTITIONED BY (k) | DISTRIBUTED BY (k)",
        "(k INT) DISTRIBUTED BY RANGE (k) | DISTRIBUTED BY HASH",
        "(k INT) DISTRIBUTED INTO 10001 BUCKETS | at most 10000",
        "(k INT PRIMARY KEY NOT ENFORCED, n INT) DISTRIBUTED BY (n) | not part of the PRIMARY KEY",
        "(k INT) WITH ('sink.semantik' = 'none') | sink.semantik",
        "(k INT) WITH ('scan.startup.mode' = 'newest') | scan.startup.mode",
        "(k INT) WITH ('sink.routing-key.field.name' = 'x') | not a physical column",
        "(k INT) WITH ('format' = 'jason') | jason",
        "(k INT, x STRING METADATA VIRTUAL) | event_pointer",
        "(k INT) WITH ('topic' = 'a') | use 'stream'",
        "(k INT) WITH ('topic-pattern' = 'a.*') | 'scan.stream-pattern'",
        "(k INT) WITH ('value.format' = 'csv') | use 'format'",
        "(k INT) WITH ('key.format' = 'csv', 'key.fields' = 'k') | no key part",
        "(k INT) WITH ('properties.bootstrap.servers' = 'a:1') | 'controller-uri'",
        "(k INT) WITH ('properties.acks' = 'all') | no client properties",
        "(k INT) WITH ('sink.partitioner' = 'fixed') | 'sink.routing-key.field.name'",
        "(k INT) WITH ('scan.startup.mode' = 'Group-Offsets') | 'scan.commit.bookmark'",
        "(k INT, ts TIMESTAMP_LTZ(3) METADATA FROM 'timestamp') | no time with an event",
        "(k INT, headers MAP<STRING, BYTES> METADATA) | no headers"
      })
  void createIsRefusedWithTheWayOutAndLeavesNothing(String definition, String advice) {
    assertThat(session.failure("CREATE TABLE t " + definition)).contains(advice);
    assertThat(session.tables()).isEmpty();
    assertThat(session.pravega().streams()).isEmpty();
  }

  @Test
  void tableOutsideTheCatalogIsToldTheSameAtFirstUse() throws Exception {
    session.run(
        "CREATE TEMPORARY TABLE k (n INT) WITH ('connector' = 'pravega', 'topic' = 'a', 'value.format' = 'json', 'properties.sasl.jaas.config' = 'hunter2')");

    assertThat(session.failure("SELECT * FROM k"))
        .contains("use 'stream'", "use 'format'", "'security.*'");
    assertThat(session.failure("INSERT INTO k VALUES (1)")).contains("use 'stream'");
  }

  @Test
  void deadLettersGetTheirStreamAndATimestampErrorNamesItsOption() throws Exception {
    session.run(
        "CREATE TABLE t (ts TIMESTAMP_LTZ(3)) WITH ('scan.on-decode-error' = 'dead-letter', 'scan.dead-letter.stream' = 'dead')",
        "CREATE TABLE strict (ts TIMESTAMP_LTZ(3)) WITH ('stream' = 't')");
    assertThat(session.pravega().streams()).contains("dead");
    session
        .pravega()
        .write("t", "{\"ts\":\"2026-01-01T00:00:00Z\"}", "{\"ts\":\"2026-01-01T00:00:00+02:00\"}");

    assertThat(session.rows("SELECT * FROM t /*+ OPTIONS('scan.dead-letter.stream' = 'other') */"))
        .isEmpty();
    assertThat(session.pravega().readAll("other")).hasSize(2);
    assertThat(failureOf(() -> session.rows("SELECT * FROM strict")))
        .contains("Column 'ts'", "00:00Z", "'json.timestamp-format.standard'");
    assertThat(
            failureOf(
                () ->
                    session.rows(
                        "SELECT * FROM strict /*+ OPTIONS('json.timestamp-format.standard' = 'ISO-8601') */")))
        .contains("Column 'ts'", "00:00+02:00", "STRING column");
  }

  @Test
  void viewOpensWhateverTheCatalogIsCalled() throws Exception {
    String text = "`p`.`" + session.scope() + "`.`t`";
    session.run(
        "CREATE TABLE t (a ROW<b INT>)",
        "CREATE VIEW inner_view AS SELECT p.a.b, '" + text + "' AS s FROM t AS p",
        "CREATE VIEW v AS SELECT * FROM inner_view",
        String.format(
            "CREATE CATALOG elsewhere WITH ('type' = 'pravega', 'controller-uri' = '%s', 'default-database' = '%s')",
            session.pravega().controllerUri(), session.scope()),
        "USE CATALOG elsewhere",
        "DROP CATALOG p");
    session.pravega().write("t", "{\"a\":{\"b\":1}}");

    assertThat(session.rows("SELECT * FROM v")).containsExactly("+I[1, " + text + "]");
    assertThat(session.rows("SHOW CREATE VIEW v").get(0)).contains("FROM `elsewhere`.");
    session.run("USE CATALOG memory", "DROP CATALOG elsewhere");
  }

  @Test
  void viewOfATableObjectIsRefusedWithTheWayOut() throws Exception {
    session.run("CREATE TABLE t (n INT)");
    TableEnvironment tables = session.sql().tables();
    Method createView =
        Stream.of(TableEnvironment.class.getMethods())
            .filter(
                method -> method.getName().equals("createView") && method.getParameterCount() == 2)
            .findAny()
            .orElse(null);
    Assumptions.assumeTrue(createView != null, "Flink 1.20 has no createView");

    assertThat(failureOf(() -> createView.invoke(tables, "v", tables.from("t"))))
        .contains("CREATE VIEW", "createTemporaryView");
    assertThat(session.tables()).containsExactly("t");
  }
}
