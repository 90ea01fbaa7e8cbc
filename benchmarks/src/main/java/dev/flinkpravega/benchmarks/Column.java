package dev.flinkpravega.benchmarks;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.stream.Collectors;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.utils.LogicalTypeParser;

/** A column. In a {@link Shape} its value follows from the row's number, and has a fixed width. */
final class Column {
  static final long FIRST_ID = 1_000_000_000L;
  static final int KEYS = 1000;
  static final int MONEY_DIGITS = 15;
  static final int MONEY_SCALE = 2;
  private static final int TEXTS = 61;
  private static final long PRIME = 999_999_937;
  private static final long SCATTER = 387_420_489;

  enum Type {
    BIGINT,
    INT,
    DOUBLE,
    MONEY,
    DATE,
    STRING,
    BYTES
  }

  final String name;
  final Type type;
  private final long first;
  private final byte[][] texts;
  private boolean scattered;

  private Column(String name, Type type, long first, byte[]... texts) {
    this.name = name;
    this.type = type;
    this.first = first;
    this.texts = texts;
  }

  /** Counts up from {@code first}, which is far from gaining a digit. */
  static Column counter(String name, long first) {
    return new Column(name, Type.BIGINT, first);
  }

  /** As a counter from {@link #FIRST_ID}, but in no order, as the ids of orders are. */
  static Column scattered(String name) {
    Column column = counter(name, FIRST_ID);
    column.scattered = true;
    return column;
  }

  static Column integer(String name) {
    return new Column(name, Type.INT, 100);
  }

  static Column decimal(String name) {
    return new Column(name, Type.DOUBLE, 100);
  }

  static Column key(String name) {
    byte[][] keys = new byte[KEYS][];
    Arrays.setAll(keys, i -> String.format(Locale.ROOT, "key-%03d", i).getBytes(US_ASCII));
    return new Column(name, Type.STRING, 0, keys);
  }

  /** The first letters of {@link #key}. */
  static Column keyPrefix(String name, int length) {
    return new Column(
        name,
        Type.STRING,
        0,
        Arrays.stream(key(name).texts)
            .map(key -> Arrays.copyOf(key, length))
            .toArray(byte[][]::new));
  }

  static Column text(String name, int length) {
    Random random = new Random(length);
    byte[][] texts = new byte[TEXTS][length];
    for (byte[] text : texts) {
      for (int i = 0; i < length; i++) {
        text[i] = (byte) ('a' + random.nextInt(26));
      }
    }
    return new Column(name, Type.STRING, 0, texts);
  }

  /** A column whose values come from elsewhere. */
  static Column of(String name, Type type) {
    return new Column(name, type, 0);
  }

  /** Fails if the amount has a fraction of a cent. */
  static DecimalData money(BigDecimal amount) {
    return DecimalData.fromUnscaledLong(
        amount.movePointRight(MONEY_SCALE).longValueExact(), MONEY_DIGITS, MONEY_SCALE);
  }

  LogicalType logicalType() {
    return type == Type.MONEY
        ? new DecimalType(MONEY_DIGITS, MONEY_SCALE)
        : LogicalTypeParser.parse(type.name(), Column.class.getClassLoader());
  }

  /** Flink's internal form of a value that JSON or CSV holds as this text. */
  Object parse(String text) {
    switch (type) {
      case BIGINT:
        return Long.valueOf(text);
      case INT:
        return Integer.valueOf(text);
      case DOUBLE:
        return Double.valueOf(text);
      case MONEY:
        return money(new BigDecimal(text));
      case DATE:
        // Several times as fast as LocalDate.parse.
        return (int)
            LocalDate.of(
                    Integer.parseInt(text, 0, 4, 10),
                    Integer.parseInt(text, 5, 7, 10),
                    Integer.parseInt(text, 8, text.length(), 10))
                .toEpochDay();
      case STRING:
        return StringData.fromBytes(text.getBytes(UTF_8));
      default:
        return Base64.getDecoder().decode(text);
    }
  }

  /** As in CREATE TABLE. */
  static String declare(List<Column> columns) {
    return columns.stream()
        .map(c -> "`" + c.name + "` " + c.logicalType().asSummaryString())
        .collect(Collectors.joining(", "));
  }

  Object value(int row) {
    switch (type) {
      case BIGINT:
        return whole(row);
      case INT:
        return (int) whole(row);
      case DOUBLE:
        return whole(row) + 0.25;
      default:
        return StringData.fromBytes(texts[row % texts.length]);
    }
  }

  private long whole(int row) {
    if (scattered) {
      return first + row * SCATTER % PRIME;
    }
    return first + (type == Type.BIGINT ? row : row % 887);
  }

  /** The first row's value as JSON. */
  String sample() {
    return type == Type.STRING ? "\"" + value(0) + "\"" : value(0).toString();
  }

  /** Turns a copy of {@link #sample()}, which ends before {@code end}, into this row's value. */
  void overwrite(byte[] json, int end, int row) {
    if (type == Type.STRING) {
      byte[] text = texts[row % texts.length];
      System.arraycopy(text, 0, json, end - 1 - text.length, text.length);
      return;
    }
    int at = type == Type.DOUBLE ? end - ".25".length() : end;
    for (long rest = whole(row); rest > 0; rest /= 10) {
      json[--at] = (byte) ('0' + rest % 10);
    }
  }
}
