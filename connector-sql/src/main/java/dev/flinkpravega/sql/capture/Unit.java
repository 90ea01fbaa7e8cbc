package dev.flinkpravega.sql.capture;

import dev.flinkpravega.sql.json.JsonPart;
import java.io.IOException;
import java.time.LocalDate;
import java.util.Locale;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.jspecify.annotations.Nullable;

/** The unit of a number that represents a date, a time of day or a timestamp. */
enum Unit {
  DAYS(0),
  SECONDS(1),
  MILLIS(1000),
  MICROS(1_000_000),
  NANOS(1_000_000_000);

  private static final long FIRST_DAY = LocalDate.of(0, 1, 1).toEpochDay();
  private static final long LAST_DAY = LocalDate.of(9999, 12, 31).toEpochDay();
  private static final long SECONDS_A_DAY = 86_400;

  private final long perSecond;

  Unit(long perSecond) {
    this.perSecond = perSecond;
  }

  String word() {
    return name().toLowerCase(Locale.ROOT);
  }

  /** Converts a count of this unit to the column's type, and fails if the type cannot hold it. */
  Object read(JsonPart count, ColumnReader column) throws IOException {
    Object value = valueOf(count, column.type);
    if (value == null) {
      throw new IOException(
          String.format(
              "%s As %s, that is no value of the type. A BIGINT column takes the number itself.",
              column.describe(count), word()));
    }
    return value;
  }

  /**
   * Converts a count of this unit, or returns null if the type cannot hold it (years 0 to 9999).
   */
  @Nullable Object valueOf(JsonPart number, LogicalType type) throws IOException {
    long count;
    try {
      count = Long.parseLong(number.text());
    } catch (NumberFormatException e) {
      return null;
    }
    if (this == DAYS || type.is(LogicalTypeRoot.DATE)) {
      boolean date = this == DAYS && type.is(LogicalTypeRoot.DATE);
      return date && count >= FIRST_DAY && count <= LAST_DAY ? (Object) (int) count : null;
    }
    long seconds = Math.floorDiv(count, perSecond);
    long nanos = Math.floorMod(count, perSecond) * (NANOS.perSecond / perSecond);
    long millis = seconds * 1000 + nanos / 1_000_000;
    long day = Math.floorDiv(seconds, SECONDS_A_DAY);
    if (type.is(LogicalTypeRoot.TIME_WITHOUT_TIME_ZONE)) {
      return day == 0 ? (Object) (int) millis : null;
    }
    return day >= FIRST_DAY && day <= LAST_DAY
        ? TimestampData.fromEpochMillis(millis, (int) (nanos % 1_000_000))
        : null;
  }
}
