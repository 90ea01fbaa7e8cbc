package dev.flinkpravega.sql.schema;

import dev.flinkpravega.flink.table.TableInternals;
import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericMapData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.jspecify.annotations.Nullable;

/** Helpers for Flink's internal values of any type and implementation. */
@Internal
public final class RowValues {
  private RowValues() {}

  /**
   * Returns a placeholder value of the type. Numbers are not zero, so that dividing by them does
   * not fail.
   */
  public static @Nullable Object any(LogicalType type) {
    switch (type.getTypeRoot()) {
      case CHAR:
      case VARCHAR:
        return StringData.fromString("1");
      case BINARY:
      case VARBINARY:
        return new byte[0];
      case BOOLEAN:
        return false;
      case TINYINT:
        return (byte) 1;
      case SMALLINT:
        return (short) 1;
      case INTEGER:
      case DATE:
      case TIME_WITHOUT_TIME_ZONE:
      case INTERVAL_YEAR_MONTH:
        return 1;
      case BIGINT:
      case INTERVAL_DAY_TIME:
        return 1L;
      case FLOAT:
        return 1f;
      case DOUBLE:
        return 1d;
      case DECIMAL:
        DecimalType decimal = (DecimalType) type;
        return DecimalData.fromBigDecimal(
            BigDecimal.valueOf(1, decimal.getScale()), decimal.getPrecision(), decimal.getScale());
      case TIMESTAMP_WITHOUT_TIME_ZONE:
      case TIMESTAMP_WITH_LOCAL_TIME_ZONE:
        return TimestampData.fromEpochMillis(0);
      case ARRAY:
        return new GenericArrayData(newArray(type.getChildren().get(0), 0));
      case MAP:
      case MULTISET:
        return new GenericMapData(new HashMap<>());
      case ROW:
        return GenericRowData.of(type.getChildren().stream().map(RowValues::any).toArray());
      default:
        return null;
    }
  }

  /**
   * Creates an array of the item type's internal class, because Flink casts arrays to that class.
   */
  public static Object[] newArray(LogicalType itemType, int length) {
    return (Object[]) Array.newInstance(TableInternals.internalClass(itemType), length);
  }

  /** A row's field in a form whose {@code equals} compares values, at the type's precision. */
  public static @Nullable Object comparable(RowData row, int field, LogicalType type) {
    return comparable(RowData.createFieldGetter(type.copy(true), field).getFieldOrNull(row), type);
  }

  private static @Nullable Object comparable(@Nullable Object value, LogicalType type) {
    if (value == null) {
      return null;
    }
    List<LogicalType> children = type.getChildren();
    switch (type.getTypeRoot()) {
      case BINARY:
      case VARBINARY:
        return ByteBuffer.wrap((byte[]) value);
      case TIME_WITHOUT_TIME_ZONE:
        return cut((Integer) value * 1_000_000L, type);
      case TIMESTAMP_WITHOUT_TIME_ZONE:
      case TIMESTAMP_WITH_LOCAL_TIME_ZONE:
        Instant time = ((TimestampData) value).toInstant();
        return Instant.ofEpochSecond(time.getEpochSecond(), cut(time.getNano(), type));
      case ARRAY:
        return items((ArrayData) value, children.get(0));
      case MAP:
      case MULTISET:
        List<@Nullable Object> keys = items(((MapData) value).keyArray(), children.get(0));
        List<@Nullable Object> values =
            items(
                ((MapData) value).valueArray(),
                type.is(LogicalTypeRoot.MAP) ? children.get(1) : new IntType());
        Map<@Nullable Object, @Nullable Object> entries = new HashMap<>();
        for (int i = 0; i < keys.size(); i++) {
          entries.put(keys.get(i), values.get(i));
        }
        return entries;
      case ROW:
        List<@Nullable Object> fields = new ArrayList<>();
        for (int i = 0; i < children.size(); i++) {
          fields.add(comparable((RowData) value, i, children.get(i)));
        }
        return fields;
      default:
        return value;
    }
  }

  private static List<@Nullable Object> items(ArrayData array, LogicalType type) {
    ArrayData.ElementGetter getter = ArrayData.createElementGetter(type.copy(true));
    List<@Nullable Object> items = new ArrayList<>();
    for (int i = 0; i < array.size(); i++) {
      items.add(comparable(getter.getElementOrNull(array, i), type));
    }
    return items;
  }

  private static long cut(long nanos, LogicalType type) {
    return nanos - nanos % (long) Math.pow(10, 9 - TableInternals.getPrecision(type));
  }
}
