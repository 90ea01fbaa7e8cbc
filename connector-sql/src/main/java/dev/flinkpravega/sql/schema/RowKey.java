package dev.flinkpravega.sql.schema;

import dev.flinkpravega.sink.RoutingKey;
import dev.flinkpravega.sql.options.OptionReader;
import java.util.Base64;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * Builds a key from some columns of a row, as text. The text determines the segment, so its
 * encoding must never change: a key that moved to another segment between two releases would lose
 * its order.
 */
@Internal
public final class RowKey implements RoutingKey<RowData> {
  private static final long serialVersionUID = 1L;
  private static final String NULL = "\0";

  private final RowData.FieldGetter[] getters;

  public RowKey(RowType row, List<Integer> columns) {
    getters = new RowData.FieldGetter[columns.size()];
    for (int i = 0; i < getters.length; i++) {
      int column = columns.get(i);
      LogicalType type = row.getTypeAt(column);
      if (!type.is(LogicalTypeFamily.PREDEFINED)) {
        throw OptionReader.refusal(
            "Column '%s' is of type %s and cannot be part of a key. Use atomic columns in the PRIMARY KEY and in 'sink.routing-key.field.name'.",
            row.getFieldNames().get(column), type.asSummaryString());
      }
      // A format can give NULL for a NOT NULL column.
      getters[i] = RowData.createFieldGetter(type.copy(true), column);
    }
  }

  @Override
  public String keyOf(RowData row) {
    if (getters.length == 1) {
      return text(getters[0].getFieldOrNull(row));
    }
    StringBuilder key = new StringBuilder();
    for (RowData.FieldGetter getter : getters) {
      String text = text(getter.getFieldOrNull(row));
      key.append(text.length()).append(':').append(text);
    }
    return key.toString();
  }

  private static String text(@Nullable Object value) {
    if (value == null) {
      return NULL;
    } else if (value instanceof byte[]) {
      return Base64.getEncoder().encodeToString((byte[]) value);
    } else if (value instanceof DecimalData) {
      return ((DecimalData) value).toBigDecimal().toPlainString();
    } else if (value instanceof TimestampData) {
      TimestampData time = (TimestampData) value;
      return time.getMillisecond() + "+" + time.getNanoOfMillisecond();
    } else if (value instanceof Double || value instanceof Float) {
      // The decimal text of floating-point numbers differs between Java versions.
      return Double.toHexString(((Number) value).doubleValue());
    }
    return value.toString();
  }
}
