package dev.flinkpravega.sql.index;

import dev.flinkpravega.client.index.Bounds;
import dev.flinkpravega.client.index.Extreme;
import dev.flinkpravega.client.index.OrderKeys;
import dev.flinkpravega.client.index.PageBuilder;
import dev.flinkpravega.flink.table.TableInternals;
import dev.flinkpravega.sql.arrow.EventStatistics;
import java.util.Arrays;
import java.util.Optional;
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

  /** Whether its values have keys, and an event's statistics the least and the greatest. */
  static boolean hasOrder(LogicalType type) {
    return canIndex(type)
        || type.isAnyOf(LogicalTypeRoot.BOOLEAN, LogicalTypeRoot.TIME_WITHOUT_TIME_ZONE);
  }

  /** A double tells 15 digits apart. A timestamp may have more than its type says. */
  static Extreme.ExactKeys exactKeys(LogicalType type) {
    if (type.is(LogicalTypeFamily.CHARACTER_STRING)) {
      return OrderKeys::isWholeText;
    }
    if (type.is(LogicalTypeRoot.BIGINT)) {
      return key ->
          Arrays.compareUnsigned(key, OrderKeys.ofNumber(-1e15)) > 0
              && Arrays.compareUnsigned(key, OrderKeys.ofNumber(1e15)) < 0;
    }
    boolean exact =
        type.is(LogicalTypeRoot.DATE)
            || (type.is(LogicalTypeFamily.EXACT_NUMERIC)
                && TableInternals.getPrecision(type) <= 15);
    return key -> exact;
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

  /** For a column of an event of so many rows. */
  static Optional<Bounds> boundsOf(EventStatistics.Column column, int rows) {
    if (column.least == null || column.greatest == null) {
      return Optional.of(Bounds.of(null, null, column.nulls > 0, 0));
    }
    byte[] least = keyOf(column.least);
    byte[] greatest = keyOf(column.greatest);
    return least == null || greatest == null
        ? Optional.empty()
        : Optional.of(Bounds.of(least, greatest, column.nulls > 0, rows - column.nulls));
  }

  private static byte @Nullable [] keyOf(Object value) {
    return value instanceof StringData
        ? keyOf((StringData) value, ((StringData) value).toBytes())
        : OrderKeys.ofNumber(numberOf(value));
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
    if (value instanceof Boolean) {
      return (Boolean) value ? 1 : 0;
    }
    if (value instanceof TimestampData) {
      return (double) ((TimestampData) value).getMillisecond();
    }
    return value instanceof DecimalData
        ? ((DecimalData) value).toBigDecimal().doubleValue()
        : ((Number) value).doubleValue();
  }
}
