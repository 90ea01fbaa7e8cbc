package dev.flinkpravega.sql.json;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import org.apache.flink.api.common.functions.util.ListCollector;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.formats.common.TimestampFormat;
import org.apache.flink.formats.json.JsonParserRowDataDeserializationSchema;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeParser;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Flink's own format is the oracle: where the shortcut gives a row, the format gives that row. */
class JsonShortcutTest {
  private static final String ALL =
      "s STRING, größe BOOLEAN, t TINYINT, h SMALLINT, i INT, l BIGINT, f FLOAT, d DOUBLE,"
          + " m DECIMAL(8, 2), dt DATE, ts TIMESTAMP(3), lt TIMESTAMP_LTZ(9)";
  private static final String NESTED =
      "r ROW<i INT, a ARRAY<STRING>>, e MAP<STRING, DOUBLE>, y BYTES, tm TIME(0)";
  private static final String[] TEXTS = {
    "a",
    "plain text ",
    "é",
    "注",
    "😀",
    "\\n",
    "\\\"",
    "\\\\",
    "\\/",
    "\\u00e9",
    "\\ud83d\\ude00",
    "\\uD800",
    "\u007f"
  };
  private static final String[] ODD_VALUES = {
    "null",
    "\"1\"",
    "1",
    "-0",
    "-0.0",
    "1.0",
    "1e2",
    "1E-400",
    "1e400",
    "01",
    "1.",
    ".5",
    "+1",
    "NaN",
    "true",
    "\"\"",
    "[]",
    "{}",
    "128",
    "32768",
    "2147483648",
    "9223372036854775807",
    "9223372036854775808",
    "-9223372036854775808",
    "18446744073709551617",
    "1.00000017881393432617187499",
    "999999.995",
    "\"Z\"",
    "\"2026-02-29\"",
    "\"2024-02-29\"",
    "\"2026-01-01 24:00:00\"",
    "\"2026-01-01 00:00:00.\"",
    "\"2026-01-01 00:00:00.0123456789\"",
    "\"2026-01-01T00:00\"",
    "{\"a\":[1,{\"s\":\"x\"},null,false],\"b\":{}}",
    "[1,]",
    "[1}",
    "{\"a\" 1}"
  };
  private static final byte[] MARKS = "\"\\{}[],:.-+eE019 \t\nuZT\0".getBytes(UTF_8);

