package dev.flinkpravega.sql.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Serializable;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.Month;
import java.time.Year;
import java.util.Arrays;
import java.util.Base64;
import java.util.EnumSet;
import java.util.Set;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/** Reads one column's values in their usual JSON form, and returns null for any other form. */
final class JsonValue implements Serializable {
  private static final long serialVersionUID = 1L;
  private static final Set<LogicalTypeRoot> SUPPORTED =
      EnumSet.of(
          LogicalTypeRoot.CHAR,
          LogicalTypeRoot.VARCHAR,
          LogicalTypeRoot.BOOLEAN,
          LogicalTypeRoot.TINYINT,
          LogicalTypeRoot.SMALLINT,
          LogicalTypeRoot.INTEGER,
          LogicalTypeRoot.BIGINT,
          LogicalTypeRoot.FLOAT,
          LogicalTypeRoot.DOUBLE,
          LogicalTypeRoot.DECIMAL,
          LogicalTypeRoot.BINARY,
          LogicalTypeRoot.VARBINARY,
          LogicalTypeRoot.ROW,
          LogicalTypeRoot.ARRAY,
          LogicalTypeRoot.MAP,
          LogicalTypeRoot.DATE,
          LogicalTypeRoot.TIME_WITHOUT_TIME_ZONE,
          LogicalTypeRoot.TIMESTAMP_WITHOUT_TIME_ZONE,
          LogicalTypeRoot.TIMESTAMP_WITH_LOCAL_TIME_ZONE);

  /** A double holds each of these exactly, and any whole number of that many digits. */
  private static final double[] POWERS_OF_TEN = {
    1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15
  };

  private static final long UNUSUAL = Long.MIN_VALUE;
  private static final int DATE_LENGTH = "2026-01-31".length();
  private static final int TIME_LENGTH = "23:59:59".length();
  private static final int SECONDS_LENGTH = "2026-01-31 23:59:59".length();

  private final LogicalType type;
  private final LogicalTypeRoot root;
  private final char timeSeparator;
  private final @Nullable Container container;

  /** Reads a row, an array or a map. */
  interface Container extends Serializable {
    @Nullable Object read(JsonCursor json);
  }

  /** Creates a reader. The separator is the character between a timestamp's date and its time. */
  JsonValue(LogicalType type, char timeSeparator, boolean needsEveryField) {
    this.type = type;
    this.timeSeparator = timeSeparator;
    root = type.getTypeRoot();
    if (root == LogicalTypeRoot.ROW) {
      container = new JsonObject((RowType) type, timeSeparator, needsEveryField);
    } else {
      container =
          type.getChildren().isEmpty() ? null : new JsonItems(type, timeSeparator, needsEveryField);
    }
  }

  static boolean supports(LogicalType type) {
    return SUPPORTED.contains(type.getTypeRoot())
        && type.getChildren().stream().allMatch(JsonValue::supports);
  }

  @Nullable Object read(JsonCursor json) {
    switch (root) {
      case CHAR:
      case VARCHAR:
        return json.string() ? string(json) : null;
      case BOOLEAN:
        if (json.take("true")) {
          return true;
        }
        return json.take("false") ? false : null;
      case FLOAT:
        return json.number() ? single(json) : null;
      case DOUBLE:
        return json.number() ? real(json) : null;
      case DECIMAL:
        return json.number() && !json.exponent ? decimal(json) : null;
      case DATE:
        return json.string() && json.end - json.start == DATE_LENGTH ? date(json) : null;
      case TIMESTAMP_WITHOUT_TIME_ZONE:
        return json.string() ? timestamp(json, json.end) : null;
      case TIMESTAMP_WITH_LOCAL_TIME_ZONE:
        return json.string() && json.bytes[json.end - 1] == 'Z'
            ? timestamp(json, json.end - 1)
            : null;
      case TINYINT:
      case SMALLINT:
      case INTEGER:
      case BIGINT:
        return json.number() ? integer(whole(json)) : null;
      default:
        return rarer(json);
    }
  }

  private @Nullable Object rarer(JsonCursor json) {
    if (container != null) {
      return container.read(json);
    }
    if (!json.string()) {
      return null;
    }
    return root == LogicalTypeRoot.TIME_WITHOUT_TIME_ZONE ? time(json) : binary(json);
  }

  private static byte @Nullable [] binary(JsonCursor json) {
    try {
      // Jackson insists on padding, and the JDK does not.
      return (json.end - json.start) % 4 == 0 ? Base64.getDecoder().decode(text(json)) : null;
    } catch (IllegalArgumentException unusual) {
      return null;
    }
  }

  private static @Nullable Integer time(JsonCursor json) {
    long second = json.end - json.start == TIME_LENGTH ? secondOfDay(json.bytes, json.start) : -1;
    return second < 0 ? null : (int) second * 1000;
  }

  /** Parses HH:mm:ss into the second of the day, or returns -1 if the bytes are anything else. */
  private static long secondOfDay(byte[] bytes, int start) {
    long hour = digits(bytes, start, start + 2);
    long minute = digits(bytes, start + 3, start + 5);
    long second = digits(bytes, start + 6, start + TIME_LENGTH);
    boolean valid =
        bytes[start + 2] == ':'
            && bytes[start + 5] == ':'
            && (hour | minute | second) >= 0
            && hour <= 23
            && minute <= 59
            && second <= 59;
    return valid ? (hour * 60 + minute) * 60 + second : -1;
  }

