package dev.flinkpravega.sql.json;

import com.google.common.base.Utf8;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/**
 * Steps through the tokens of strict JSON in UTF-8. A method returns false if the expected token is
 * not next. After a malformed token the position is undefined, and the caller must stop parsing the
 * event.
 */
final class JsonCursor {
  /**
   * These limits are below Jackson's, so nothing that the cursor accepts is too large for Jackson.
   */
  private static final int MAX_DEPTH = 64;

  private static final int MAX_NUMBER_LENGTH = 100;
  private static final int MAX_NAME_LENGTH = 1000;

  private static final VarHandle WORDS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
  private static final long ONES = 0x0101010101010101L;

  final byte[] bytes;

  /** The byte range of the last string, without its quotes, or of the last number. */
  int start;

  int end;

  /** Whether the last string holds a backslash. */
  boolean escaped;

  /** Whether the last number has an exponent. */
  boolean exponent;

  private int position;

  JsonCursor(byte[] bytes) {
    this.bytes = bytes;
  }

  JsonCursor(byte[] bytes, int position) {
    this.bytes = bytes;
    this.position = position;
  }

  int position() {
    return position;
  }

  /** Skips any white space, and returns the offset after it. */
  int nextToken() {
    peek();
    return position;
  }

  /** Consumes the character if it is next, after any white space. */
  boolean take(char expected) {
    if (at(position) != expected && peek() != expected) {
      return false;
    }
    position++;
    return true;
  }

  /** Consumes the word if it is next. */
  boolean take(String word) {
    if (peek() != word.charAt(0)) {
      return false;
    }
    for (int i = 1; i < word.length(); i++) {
      if (at(position + i) != word.charAt(i)) {
        return false;
      }
    }
    position += word.length();
    return true;
  }

  boolean atEnd() {
    peek();
    return position == bytes.length;
  }

  /** Consumes a field's name and the colon after it. */
  boolean name() {
    return string() && !escaped && end - start <= MAX_NAME_LENGTH && take(':');
  }

  boolean string() {
    if (!take('"')) {
      return false;
    }
    start = position;
    escaped = false;
    end = pastPlainText(start);
    position = end + 1;
    // The rare cases are in a separate method, so that the JIT compiler inlines this one.
    return at(end) == '"' || restOfString();
  }

  private boolean restOfString() {
    for (int i = end; ; i = pastPlainText(i)) {
      int next = at(i);
      if (next == '"') {
        end = i;
        position = i + 1;
        return true;
      }
      escaped |= next == '\\';
      int length = next == '\\' ? escapeLength(i) : nonAsciiLength(i);
      if (length == 0) {
        return false;
      }
      i += length;
    }
  }

  /**
   * Whether the last string equals the text, which must have the same length. Compares backwards,
   * because similar names tend to differ at the end.
   */
  boolean isString(byte[] text) {
    for (int i = text.length - 1; i >= 0; i--) {
      if (text[i] != bytes[start + i]) {
        return false;
      }
    }
    return true;
  }

  boolean number() {
    peek();
    start = position;
    int first = at(start) == '-' ? start + 1 : start;
    int i = at(first) == '0' ? first + 1 : pastDigits(first);
    if (i > 0 && at(i) == '.') {
      i = pastDigits(i + 1);
    }
    exponent = i > 0 && (at(i) | 0x20) == 'e';
    if (exponent) {
      i = pastDigits(at(i + 1) == '+' || at(i + 1) == '-' ? i + 2 : i + 1);
    }
    end = i;
    position = i;
    return i > 0 && end - start <= MAX_NUMBER_LENGTH;
  }

  /** Skips any value, and validates it as strictly as one that is read. */
  boolean skipValue() {
    return skipValue(0);
  }

  /** Skips a value that is known to be well-formed, whatever its size, and returns its end. */
  int skipCheckedValue() {
    int depth = 0;
    do {
      int next = peek();
      if (next == '"') {
        string();
      } else if (next == '{' || next == '[' || next == '}' || next == ']') {
        depth += (next == '{' || next == '[') ? 1 : -1;
        position++;
      } else if (next == ',' || next == ':') {
        position++;
      } else {
        for (; next > ' ' && next != ',' && next != '}' && next != ']'; next = at(position)) {
          position++;
        }
      }
    } while (depth > 0 && position < bytes.length);
    return position;
  }

  private boolean skipValue(int depth) {
    switch (peek()) {
      case '"':
        return string();
      case '{':
        return skipMembers('}', depth);
      case '[':
        return skipMembers(']', depth);
      case 't':
        return take("true");
      case 'f':
        return take("false");
      case 'n':
        return take("null");
      default:
        return number();
    }
  }

  private boolean skipMembers(char close, int depth) {
    position++;
    if (take(close)) {
      return true;
    }
    do {
      if (depth == MAX_DEPTH || (close == '}' && !name()) || !skipValue(depth + 1)) {
        return false;
      }
    } while (take(','));
    return take(close);
  }

  private int peek() {
    int next = at(position);
    while (next <= ' ' && (next == ' ' || next == '\n' || next == '\r' || next == '\t')) {
      next = at(++position);
    }
    return next;
  }

  /** Returns the unsigned byte at the index. Past the end it returns 0, which no token contains. */
  private int at(int index) {
    return index < bytes.length ? bytes[index] & 0xFF : 0;
  }

  /** Returns the offset after a run of digits, or 0 if there is no digit. */
  private int pastDigits(int from) {
    int i = from;
    for (; i <= bytes.length - Long.BYTES; i += Long.BYTES) {
      long word = (long) WORDS.get(bytes, i);
      long hits = (word | (word - ONES * '0') | (word + ONES * (0x7F - '9'))) & (ONES << 7);
      if (hits != 0) {
        i += Long.numberOfTrailingZeros(hits) / Byte.SIZE;
        return i == from ? 0 : i;
      }
    }
    while (at(i) >= '0' && at(i) <= '9') {
      i++;
    }
    return i == from ? 0 : i;
  }

  /** Skips printable ASCII other than a quote or a backslash, eight bytes at a time. */
  int pastPlainText(int from) {
    int i = from;
    for (; i <= bytes.length - Long.BYTES; i += Long.BYTES) {
      long word = (long) WORDS.get(bytes, i);
      // A subtraction sets a byte's top bit where it was too small. Its borrow can set a later
      // byte's as well, but never an earlier one's, so the first hit is true.
      long hits =
          (word
                  | (word - ONES * ' ')
                  | ((word ^ (ONES * '"')) - ONES)
                  | ((word ^ (ONES * '\\')) - ONES))
              & (ONES << 7);
      if (hits != 0) {
        return i + Long.numberOfTrailingZeros(hits) / Byte.SIZE;
      }
    }
    while (i < bytes.length && bytes[i] >= ' ' && bytes[i] != '"' && bytes[i] != '\\') {
      i++;
    }
    return i;
  }

  /** Returns the length of an escape sequence, or 0 if it is not valid JSON. */
  private int escapeLength(int backslash) {
    if (at(backslash + 1) != 'u') {
      return "\"\\/bfnrt".indexOf(at(backslash + 1)) >= 0 ? 2 : 0;
    }
    for (int i = 2; i < 6; i++) {
      if (Character.digit(at(backslash + i), 16) < 0) {
        return 0;
      }
    }
    return 6;
  }

  /** The length of a run of bytes beyond ASCII if it is well-formed UTF-8, or else 0. */
  int nonAsciiLength(int index) {
    int end = index;
    while (at(end) >= 0x80) {
      end++;
    }
    return Utf8.isWellFormed(bytes, index, end - index) ? end - index : 0;
  }
}
