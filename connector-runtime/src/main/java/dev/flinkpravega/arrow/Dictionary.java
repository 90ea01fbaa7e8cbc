package dev.flinkpravega.arrow;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A column's distinct values, and each row's index into them. */
final class Dictionary {
  /**
   * A dictionary needs its own Arrow message, which costs more than it saves on smaller columns.
   */
  private static final int SMALLEST_COLUMN_BYTES = 2048;

  private static final int LEAST_ROWS_PER_VALUE = 4;
  private static final long MIXER = 0x9E3779B97F4A7C15L;

  final Column values;
  final Bytes indices;
  final int indexWidth;

  private Dictionary(Column column, int[] firstRows, int count, int[] places) {
    ColumnBuilder builder = new ColumnBuilder(column.field, count);
    Bytes value = new Bytes(32);
    for (int i = 0; i < count; i++) {
      value.resize(0);
      column.copyTo(value, firstRows[i]);
      builder.add(value.array(), 0);
    }
    values = builder.build();
    indexWidth = count <= Byte.MAX_VALUE ? 1 : 2;
    indices = new Bytes(places.length * indexWidth + Long.BYTES);
    for (int place : places) {
      indices.add(place, indexWidth);
    }
  }

  /** Returns null unless the column is large enough and has few distinct values. */
  static @Nullable Dictionary of(Column column) {
    Field.Kind kind = column.field.kind;
    if ((!kind.hasBytes() && kind.width < Integer.BYTES)
        || column.length == 0
        || column.end(column.length - 1) + (kind.hasBytes() ? 4L * column.length : 0)
            < SMALLEST_COLUMN_BYTES) {
      return null;
    }
    // A numeric column only gets 1-byte indices: its values compress as well as 2-byte indices.
    int most =
        Math.min(
            column.length / LEAST_ROWS_PER_VALUE,
            kind.hasBytes() ? Short.MAX_VALUE : Byte.MAX_VALUE);
    int bits = 34 - Integer.numberOfLeadingZeros(most);
    int[] slots = new int[1 << bits];
    int[] firstRows = new int[most];
    int[] places = new int[column.length];
    int count = 0;
    for (int row = 0; row < column.length; row++) {
      if (column.isNull(row)) {
        continue;
      }
      int slot = (int) (hash(column, row) >>> (Long.SIZE - bits));
      while (slots[slot] != 0 && !same(column, firstRows[slots[slot] - 1], row)) {
        slot = (slot + 1) & (slots.length - 1);
      }
      if (slots[slot] == 0) {
        if (count == most) {
          return null;
        }
        firstRows[count] = row;
        slots[slot] = ++count;
      }
      places[row] = slots[slot] - 1;
    }
    return count == 0 ? null : new Dictionary(column, firstRows, count, places);
  }

  private static long hash(Column column, int row) {
    if (column.field.kind.width > 0) {
      return column.number(row) * MIXER;
    }
    int at = column.start(row);
    int end = column.end(row);
    long hash = (long) end - at;
    for (; at + Long.BYTES <= end; at += Long.BYTES) {
      hash = (Long.rotateLeft(hash, 23) ^ Bytes.longAt(column.data, at)) * MIXER;
    }
    for (; at < end; at++) {
      hash = 257 * hash + column.data[at];
    }
    return hash * MIXER;
  }

  private static boolean same(Column column, int a, int b) {
    Field.Kind kind = column.field.kind;
    if (kind.width > 0) {
      return column.number(a) == column.number(b)
          && (kind != Field.Kind.DECIMAL || column.upperHalf(a) == column.upperHalf(b));
    }
    return Arrays.equals(
        column.data, column.start(a), column.end(a), column.data, column.start(b), column.end(b));
  }
}
