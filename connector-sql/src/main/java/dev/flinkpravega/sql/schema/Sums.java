package dev.flinkpravega.sql.schema;

import java.math.BigDecimal;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.DecimalData;
import org.jspecify.annotations.Nullable;

/** Arithmetic on Flink's internal numbers. A result that overflows the type is returned as null. */
@Internal
public final class Sums {
  private Sums() {}

  public static @Nullable Object add(Object one, Object other) {
    if (one instanceof DecimalData) {
      DecimalData first = (DecimalData) one;
      return like(first, first.toBigDecimal().add(((DecimalData) other).toBigDecimal()));
    } else if (one instanceof Double) {
      return unlessOverflown((Double) one + (Double) other, (Double) one, (Double) other);
    } else if (one instanceof Float) {
      return unlessOverflown((Float) one + (Float) other, (Float) one, (Float) other);
    }
    try {
      return like(one, Math.addExact(((Number) one).longValue(), ((Number) other).longValue()));
    } catch (ArithmeticException overflow) {
      return null;
    }
  }

  /**
   * Returns the number that cancels this one in a sum, or null if there is none, as for NaN and
   * infinity.
   */
  public static @Nullable Object negate(Object value) {
    if (value instanceof DecimalData) {
      return like((DecimalData) value, ((DecimalData) value).toBigDecimal().negate());
    } else if (!Double.isFinite(((Number) value).doubleValue())) {
      return null;
    } else if (value instanceof Double) {
      return -(Double) value;
    } else if (value instanceof Float) {
      return -(Float) value;
    }
    long number = ((Number) value).longValue();
    return number == Long.MIN_VALUE ? null : like(value, -number);
  }

  private static @Nullable Object unlessOverflown(Number sum, double one, double other) {
    return Double.isInfinite(sum.doubleValue()) && Double.isFinite(one) && Double.isFinite(other)
        ? null
        : sum;
  }

  private static @Nullable Object like(DecimalData model, BigDecimal value) {
    return DecimalData.fromBigDecimal(value, model.precision(), model.scale());
  }

  private static @Nullable Object like(Object model, long value) {
    Number fitted;
    if (model instanceof Long) {
      fitted = value;
    } else if (model instanceof Integer) {
      fitted = (int) value;
    } else if (model instanceof Short) {
      fitted = (short) value;
    } else {
      fitted = (byte) value;
    }
    return fitted.longValue() == value ? fitted : null;
  }
}
