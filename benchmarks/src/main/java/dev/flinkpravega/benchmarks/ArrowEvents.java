package dev.flinkpravega.benchmarks;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.IntFunction;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.BaseIntVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VariableWidthFieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.compression.CompressionCodec;
import org.apache.arrow.vector.ipc.ArrowStreamReader;
import org.apache.arrow.vector.types.pojo.DictionaryEncoding;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.StringData;

/** Decodes events of columns without NULLs, with Arrow's own library. */
final class ArrowEvents {
  private static final BufferAllocator MEMORY = new RootAllocator();

  private ArrowEvents() {}

  static void read(byte[] event, List<Column> columns, Totals totals) throws IOException {
    try (ArrowStreamReader in =
        new ArrowStreamReader(
            new ByteArrayInputStream(event), MEMORY, CompressionCodec.Factory.INSTANCE)) {
      VectorSchemaRoot batch = in.getVectorSchemaRoot();
      GenericRowData data = new GenericRowData(columns.size());
      while (in.loadNextBatch()) {
        List<IntFunction<Object>> values = new ArrayList<>();
        for (Column column : columns) {
          FieldVector vector = Objects.requireNonNull(batch.getVector(column.name), column.name);
          values.add(values(in, vector, column.type));
        }
        for (int row = 0; row < batch.getRowCount(); row++) {
          for (int i = 0; i < values.size(); i++) {
            data.setField(i, values.get(i).apply(row));
          }
          totals.addRow(data, columns);
        }
      }
    }
  }

  private static IntFunction<Object> values(
      ArrowStreamReader in, FieldVector vector, Column.Type type) {
    DictionaryEncoding encoding = vector.getField().getDictionary();
    if (encoding == null) {
      return row -> value(vector, row, type);
    }
    FieldVector entries = in.lookup(encoding.getId()).getVector();
    return row -> value(entries, (int) ((BaseIntVector) vector).getValueAsLong(row), type);
  }

  private static Object value(FieldVector vector, int row, Column.Type type) {
    switch (type) {
      case BIGINT:
        return ((Number) vector.getObject(row)).longValue();
      case INT:
      case DATE:
        return ((Number) vector.getObject(row)).intValue();
      case MONEY:
        return Column.money((BigDecimal) vector.getObject(row));
      case STRING:
        return StringData.fromBytes(((VariableWidthFieldVector) vector).get(row));
      default:
        return vector.getObject(row);
    }
  }
}
