package dev.flinkpravega.client.write;

import dev.flinkpravega.arrow.ArrowEvent;
import dev.flinkpravega.arrow.Bytes;
import dev.flinkpravega.arrow.Column;
import dev.flinkpravega.arrow.Packing;
import java.io.IOException;
import java.util.Arrays;
import java.util.function.IntFunction;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * The unit of routing: a whole event, or one of the rows that a {@link Packer} puts into an event
 * of columns. Immutable.
 */
@Internal
public final class StoredRow {
  /** Null for a whole event. */
  public final @Nullable Packing packing;

  /** The hash of the row's routing key. */
  public final double hash;

  public final int length;
  final byte[] array;
  final int start;

  StoredRow(@Nullable Packing packing, double hash, byte[] array, int start, int length) {
    this.packing = packing;
    this.hash = hash;
    this.array = array;
    this.start = start;
    this.length = length;
  }

  /** The bytes are a whole event if the packing is null. */
  public static StoredRow of(@Nullable Packing packing, byte[] bytes) {
    return new StoredRow(packing, 0, bytes, 0, bytes.length);
  }

  /** Unpacks an event, and gives its rows by their numbers, with all of its columns. */
  public static IntFunction<StoredRow> rowsOf(ArrowEvent event) throws IOException {
    Packing packing = new Packing(event.schema(), event.compression());
    Column columns = event.columns();
    Bytes row = new Bytes(256);
    return number -> {
      row.resize(0);
      columns.copyTo(row, number);
      return of(packing, row.copy());
    };
  }

  public StoredRow routedBy(double keyHash) {
    return new StoredRow(packing, keyHash, array, start, length);
  }

  /**
   * Returns the row's bytes, which stay the same however often it is unpacked and packed again. The
   * caller must not change them.
   */
  public byte[] bytes() {
    return length == array.length ? array : Arrays.copyOfRange(array, start, start + length);
  }
}
