package dev.flinkpravega.sql.columns;

import static dev.flinkpravega.sql.SqlSession.failureOf;
import static dev.flinkpravega.sql.columns.Packed.CREATE;
import static dev.flinkpravega.sql.columns.Packed.FORMAT;
import static dev.flinkpravega.sql.columns.Packed.numbers;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.sql.SqlSession;
import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.table.api.StatementSet;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Format {@code pravega-arrow} gives back each value as it was written, or refuses it. */
class ColumnValuesTest {
  /** Each is a type and a value of it. The first ones have few values, and so a dictionary. */
  private static final List<String> VALUES =
      List.of(
          "STRING: CASE WHEN n % 3 = 0 THEN '' ELSE 'é😀' || CAST(n % 5 AS STRING) END",
          "DECIMAL(38, 10): CAST(n % 4 - 2 AS STRING) || '2345678901234567890123.0123456789'",
          "BIGINT: n % 3 * 4611686018427387903",
          "BOOLEAN: n % 3 = 0",
          "TINYINT: n % 256 - 128",
          "SMALLINT: 40 * n - 32768",
          "INT: -n",
          "FLOAT: n / 7e0",
          "DOUBLE: CASE WHEN n = 2 THEN CAST('NaN' AS DOUBLE) ELSE -n / 3e0 END",
          "DECIMAL(15, 2): (n - 500) * 1.01",
          "CHAR(3): 'abc'",
          "BYTES: CAST(n AS STRING)",
          "DATE: TIMESTAMPADD(DAY, 40 * n, DATE '1900-01-01')",
          "TIME(0): TIME '23:59:59'",
          "TIMESTAMP(3): TIMESTAMPADD(DAY, n, TIMESTAMP '1969-01-01 00:00:00.001')",
          "TIMESTAMP(6): TIMESTAMP '1969-12-31 23:59:59.999999'",
          "TIMESTAMP(9): TIMESTAMP '1969-12-31 23:59:59.123456789'",
          "TIMESTAMP_LTZ(3): TO_TIMESTAMP_LTZ(n, 3)",
          "ARRAY<ARRAY<INT>>: ARRAY[ARRAY[n, NULLIF(n % 2, 0)], CAST(NULL AS ARRAY<INT>)]",
          "MAP<STRING, DECIMAL(5, 1)>: MAP['a', NULLIF(n % 3, 0) * 1.5]",
          "MAP<INT, ROW<s STRING>>: MAP[n, single]",
          "ROW<a ROW<b BOOLEAN, c STRING>, d ARRAY<STRING>>: whole");

  @RegisterExtension final SqlSession sql = new SqlSession();
  private final PlainClient pravega = sql.pravega();

  private static String each(BiFunction<Integer, String[], String> part) {
    return IntStream.range(0, VALUES.size())
        .mapToObj(i -> part.apply(i, VALUES.get(i).split(": ", 2)))
        .collect(Collectors.joining(", "));
  }

  @Test
  @Tag("every-flink")
  void everyTypeReadsBackUnderEachCompressionAndFromATrickle() throws Exception {
    sql.batch().set("parallelism.default", 1);
    String columns = "n INT, " + each((i, value) -> "c" + i + " " + value[0]);
    String values =
        "SELECT n, "
            + each(
                (i, value) ->
                    String.format(
                        "CASE WHEN (n + %d) %% 29 <> 0 THEN CAST(%s AS %s) END",
                        i, value[1], value[0]))
            // Flink 1.20 cannot cast a row that is written inside another.
            + " FROM (SELECT n, single, ROW(pair, items) AS whole"
            + " FROM (SELECT n, ROW('x') AS single, ROW(n > 5, 'c') AS pair, ARRAY['d'] AS items"
            + numbers(sql, 1, 1200)
            + "))";
    StatementSet inserts = sql.tables().createStatementSet();
    List<String> parts = List.of("ZSTD", "lz4", " None ", "zstd");
    for (int i = 0; i < parts.size(); i++) {
      sql.table(
          "t" + i,
          columns,
          FORMAT,
          CREATE,
          "stream=t",
          "pravega-arrow.compression=" + parts.get(i));
    }
    sql.tables().executeSql("CREATE TEMPORARY VIEW given AS " + values);
    inserts.addInsertSql("INSERT INTO t0 SELECT * FROM given WHERE n > 600");
    inserts.addInsertSql("INSERT INTO t1 SELECT * FROM given WHERE n > 300 AND n <= 600");
    inserts.addInsertSql("INSERT INTO t2 SELECT * FROM given WHERE n <= 300 AND n <> 9");
    // The only row whose map of numbers is NULL, so JSON can hold it.
    inserts.addInsertSql("INSERT INTO t3 SELECT * FROM given WHERE n * n = 81");
    inserts.execute().await();

    assertThat(pravega.readAllBytes("t"))
        .extracting(Packed::isArrow)
        .containsExactlyInAnyOrder(true, true, true, false);
    assertThat(sql.rows("SELECT * FROM t0"))
        .containsExactlyInAnyOrderElementsOf(sql.rows("SELECT * FROM given"));
  }

