package dev.flinkpravega.arrow;

import java.util.Arrays;
import java.util.BitSet;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;

/**
 * Builds a column from serialized values that are added one at a time.
 *
 * <p>A value is the byte 1, followed by one of: a number's bytes as Arrow stores them; a string's
 * 4-byte length and its bytes; a list's 4-byte length and its items; or a struct's fields. A row is
 * a struct. NULL is as long as the type's shortest value and has only 0 bytes, so a column is never
 * larger than its serialized values. An event's statistics are stored in this layout too.
 */
@Internal
public final class ColumnBuilder {
  private final Field field;
  private final int width;
  private final boolean isNested;
  private final boolean hasItems;
  private final Bytes data;
  private final ColumnBuilder[] children;
  private final BitSet nulls = new BitSet(0);
  private int[] offsets;
  private int length;

  /** Creates a builder with an initial capacity of that many values. */
  public ColumnBuilder(Field field, int values) {
    this.field = field;
    width = field.kind.width;
    isNested = field.kind.isNested();
    boolean hasBytes = field.kind.hasBytes();
    hasItems = field.kind.hasItems();
    data = new Bytes(isNested ? 0 : values * (hasBytes ? 16 : width) + Long.BYTES);
    offsets = hasBytes || hasItems ? new int[values + 1] : Column.NO_OFFSETS;
    children =
        field.children().stream()
            .map(child -> new ColumnBuilder(child, values))
            .toArray(ColumnBuilder[]::new);
  }

  /** Adds the value that starts at {@code from}, and returns the offset of its end. */
  public int add(byte[] bytes, int from) {
    return isNested ? addNested(bytes, from) : addAtomic(bytes, from);
  }

  private int afterFlag(byte[] bytes, int from) {
    if (bytes[from] == 0) {
      nulls.set(length);
    }
    return from + 1;
  }

  private int addAtomic(byte[] bytes, int from) {
    int at = afterFlag(bytes, from);
    if (width > 0) {
      data.add(Bytes.numberAt(bytes, at, width), Math.min(width, Long.BYTES));
      if (width > Long.BYTES) {
        data.add(Bytes.longAt(bytes, at + Long.BYTES), Long.BYTES);
      }
      at += width;
      length++;
    } else {
      int size = Bytes.intAt(bytes, at);
      data.add(bytes, at + Integer.BYTES, size);
      at += Integer.BYTES + size;
      endAt(data.size());
    }
    return at;
  }

  private int addNested(byte[] bytes, int from) {
    int at = afterFlag(bytes, from);
    if (hasItems) {
      int items = Bytes.intAt(bytes, at);
      at += Integer.BYTES;
      for (int item = 0; item < items; item++) {
        at = children[0].add(bytes, at);
      }
      endAt(children[0].length);
    } else {
      for (ColumnBuilder child : children) {
        at = child.add(bytes, at);
      }
      length++;
    }
    return at;
  }

  private void endAt(int offset) {
    if (++length == offsets.length) {
      offsets = Arrays.copyOf(offsets, 2 * length);
    }
    offsets[length] = offset;
  }

  /** Returns the column. The builder must not be used afterwards. */
  public Column build() {
    byte[] validity = null;
    if (!nulls.isEmpty()) {
      nulls.flip(0, length);
      validity = Arrays.copyOf(nulls.toByteArray(), (length + 7) / 8);
    }
    return new Column(
        field,
        length,
        validity,
        data.array(),
        offsets,
        Arrays.stream(children).map(ColumnBuilder::build).collect(Collectors.toList()));
  }
}
