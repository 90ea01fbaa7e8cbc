package dev.flinkpravega.sql.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Serializable;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.commons.lang3.StringEscapeUtils;

/** Splits a CSV event into records at the line ends that are not quoted or escaped. */
final class CsvLines implements Serializable {
  private static final long serialVersionUID = 1L;
  private static final int NONE = -1;

  private final char delimiter;
  private final int quote;
  private final int escape;
  private final boolean comments;

  /** Takes the options of the CSV format, which has already validated them. */
  @SuppressWarnings("deprecation") // The replacement is in a library that we do not ship.
  CsvLines(Map<String, String> options) {
    delimiter =
        StringEscapeUtils.unescapeJava(options.getOrDefault("field-delimiter", ",")).charAt(0);
    quote =
        Boolean.parseBoolean(options.get("disable-quote-character"))
            ? NONE
            : options.getOrDefault("quote-character", "\"").charAt(0);
    escape = options.getOrDefault("escape-character", "").chars().findFirst().orElse(NONE);
    comments = Boolean.parseBoolean(options.get("allow-comments"));
  }

  char delimiter() {
    return delimiter;
  }

  /** The value without any quotes around it. */
  String unquoted(String value) {
    int last = value.length() - 1;
    return last > 0 && value.charAt(0) == quote && value.charAt(last) == quote
        ? value.substring(1, last)
        : value;
  }

  /** Whether the event has no line end, other than at its very end. */
  static boolean isOneLine(byte[] event) {
    int end = event.length;
    end -= end > 0 && event[end - 1] == '\n' ? 1 : 0;
    end -= end > 0 && event[end - 1] == '\r' ? 1 : 0;
    for (int i = 0; i < end; i++) {
      if (event[i] == '\n' || event[i] == '\r') {
        return false;
      }
    }
    return true;
  }

  /**
   * Whether the event has exactly this many values, and no control, comment or escape character or
   * byte-order mark.
   */
  boolean isPlain(byte[] event, int values) {
    int delimiters = 0;
    for (byte b : event) {
      if (b == delimiter) {
        delimiters++;
      } else if ((b >= 0 && b < ' ') || b == '#' || b == escape) {
        return false;
      }
    }
    // 0xEF may begin a byte-order mark.
    return delimiters == values - 1 && escape < 0x80 && event.length > 0 && event[0] != (byte) 0xEF;
  }

  /**
   * Returns the records without their line ends. Blank records are kept, and comments are dropped.
   */
  List<byte[]> split(byte[] event) throws CharacterCodingException {
    String text = UTF_8.newDecoder().decode(ByteBuffer.wrap(event)).toString();
    List<byte[]> records = new ArrayList<>();
    for (int start = text.startsWith("\uFEFF") ? 1 : 0; start < text.length(); ) {
      boolean comment = comments && isComment(text, start);
      int end = endOfRecord(text, start, comment);
      if (!comment) {
        records.add(text.substring(start, end).getBytes(UTF_8));
      }
      start = end + (text.startsWith("\r\n", end) ? 2 : 1);
    }
    return records;
  }

  private static boolean isComment(String text, int start) {
    int first = start;
    while (text.startsWith(" ", first)) {
      first++;
    }
    return text.startsWith("#", first);
  }

  private int endOfRecord(String text, int start, boolean comment) {
    boolean quoted = false;
    // A quote opens only at the start of a value, or right after a closing one (a doubled quote).
    boolean mayQuote = !comment;
    int i = start;
    for (; i < text.length(); i++) {
      char c = text.charAt(i);
      if (!quoted && (c == '\n' || c == '\r')) {
        break;
      }
      if (c == quote && (quoted || mayQuote)) {
        quoted = !quoted;
        mayQuote = true;
      } else if (!comment) {
        i += c == escape ? 1 : 0;
        mayQuote = c == delimiter;
      }
    }
    return Math.min(i, text.length());
  }
}
