package dev.flinkpravega.sql.arrow;

import static dev.flinkpravega.sql.arrow.ArrowTypes.LONGEST_IN_A_LONG;
import static dev.flinkpravega.sql.arrow.ArrowTypes.MILLIS_PER_DAY;

import com.google.common.math.LongMath;
import dev.flinkpravega.arrow.Column;
import dev.flinkpravega.arrow.Field;
import dev.flinkpravega.arrow.Field.Kind;
import dev.flinkpravega.flink.table.ColumnRows;
import dev.flinkpravega.flink.table.ColumnRows.Values;
import dev.flinkpravega.flink.table.TableInternals;
import dev.flinkpravega.sql.schema.RowValues;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericMapData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/**
 * Reads one of an event's columns as an SQL type, and refuses the event if a value would change. As
 * in JSON, a number may be read into another numeric type that holds it, and digits beyond a
 * decimal's scale are rounded.
 */
final class ValueReader {
  private final Column column;
  private final Field field;
  private final LogicalType type;
  private final String path;

  private ValueReader(Column column, LogicalType type, String path) {
    this.column = column;
    this.type = type;
    this.path = path;
    field = column.field;
  }

  /** Reads the column's values. The path names the column in error messages. */
  static Values read(Column column, LogicalType type, String path) throws IOException {
    return new ValueReader(column, type, path).read();
  }

  /** Returns only NULLs, for a column that the event lacks. */
  static Values nulls(int rows) {
    boolean[] nulls = new boolean[rows];
    Arrays.fill(nulls, true);
    return new Values(nulls);
  }

  /** Returns a function from a row's index to its value in Flink's internal form. */
  static IntFunction<@Nullable Object> getter(Values values, LogicalType type) {
    ColumnRows rows = new ColumnRows(List.of(values));
    RowData.FieldGetter getter = RowData.createFieldGetter(type.copy(true), 0);
    return row -> getter.getFieldOrNull(rows.row(row));
  }

  private Values read() throws IOException {
    boolean[] nulls = column.hasNulls() ? new boolean[column.length] : null;
    for (int row = 0; nulls != null && row < nulls.length; row++) {
      nulls[row] = column.isNull(row);
    }
    Values values = new Values(nulls);
    Kind wanted = ArrowTypes.kindOf(type);
    if (wanted != field.kind) {
      return converted(values, wanted);
    }
    switch (wanted) {
      case STRING:
      case BINARY:
        return values.strings(column.data(), column.places());
      case DECIMAL:
        return decimals(values);
      case TIME:
        return values.numbers(within(0, MILLIS_PER_DAY - 1));
      case TIMESTAMP:
      case INSTANT:
        return timestamps(values);
      case LIST:
        return values.objects(objects(lists()));
      case MAP:
        return values.objects(objects(maps()));
      case STRUCT:
        return values.objects(objects(structs()));
      default:
        return values.numbers(column.numbers());
    }
  }

  private Values converted(Values values, Kind wanted) throws IOException {
    boolean integer = field.kind.isInteger();
    if (integer && wanted.isInteger()) {
      long greatest = Long.MAX_VALUE >> (Long.SIZE - Byte.SIZE * wanted.width);
      return values.numbers(within(~greatest, greatest));
    } else if (integer && wanted == Kind.DECIMAL) {
      return values.objects(objects(this::decimal));
    } else if (wanted != Kind.DOUBLE || !(integer || field.kind == Kind.FLOAT)) {
      throw new IOException(
          String.format(
              "Column '%s' is %s, and the event has Arrow's %s there.",
              path, type.asSummaryString(), field));
    }
    long[] numbers = integer ? within(-(1L << 53), 1L << 53) : column.numbers();
    // A float is widened through its decimal text, so that it gives the same double as it would
    // from one of the table's JSON events.
    Arrays.setAll(
        numbers,
        row ->
            Double.doubleToLongBits(
                integer
                    ? (double) numbers[row]
                    : Double.parseDouble(
                        Float.toString(Float.intBitsToFloat((int) numbers[row])))));
    return values.numbers(numbers);
  }

