package dev.flinkpravega.sql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.sql.schema.RowKey;
import java.math.BigDecimal;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.RowType;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag("extended")
class RoutingTest {
  private static final int ROWS = 20_000;
  private static final String BOUNDED = "scan.bounded.mode=latest";

  @RegisterExtension final SqlSession sql = new SqlSession();
  private final PlainClient pravega = sql.pravega();

  @Test
  void aStringKeyPicksTheSegmentThatPravegasOwnWriterPicks() throws Exception {
    fill();
    sql.table("src", Numbered.COLUMNS, BOUNDED);
    sql.table("t", Numbered.COLUMNS, "sink.routing-key.field.name=k");
    sql.run("INSERT INTO t SELECT * FROM src");
    assertThat(pravega.readBySegment("t")).isEqualTo(pravega.readBySegment("src"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "a INT, b INT | a | MOD(n, 16), 0",
        "a CHAR(3) NOT NULL, b INT | `a` | CAST(k AS CHAR(3)), 0",
        "a INT, b BOOLEAN | a, b | MOD(n, 8), MOD(n, 16) < 8",
        "a STRING, b INT | a | NULLIF(k, 'k3'), 0"
      })
  void anyAtomicColumnsKeepTheirRowsTogetherAndInOrder(String columns, String key, String values)
      throws Exception {
    fill();
    sql.table("src", Numbered.COLUMNS, BOUNDED);
    sql.table(
        "t",
        columns + ", n INT",
        "format=csv",
        "csv.null-literal=NULL",
        "sink.routing-key.field.name=" + key,
        "sink.parallelism=3");
    sql.run("INSERT INTO t SELECT " + values + ", n FROM src");

    Map<String, Long> segmentOf = new HashMap<>();
    Map<String, Integer> last = new HashMap<>();
    pravega
        .readBySegment("t")
        .forEach(
            (segment, events) -> {
              for (String event : events) {
                int comma = event.lastIndexOf(',');
                String group = event.substring(0, comma);
                int n = Integer.parseInt(event.substring(comma + 1));
                assertThat(segmentOf.computeIfAbsent(group, first -> segment)).isEqualTo(segment);
                assertThat(n)
                    .isEqualTo(
                        last.getOrDefault(group, n % Numbered.KEYS - Numbered.KEYS)
                            + Numbered.KEYS);
                last.put(group, n);
              }
            });
    assertThat(last)
        .hasSize(Numbered.KEYS)
        .allSatisfy((group, n) -> assertThat(n).isGreaterThanOrEqualTo(ROWS - Numbered.KEYS));
    assertThat(segmentOf.values().stream().distinct()).hasSizeGreaterThan(1);
  }

  @ParameterizedTest
  @CsvSource({"streaming, 1, 4", "streaming, 3,", "streaming, , 3", "batch, 3, 4"})
  void eachKeysOrderSurvivesAnyParallelism(String mode, Integer scan, Integer sink)
      throws Exception {
    fill();
    sql.set("execution.runtime-mode", mode);
    // The filter puts an operator between source and sink.
    sql.table(
        "src", Numbered.COLUMNS, BOUNDED, "scan.parallelism" + (scan == null ? "" : "=" + scan));
    sql.table(
        "t",
        Numbered.COLUMNS,
        "sink.routing-key.field.name=k",
        "sink.parallelism" + (sink == null ? "" : "=" + sink));
    RunningJob job = sql.start("INSERT INTO t SELECT k, n FROM src WHERE n >= 0");
    job.awaitEnd();

    Numbered.assertCopied(pravega, "t", ROWS);
    int reading = scan == null ? 2 : scan;
    job.graph()
        .getAllVertices()
        .values()
        .forEach(
            vertex ->
                assertThat(vertex.getParallelism())
                    .as(vertex.getName())
                    .isEqualTo(
                        vertex.getName().contains("Source") || sink == null ? reading : sink));
  }

  @Test
  void keyTextsNeverChange() {
    assertThat(keyOf(DataTypes.STRING(), StringData.fromString("Zoë "))).isEqualTo("Zoë ");
    assertThat(keyOf(DataTypes.STRING().notNull(), null)).isEqualTo("\0");
    assertThat(keyOf(DataTypes.BIGINT(), -7L)).isEqualTo("-7");
    assertThat(keyOf(DataTypes.DATE(), 20_000)).isEqualTo("20000");
    assertThat(keyOf(DataTypes.BOOLEAN(), true)).isEqualTo("true");
    assertThat(keyOf(DataTypes.FLOAT(), 1.5f)).isEqualTo("0x1.8p0");
    assertThat(keyOf(DataTypes.BYTES(), new byte[] {1, 2})).isEqualTo("AQI=");
    assertThat(
            keyOf(
                DataTypes.DECIMAL(9, 8), DecimalData.fromBigDecimal(new BigDecimal("1e-8"), 9, 8)))
        .isEqualTo("0.00000001");
    assertThat(keyOf(DataTypes.TIMESTAMP_LTZ(6), TimestampData.fromEpochMillis(5, 7000)))
        .isEqualTo("5+7000");

    RowType pair = RowType.of(DataTypes.INT().getLogicalType(), DataTypes.INT().getLogicalType());
    RowKey both = new RowKey(pair, List.of(0, 1));
    assertThat(both.keyOf(GenericRowData.of(1, 23))).isEqualTo("1:12:23");
    assertThat(both.keyOf(GenericRowData.of(12, null))).isEqualTo("2:121:\0");
  }

  private static String keyOf(DataType type, Object value) {
    RowData row = GenericRowData.of(new Object[] {value});
    return new RowKey(RowType.of(type.getLogicalType()), List.of(0)).keyOf(row);
  }

  private void fill() {
    pravega.createStream("src", 4);
    pravega.createStream("t", 4);
    Numbered.write(pravega, "src", 0, ROWS);
  }
}
