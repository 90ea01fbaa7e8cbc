package dev.flinkpravega.sql.arrow;

import com.google.common.primitives.Ints;
import dev.flinkpravega.arrow.Bytes;
import dev.flinkpravega.client.UnrecoverableException;
import java.util.List;
import java.util.Objects;
import org.apache.flink.api.common.serialization.DeserializationSchema.InitializationContext;
import org.apache.flink.api.common.serialization.SerializationSchema;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * Serializes a row so that it can be packed with others into an Arrow event. A row that Arrow
 * cannot hold becomes a JSON event instead.
 */
final class ArrowEncoder implements SerializationSchema<RowData> {
  private static final long serialVersionUID = 1L;
  private static final int BUFFER_BYTES = 1 << 10;
  private static final int LARGEST_KEPT = 1 << 20;

  private final RowType row;
  private final int[] key;
  private final JsonEvents json;
  private transient @Nullable ValueWriter writer;
  private transient @Nullable Bytes buffer;

  ArrowEncoder(RowType row, List<Integer> key, JsonEvents json) {
    this.key = Ints.toArray(key);
    this.row = row;
    this.json = json;
  }

  @Override
  public void open(InitializationContext context) {
    writer = new ValueWriter(ArrowTypes.schemaOf(row), row, "");
    json.open();
  }

  @Override
  public byte[] serialize(RowData values) {
    if (buffer == null || buffer.size() > LARGEST_KEPT) {
      buffer = new Bytes(BUFFER_BYTES);
    }
    buffer.resize(0);
    try {
      ValueWriter whole = Objects.requireNonNull(writer);
      for (int column : key) {
        whole.requireExact(values, column);
      }
      whole.write(values, buffer);
      return buffer.copy();
    } catch (ValueWriter.UnfitException e) {
      byte[] event = json.eventOf(values);
      if (event == null || !json.readsAs(event, values)) {
        throw new UnrecoverableException(
            "Arrow cannot hold " + e.getMessage() + ". Leave such rows out, or change that value.");
      }
      return event;
    }
  }
}
