package dev.flinkpravega.sql.json;

import dev.flinkpravega.flink.table.TableInternals;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.RowType;

/**
 * Flink's format says only that it could not read a field. This says how a timestamp is spelled.
 */
final class TimestampErrors {
  private static final Pattern FIELD = Pattern.compile("Fail to deserialize at field: (.*)\\.");
  private static final Pattern NUMBER = Pattern.compile("\\s*-?\\d+(\\.\\d+)?([eE][-+]?\\d+)?\\s*");

  private TimestampErrors() {}

  /** Empty unless this is a number in a timestamp's place. It then begins with a space. */
  static String adviceForNumber(LogicalType type, String value) {
    return type.is(LogicalTypeFamily.TIMESTAMP) && NUMBER.matcher(value).matches()
        ? " A number does not say its unit, so the format reads a timestamp only from text. Declare the column as BIGINT, and add a computed one: TO_TIMESTAMP_LTZ(column, 3) for milliseconds since 1970, or TO_TIMESTAMP_LTZ(column, 0) for seconds."
        : "";
  }

  /**
   * The failure itself, unless it is about a column with a timestamp. Flink's parser drops the
   * cause.
   */
  static IOException explained(IOException failure, RowType row) {

    List<String> path = new ArrayList<>();
    LogicalType type = row;
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      Matcher field = FIELD.matcher(String.valueOf(cause.getMessage()));
      if (field.matches()) {
        path.add(field.group(1));
        type = fieldOf(type, field.group(1));
      }
    }
    if (path.isEmpty()
        || !TableInternals.hasNested(type, part -> part.is(LogicalTypeFamily.TIMESTAMP))) {
      return failure;
    }
    // No cause: clients show only the innermost message.
    return new IOException(
        String.format(
            "Column '%s' is %s, and cannot take its value. The format's option 'json.timestamp-format.standard' says how timestamps are spelled: 'SQL', the default, reads 2026-01-31 23:59:59, and 'ISO-8601' reads 2026-01-31T23:59:59. A TIMESTAMP_LTZ needs a final Z, and a TIMESTAMP must have none. For an offset such as +02:00, declare a STRING column and compute the time from it. %s",
            String.join(".", path), type, failure.getMessage()));
  }

  /** Looks through arrays and maps. */
  private static LogicalType fieldOf(LogicalType type, String name) {
    if (type instanceof RowType) {
      int index = ((RowType) type).getFieldIndex(name);
      return index < 0 ? type : ((RowType) type).getTypeAt(index);
    }
    List<LogicalType> parts = type.getChildren();
    return parts.isEmpty() ? type : fieldOf(parts.get(parts.size() - 1), name);
  }
}
