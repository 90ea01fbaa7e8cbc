package dev.flinkpravega.sql.json;

import dev.flinkpravega.flink.table.TableInternals;
import java.io.Serializable;
import java.nio.charset.StandardCharsets;
import java.time.LocalDate;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.jspecify.annotations.Nullable;

/**
 * Writes values as Flink's JSON format does, into a reused buffer. A method returns false for an
 * unusual value. The buffer's content is then undefined, and the caller must leave the row to
 * Flink's format.
 */
final class JsonOutput implements Serializable {
  private static final long serialVersionUID = 1L;

  /** Limits the reused buffer, so that one huge row does not keep much memory allocated. */
  private static final int MAX_BYTES = 1 << 20;

  private static final long FIRST_DAY = LocalDate.of(1, 1, 1).toEpochDay();
  private static final long LAST_DAY = LocalDate.of(9999, 12, 31).toEpochDay();
  private static final long DAY_MILLIS = ChronoUnit.DAYS.getDuration().toMillis();
  private static final int LONG_DIGITS = 19;

  private byte[] buffer = new byte[0];
  private int size;

  void clear() {
    size = 0;
  }

  byte[] toByteArray() {
    return Arrays.copyOf(buffer, size);
  }

  void put(char ascii) {
    reserve(1);
    buffer[size++] = (byte) ascii;
  }

  void ascii(String text) {
    reserve(text.length());
    for (int i = 0; i < text.length(); i++) {
      buffer[size + i] = (byte) text.charAt(i);
    }
    size += text.length();
  }

  void bytes(byte[] bytes) {
    bytes(bytes, 0, bytes.length);
  }

  private void bytes(byte[] bytes, int from, int to) {
    reserve(to - from);
    System.arraycopy(bytes, from, buffer, size, to - from);
    size += to - from;
  }

  boolean string(StringData value) {
    byte[] text = utf8(value);
    if (text == null || text.length > MAX_BYTES - size) {
      return false;
    }
    JsonCursor cursor = new JsonCursor(text);
    put('"');
    int copied = 0;
    for (int i = cursor.pastPlainText(0); i < text.length; i = cursor.pastPlainText(i)) {
      int length = cursor.nonAsciiLength(i);
      int escape = length > 0 ? -1 : "\"\\\b\f\n\r\t".indexOf(text[i] & 0xFF);
      if (escape >= 0) {
        bytes(text, copied, i);
        put('\\');
        put("\"\\bfnrt".charAt(escape));
        copied = ++i;
      } else if (length == 2 || length == 3) {
        i += length;
      } else {
        // This includes four-byte characters, which only some versions of Jackson escape.
        return false;
      }
    }
    bytes(text, copied, text.length);
    put('"');
    return true;
  }

  /**
   * Returns the UTF-8 bytes, or null if the value is a Java string with surrogates. Flink's format
   * writes the Java string if there is one, and a lone surrogate would be lost in UTF-8.
   */
  private static byte @Nullable [] utf8(StringData value) {
    String text = TableInternals.javaString(value);
    if (text == null) {
      return value.toBytes();
    }
    for (int i = 0; i < text.length(); i++) {
      if (Character.isSurrogate(text.charAt(i))) {
        return null;
      }
    }
    // This is faster than Flink's own encoder, which handles one character at a time.
    return text.getBytes(StandardCharsets.UTF_8);
  }

  boolean whole(long value) {
    if (value == Long.MIN_VALUE) {
      return false;
    }
    if (value < 0) {
      put('-');
    }
    long magnitude = Math.abs(value);
    int count = 1;
    for (long limit = 10; count < LONG_DIGITS && magnitude >= limit; limit *= 10) {
      count++;
    }
    digits(magnitude, count);
    return true;
  }

  boolean date(int epochDay) {
    put('"');
    boolean usual = day(epochDay);
    put('"');
    return usual;
  }

  boolean timestamp(TimestampData time, char separator, String zone) {
    put('"');
    if (!day(Math.floorDiv(time.getMillisecond(), DAY_MILLIS))) {
      return false;
    }
    long millis = Math.floorMod(time.getMillisecond(), DAY_MILLIS);
    put(separator);
    digits(millis / 3_600_000, 2);
    put(':');
    digits(millis / 60_000 % 60, 2);
    put(':');
    digits(millis / 1000 % 60, 2);
    long nanos = millis % 1000 * 1_000_000 + time.getNanoOfMillisecond();
    if (nanos > 0) {
      put('.');
      digits(nanos, 9);
      while (buffer[size - 1] == '0') {
        size--;
      }
    }
    ascii(zone);
    put('"');
    return true;
  }

  private boolean day(long epochDay) {
    if (epochDay < FIRST_DAY || epochDay > LAST_DAY) {
      return false;
    }
    LocalDate date = LocalDate.ofEpochDay(epochDay);
    digits(date.getYear(), 4);
    put('-');
    digits(date.getMonthValue(), 2);
    put('-');
    digits(date.getDayOfMonth(), 2);
    return true;
  }

  /** Writes exactly {@code count} digits, with leading zeros. */
  private void digits(long value, int count) {
    reserve(count);
    long rest = value;
    for (int i = size + count - 1; i >= size; i--) {
      buffer[i] = (byte) ('0' + rest % 10);
      rest /= 10;
    }
    size += count;
  }

  private void reserve(int count) {
    if (count > buffer.length - size) {
      buffer = Arrays.copyOf(buffer, Math.max(size + count, 2 * buffer.length));
    }
  }
}
