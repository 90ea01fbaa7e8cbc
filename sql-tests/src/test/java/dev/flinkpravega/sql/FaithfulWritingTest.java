package dev.flinkpravega.sql;

import static dev.flinkpravega.sql.SqlSession.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.local.PlainClient;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** What is written reads back the same, or the write is refused. */
@Tag("every-flink")
class FaithfulWritingTest {
  private static final String CSV = "format=csv";
  private static final String NO_TEXT = "CAST(NULL AS STRING)";

  @RegisterExtension final SqlSession sql = new SqlSession().batch().set("parallelism.default", 1);
  private final PlainClient pravega = sql.pravega();

  @BeforeEach
  void createStream() {
    pravega.createStream("t", 1);
  }

  @Test
  void csvKeepsEmptyStringsAndTheNullsOfOtherTypes() throws Exception {
    sql.table("t", "s STRING, n INT, b BOOLEAN, a ARRAY<INT>, ts TIMESTAMP(3)", CSV);
    sql.run("INSERT INTO t (s, a) SELECT '', ARRAY[1, CAST(NULL AS INT), 3]");
    assertThat(pravega.readAll("t")).containsExactly(",,,1;;3,");
    assertThat(sql.rows("SELECT * FROM t")).containsExactly("+I[, null, null, [1, null, 3], null]");
  }

  @Test
  void csvKeepsTheEmptyValueOfAnOnlyColumn() throws Exception {
    sql.table("t", "n INT", CSV);
    sql.run("INSERT INTO t VALUES (CAST(NULL AS INT))");
    assertThat(sql.rows("SELECT * FROM t")).containsExactly("+I[null]");

    sql.table("t", "s STRING", CSV, "csv.null-literal=n/a");
    sql.run("INSERT INTO t VALUES (CAST('' AS STRING)), (" + NO_TEXT + ")");
    assertThat(sql.rows("SELECT s IS NULL, s FROM t"))
        .containsExactlyInAnyOrder("+I[false, ]", "+I[false, ]", "+I[true, null]");
  }

  @Test
  void csvRefusesANullStringWithoutALiteral() {
    assertRefused("n INT, s STRING", "1, " + NO_TEXT, "NULL in column 's'", CSV);
  }

  @ParameterizedTest
  @MethodSource
  @Tag("extended")
  void aRowThatWouldReadAsAnotherIsRefused(
      String columns, String values, String reason, String options) {
    assertRefused(columns, values, reason, options.split(" "));
  }

  static Stream<Arguments> aRowThatWouldReadAsAnotherIsRefused() {
    return Stream.of(
        Arguments.of("s STRING", "'-'", "would read as NULL", CSV + " csv.null-literal=-"),
        Arguments.of("a ARRAY<STRING>", "ARRAY['x;y']", "another value", CSV),
        Arguments.of(
            "s STRING, n INT",
            "'a,b', 1",
            "decode error",
            CSV + " csv.disable-quote-character=true"),
        Arguments.of("s STRING", "'é'", "'raw.charset'", "format=raw raw.charset=US-ASCII"),
        Arguments.of(
            "ts TIMESTAMP(6)",
            "TIMESTAMP '2026-01-01 00:00:00.000001'",
            "only milliseconds",
            "format=avro avro.timestamp_mapping.legacy=false"),
        Arguments.of(
            "ts TIMESTAMP(3), WATERMARK FOR ts AS ts",
            "CAST(NULL AS TIMESTAMP(3))",
            "'ts' is the event time",
            "format=json"));
  }

  private void assertRefused(String columns, String values, String reason, String... options) {
    sql.restarts(Integer.MAX_VALUE).table("t", columns, options);
    assertThat(failureOf(() -> sql.start("INSERT INTO t SELECT " + values).awaitEnd()))
        .contains(reason);
    assertThat(pravega.readAll("t")).isEmpty();
  }
}
