package dev.flinkpravega.client.index;

import dev.flinkpravega.stored.StoredReader;
import dev.flinkpravega.stored.StoredWriter;
import java.io.IOException;
import java.util.Arrays;
import java.util.Optional;

/**
 * The statistics of a segment's range between two event boundaries. Only a {@link PageBuilder}
 * changes them.
 */
final class Summary {
  private static final int FIXED_BYTES = 4 * Long.BYTES + 1;
  private static final int FIXED_BYTES_PER_COLUMN = 2 * Integer.BYTES + 1;

  final long start;
  long end;
  long events;
  long rows;

  /** Whether some event was not decoded, so that nothing is known of its values. */
  boolean opaque;

  // The bounds of each column. Until a column has a value, its least key is above its greatest.
  private final byte[][] least;
  private final byte[][] greatest;
  private final boolean[] nulls;

  Summary(long start, int columns) {
    this.start = start;
    end = start;
    least = new byte[columns][];
    greatest = new byte[columns][];
    nulls = new boolean[columns];
    Arrays.fill(least, OrderKeys.greatest());
    Arrays.fill(greatest, OrderKeys.least());
  }

  void addNull(int column) {
    nulls[column] = true;
  }

  void widen(int column, byte[] low, byte[] high) {
    if (Arrays.compareUnsigned(low, least[column]) < 0) {
      least[column] = low;
    }
    if (Arrays.compareUnsigned(high, greatest[column]) > 0) {
      greatest[column] = high;
    }
  }

  /** Extends this summary by the range that follows it. */
  void append(Summary next) {
    end = next.end;
    events += next.events;
    rows += next.rows;
    opaque |= next.opaque;
    for (int column = 0; column < nulls.length; column++) {
      nulls[column] |= next.nulls[column];
      widen(column, next.least[column], next.greatest[column]);
    }
  }

  boolean hasNull(int column) {
    return nulls[column];
  }

  byte[] greatest(int column) {
    return greatest[column];
  }

  /** Empty if some value has no place in the order. */
  Optional<Bounds> bounds(int column) {
    return Arrays.equals(greatest[column], OrderKeys.greatest())
        ? Optional.empty()
        : Optional.of(
            Bounds.of(least[column], greatest[column], nulls[column], nulls[column] ? 1 : rows));
  }

  boolean mayHaveBetween(int column, byte[] low, byte[] high) {
    return Arrays.compareUnsigned(least[column], greatest[column]) <= 0
        && Arrays.compareUnsigned(least[column], high) <= 0
        && Arrays.compareUnsigned(greatest[column], low) >= 0;
  }

  /** The number of bytes that {@link #write} writes. */
  int storedBytes() {
    int bytes = FIXED_BYTES + nulls.length * FIXED_BYTES_PER_COLUMN;
    for (int column = 0; column < nulls.length; column++) {
      bytes += least[column].length + greatest[column].length;
    }
    return bytes;
  }

  /** The most that {@link #storedBytes} can be. */
  static int mostStoredBytes(int columns) {
    return FIXED_BYTES + columns * (FIXED_BYTES_PER_COLUMN + 2 * OrderKeys.LONGEST_KEY);
  }

  void write(StoredWriter out) {
    out.putLong(start).putLong(end).putLong(events).putLong(rows).putBoolean(opaque);
    for (int column = 0; column < nulls.length; column++) {
      out.putBytes(least[column]).putBytes(greatest[column]).putBoolean(nulls[column]);
    }
  }

  static Summary read(StoredReader in, int columns) throws IOException {
    Summary summary = new Summary(in.getLong(), columns);
    summary.end = in.getLong();
    summary.events = in.getLong();
    summary.rows = in.getLong();
    summary.opaque = in.getBoolean();
    for (int column = 0; column < columns; column++) {
      summary.widen(column, in.getBytes(), in.getBytes());
      summary.nulls[column] = in.getBoolean();
    }
    return summary;
  }
}
