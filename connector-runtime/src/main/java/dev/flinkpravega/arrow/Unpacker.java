package dev.flinkpravega.arrow;

import static dev.flinkpravega.arrow.ArrowEvent.require;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Unpacks the columns of one event. It validates lengths, offsets and indices, because {@link
 * Column} does not.
 */
final class Unpacker {
  private static final byte[] NO_DATA = {};

  private final Map<Long, Batch> dictionaries;
  private final Map<Compression, Compression.Reader> readers = new EnumMap<>(Compression.class);

  Unpacker(Map<Long, Batch> dictionaries) {
    this.dictionaries = dictionaries;
  }

  Column unpack(Batch batch, Layout layout) throws IOException {
    Field field = layout.field;
    int length = batch.length(layout);
    int bitBytes = (int) ((length + 7L) / 8);
    byte[] validity = batch.nulls(layout) == 0 ? null : buffer(batch, layout, 0, bitBytes);
    if (layout.indexWidth > 0) {
      return lookUp(batch, layout, validity);
    }
    List<Column> children = new ArrayList<>();
    for (Layout child : layout.children) {
      children.add(unpack(batch, child));
    }
    byte[] data = NO_DATA;
    int[] offsets = Column.NO_OFFSETS;
    if (field.kind == Field.Kind.STRUCT) {
      require(
          children.stream().allMatch(child -> child.length >= length),
          "a struct is longer than its fields");
    } else if (field.kind == Field.Kind.BOOL) {
      byte[] bits = buffer(batch, layout, 1, bitBytes);
      data = new byte[length];
      for (int row = 0; row < length; row++) {
        data[row] = (byte) ((bits[row >> 3] >> (row & 7)) & 1);
      }
    } else if (field.kind.width > 0) {
      data = buffer(batch, layout, 1, (long) length * field.kind.width);
    } else if (length > 0) {
      offsets = offsets(buffer(batch, layout, 1, Integer.BYTES * (length + 1L)), length);
      if (field.kind.hasBytes()) {
        data = buffer(batch, layout, 2, offsets[length]);
      } else {
        require(offsets[length] <= children.get(0).length, "a list is longer than its items");
      }
    }
    return new Column(field, length, validity, data, offsets, children);
  }

  private Column lookUp(Batch batch, Layout layout, byte @Nullable [] validity) throws IOException {
    Column values =
        unpack(Objects.requireNonNull(dictionaries.get(layout.dictionary)), layout.ofDictionary());
    require(!values.hasNulls(), "a dictionary holds NULL");
    int width = layout.indexWidth;
    int[] indices = new int[batch.length(layout)];
    byte[] stored = buffer(batch, layout, 1, (long) indices.length * width);
    Column column = values.lookUp(indices, validity);
    for (int row = 0; row < indices.length; row++) {
      if (!column.isNull(row)) {
        long index = Bytes.numberAt(stored, row * width, width);
        require(index >= 0 && index < values.length, "an index lies outside its dictionary");
        indices[row] = (int) index;
      }
    }
    return column;
  }

  private static int[] offsets(byte[] stored, int length) throws IOException {
    int[] offsets = new int[length + 1];
    ByteBuffer.wrap(stored).order(ByteOrder.LITTLE_ENDIAN).asIntBuffer().get(offsets);
    int last = 0;
    for (int offset : offsets) {
      require(offset >= last, "a column's offsets go backwards");
      last = offset;
    }
    return offsets;
  }

  private byte[] buffer(Batch batch, Layout layout, int which, long least) throws IOException {
    return batch.buffer(
        layout.buffer + which,
        least,
        readers.computeIfAbsent(batch.compression, compression -> compression.new Reader()));
  }
}
