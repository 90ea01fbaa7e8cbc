package dev.flinkpravega.sql.schema;

import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.LocalDate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.jspecify.annotations.Nullable;

/** Decides which booleans, numbers and dates a column can hold, for all text formats. */
@Internal
public final class TextValues {
  /** Rounding a number with an exponent far beyond this takes minutes. */
  private static final int LARGEST_EXPONENT = 1000;

  /**
   * The most characters in a number. No column holds more digits, and parsing takes quadratic time.
   */
  public static final int LONGEST_NUMBER = 2 * LARGEST_EXPONENT;

  private static final long LAST_DAY_OF_TIMESTAMPS = Long.MAX_VALUE / Duration.ofDays(1).toMillis();
  private static final Pattern DAY = Pattern.compile("([+-]?\\d{4,10})-(\\d\\d)-(\\d\\d)");

  private TextValues() {}

  /**
   * Whether the text begins with a date that does not exist or is out of the type's range. Flink's
   * formats would turn February 30 into February 28, and overflow on years like that of {@code
   * LocalDate.MAX}.
   */
  public static boolean hasImpossibleDay(String text, LogicalType type) {
    Matcher parts = DAY.matcher(text);
    if (!parts.lookingAt()) {
      return false;
    }
    try {
      long day =
          LocalDate.of(
                  Integer.parseInt(parts.group(1)),
                  Integer.parseInt(parts.group(2)),
                  Integer.parseInt(parts.group(3)))
              .toEpochDay();
      return type.is(LogicalTypeRoot.DATE)
          ? day != (int) day
          : day > LAST_DAY_OF_TIMESTAMPS || day < -LAST_DAY_OF_TIMESTAMPS - 1;
    } catch (DateTimeException | NumberFormatException e) {
      return true;
    }
  }

  /** The boolean or number that the text spells, or null if the type has no such value. */
  public static @Nullable Object parse(String text, LogicalType type) {
    if (type.is(LogicalTypeRoot.BOOLEAN)) {
      return (text.equalsIgnoreCase("true") || text.equalsIgnoreCase("false"))
          ? Boolean.valueOf(text)
          : null;
    }
    try {
      switch (type.getTypeRoot()) {
        case FLOAT:
          return Float.valueOf(text);
        case DOUBLE:
          return Double.valueOf(text);
        default:
          return text.length() > LONGEST_NUMBER ? null : fit(new BigDecimal(text), type);
      }
    } catch (NumberFormatException e) {
      return null;
    }
  }

  /**
   * Converts a number to the type, or returns null if it does not fit. A DECIMAL is rounded to its
   * scale, as by CAST.
   */
  public static @Nullable Object fit(BigDecimal number, LogicalType type) {
    if (number.scale() > LARGEST_EXPONENT || number.scale() < -LARGEST_EXPONENT) {
      return null;
    }
    try {
      switch (type.getTypeRoot()) {
        case TINYINT:
          return number.byteValueExact();
        case SMALLINT:
          return number.shortValueExact();
        case INTEGER:
        case INTERVAL_YEAR_MONTH:
          return number.intValueExact();
        case BIGINT:
        case INTERVAL_DAY_TIME:
          return number.longValueExact();
        case FLOAT:
          return number.floatValue();
        case DOUBLE:
          return number.doubleValue();
        default:
          DecimalType decimal = (DecimalType) type;
          return DecimalData.fromBigDecimal(number, decimal.getPrecision(), decimal.getScale());
      }
    } catch (ArithmeticException e) {
      return null;
    }
  }
}
