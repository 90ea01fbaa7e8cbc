package dev.flinkpravega.sql.arrow;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.flinkpravega.arrow.ArrowEvent;
import dev.flinkpravega.arrow.ArrowWriter;
import dev.flinkpravega.arrow.Bytes;
import dev.flinkpravega.arrow.ColumnBuilder;
import dev.flinkpravega.arrow.Compression;
import dev.flinkpravega.arrow.Field;
import dev.flinkpravega.client.write.StoredRow;
import dev.flinkpravega.sql.Mutations;
import dev.flinkpravega.sql.schema.RowValues;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericMapData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.RowType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Whatever the bytes, an event of columns gives rows or an {@link IOException}, and soon. */
class DamagedColumnsTest {
  private static final int LIMIT = 1 << 20;
  private static final RowType ROW =
      (RowType)
          DataTypes.ROW(
                  DataTypes.FIELD("n", DataTypes.BIGINT()),
                  DataTypes.FIELD("s", DataTypes.STRING()),
                  DataTypes.FIELD("d", DataTypes.DECIMAL(10, 2)),
                  DataTypes.FIELD("t", DataTypes.TIMESTAMP(6)),
                  DataTypes.FIELD("a", DataTypes.ARRAY(DataTypes.BOOLEAN())),
                  DataTypes.FIELD(
                      "m",
                      DataTypes.MAP(
                          DataTypes.INT(), DataTypes.ROW(DataTypes.FIELD("f", DataTypes.FLOAT())))))
              .getLogicalType();

  private static RowData row(int n) {
    return GenericRowData.of(
        n % 7 == 0 ? null : (long) n,
        StringData.fromString("the value is " + n % 3),
        DecimalData.fromUnscaledLong(-(n % 5), 10, 2),
        TimestampData.fromEpochMillis(n / 50, 1000),
        new GenericArrayData(new Boolean[] {n % 2 == 0, null}),
        n % 40 == 1 ? new GenericMapData(Map.of(n, GenericRowData.of(0.5f))) : null);
  }

  private static byte[] event(
      RowType type, int rows, IntFunction<RowData> row, Compression compression) throws Exception {
    Field schema = ArrowTypes.schemaOf(type);
    ValueWriter writer = new ValueWriter(schema, type, "");
    ColumnBuilder builder = new ColumnBuilder(schema, rows);
    for (int n = 0; n < rows; n++) {
      Bytes bytes = new Bytes(16);
      writer.write(row.apply(n), bytes);
      builder.add(bytes.copy(), 0);
    }
    return ArrowWriter.write(builder.build(), compression);
  }

  /** Touches every value, as queries, statistics and compaction do. */
  private static List<Object> read(byte[] bytes) throws IOException {
    ArrowEvent event = ArrowEvent.parse(bytes, LIMIT);
    EventStatistics.of(bytes, LIMIT)
        .ifPresent(
            known ->
                ROW.getFields().forEach(field -> known.column(field.getName(), field.getType())));
    IntFunction<Object> rows = ValueReader.getter(ValueReader.read(event.columns(), ROW, ""), ROW);
    IntFunction<StoredRow> stored = StoredRow.rowsOf(event);
    List<Object> values = new ArrayList<>();
    for (int n = 0; n < event.rows(); n++) {
      assertThat(stored.apply(n).length).isPositive();
      values.add(RowValues.comparable(GenericRowData.of(rows.apply(n)), 0, ROW));
    }
    return values;
  }

  private static List<Object> written(int rows) {
    return IntStream.range(0, rows)
        .mapToObj(n -> RowValues.comparable(GenericRowData.of(row(n)), 0, ROW))
        .collect(Collectors.toList());
  }

  private static byte[] replaced(byte[] event, String text, String other) {
    String all = new String(event, ISO_8859_1);
    assertThat(all).contains(text);
    return all.replace(text, other).getBytes(ISO_8859_1);
  }

  /** As another program writes it. */
  private static byte[] withoutChecksum(byte[] event) {
    return replaced(event, "pravega.crc32c", "another.entry!");
  }

