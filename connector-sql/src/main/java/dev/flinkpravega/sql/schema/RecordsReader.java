package dev.flinkpravega.sql.schema;

import dev.flinkpravega.flink.FlinkInternals;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.api.common.serialization.DeserializationSchema.InitializationContext;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.Collector;
import org.jspecify.annotations.Nullable;

/** Wraps a format, and uses it to decode an event into any number of rows. */
@Internal
public abstract class RecordsReader implements DeserializationSchema<RowData> {
  private static final long serialVersionUID = 1L;

  protected final DeserializationSchema<RowData> format;

  protected RecordsReader(DeserializationSchema<RowData> format) {
    this.format = format;
  }

  @Override
  public void open(InitializationContext context) throws Exception {
    format.open(context);
  }

  @Override
  public abstract void deserialize(byte[] event, Collector<RowData> out) throws IOException;

  @Override
  public final @Nullable RowData deserialize(byte[] event) throws IOException {
    List<RowData> rows = new ArrayList<>(1);
    deserialize(event, FlinkInternals.collectingInto(rows));
    if (rows.size() > 1) {
      throw new IOException("The event holds " + rows.size() + " rows, and one was expected.");
    }
    return rows.isEmpty() ? null : rows.get(0);
  }

  @Override
  public final boolean isEndOfStream(RowData row) {
    return false;
  }

  @Override
  public TypeInformation<RowData> getProducedType() {
    return format.getProducedType();
  }
}
