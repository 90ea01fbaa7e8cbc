package dev.flinkpravega.sql.lookup;

import java.io.Serializable;
import java.math.BigDecimal;
import java.util.Base64;
import java.util.List;
import java.util.function.IntFunction;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * Combines some columns of a row into one value. Two such values are equal exactly if SQL finds the
 * columns equal, even across types: Flink passes a constant of the join condition in its own type,
 * such as an INT for a BIGINT column.
 */
final class LookupKey implements Serializable {
  private static final long serialVersionUID = 1L;

  private final RowData.FieldGetter[] getters;
  private final LogicalTypeRoot[] types;
  private final int[] arguments;

  /** {@code arguments} holds each field's index among a lookup's values. */
  LookupKey(RowType row, List<Integer> fields, List<Integer> arguments) {
    getters =
        fields.stream()
            .map(field -> RowData.createFieldGetter(row.getTypeAt(field).copy(true), field))
            .toArray(RowData.FieldGetter[]::new);
    types =
        fields.stream()
            .map(field -> row.getTypeAt(field).getTypeRoot())
            .toArray(LogicalTypeRoot[]::new);
    this.arguments = arguments.stream().mapToInt(Integer::intValue).toArray();
  }

  boolean isEmpty() {
    return types.length == 0;
  }

  /**
   * Returns a {@code Long} or a {@code String}, or null if a column is NULL and so matches nothing.
   */
  @Nullable Object ofRow(RowData row) {
    return of(part -> getters[part].getFieldOrNull(row));
  }

  /** As {@link #ofRow}, for a lookup's values. */
  @Nullable Object ofArguments(GenericRowData values) {
    return of(part -> values.getField(arguments[part]));
  }

  private @Nullable Object of(IntFunction<@Nullable Object> parts) {
    if (types.length == 1) {
      return plain(parts.apply(0), types[0]);
    }
    StringBuilder key = new StringBuilder();
    for (int part = 0; part < types.length; part++) {
      Object value = plain(parts.apply(part), types[part]);
      if (value == null) {
        return null;
      }
      String text = value.toString();
      key.append(text.length()).append(':').append(text);
    }
    return key.toString();
  }

  private static @Nullable Object plain(@Nullable Object value, LogicalTypeRoot column) {
    if (value == null) {
      return null;
    } else if (value instanceof StringData) {
      return value.toString();
    } else if (value instanceof DecimalData) {
      return number(((DecimalData) value).toBigDecimal(), column);
    } else if (value instanceof Number) {
      return number((Number) value, column);
    } else if (value instanceof TimestampData) {
      return ((TimestampData) value).toInstant().toString();
    }
    return value instanceof byte[]
        ? Base64.getEncoder().encodeToString((byte[]) value)
        : value.toString();
  }

  private static Object number(Number value, LogicalTypeRoot column) {
    if (column == LogicalTypeRoot.FLOAT || column == LogicalTypeRoot.DOUBLE) {
      // Adding zero turns -0.0 into 0.0.
      return Double.doubleToLongBits(
          (column == LogicalTypeRoot.FLOAT ? value.floatValue() : value.doubleValue()) + 0.0);
    }
    if (!(value instanceof BigDecimal || value instanceof Double || value instanceof Float)) {
      return value instanceof Long ? value : Long.valueOf(value.longValue());
    }
    BigDecimal exact = new BigDecimal(value.toString()).stripTrailingZeros();
    return exact.scale() <= 0 && exact.toBigInteger().bitLength() < Long.SIZE
        ? (Object) exact.longValue()
        : exact.toPlainString();
  }
}
