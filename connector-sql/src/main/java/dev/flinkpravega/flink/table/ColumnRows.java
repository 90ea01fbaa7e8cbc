package dev.flinkpravega.flink.table;

import java.util.List;
import java.util.Objects;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.data.columnar.ColumnarRowData;
import org.apache.flink.table.data.columnar.vector.BytesColumnVector;
import org.apache.flink.table.data.columnar.vector.ColumnVector;
import org.apache.flink.table.data.columnar.vector.VectorizedColumnBatch;
import org.jspecify.annotations.Nullable;

/** Rows that read their fields from columns, when an operator asks for them. */
@Internal
public final class ColumnRows {
  /**
   * The values of one column, in a form that depends on its SQL type. There is one class for all
   * types so that the JIT compiler can inline every access.
   */
  public static final class Values {
    private static final long[] NO_NUMBERS = {};
    private static final byte[] NO_BYTES = {};
    private static final long NANOS_PER_MILLI = 1_000_000;

    private final boolean @Nullable [] nulls;
    private long[] numbers = NO_NUMBERS;
    private long unitsPerMilli = 1;
    private byte[] bytes = NO_BYTES;
    private @Nullable Object @Nullable [] objects;

    /** {@code nulls} may be null if the column has no null values. */
    public Values(boolean @Nullable [] nulls) {
      this.nulls = nulls;
    }

    /** Integers, booleans as 0 and 1, the bits of floats, or the digits of short decimals. */
    public Values numbers(long[] values) {
      numbers = values;
      return this;
    }

    public Values timestamps(long[] sinceEpoch, long perMilli) {
      unitsPerMilli = perMilli;
      return numbers(sinceEpoch);
    }

    /**
     * Each entry of {@code places} has a string's start in its upper 32 bits, and its length in the
     * lower 32.
     */
    public Values strings(byte[] data, long[] places) {
      bytes = data;
      return numbers(places);
    }

    /** Long decimals, arrays, maps and rows, as Flink holds them. */
    public Values objects(@Nullable Object[] values) {
      objects = values;
      return this;
    }

    private Object object(int row) {
      return Objects.requireNonNull(Objects.requireNonNull(objects)[row]);
    }
  }

  private final Batch batch;

  public ColumnRows(List<Values> columns) {
    batch = new Batch(columns.toArray(new Values[0]));
  }

  /** Returns a view of one row. Only its row kind can be changed. */
  public RowData row(int number) {
    return new ColumnarRowData(batch, number);
  }

  @SuppressWarnings("serial") // Flink serializes a row's fields, and never the batch behind it.
  private static final class Batch extends VectorizedColumnBatch {
    private final Values[] values;

    Batch(Values[] values) {
      super(new ColumnVector[values.length]);
      this.values = values;
    }

    @Override
    public boolean isNullAt(int row, int column) {
      boolean[] nulls = values[column].nulls;
      return nulls != null && nulls[row];
    }

    @Override
    public long getLong(int row, int column) {
      return values[column].numbers[row];
    }

    @Override
    public boolean getBoolean(int row, int column) {
      return getLong(row, column) != 0;
    }

    @Override
    public byte getByte(int row, int column) {
      return (byte) getLong(row, column);
    }

    @Override
    public short getShort(int row, int column) {
      return (short) getLong(row, column);
    }

    @Override
    public int getInt(int row, int column) {
      return (int) getLong(row, column);
    }

    @Override
    public float getFloat(int row, int column) {
      return Float.intBitsToFloat(getInt(row, column));
    }

    @Override
    public double getDouble(int row, int column) {
      return Double.longBitsToDouble(getLong(row, column));
    }

    @Override
    public BytesColumnVector.Bytes getByteArray(int row, int column) {
      long place = getLong(row, column);
      return new BytesColumnVector.Bytes(values[column].bytes, (int) (place >>> 32), (int) place);
    }

    @Override
    public DecimalData getDecimal(int row, int column, int precision, int scale) {
      return values[column].objects == null
          ? DecimalData.fromUnscaledLong(getLong(row, column), precision, scale)
          : (DecimalData) values[column].object(row);
    }

    @Override
    public TimestampData getTimestamp(int row, int column, int precision) {
      long time = getLong(row, column);
      long perMilli = values[column].unitsPerMilli;
      return perMilli == 1
          ? TimestampData.fromEpochMillis(time)
          : TimestampData.fromEpochMillis(
              Math.floorDiv(time, perMilli),
              (int) (Math.floorMod(time, perMilli) * (Values.NANOS_PER_MILLI / perMilli)));
    }

    @Override
    public ArrayData getArray(int row, int column) {
      return (ArrayData) values[column].object(row);
    }

    @Override
    public RowData getRow(int row, int column) {
      return (RowData) values[column].object(row);
    }

    @Override
    public MapData getMap(int row, int column) {
      return (MapData) values[column].object(row);
    }
  }
}
