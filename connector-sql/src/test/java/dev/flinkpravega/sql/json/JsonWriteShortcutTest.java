package dev.flinkpravega.sql.json;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.Random;
import org.apache.flink.api.common.serialization.SerializationSchema;
import org.apache.flink.formats.common.TimestampFormat;
import org.apache.flink.formats.json.JsonFormatOptions.MapNullKeyMode;
import org.apache.flink.formats.json.JsonRowDataSerializationSchema;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeParser;
import org.apache.flink.util.InstantiationUtil;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Flink's own format is the oracle: the shortcut gives exactly its bytes. */
class JsonWriteShortcutTest {
  private static final int ROWS = 20_000;
  private static final RowType ALL =
      rowType(
          "s STRING, größe BOOLEAN, t TINYINT, h SMALLINT, i INT, l BIGINT, f FLOAT, d DOUBLE,"
              + " dt DATE, ts TIMESTAMP(3), lt TIMESTAMP_LTZ(9)");
  private static final String[] TEXTS = {
    "a", "plain text ", "é", "注\u2028", "\"", "\\", "/", "\n\r\t\b\f", "\u007f", "?"
  };
  private static final String[] ODD_TEXTS = {"😀", "\uD800", "\uDC00", "\0", "\u001f", "\uffff"};
  private static final long[] ODD_LONGS = {
    0, 9, 10, -10, Long.MIN_VALUE, Long.MAX_VALUE, 999_999_999_999_999_999L, (long) 1e18
  };
  private static final double[] ODD_DOUBLES = {
    0, -0.0, 1e7, 1e-4, 2e23, Double.NaN, Double.NEGATIVE_INFINITY, Double.MIN_VALUE
  };

  private final Random random = new Random(7);

  @ParameterizedTest
  @ValueSource(strings = {"SQL", "ISO-8601"})
  void everyRowGetsTheFormatsBytesAndMostTakeTheShortcut(String timestamps) throws Exception {
    SerializationSchema<RowData> format = format(ALL, timestamps);
    JsonWriteShortcut shortcut =
        (JsonWriteShortcut)
            InstantiationUtil.clone(
                JsonWriteShortcut.before(
                    format, ALL, Map.of("json.timestamp-format.standard", timestamps)));
    format.open(null);
    shortcut.open(null);
    RowDataSerializer serializer = new RowDataSerializer(ALL);
    int taken = 0;
    for (int i = 0; i < ROWS; i++) {
      RowData row = i % 2 == 0 ? row() : serializer.toBinaryRow(row());
      taken += shortcut.ordinaryEvent(row) == null ? 0 : 1;
      assertThat(new String(shortcut.serialize(row), ISO_8859_1))
          .isEqualTo(new String(format.serialize(row), ISO_8859_1));
    }
    assertThat(taken).isBetween(ROWS / 2, ROWS - 1);
  }

  @Test
  void hugeTextAndNullInANotNullColumnAreLeftToTheFormat() {
    RowType row = rowType("s STRING NOT NULL");
    JsonWriteShortcut shortcut =
        (JsonWriteShortcut) JsonWriteShortcut.before(format(row, "SQL"), row, Map.of());
    StringData huge = StringData.fromString("x".repeat(2 << 20));

    assertThat(shortcut.ordinaryEvent(GenericRowData.of(huge))).isNull();
    assertThat(shortcut.ordinaryEvent(new GenericRowData(1))).isNull();
    assertThat(shortcut.ordinaryEvent(GenericRowData.of(StringData.fromString("x"))))
        .asString(UTF_8)
        .isEqualTo("{\"s\":\"x\"}");
  }

  @Test
  void otherTypesOddNamesAndEncodingOptionsTurnItOff() {
    SerializationSchema<RowData> format = format(ALL, "SQL");
    for (String columns : new String[] {"m DECIMAL(8, 2)", "a ARRAY<INT>", "`a\"b` INT"}) {
      assertThat(JsonWriteShortcut.before(format, rowType(columns), Map.of())).isSameAs(format);
    }
    assertThat(
            JsonWriteShortcut.before(format, ALL, Map.of("json.encode.ignore-null-fields", "true")))
        .isSameAs(format);
  }

  private RowData row() {
    GenericRowData row =
        GenericRowData.of(
            text(),
            random.nextBoolean(),
            (byte) whole(),
            (short) whole(),
            (int) whole(),
            whole(),
            (float) real(),
            real(),
            day(),
            TimestampData.fromEpochMillis(millis()),
            TimestampData.fromEpochMillis(millis(), random.nextInt(1_000_000) * random.nextInt(2)));
    if (random.nextInt(4) == 0) {
      row.setField(random.nextInt(row.getArity()), null);
    }
    return row;
  }

  private boolean rarely() {
    return random.nextInt(30) == 0;
  }

  private StringData text() {
    StringBuilder text = new StringBuilder();
    for (int i = random.nextInt(8); i > 0; i--) {
      String[] parts = rarely() ? ODD_TEXTS : TEXTS;
      text.append(parts[random.nextInt(parts.length)]);
    }
    if (random.nextBoolean()) {
      return StringData.fromString(text.toString());
    }
    byte[] bytes = text.toString().getBytes(UTF_8);
    if (bytes.length > 0 && random.nextInt(5) == 0) {
      bytes[random.nextInt(bytes.length)] = (byte) random.nextInt();
    }
    return StringData.fromBytes(bytes);
  }

  private long whole() {
    return rarely()
        ? ODD_LONGS[random.nextInt(ODD_LONGS.length)]
        : random.nextLong() >> random.nextInt(64);
  }

  private double real() {
    return rarely()
        ? ODD_DOUBLES[random.nextInt(ODD_DOUBLES.length)]
        : random.nextGaussian() * Math.pow(10, random.nextInt(30) - 10);
  }

  /** Rarely a day outside the years 1 to 9999. */
  private int day() {
    return rarely() ? random.nextInt(8_000_000) - 4_000_000 : random.nextInt(60_000) - 30_000;
  }

  private long millis() {
    int unit = new int[] {1, 100, 1000, 60_000}[random.nextInt(4)];
    return day() * 86_400_000L + random.nextInt(86_400_000) / unit * unit;
  }

  private static RowType rowType(String columns) {
    return (RowType)
        LogicalTypeParser.parse(
            "ROW<" + columns + ">", JsonWriteShortcutTest.class.getClassLoader());
  }

  private static SerializationSchema<RowData> format(RowType row, String timestamps) {
    return new JsonRowDataSerializationSchema(
        row,
        timestamps.equals("SQL") ? TimestampFormat.SQL : TimestampFormat.ISO_8601,
        MapNullKeyMode.FAIL,
        "null",
        false,
        false);
  }
}