  static StringData string(JsonCursor json) {
    if (!json.escaped) {
      // A copy, so that a short value in Flink's state does not keep its whole event alive.
      return StringData.fromBytes(Arrays.copyOfRange(json.bytes, json.start, json.end));
    }
    return StringData.fromString(javaString(json));
  }

  static String javaString(JsonCursor json) {
    String text = text(json);
    if (!json.escaped) {
      return text;
    }
    StringBuilder plain = new StringBuilder(text.length());
    for (int i = 0; i < text.length(); i++) {
      if (text.charAt(i) != '\\') {
        plain.append(text.charAt(i));
      } else if (text.charAt(++i) == 'u') {
        plain.append((char) Integer.parseInt(text, i + 1, i + 5, 16));
        i += 4;
      } else {
        plain.append("\"\\/\b\f\n\r\t".charAt("\"\\/bfnrt".indexOf(text.charAt(i))));
      }
    }
    return plain.toString();
  }

  private @Nullable Object integer(long value) {
    switch (root) {
      case TINYINT:
        return value == (byte) value ? Byte.valueOf((byte) value) : null;
      case SMALLINT:
        return value == (short) value ? Short.valueOf((short) value) : null;
      case INTEGER:
        return value == (int) value ? Integer.valueOf((int) value) : null;
      default:
        return value != UNUSUAL ? Long.valueOf(value) : null;
    }
  }

  private static long whole(JsonCursor json) {
    boolean negative = json.bytes[json.start] == '-';
    int from = negative ? json.start + 1 : json.start;
    // A 19-digit number that overflows a long turns negative, and is detected. A longer one could
    // wrap around to a positive value.
    long value = json.end - from <= 19 ? digits(json.bytes, from, json.end) : -1;
    if (value < 0) {
      return UNUSUAL;
    }
    return negative ? -value : value;
  }

  private static double real(JsonCursor json) {
    boolean negative = json.bytes[json.start] == '-';
    int from = negative ? json.start + 1 : json.start;
    if (json.exponent || json.end - from >= POWERS_OF_TEN.length) {
      return Double.parseDouble(text(json));
    }
    long mantissa = 0;
    int decimals = 0;
    for (int i = from; i < json.end; i++) {
      if (json.bytes[i] == '.') {
        decimals = json.end - i - 1;
      } else {
        mantissa = mantissa * 10 + (json.bytes[i] - '0');
      }
    }
    // Both operands are exact, so the division rounds once, just as Double.parseDouble does.
    double value = mantissa / POWERS_OF_TEN[decimals];
    return negative ? -value : value;
  }

  private static @Nullable Float single(JsonCursor json) {
    // Some versions of Jackson round twice, through a double. If that changes the result, the value
    // is left to Flink's format.
    float value = Float.parseFloat(text(json));
    return value == (float) real(json) ? value : null;
  }

  private @Nullable DecimalData decimal(JsonCursor json) {
    DecimalType decimal = (DecimalType) type;
    BigDecimal value = new BigDecimal(text(json));
    return value.scale() > JsonRecords.ANY_NUMBER.getScale()
        ? null
        : DecimalData.fromBigDecimal(value, decimal.getPrecision(), decimal.getScale());
  }

  private static @Nullable Integer date(JsonCursor json) {
    long day = epochDay(json.bytes, json.start);
    return day == UNUSUAL ? null : (int) day;
  }

  private @Nullable TimestampData timestamp(JsonCursor json, int end) {
    byte[] bytes = json.bytes;
    int start = json.start;
    int point = start + SECONDS_LENGTH;
    if (end < point || bytes[start + DATE_LENGTH] != timeSeparator) {
      return null;
    }
    long day = epochDay(bytes, start);
    long second = secondOfDay(bytes, start + DATE_LENGTH + 1);
    long nanos = end == point ? 0 : nanos(bytes, point, end);
    if (day == UNUSUAL || (second | nanos) < 0) {
      return null;
    }
    long seconds = day * 86_400 + second;
    return TimestampData.fromEpochMillis(
        seconds * 1000 + nanos / 1_000_000, (int) (nanos % 1_000_000));
  }

  /** Parses a point and one to nine digits into nanoseconds. Negative for anything else. */
  private static long nanos(byte[] bytes, int point, int end) {
    int count = end - point - 1;
    return bytes[point] == '.' && count >= 1 && count <= 9
        ? digits(bytes, point + 1, end) * (long) POWERS_OF_TEN[9 - count]
        : -1;
  }

  private static long epochDay(byte[] bytes, int start) {
    int year = (int) digits(bytes, start, start + 4);
    int month = (int) digits(bytes, start + 5, start + 7);
    int day = (int) digits(bytes, start + 8, start + DATE_LENGTH);
    boolean valid =
        bytes[start + 4] == '-'
            && bytes[start + 7] == '-'
            && year > 0
            && month >= 1
            && month <= 12
            && day >= 1
            && day <= Month.of(month).length(Year.isLeap(year));
    return valid ? LocalDate.of(year, month, day).toEpochDay() : UNUSUAL;
  }

  /** Parses the digits, or returns -1 if any byte is not a digit. */
  private static long digits(byte[] bytes, int from, int to) {
    long value = 0;
    for (int i = from; i < to; i++) {
      if (bytes[i] < '0' || bytes[i] > '9') {
        return -1;
      }
      value = value * 10 + (bytes[i] - '0');
    }
    return value;
  }

  private static String text(JsonCursor json) {
    return new String(json.bytes, json.start, json.end - json.start, UTF_8);
  }
}