  private final Random random = new Random(20_260_101);

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        ALL + "|SQL|false",
        ALL + "|ISO-8601|true",
        "l BIGINT, s STRING|SQL|false",
        NESTED + "|SQL|false",
        NESTED + "|SQL|true"
      })
  void everyRowOfTheShortcutIsTheFormatsRow(
      String columns, String timestamps, boolean failOnMissing) throws Exception {
    RowType row = rowType(columns);
    DeserializationSchema<RowData> format = format(row, timestamps, failOnMissing);
    JsonShortcut shortcut =
        (JsonShortcut)
            JsonShortcut.before(
                format,
                row,
                Map.of(
                    "json.timestamp-format.standard",
                    timestamps,
                    "json.fail-on-missing-field",
                    String.valueOf(failOnMissing)));
    shortcut.open(null);

    int taken = 0;
    int events = 15_000;
    for (int i = 0; i < events; i++) {
      byte[] event = event(timestamps.equals("SQL") ? ' ' : 'T');
      RowData fast = shortcut.ordinaryRow(event);
      if (fast != null) {
        taken++;
        assertThat(decode(format, event)).as(() -> Arrays.toString(event)).containsExactly(fast);
      }
    }
    assertThat(taken).isBetween(events / 4, events * 3 / 4);
  }

  @Test
  void otherEventsGoToTheFormat() throws Exception {
    RowType row = rowType("i INT");
    DeserializationSchema<RowData> shortcut =
        JsonShortcut.before(format(row, "SQL", false), row, Map.of());
    shortcut.open(null);
    assertThat(decode(shortcut, "{\"i\":\" 7 \"}".getBytes(UTF_8))).hasToString("[+I(7)]");
    byte[] deep = ("{\"i\":1,\"x\":" + "[".repeat(100_000)).getBytes(UTF_8);
    assertThat(((JsonShortcut) shortcut).ordinaryRow(deep)).isNull();
  }

  @Test
  void rareColumnsAndUnknownOptionsRuleItOut() {
    RowType flat = rowType("i INT");
    DeserializationSchema<RowData> format = format(flat, "SQL", false);
    assertThat(JsonShortcut.before(format, rowType("i MULTISET<STRING>"), Map.of()))
        .isSameAs(format);
    assertThat(JsonShortcut.before(format, flat, Map.of("json.decode.json-parser.enabled", "true")))
        .isSameAs(format);
    assertThat(JsonShortcut.before(format, flat, Map.of("json.encode.ignore-null-fields", "true")))
        .isNotSameAs(format);
  }

  private byte[] event(char timeSeparator) {
    String date =
        String.format(
            Locale.ROOT,
            "%04d-%02d-%02d",
            1 + random.nextInt(9999),
            1 + random.nextInt(12),
            1 + random.nextInt(29));
    String time =
        String.format(
                Locale.ROOT,
                "%s%c%02d:%02d:%02d",
                date,
                timeSeparator,
                random.nextInt(24),
                random.nextInt(60),
                random.nextInt(60))
            + (random.nextBoolean() ? "" : "." + digits(9));
    List<String> fields =
        new ArrayList<>(
            List.of(
                field("s", text()),
                field("größe", random.nextBoolean()),
                field("t", (byte) random.nextInt()),
                field("h", (short) random.nextInt()),
                field("i", random.nextInt()),
                field("l", random.nextLong() >> random.nextInt(64)),
                field("f", real()),
                field("d", real()),
                field("m", random.nextInt(99_999) + "." + digits(4)),
                field("dt", '"' + date + '"'),
                field("ts", '"' + time + '"'),
                field("lt", '"' + time + "Z\""),
                field("r", "{" + field("i", 1) + "," + field("a", "[null," + text() + "]") + "}"),
                field("e", "{" + field("k", real()) + "," + field("j", real()) + "}"),
                field("y", random.nextBoolean() ? "\"AQL/\"" : "\"AQ==\""),
                field("tm", '"' + time.substring(11, 19) + '"'),
                field("unread", text())));
    if (random.nextInt(4) == 0) {
      Collections.shuffle(fields, random);
      fields.set(0, fields.get(random.nextInt(2)));
    }
    byte[] event =
        ("{" + String.join(random.nextBoolean() ? "," : " ,\r\n\t", fields) + "}").getBytes(UTF_8);
    if (random.nextInt(3) == 0) {
      event[random.nextInt(event.length)] =
          random.nextBoolean() ? MARKS[random.nextInt(MARKS.length)] : (byte) random.nextInt();
    }
    return random.nextInt(20) == 0 ? Arrays.copyOf(event, random.nextInt(event.length + 3)) : event;
  }

  private String field(String name, Object value) {
    return '"'
        + name
        + "\":"
        + (random.nextInt(40) == 0 ? ODD_VALUES[random.nextInt(ODD_VALUES.length)] : value);
  }

  private String text() {
    StringBuilder text = new StringBuilder("\"");
    int kinds = random.nextBoolean() ? 5 : TEXTS.length;
    for (int i = random.nextInt(8); i > 0; i--) {
      text.append(TEXTS[random.nextInt(kinds)]);
    }
    return text.append('"').toString();
  }

  private String real() {
    return random.nextInt(4) == 0
        ? String.valueOf(random.nextGaussian() * 1e7)
        : (random.nextInt() >> random.nextInt(32)) + "." + digits(12);
  }

  private String digits(int most) {
    return String.format(Locale.ROOT, "%018d", random.nextLong() >>> 5)
        .substring(0, 1 + random.nextInt(most));
  }

  private static List<RowData> decode(DeserializationSchema<RowData> schema, byte[] event)
      throws IOException {
    List<RowData> rows = new ArrayList<>();
    schema.deserialize(event, new ListCollector<>(rows));
    return rows;
  }

  private static RowType rowType(String columns) {
    return (RowType)
        LogicalTypeParser.parse("ROW<" + columns + ">", JsonShortcutTest.class.getClassLoader());
  }

  private static DeserializationSchema<RowData> format(
      RowType row, String timestamps, boolean failOnMissing) {
    return new JsonParserRowDataDeserializationSchema(
        row,
        InternalTypeInfo.of(row),
        failOnMissing,
        false,
        timestamps.equals("SQL") ? TimestampFormat.SQL : TimestampFormat.ISO_8601);
  }
}
