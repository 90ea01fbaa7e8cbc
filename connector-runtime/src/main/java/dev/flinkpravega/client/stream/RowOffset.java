package dev.flinkpravega.client.stream;

import java.io.Serializable;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * A position in a segment: an event's offset, and how many of that event's rows lie before the
 * position. Immutable.
 *
 * <p>Code that takes only the {@link #offset} has the start of the event, and so loses no row.
 */
@Internal
public final class RowOffset implements Comparable<RowOffset>, Serializable {
  public static final RowOffset START = of(0);
  public static final RowOffset NO_END = of(Long.MAX_VALUE);

  private static final long serialVersionUID = 1L;

  private final long offset;
  private final int row;
  private final int rows;

  private RowOffset(long offset, int row, int rows) {
    this.offset = offset;
    this.row = row;
    this.rows = row == 0 ? 0 : rows;
  }

  /** Returns a position between two events. */
  public static RowOffset of(long offset) {
    return new RowOffset(offset, 0, 0);
  }

  /**
   * Returns the position before row {@code row}, counted from 0, in an event of {@code rows} rows.
   */
  public static RowOffset of(long offset, int row, int rows) {
    return new RowOffset(offset, Objects.checkIndex(row, rows), rows);
  }

  public long offset() {
    return offset;
  }

  public int row() {
    return row;
  }

  /**
   * Returns the number of rows in the event, if the position is inside it. If a reader decodes a
   * different number, {@link #row} no longer identifies the same row.
   */
  public int rows() {
    return rows;
  }

  public boolean isInsideEvent() {
    return row != 0;
  }

  public static RowOffset min(RowOffset one, RowOffset other) {
    return one.compareTo(other) <= 0 ? one : other;
  }

  public static RowOffset max(RowOffset one, RowOffset other) {
    return one.compareTo(other) >= 0 ? one : other;
  }

  public static <K> Map<K, Long> offsetsOf(Map<K, RowOffset> positions) {
    Map<K, Long> offsets = new HashMap<>();
    positions.forEach((key, position) -> offsets.put(key, position.offset));
    return offsets;
  }

  /** Returns the {@link #packedRows} of the positions that are inside events. */
  public static <K> Map<K, Long> packedRowsOf(Map<K, RowOffset> positions) {
    Map<K, Long> packed = new HashMap<>();
    positions.forEach(
        (key, position) -> {
          if (position.isInsideEvent()) {
            packed.put(key, position.packedRows());
          }
        });
    return packed;
  }

  /** The stored form of {@link #rows} and {@link #row}; 0 between two events. */
  public long packedRows() {
    return (long) rows << Integer.SIZE | Integer.toUnsignedLong(row);
  }

  public static RowOffset unpack(long offset, long packedRows) {
    return new RowOffset(offset, (int) packedRows, (int) (packedRows >>> Integer.SIZE));
  }

  /** Joins the results of {@link #offsetsOf} and {@link #packedRowsOf}. */
  public static <K> Map<K, RowOffset> unpack(Map<K, Long> offsets, Map<K, Long> packedRows) {
    Map<K, RowOffset> positions = new HashMap<>();
    offsets.forEach(
        (key, offset) -> positions.put(key, unpack(offset, packedRows.getOrDefault(key, 0L))));
    return positions;
  }

  @Override
  public int compareTo(RowOffset other) {
    return offset != other.offset
        ? Long.compare(offset, other.offset)
        : row != other.row ? Integer.compare(row, other.row) : Integer.compare(rows, other.rows);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof RowOffset && compareTo((RowOffset) other) == 0;
  }

  @Override
  public int hashCode() {
    return Objects.hash(offset, row, rows);
  }

  @Override
  public String toString() {
    return offset + (isInsideEvent() ? " row " + row + " of " + rows : "");
  }
}