  private long[] within(long least, long greatest) throws IOException {
    long[] numbers = column.numbers();
    for (int row = 0; row < numbers.length; row++) {
      if (numbers[row] < least || numbers[row] > greatest) {
        throw unfit(numbers[row]);
      }
    }
    return numbers;
  }

  private IOException unfit(Object value) {
    return new IOException(
        String.format(
            "Column '%s' is %s, which cannot hold the event's %s.",
            path, type.asSummaryString(), value));
  }

  private Values timestamps(Values values) throws IOException {
    if (field.scale > 0) {
      return values.timestamps(column.numbers(), LongMath.pow(10, field.scale - 3));
    }
    long[] seconds = within(Long.MIN_VALUE / 1000, Long.MAX_VALUE / 1000);
    Arrays.setAll(seconds, row -> 1000 * seconds[row]);
    return values.timestamps(seconds, 1);
  }

  private Values decimals(Values values) throws IOException {
    int precision = TableInternals.getPrecision(type);
    return precision <= LONGEST_IN_A_LONG
            && field.scale == TableInternals.getScale(type)
            && column.fitsDigits(precision)
        ? values.numbers(column.numbers())
        : values.objects(objects(this::decimal));
  }

  private BigDecimal exact(int row) {
    long lower = column.number(row);
    if (field.kind != Kind.DECIMAL || column.upperHalf(row) == lower >> 63) {
      return BigDecimal.valueOf(lower, field.scale);
    }
    byte[] digits =
        ByteBuffer.allocate(Kind.DECIMAL.width)
            .putLong(column.upperHalf(row))
            .putLong(lower)
            .array();
    return new BigDecimal(new BigInteger(digits), field.scale);
  }

  private DecimalData decimal(int row) throws IOException {
    BigDecimal exact = exact(row);
    DecimalData decimal =
        DecimalData.fromBigDecimal(
            exact, TableInternals.getPrecision(type), TableInternals.getScale(type));
    if (decimal == null) {
      throw unfit(exact);
    }
    return decimal;
  }

  private interface Maker {
    Object make(int row) throws IOException;
  }

  private @Nullable Object[] objects(Maker maker) throws IOException {
    @Nullable Object[] objects = new Object[column.length];
    for (int row = 0; row < objects.length; row++) {
      objects[row] = column.isNull(row) ? null : maker.make(row);
    }
    return objects;
  }

  private Maker lists() throws IOException {
    LogicalType itemType = type.getChildren().get(0);
    IntFunction<@Nullable Object> items =
        getter(read(column.children.get(0), itemType, path + "[]"), itemType);
    return row -> {
      int start = column.start(row);
      @Nullable Object[] array = RowValues.newArray(itemType, column.end(row) - start);
      for (int i = 0; i < array.length; i++) {
        array[i] = items.apply(start + i);
      }
      return new GenericArrayData(array);
    };
  }

  private Maker maps() throws IOException {
    List<LogicalType> types = ArrowTypes.childrenOf(type);
    List<Column> parts = column.children.get(0).children;
    IntFunction<@Nullable Object> keys =
        getter(read(parts.get(0), types.get(0), path + "[]"), types.get(0));
    IntFunction<@Nullable Object> values =
        getter(read(parts.get(1), types.get(1), path + "[]"), types.get(1));
    return row -> {
      Map<Object, @Nullable Object> map = new LinkedHashMap<>();
      for (int entry = column.start(row); entry < column.end(row); entry++) {
        Object key = keys.apply(entry);
        if (key == null) {
          throw unfit("NULL as a key");
        }
        map.put(key, values.apply(entry));
      }
      return new GenericMapData(map);
    };
  }

  private Maker structs() throws IOException {
    List<String> names = TableInternals.getFieldNames(type);
    List<IntFunction<@Nullable Object>> fields = new ArrayList<>();
    for (int i = 0; i < names.size(); i++) {
      int child = field.indexOf(names.get(i));
      LogicalType inner = type.getChildren().get(i);
      fields.add(
          child < 0
              ? row -> null
              : getter(read(column.children.get(child), inner, path + "." + names.get(i)), inner));
    }
    return row -> {
      GenericRowData struct = new GenericRowData(fields.size());
      for (int i = 0; i < fields.size(); i++) {
        struct.setField(i, fields.get(i).apply(row));
      }
      return struct;
    };
  }
}
