package dev.flinkpravega.faults;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import org.apache.arrow.compression.CommonsCompressionFactory;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.BaseIntVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.IntVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowStreamReader;
import org.apache.arrow.vector.ipc.ArrowStreamWriter;
import org.apache.arrow.vector.types.pojo.DictionaryEncoding;
import org.jspecify.annotations.Nullable;

/** Reads and writes events of columns with Arrow's own library. */
final class ArrowEvents {
  private static final BufferAllocator MEMORY = new RootAllocator();

  private ArrowEvents() {}

  static boolean isArrow(byte[] event) {
    return event.length > 0 && event[0] == (byte) 0xFF;
  }

  /** Each row as a JSON object. The harness's columns are all numbers and booleans. */
  static List<String> rows(byte[] event) {
    List<String> rows = new ArrayList<>();
    try (ArrowStreamReader reader =
        new ArrowStreamReader(
            new ByteArrayInputStream(event), MEMORY, CommonsCompressionFactory.INSTANCE)) {
      while (reader.loadNextBatch()) {
        VectorSchemaRoot batch = reader.getVectorSchemaRoot();
        for (int row = 0; row < batch.getRowCount(); row++) {
          StringJoiner fields = new StringJoiner(",", "{", "}");
          for (FieldVector column : batch.getFieldVectors()) {
            fields.add('"' + column.getName() + "\":" + value(reader, column, row));
          }
          rows.add(fields.toString());
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return rows;
  }

  private static @Nullable Object value(ArrowStreamReader reader, FieldVector column, int row) {
    DictionaryEncoding encoding = column.getField().getDictionary();
    if (encoding == null || column.isNull(row)) {
      return column.getObject(row);
    }
    int index = (int) ((BaseIntVector) column).getValueAsLong(row);
    return reader.lookup(encoding.getId()).getVector().getObject(index);
  }

  /** One event with these rows of a key, as {@link History#row} numbers them. */
  static byte[] of(int key, int first, int count) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (IntVector keys = new IntVector("k", MEMORY);
        IntVector numbers = new IntVector("n", MEMORY)) {
      keys.allocateNew(count);
      numbers.allocateNew(count);
      for (int i = 0; i < count; i++) {
        keys.set(i, key);
        numbers.set(i, first + i);
      }
      VectorSchemaRoot batch = VectorSchemaRoot.of(keys, numbers);
      batch.setRowCount(count);
      try (ArrowStreamWriter writer = new ArrowStreamWriter(batch, null, bytes)) {
        writer.writeBatch();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }
}
