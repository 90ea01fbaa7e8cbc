package dev.flinkpravega.flink.table;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.binary.BinarySegmentUtils;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;

/**
 * Converts rows of one type to and from Flink's binary layout, which is read without decoding. The
 * bytes are only for temporary storage.
 */
@Internal
public final class RowBytes {
  private final RowDataSerializer serializer;
  private final int arity;

  public RowBytes(RowType type) {
    serializer = new RowDataSerializer(type);
    arity = type.getFieldCount();
  }

  /** Returns the row's bytes, with the kind INSERT. Not thread-safe. */
  public byte[] of(RowData row) {
    BinaryRowData binary = serializer.toBinaryRow(row);
    binary.setRowKind(RowKind.INSERT);
    return bytesOf(binary);
  }

  /** As {@link #of}, but the bytes keep the row's kind. */
  public byte[] withKind(RowData row) {
    RowKind kind = row.getRowKind();
    BinaryRowData binary = serializer.toBinaryRow(row);
    binary.setRowKind(kind);
    return bytesOf(binary);
  }

  private static byte[] bytesOf(BinaryRowData binary) {
    return BinarySegmentUtils.copyToBytes(
        binary.getSegments(), binary.getOffset(), binary.getSizeInBytes());
  }

  /** Returns a view of the bytes. May be called from any thread. */
  public RowData rowOf(byte[] bytes) {
    BinaryRowData row = new BinaryRowData(arity);
    row.pointTo(MemorySegmentFactory.wrap(bytes), 0, bytes.length);
    return row;
  }
}
