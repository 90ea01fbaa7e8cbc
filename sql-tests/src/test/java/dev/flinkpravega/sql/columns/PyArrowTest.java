package dev.flinkpravega.sql.columns;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.sql.SqlSession;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import org.apache.flink.table.api.StatementSet;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/**
 * Events of columns are standard Arrow: pyarrow, which shares no code with the connector, reads
 * them and writes them. {@code .ci/run} fails if these tests are skipped.
 */
@Tag("extended")
@EnabledIfSystemProperty(named = "pyarrow.home", matches = ".+")
class PyArrowTest {
  private static final int ROWS = 600;
  private static final String FORMAT = "format=pravega-arrow";

  /** Each column's value in row n. pyarrow_peer.py has the same in Python, in the same order. */
  private static final List<String> VALUES =
      List.of(
          "n % 3 = 0",
          "CAST(n % 256 - 128 AS TINYINT)",
          "CAST(40 * n - 32768 AS SMALLINT)",
          "-n",
          "(n % 3 - 1) * 9223372036854775807",
          "CAST(n / 7e0 AS FLOAT)",
          "-n / 3e0",
          "CAST((n - 300) * 1.01 AS DECIMAL(15, 2))",
          "CAST(CASE n % 3 WHEN 0 THEN '-12345678901234567890123.0123456789' WHEN 1 THEN '0' ELSE '12345678901234567890123.0123456789' END AS DECIMAL(38, 10))",
          "CAST('abc' AS CHAR(3))",
          "CASE WHEN n % 3 = 0 THEN '' ELSE 'é😀' || CAST(n % 5 AS STRING) END",
          "CAST(n AS VARCHAR(9))",
          "CAST(x'00FF' AS BINARY(2))",
          "CAST(CAST(n AS STRING) AS BYTES)",
          "TIMESTAMPADD(DAY, 40 * n, DATE '1969-01-01')",
          "TIME '23:59:59'",
          "TIMESTAMPADD(DAY, n, TIMESTAMP '1969-12-31 23:59:59.001')",
          "TIMESTAMP '1969-12-31 23:59:59.999999'",
          "TIMESTAMP '1969-12-31 23:59:59.123456789'",
          "TO_TIMESTAMP_LTZ(n, 3)",
          "INTERVAL '1 02:03:04.005' DAY TO SECOND(3)",
          "ARRAY[ARRAY[n, NULLIF(n % 2, 0)], CAST(NULL AS ARRAY<INT>)]",
          "MAP['a', NULLIF(n % 3, 0)]",
          "CAST(MAP[n, ROW('x')] AS MAP<INT, ROW<s STRING>>)",
          "CAST(ROW(ROW(n > 5, 'c'), ARRAY['d']) AS ROW<a ROW<b BOOLEAN, c STRING>, d ARRAY<STRING>>)",
          "COLLECT(n % 4)");

  @RegisterExtension final SqlSession sql = new SqlSession().set("parallelism.default", 1).batch();
  @TempDir private Path directory;
  private Path events;

  @BeforeEach
  void declareTheRows() throws Exception {
    events = Files.createDirectory(directory.resolve("events"));
    sql.pravega().createStream("t", 1);
    sql.run(
        "CREATE TABLE numbers (n INT) WITH ('connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'number-of-rows' = '"
            + ROWS
            + "', 'fields.n.end' = '"
            + ROWS
            + "')");
    StringJoiner columns = new StringJoiner(", ");
    for (int i = 0; i < VALUES.size(); i++) {
      columns.add(
          String.format("CASE WHEN (n + %d) %% 29 <> 0 THEN %s END AS c%1$d", i, VALUES.get(i)));
    }
    sql.tables()
        .createTemporaryView(
            "given",
            sql.tables()
                .sqlQuery(
                    "SELECT n, "
                        + columns
                        + ", CASE WHEN n > 0 THEN INTERVAL '2-3' YEAR TO MONTH END AS months FROM numbers GROUP BY n"));
    // DDL has no words for intervals.
    sql.run("CREATE TABLE t" + sql.with("t", FORMAT) + " AS SELECT * FROM given WHERE n < 0");
  }

  @Test
  void pyarrowValidatesAndReadsEveryTypeUnderEachCompression() throws Exception {
    List<String> compressions = List.of("none", "lz4", "zstd");
    StatementSet inserts = sql.tables().createStatementSet();
    for (String compression : compressions) {
      inserts.addInsertSql(
          String.format(
              "INSERT INTO t /*+ OPTIONS('pravega-arrow.compression' = '%s') */ SELECT * FROM given WHERE (n - 1) * 3 / %d = %d",
              compression, ROWS, compressions.indexOf(compression)));
    }
    inserts.execute().await();
    List<byte[]> written = sql.pravega().readAllBytes("t");
    save(written);

    // The magic numbers of an LZ4 frame and of a zstd frame.
    assertThat(written)
        .extracting(event -> new String(event, ISO_8859_1))
        .extracting(
            text ->
                text.contains("\4\"M\30") ? "lz4" : text.contains("(\265/\375") ? "zstd" : "none")
        .hasSameElementsAs(compressions);
    assertThat(python("check")).isEqualTo(ROWS + " rows");
  }

  @Test
  void tableReadsEveryTypeThatPyarrowWrites() throws Exception {
    python("write");
    for (String part : List.of("0", "1", "2")) {
      sql.pravega().writeBytes("t", Files.readAllBytes(events.resolve(part)));
    }

    // pyarrow cannot make intervals of months, so its events lack that column.
    assertThat(sql.rows("SELECT * FROM t"))
        .hasSize(ROWS)
        .containsExactlyInAnyOrderElementsOf(
            sql.rows("SELECT * FROM given").stream()
                .map(row -> row.replace("P27M]", "null]"))
                .collect(Collectors.toList()));
  }

  @Test
  void theManualsProgramReadsBothKindsOfEvent() throws Exception {
    sql.pravega().createStream("readings", 1);
    sql.run("CREATE TABLE readings (sensor STRING, celsius DOUBLE)" + sql.with("readings", FORMAT));
    sql.run("INSERT INTO readings SELECT 'a', n FROM numbers");
    sql.run("INSERT INTO readings VALUES ('b', 1000.5)");
    List<byte[]> written = sql.pravega().readAllBytes("readings");
    assertThat(written).extracting(event -> event[0]).contains((byte) 0xFF, (byte) '{');
    save(written);

    String program = Python.blocksOfTheManual("python").get(2);

    assertThat(Python.run("pyarrow.home", events, "-c", program))
        .isEqualTo((ROWS + 1) + " {'sensor': 'b', 'celsius': 1000.5}");
  }

  private void save(List<byte[]> written) throws IOException {
    for (int i = 0; i < written.size(); i++) {
      Files.write(events.resolve(i + ".event"), written.get(i));
    }
  }

  private String python(String action) throws Exception {
    Path peer = Path.of(getClass().getResource("/pyarrow_peer.py").toURI());
    return Python.run(
        "pyarrow.home",
        directory,
        peer.toString(),
        action,
        events.toString(),
        Integer.toString(ROWS));
  }
}