  @Test
  @Tag("extended")
  void rowThatOnlyOneOfTheFormsHoldsTakesThatOne() throws Exception {
    sql.batch().set("parallelism.default", 1);
    sql.table(
        "t", "k INT, t TIMESTAMP(9), d DOUBLE", FORMAT, CREATE, "sink.routing-key.field.name=k");
    String given =
        "SELECT 1, CASE WHEN n = 50 THEN TIMESTAMP '9999-12-31 23:59:59.999999999' END, CAST(n AS DOUBLE)"
            + numbers(sql, 1, 100);
    sql.run("INSERT INTO t " + given);

    assertThat(pravega.readAllBytes("t"))
        .extracting(Packed::isArrow)
        .containsExactly(true, false, true);
    assertThat(sql.rows("SELECT * FROM t")).isEqualTo(sql.rows(given));

    sql.table("m", "m MAP<INT, INT>, tags MULTISET<STRING>", FORMAT, CREATE);
    sql.run("INSERT INTO m SELECT MAP[1, 2], COLLECT(s) FROM (VALUES ('a'), ('a')) AS v (s)");
    assertThat(sql.rows("SELECT * FROM m")).containsExactly("+I[{1=2}, {a=2}]");
    // Only a query can give a table such columns.
    String intervals =
        "SELECT INTERVAL '2-3' YEAR TO MONTH AS a, INTERVAL '1 02:03:04.005' DAY TO SECOND(3) AS b"
            + numbers(sql, 1, 20);
    sql.run("CREATE TABLE i" + sql.with("i", FORMAT, CREATE) + " AS " + intervals);
    assertThat(pravega.readAllBytes("i")).extracting(Packed::isArrow).containsExactly(true);
    assertThat(sql.rows("SELECT * FROM i")).isEqualTo(sql.rows(intervals));
    assertThat(failureOf(() -> sql.run("INSERT INTO m (m) VALUES (MAP[CAST(NULL AS INT), 2])")))
        .contains("Arrow cannot hold NULL as the key of a map, in column 'm'");
  }

  @Test
  @Tag("extended")
  void anotherTableReadsByNameWhatItsTypesHold() throws Exception {
    sql.batch().set("parallelism.default", 1);
    sql.table(
        "t", "n INT, f FLOAT, d DECIMAL(5, 1), r ROW<a INT, b INT>, s STRING", FORMAT, CREATE);
    sql.run(
        "INSERT INTO t SELECT n, CAST(0.1 AS FLOAT), 1.5, ROW(1, 2), 's'" + numbers(sql, 100, 200));

    sql.table(
        "wide",
        "added STRING, r ROW<c INT, b BIGINT>, d DECIMAL(30, 3), f DOUBLE, n DECIMAL(12, 1)",
        FORMAT,
        "stream=t");
    assertThat(sql.rows("SELECT * FROM wide WHERE n = 200"))
        .containsExactly("+I[null, +I[null, 2], 1.500, 0.1, 200.0]");

    sql.table("narrow", "n TINYINT NOT NULL, f FLOAT, d DECIMAL(5, 0), s INT", FORMAT, "stream=t");
    // The columns that do not fit are not unpacked. A decimal is rounded, as one in JSON is.
    assertThat(sql.rows("SELECT DISTINCT f, d FROM narrow")).containsExactly("+I[0.1, 2]");
    assertThat(failureOf(() -> sql.rows("SELECT n FROM narrow")))
        .contains("offset 0", "Column 'n' is TINYINT, which cannot hold the event's 128");
    assertThat(failureOf(() -> sql.rows("SELECT s FROM narrow"))).contains("Arrow's string");

    sql.run("INSERT INTO t (n) SELECT NULLIF(n, 150)" + numbers(sql, 100, 200));
    sql.table("strict", "n INT NOT NULL, f FLOAT", FORMAT, "stream=t");
    assertThat(failureOf(() -> sql.rows("SELECT f FROM strict")))
        .contains("Column 'n' is NOT NULL");
  }

