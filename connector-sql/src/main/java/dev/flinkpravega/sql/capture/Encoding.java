package dev.flinkpravega.sql.capture;

import static dev.flinkpravega.sql.options.OptionReader.refusal;

import dev.flinkpravega.flink.table.TableInternals;
import dev.flinkpravega.sql.PravegaOptions;
import dev.flinkpravega.sql.options.OptionReader;
import java.io.Serializable;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/** How Debezium encodes a column, as given by the event's schema or else by the table's option. */
final class Encoding implements Serializable {
  /** A number that is sent as a string of its digits. */
  static final Encoding TEXT = new Encoding(null, null);

  static final String OPTION = PravegaOptions.DEBEZIUM_ENCODINGS.key();

  private static final long serialVersionUID = 1L;
  private static final Pattern BASE64 = Pattern.compile("base64\\s*\\(\\s*(-?\\d{1,3})\\s*\\)");

  /** Set for a date, a time or a timestamp that is sent as a number. */
  final @Nullable Unit unit;

  /** Set for a decimal that is sent as the base64 of its unscaled value. */
  final @Nullable Integer scale;

  Encoding(@Nullable Unit unit, @Nullable Integer scale) {
    this.unit = unit;
    this.scale = scale;
  }

  /** Reads the option, and returns each column's encoding by its name. */
  static Map<String, Encoding> parse(String option, RowType columns) {
    Map<String, Encoding> encodings = new HashMap<>();
    for (String item : OptionReader.items(option)) {
      int colon = item.lastIndexOf(':');
      String name = item.substring(0, Math.max(0, colon)).strip().replaceAll("^`(.*)`$", "$1");
      Encoding encoding = named(item.substring(colon + 1).strip().toLowerCase(Locale.ROOT));
      int column = columns.getFieldIndex(name);
      if (encoding == null || column < 0 || encodings.put(name, encoding) != null) {
        throw refusal(
            "'%s' has '%s'. Name a physical column once, then a colon, and one of: millis, micros, nanos, text, base64(scale). The table has: %s.",
            OPTION, item, String.join(", ", columns.getFieldNames()));
      }
      if (!TableInternals.hasNested(columns.getTypeAt(column), encoding::suits)) {
        throw refusal(
            "'%s' has '%s', and the column is %s. A unit is for times and timestamps, and the other encodings are for numbers.",
            OPTION, item, columns.getTypeAt(column));
      }
    }
    return encodings;
  }

  private static @Nullable Encoding named(String word) {
    for (Unit unit : List.of(Unit.MILLIS, Unit.MICROS, Unit.NANOS)) {
      if (unit.word().equals(word)) {
        return new Encoding(unit, null);
      }
    }
    Matcher base64 = BASE64.matcher(word);
    if (base64.matches()) {
      return new Encoding(null, Integer.valueOf(base64.group(1)));
    }
    return word.equals("text") ? TEXT : null;
  }

  boolean suits(LogicalType type) {
    return unit == null
        ? type.is(LogicalTypeFamily.NUMERIC)
        : type.isAnyOf(LogicalTypeFamily.TIME, LogicalTypeFamily.TIMESTAMP);
  }
}
