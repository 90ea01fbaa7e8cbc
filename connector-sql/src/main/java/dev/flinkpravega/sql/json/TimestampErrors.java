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
 * Explains the expected form of a timestamp in decode errors. Flink's format says only that it
 * could not read a field.
 */
final class TimestampErrors {
  private static final Pattern FIELD = Pattern.compile("Fail to deserialize at field: (.*)\\.");
  private static final Pattern NUMBER = Pattern.compile("\\s*-?\\d+(\\.\\d+)?([eE][-+]?\\d+)?\\s*");

  private TimestampErrors() {}

  /** Returns advice, starting with a space, if a timestamp's value is a number. Otherwise empty. */
  static String adviceForNumber(LogicalType type, String value) {
    return type.is(LogicalTypeFamily.TIMESTAMP) && NUMBER.matcher(value).matches()
        ? " A number does not say its unit, so the format reads a timestamp only from text. Declare the column as BIGINT, and add a computed one: TO_TIMESTAMP_LTZ(column, 3) for milliseconds since 1970, or TO_TIMESTAMP_LTZ(column, 0) for seconds."
        : "";
  }

  /**
   * Returns an error with advice if the failure is about a column with a timestamp, and otherwise
   * the failure itself. Flink's parser drops the cause, so the column's type is the only clue.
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
    // The error has no cause, because SQL clients show only the innermost message.
    return new IOException(
        String.format(
            "Column '%s' is %s, and cannot take its value. The format's option 'json.timestamp-format.standard' says how timestamps are spelled: 'SQL', the default, reads 2026-01-31 23:59:59, and 'ISO-8601' reads 2026-01-31T23:59:59. A TIMESTAMP_LTZ needs a final Z, and a TIMESTAMP must have none. For an offset such as +02:00, declare a STRING column and compute the time from it. %s",
            String.join(".", path), type, failure.getMessage()));
  }

  /** Returns the type of the named field, descending through arrays and maps. */
  private static LogicalType fieldOf(LogicalType type, String name) {
    if (type instanceof RowType) {
      int index = ((RowType) type).getFieldIndex(name);
      return index < 0 ? type : ((RowType) type).getTypeAt(index);
    }
    List<LogicalType> parts = type.getChildren();
    return parts.isEmpty() ? type : fieldOf(parts.get(parts.size() - 1), name);
  }
}
