package dev.flinkpravega.sql.codec;

import dev.flinkpravega.sql.arrow.ArrowFormat;
import dev.flinkpravega.sql.json.JsonWriteShortcut;
import dev.flinkpravega.sql.schema.KnownFormat;
import dev.flinkpravega.sql.schema.TableShape;
import java.util.Map;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.serialization.SerializationSchema;
import org.apache.flink.table.connector.format.EncodingFormat;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.RowType;

/** Builds the encoder of a table's format. */
@Internal
public final class TableEncoding {
  private TableEncoding() {}

  /** An encoder of {@link TableShape#eventFields}, for {@link RowEncoder}. */
  public static SerializationSchema<RowData> encoder(
      DynamicTableSink.Context context,
      TableShape shape,
      EncodingFormat<SerializationSchema<RowData>> format,
      Map<String, String> tableOptions) {
    DataType fields = shape.eventFields();
    if (shape.packsRows()) {
      return ColumnTypes.codecOf(shape, fields, new ArrowFormat(shape, tableOptions)::encoder);
    }
    SerializationSchema<RowData> schema =
        ColumnTypes.codecOf(shape, fields, row -> format.createRuntimeEncoder(context, row));
    if (shape.knownFormat() == KnownFormat.JSON) {
      schema = JsonWriteShortcut.before(schema, (RowType) fields.getLogicalType(), tableOptions);
    }
    return ReadBack.after(schema, shape, tableOptions);
  }
}
