package dev.flinkpravega.arrow;

import com.google.common.math.LongMath;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * The unpacked values of one field. Its offsets and indices are known to be in range. Immutable.
 */
@Internal
public final class Column {
  static final int[] NO_OFFSETS = {};

  public final Field field;
  public final int length;

  /** One bit for each value, set unless the value is NULL. Null if the column has no NULLs. */
  final byte @Nullable [] validity;

  /** The values one after another. A boolean takes a byte here. */
  final byte[] data;

  /** Where each string begins in the data, or each list in the child, and where the last ends. */
  final int[] offsets;

  /** If the data is a dictionary, the index of each row's value in it. */
  private int @Nullable [] indices;

  private int dictionarySize;

  public final List<Column> children;

  Column(
      Field field,
      int length,
      byte @Nullable [] validity,
      byte[] data,
      int[] offsets,
      List<Column> children) {
    this.field = field;
    this.length = length;
    this.validity = validity;
    this.data = data;
    this.offsets = offsets;
    this.children = children;
  }

  /** Returns a column that uses this one as its dictionary. A NULL row has index 0. */
  Column lookUp(int[] places, byte @Nullable [] valid) {
    Column rows = new Column(field, places.length, valid, data, offsets, children);
    rows.indices = places;
    rows.dictionarySize = length;
    return rows;
  }

  public boolean hasNulls() {
    return validity != null;
  }

  public boolean isNull(int row) {
    return validity != null && (validity[row >> 3] & (1 << (row & 7))) == 0;
  }

  public int countNulls() {
    int nulls = 0;
    for (int row = 0; validity != null && row < length; row++) {
      nulls += isNull(row) ? 1 : 0;
    }
    return nulls;
  }

  private int place(int row) {
    return indices == null ? row : indices[row];
  }

  /** A value of up to 8 bytes, the bits of a float, or the lower half of a decimal. */
  public long number(int row) {
    int width = field.kind.width;
    return Bytes.numberAt(data, place(row) * width, width);
  }

  /** Each row's {@link #number}, and 0 for NULL. */
  public long[] numbers() {
    int width = field.kind.width;
    long[] stored = new long[storedValues()];
    for (int i = 0; i < stored.length; i++) {
      stored[i] = Bytes.numberAt(data, i * width, width);
    }
    return byRow(stored);
  }

  /** Returns each string's {@link #start} in the upper 32 bits, and its length in the lower 32. */
  public long[] places() {
    long[] stored = new long[storedValues()];
    for (int i = 0; i < stored.length; i++) {
      stored[i] = ((long) offsets[i] << 32) | (offsets[i + 1] - offsets[i]);
    }
    return byRow(stored);
  }

  /** Whether every stored decimal, even in a NULL row, has at most that many digits (up to 18). */
  public boolean fitsDigits(int digits) {
    long beyond = LongMath.pow(10, digits);
    for (int i = storedValues() - 1; i >= 0; i--) {
      int at = i * Field.Kind.DECIMAL.width;
      long lower = Bytes.longAt(data, at);
      if (lower >= beyond
          || lower <= -beyond
          || Bytes.longAt(data, at + Long.BYTES) != lower >> 63) {
        return false;
      }
    }
    return true;
  }

  private int storedValues() {
    return indices == null ? length : dictionarySize;
  }

  private long[] byRow(long[] stored) {
    long[] values = stored;
    if (indices != null) {
      values = new long[length];
      // The dictionary of a column of NULLs may be empty.
      for (int row = 0; row < length && stored.length > 0; row++) {
        values[row] = stored[indices[row]];
      }
    }
    for (int row = 0; validity != null && row < length; row++) {
      values[row] = isNull(row) ? 0 : values[row];
    }
    return values;
  }

  /** The upper half of a decimal. */
  public long upperHalf(int row) {
    return Bytes.longAt(data, place(row) * field.kind.width + Long.BYTES);
  }

  /** Returns the backing array, not a copy. */
  public byte[] data() {
    return data;
  }

  /** Where a value begins in the {@link #data}, or a list in the child. */
  public int start(int row) {
    int width = field.kind.width;
    return width == 0 ? offsets[place(row)] : place(row) * width;
  }

  public int end(int row) {
    int width = field.kind.width;
    return width == 0 ? offsets[place(row) + 1] : (place(row) + 1) * width;
  }

  /** Appends a row's value in the layout of {@link ColumnBuilder}. */
  public void copyTo(Bytes out, int row) {
    if (isNull(row)) {
      out.addZeros(field.nullBytes());
      return;
    }
    out.add(1, 1);
    if (field.kind == Field.Kind.STRUCT) {
      for (int i = 0; i < children.size(); i++) {
        children.get(i).copyTo(out, row);
      }
      return;
    }
    int start = start(row);
    int end = end(row);
    if (field.kind.width == 0) {
      out.add(end - start, Integer.BYTES);
    }
    if (field.kind.hasItems()) {
      for (int item = start; item < end; item++) {
        children.get(0).copyTo(out, item);
      }
    } else {
      out.add(data, start, end - start);
    }
  }

  /** Returns the column's unpacked size, as {@link ArrowEvent} counts it against the size limit. */
  public long cost() {
    long cost = (long) length * field.kind.cost();
    if (field.kind.hasBytes() && indices == null) {
      cost += length == 0 ? 0 : offsets[length];
    } else if (field.kind.hasBytes()) {
      for (long place : places()) {
        cost += (int) place;
      }
    }
    return cost + children.stream().mapToLong(Column::cost).sum();
  }
}
