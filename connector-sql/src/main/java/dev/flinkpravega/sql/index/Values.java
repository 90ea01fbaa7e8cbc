package dev.flinkpravega.sql.index;

import dev.flinkpravega.client.index.OrderKeys;
import dev.flinkpravega.client.index.PageBuilder;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.jspecify.annotations.Nullable;

/** SQL's values as an index knows them: a string by its bytes, and all else as a double. */
final class Values {
  private Values() {}

  static boolean canIndex(LogicalType type) {
    return type.isAnyOf(
            LogicalTypeFamily.NUMERIC,
            LogicalTypeFamily.CHARACTER_STRING,
            LogicalTypeFamily.TIMESTAMP)
        || type.is(LogicalTypeRoot.DATE);
  }

  /** Whether queries look for single values of it. */
  static boolean hasIdentity(LogicalType type) {
    return type.isAnyOf(LogicalTypeFamily.EXACT_NUMERIC, LogicalTypeFamily.CHARACTER_STRING);
  }

  /** Takes a field of a row. */
  static void add(PageBuilder page, int column, @Nullable Object value) {
    if (value == null) {
      page.addNull(column);
    } else if (value instanceof StringData) {
      byte[] bytes = ((StringData) value).toBytes();
      page.addValue(column, keyOf((StringData) value, bytes), bytes);
    } else {
      byte[] key = OrderKeys.ofNumber(numberOf(value));
      page.addValue(column, key, key == null ? new byte[0] : key);
    }
  }

  /**
   * Null for a string with half a surrogate pair: its bytes have a '?' there, so it has two places
   * in the order.
   */
  static byte @Nullable [] keyOf(StringData text, byte[] bytes) {
    byte[] key = OrderKeys.ofText(bytes);
    for (int i = 0; i < key.length; i++) {
      if (key[i] == '?' && text.toString().charAt(i) != '?') {
        return null;
      }
    }
    return key;
  }

  /** A date gives its days, and a timestamp its whole milliseconds. */
  static double numberOf(Object value) {
    if (value instanceof TimestampData) {
      return (double) ((TimestampData) value).getMillisecond();
    }
    return value instanceof DecimalData
        ? ((DecimalData) value).toBigDecimal().doubleValue()
        : ((Number) value).doubleValue();
  }
}