  /** Events like this one are in users' streams. Add versions; never change it. */
  @Test
  void eventOfVersion1() throws Exception {
    byte[] event = Files.readAllBytes(Path.of("src/test/resources/event-of-version-1.arrows"));

    assertThat(read(event)).isEqualTo(written(200));
    EventStatistics statistics = EventStatistics.of(event, LIMIT).orElseThrow();
    assertThat(statistics.column("n", ROW.getTypeAt(0)).orElseThrow())
        .extracting(column -> column.nulls, column -> column.least, column -> column.greatest)
        .containsExactly(29, 1L, 199L);
    assertThat(statistics.column("d", ROW.getTypeAt(2)).orElseThrow().least).hasToString("-0.04");
    assertThat(statistics.column("s", ROW.getTypeAt(1)).orElseThrow().greatest)
        .hasToString("the value is 2");
    assertThat(statistics.column("n", DataTypes.TINYINT().getLogicalType())).isEmpty();
  }

  @ParameterizedTest
  @EnumSource(Compression.class)
  void damageToOurOwnEventNeverChangesARow(Compression compression) throws Exception {
    List<Object> written = written(200);
    AtomicInteger refused = new AtomicInteger();
    new Mutations(1, List.of(event(ROW, 200, DamagedColumnsTest::row, compression)), List.of())
        .feed(
            3000,
            event -> {
              try {
                assertThat(read(event)).isEqualTo(written);
              } catch (IOException e) {
                refused.incrementAndGet();
              }
            });
    assertThat(refused).hasValueBetween(2500, 3000);
  }

  @ParameterizedTest
  @EnumSource(Compression.class)
  void eventWithoutAChecksumGivesRowsOrAnError(Compression compression) throws Exception {
    List<byte[]> samples = new ArrayList<>();
    for (int rows : List.of(3, 200)) {
      samples.add(withoutChecksum(event(ROW, rows, DamagedColumnsTest::row, compression)));
    }
    AtomicInteger refused = new AtomicInteger();
    int count = Integer.getInteger("mutations", 5000);
    new Mutations(2, samples, List.of())
        .feed(
            count,
            event -> {
              try {
                read(event);
              } catch (IOException e) {
                refused.incrementAndGet();
              }
            });
    assertThat(refused).hasValueBetween(count / 2, count - count / 50);
  }

  @Test
  void eventThatClaimsTooMuchIsRefusedBeforeItIsUnpacked() throws Exception {
    RowType text = RowType.of(DataTypes.STRING().getLogicalType());
    byte[] large =
        event(
            text,
            1,
            n -> GenericRowData.of(StringData.fromString("x".repeat(LIMIT))),
            Compression.ZSTD);
    byte[] many = event(text, LIMIT / 8, n -> new GenericRowData(1), Compression.ZSTD);
    byte[] repeated =
        event(
            text,
            2000,
            n -> GenericRowData.of(StringData.fromString("x".repeat(1000))),
            Compression.ZSTD);

    for (byte[] event : List.of(large, many)) {
      assertThat(event.length).isLessThan(LIMIT / 100);
      assertThatThrownBy(() -> ArrowEvent.parse(event, LIMIT))
          .isInstanceOf(IOException.class)
          .hasMessageContaining("raise 'connection.max-event-size'");
    }
    assertThatThrownBy(() -> ArrowEvent.parse(repeated, LIMIT).columns())
        .hasMessageContaining("raise 'connection.max-event-size'");
    assertThat(ArrowEvent.parse(repeated, 2 * LIMIT).columns().length).isEqualTo(2000);
  }

  @Test
  void laterVersionAsksForAnUpgrade() throws Exception {
    byte[] event = withoutChecksum(event(ROW, 3, DamagedColumnsTest::row, Compression.NONE));
    byte[] later = replaced(event, "\1\0\0\0" + "1\0", "\1\0\0\0" + "2\0");

    assertThatThrownBy(() -> read(later)).hasMessageContaining("has version 2 of format");
  }
}
