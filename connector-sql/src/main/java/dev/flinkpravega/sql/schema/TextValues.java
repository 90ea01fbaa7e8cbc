package dev.flinkpravega.sql.schema;

import java.math.BigDecimal;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.jspecify.annotations.Nullable;

/** Decides, for all text formats, which booleans and numbers a column can hold. */
@Internal
public final class TextValues {
  /** Rounding a number with an exponent far beyond this takes minutes. */
  private static final int LARGEST_EXPONENT = 1000;

  private TextValues() {}

  /** The boolean or number that the text spells, or null if the type has no such value. */
  public static @Nullable Object parse(String text, LogicalType type) {
    if (type.is(LogicalTypeRoot.BOOLEAN)) {
      return (text.equalsIgnoreCase("true") || text.equalsIgnoreCase("false"))
          ? Boolean.valueOf(text)
          : null;
    }
    try {
      switch (type.getTypeRoot()) {
        case FLOAT:
          return Float.valueOf(text);
        case DOUBLE:
          return Double.valueOf(text);
        default:
          return fit(new BigDecimal(text), type);
      }
    } catch (NumberFormatException e) {
      return null;
    }
  }

  /** Null if the type cannot hold the number. A DECIMAL rounds it to its scale, as CAST does. */
  public static @Nullable Object fit(BigDecimal number, LogicalType type) {
    if (number.scale() > LARGEST_EXPONENT || number.scale() < -LARGEST_EXPONENT) {
      return null;
    }
    try {
      switch (type.getTypeRoot()) {
        case TINYINT:
          return number.byteValueExact();
        case SMALLINT:
          return number.shortValueExact();
        case INTEGER:
        case INTERVAL_YEAR_MONTH:
          return number.intValueExact();
        case BIGINT:
        case INTERVAL_DAY_TIME:
          return number.longValueExact();
        case FLOAT:
          return number.floatValue();
        case DOUBLE:
          return number.doubleValue();
        default:
          DecimalType decimal = (DecimalType) type;
          return DecimalData.fromBigDecimal(number, decimal.getPrecision(), decimal.getScale());
      }
    } catch (ArithmeticException e) {
      return null;
    }
  }
}
