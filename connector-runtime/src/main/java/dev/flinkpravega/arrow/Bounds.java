package dev.flinkpravega.arrow;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The minimum and maximum of each column, as stored in an event's metadata. The text is Base64,
 * with two values for each column in the layout of {@link ColumnBuilder}. A column with unknown
 * bounds has a single 0 byte instead.
 */
final class Bounds {
  private static final int LONGEST_STRING = 128;

  private Bounds() {}

  static String write(List<Column> columns) {
    Bytes out = new Bytes(256);
    columns.forEach(column -> write(column, out));
    return Base64.getEncoder().encodeToString(out.copy());
  }

  private static void write(Column column, Bytes out) {
    int least = -1;
    int greatest = -1;
    boolean known = !column.field.kind.isNested();
    for (int row = 0; known && row < column.length; row++) {
      if (column.isNull(row)) {
        continue;
      }
      known = !Double.isNaN(fraction(column, row));
      if (least < 0) {
        least = row;
        greatest = row;
      } else if (compare(column, row, greatest) > 0) {
        greatest = row;
      } else if (compare(column, row, least) < 0) {
        least = row;
      }
    }
    if (known && least >= 0 && isShort(column, least) && isShort(column, greatest)) {
      column.copyTo(out, least);
      column.copyTo(out, greatest);
    } else {
      out.addZeros(1);
    }
  }

  private static boolean isShort(Column column, int row) {
    return column.end(row) - column.start(row) <= LONGEST_STRING;
  }

  /** Returns the value of a FLOAT or DOUBLE column, and 0 for any other type. */
  private static double fraction(Column column, int row) {
    Field.Kind kind = column.field.kind;
    if (kind == Field.Kind.FLOAT) {
      return Float.intBitsToFloat((int) column.number(row));
    }
    return kind == Field.Kind.DOUBLE ? Double.longBitsToDouble(column.number(row)) : 0;
  }

  private static int compare(Column column, int a, int b) {
    Field.Kind kind = column.field.kind;
    if (kind.hasBytes()) {
      return Arrays.compareUnsigned(
          column.data, column.start(a), column.end(a), column.data, column.start(b), column.end(b));
    } else if (kind == Field.Kind.DECIMAL) {
      int upper = Long.compare(column.upperHalf(a), column.upperHalf(b));
      return upper != 0 ? upper : Long.compareUnsigned(column.number(a), column.number(b));
    } else if (kind == Field.Kind.FLOAT || kind == Field.Kind.DOUBLE) {
      return Double.compare(fraction(column, a), fraction(column, b));
    }
    return Long.compare(column.number(a), column.number(b));
  }

  /**
   * Returns, for each field, a column with its minimum and maximum, or null if they are unknown.
   */
  static List<@Nullable Column> read(String text, List<Field> fields) {
    byte[] bytes = Base64.getDecoder().decode(text);
    List<@Nullable Column> bounds = new ArrayList<>();
    int at = 0;
    for (Field field : fields) {
      if (bytes[at] == 0 || field.kind.isNested()) {
        bounds.add(null);
        at++;
      } else {
        ColumnBuilder both = new ColumnBuilder(field, 2);
        at = both.add(bytes, both.add(bytes, at));
        bounds.add(both.build());
      }
    }
    return bounds;
  }
}
