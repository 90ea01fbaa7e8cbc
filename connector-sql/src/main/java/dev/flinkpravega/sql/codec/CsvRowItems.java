package dev.flinkpravega.sql.codec;

import java.io.IOException;
import java.io.Serializable;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * Refuses a ROW value with more items than fields. Flink's CSV format would drop the extra items.
 */
final class CsvRowItems implements Serializable {
  private static final long serialVersionUID = 1L;

  private final RowType row;

  /** Reads ROW columns as arrays, and all else as text. */
  private final DeserializationSchema<RowData> items;

  private CsvRowItems(RowType row, DeserializationSchema<RowData> items) {
    this.row = row;
    this.items = items;
  }

  /** Returns null if the table has no ROW column. */
  static @Nullable CsvRowItems of(
      DataType fields, Function<DataType, DeserializationSchema<RowData>> csv) {
    RowType row = (RowType) fields.getLogicalType();
    if (row.getChildren().stream().noneMatch(type -> type.is(LogicalTypeRoot.ROW))) {
      return null;
    }
    return new CsvRowItems(
        row,
        csv.apply(
            DataTypes.ROW(
                DataType.getFields(fields).stream()
                    .map(CsvRowItems::asText)
                    .collect(Collectors.toList()))));
  }

  private static DataTypes.Field asText(DataTypes.Field field) {
    boolean isRow = field.getDataType().getLogicalType().is(LogicalTypeRoot.ROW);
    return DataTypes.FIELD(
        field.getName(), isRow ? DataTypes.ARRAY(DataTypes.STRING()) : DataTypes.STRING());
  }

  void open(DeserializationSchema.InitializationContext context) throws Exception {
    items.open(context);
  }

  void check(byte[] line) throws IOException {
    RowData values = items.deserialize(line);
    for (int i = 0; values != null && i < row.getFieldCount(); i++) {
      LogicalType type = row.getTypeAt(i);
      if (type.is(LogicalTypeRoot.ROW)
          && !values.isNullAt(i)
          && values.getArray(i).size() > type.getChildren().size()) {
        throw new IOException(
            String.format(
                "Column '%s' has %d fields, and the event has %d items for it.",
                row.getFieldNames().get(i), type.getChildren().size(), values.getArray(i).size()));
      }
    }
  }
}
