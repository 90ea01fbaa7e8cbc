package dev.flinkpravega.sql.codec;

import dev.flinkpravega.flink.table.TableInternals;
import dev.flinkpravega.sql.options.OptionReader;
import dev.flinkpravega.sql.schema.KnownFormat;
import dev.flinkpravega.sql.schema.TableShape;
import java.util.function.Function;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.types.DataType;

/** Finds the column that a format does not support, because Flink's errors name only a type. */
final class ColumnTypes {
  private ColumnTypes() {}

  /**
   * Creates a decoder or an encoder for the row type. If that fails, tries each column alone to
   * find the one to name in the error.
   */
  static <T> T codecOf(TableShape shape, DataType row, Function<DataType, T> codec) {
    try {
      return codec.apply(row);
    } catch (UnsupportedOperationException | IllegalArgumentException failure) {
      if (!isDecidedByType(shape.knownFormat())) {
        throw failure;
      }
      for (DataTypes.Field column : DataType.getFields(row)) {
        try {
          T unused = codec.apply(DataTypes.ROW(column).notNull());
        } catch (UnsupportedOperationException | IllegalArgumentException e) {
          boolean variant =
              TableInternals.hasNested(
                  column.getDataType().getLogicalType(),
                  type -> type.getTypeRoot().name().equals("VARIANT"));
          throw OptionReader.refusal(
              "Format '%s' cannot hold column '%s', which is %s (%s). %s",
              shape.formatName(),
              column.getName(),
              column.getDataType().getLogicalType().asSummaryString(),
              e.getMessage(),
              variant
                  ? "Declare it as STRING, which holds an object or an array as JSON text, and apply PARSE_JSON in queries."
                  : "Give it another type, or choose another 'format'.");
        }
      }
      throw failure;
    }
  }

  /** Whether a column's type alone decides if the format supports it, with no external schema. */
  static boolean isDecidedByType(KnownFormat format) {
    return format.namesItsFields() || format.isPositional();
  }
}