  @Test
  @Tag("extended")
  void damagedAndForeignEventsAreDecodeErrors() throws Exception {
    sql.batch().set("parallelism.default", 1);
    sql.table("t", "n INT", FORMAT, CREATE, "pravega-arrow.compression=none");
    sql.run("INSERT INTO t SELECT n" + numbers(sql, 1, 100));
    byte[] good = pravega.readAllBytes("t").get(0);
    byte[] damaged = good.clone();
    damaged[good.length - 100] ^= 1;
    pravega.writeBytes("t", damaged, new byte[] {1, 2, 3}, "{\"n\":101}".getBytes(UTF_8));

    assertThat(failureOf(() -> sql.rows("SELECT n FROM t")))
        .contains("offset " + (good.length + 8), "its checksum does not match");
    assertThat(sql.rows("SELECT SUM(n) FROM t /*+ OPTIONS('scan.on-decode-error' = 'skip') */"))
        .containsExactly("+I[5151]");

    sql.table("lenient", "n INT", "stream=t", "json.ignore-parse-errors=true");
    assertThat(failureOf(() -> sql.rows("SELECT n FROM lenient")))
        .contains("'format' = 'pravega-arrow'");
  }

  @Test
  @Tag("extended")
  void eventsStayWithinTheLimitOnceUnpacked() throws Exception {
    sql.batch().set("parallelism.default", 1);
    sql.table("t", "n INT, s STRING", FORMAT, CREATE, "connection.max-event-size=64kb");
    sql.run("INSERT INTO t SELECT n, REPEAT('x', 20)" + numbers(sql, 1, 20_000));
    assertThat(sql.rows("SELECT SUM(n), SUM(CHAR_LENGTH(s)) FROM t"))
        .containsExactly("+I[200010000, 400000]");

    sql.table("big", "n INT, s STRING", FORMAT, "stream=t");
    sql.run("INSERT INTO big SELECT n, REPEAT('y', 9000000 * n)" + numbers(sql, 0, 1));
    assertThat(sql.rows("SELECT MAX(CHAR_LENGTH(s)) FROM big")).containsExactly("+I[9000000]");
    assertThat(failureOf(() -> sql.rows("SELECT s FROM t")))
        .contains("once unpacked", "raise 'connection.max-event-size'");
  }

  @Test
  void whatCannotWorkIsRefusedAtPlanning() {
    sql.table("t", "n INT", FORMAT, "pravega-arrow.compression=gzip");
    assertThat(failureOf(() -> sql.run("INSERT INTO t VALUES (1)")))
        .contains("pravega-arrow.compression", "zstd", "lz4", "none");
    sql.table("t", "n INT", FORMAT, "json.timestamp-format=SQL");
    assertThat(failureOf(() -> sql.rows("SELECT * FROM t"))).contains("timestamp-format.standard");
    sql.tables()
        .executeSql(
            "CREATE TABLE f (n INT) WITH ('connector' = 'filesystem', 'format' = 'pravega-arrow', 'path' = '"
                + SqlSession.newDirectory()
                + "')");
    assertThat(failureOf(() -> sql.run("INSERT INTO f VALUES (1)")))
        .contains("only with 'connector' = 'pravega'");
  }
}
