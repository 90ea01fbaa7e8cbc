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

/**
 * Converts SQL values to the form that an index stores: a string as its bytes, and any other value
 * as a double.
 */
final class Values {
  private Values() {}

  static boolean canIndex(LogicalType type) {
    return type.isAnyOf(
            LogicalTypeFamily.NUMERIC,
            LogicalTypeFamily.CHARACTER_STRING,
            LogicalTypeFamily.TIMESTAMP)
        || type.is(LogicalTypeRoot.DATE);
  }

  /**
   * Whether the type's values have order keys, and event statistics hold their minimum and maximum.
   */
  static boolean hasOrder(LogicalType type) {
    return canIndex(type)
        || type.isAnyOf(LogicalTypeRoot.BOOLEAN, LogicalTypeRoot.TIME_WITHOUT_TIME_ZONE);
  }

  /**
   * Returns which order keys represent their value exactly. A double holds 15 digits exactly.
   * Timestamps are never exact, because they may have more digits than their type declares.
   */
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

  /**
   * Whether queries search for single values of this type, so that the index stores their hashes.
   */
  static boolean hasIdentity(LogicalType type) {
    return type.isAnyOf(LogicalTypeFamily.EXACT_NUMERIC, LogicalTypeFamily.CHARACTER_STRING);
  }

  /** Adds one field of a row to a page. */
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

  /** Returns the bounds of a column in an event with this many rows. */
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
   * Returns a string's order key, or null if it has an unpaired surrogate. Its bytes have a '?'
   * there, so it sorts differently as a string and as bytes.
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

  /**
   * Converts a value to a double. A date gives its days, and a timestamp its whole milliseconds.
   */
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
