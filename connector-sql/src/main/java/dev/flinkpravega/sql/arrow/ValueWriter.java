package dev.flinkpravega.sql.arrow;

import static dev.flinkpravega.sql.arrow.ArrowTypes.LONGEST_IN_A_LONG;
import static dev.flinkpravega.sql.arrow.ArrowTypes.MILLIS_PER_DAY;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Utf8;
import com.google.common.math.LongMath;
import dev.flinkpravega.arrow.Bytes;
import dev.flinkpravega.arrow.Field;
import dev.flinkpravega.flink.table.TableInternals;
import java.math.BigInteger;
import java.util.List;
import java.util.Objects;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/** Writes values of one SQL type in the layout of {@link dev.flinkpravega.arrow.ColumnBuilder}. */
final class ValueWriter {
  private static final long NOT_ASCII = 0x8080808080808080L;

  /** Thrown for a value that Arrow cannot hold. Its message completes "Arrow cannot hold …". */
  static final class UnfitException extends Exception {
    private static final long serialVersionUID = 1L;

    UnfitException(String what) {
      super(what, null, false, false);
    }
  }

  private final Field field;
  private final String path;
  private final ValueWriter[] children;
  private final RowData.FieldGetter[] fields;
  private final ArrayData.ElementGetter[] items;

  /** The path names the column in messages; empty for the whole row. */
  ValueWriter(Field field, LogicalType type, String path) {
    this.field = field;
    this.path = path;
    List<LogicalType> types = ArrowTypes.childrenOf(type);
    List<Field> inside =
        (field.kind == Field.Kind.MAP ? field.children().get(0) : field).children();
    children = new ValueWriter[types.size()];
    fields = new RowData.FieldGetter[types.size()];
    items = new ArrayData.ElementGetter[types.size()];
    for (int i = 0; i < children.length; i++) {
      LogicalType child = types.get(i).copy(true);
      children[i] =
          new ValueWriter(inside.get(i), child, path.isEmpty() ? inside.get(i).name : path);
      fields[i] = RowData.createFieldGetter(child, i);
      items[i] = ArrayData.createElementGetter(child);
    }
  }

  void write(@Nullable Object value, Bytes out) throws UnfitException {
    if (value == null) {
      out.addZeros(field.nullBytes());
      return;
    }
    out.add(1, 1);
    switch (field.kind) {
      case STRING:
        writeBytes(wellFormed(((StringData) value).toBytes()), out);
        break;
      case BINARY:
        writeBytes((byte[]) value, out);
        break;
      case DECIMAL:
        writeDecimal((DecimalData) value, out);
        break;
      case LIST:
        ArrayData array = (ArrayData) value;
        out.add(array.size(), Integer.BYTES);
        for (int i = 0; i < array.size(); i++) {
          children[0].write(items[0].getElementOrNull(array, i), out);
        }
        break;
      case MAP:
        writeMap((MapData) value, out);
        break;
      case STRUCT:
        for (int i = 0; i < children.length; i++) {
          children[i].write(fields[i].getFieldOrNull((RowData) value), out);
        }
        break;
      default:
        out.add(numberOf(value), field.kind.width);
    }
  }

  /**
   * Refuses a key value that writing would change. A Flink value may hold more than its type
   * allows, such as extra digits of a timestamp, and loses that here as in any shuffle. The stored
   * key would then hash to another segment than the one it is in, and its next change would go
   * there.
   */
  void requireExact(RowData row, int column) throws UnfitException {
    ValueWriter part = children[column];
    Field.Kind kind = part.field.kind;
    if (row.isNullAt(column)) {
      return;
    }
    if (kind == Field.Kind.STRING) {
      String text = TableInternals.javaString(row.getString(column));
      if (text != null && hasHalfAPair(text)) {
        throw part.unfit("a key with half a surrogate pair");
      }
    } else if (kind == Field.Kind.TIMESTAMP || kind == Field.Kind.INSTANT) {
      TimestampData time =
          (TimestampData) Objects.requireNonNull(fields[column].getFieldOrNull(row));
      if (time.getNanoOfMillisecond() % LongMath.pow(10, 9 - part.field.scale) != 0) {
        throw part.unfit("a key with more digits than its type");
      }
    }
  }

  private static boolean hasHalfAPair(String text) {
    for (int i = 0; i < text.length(); i++) {
      if (Character.isSurrogate(text.charAt(i))) {
        return !UTF_8.newEncoder().canEncode(text);
      }
    }
    return false;
  }

  private long numberOf(Object value) throws UnfitException {
    switch (field.kind) {
      case BOOL:
        return (Boolean) value ? 1 : 0;
      case FLOAT:
        return Float.floatToIntBits((Float) value);
      case DOUBLE:
        return Double.doubleToLongBits((Double) value);
      case TIMESTAMP:
      case INSTANT:
        return unitsOf((TimestampData) value);
      case TIME:
        int millis = (Integer) value;
        if (millis < 0 || millis >= MILLIS_PER_DAY) {
          throw unfit("a time outside 00:00:00 to 23:59:59.999");
        }
        return millis;
      case INT64:
      case DURATION:
        return (Long) value;
      default:
        return ((Number) value).longValue();
    }
  }

  private long unitsOf(TimestampData time) throws UnfitException {
    if (field.scale == 3) {
      return time.getMillisecond();
    }
    long perMilli = LongMath.pow(10, field.scale - 3);
    try {
      return Math.addExact(
          Math.multiplyExact(time.getMillisecond(), perMilli),
          time.getNanoOfMillisecond() / (1_000_000 / perMilli));
    } catch (ArithmeticException e) {
      throw unfit("the year of " + time + " at that precision");
    }
  }

  private void writeDecimal(DecimalData given, Bytes out) throws UnfitException {
    DecimalData decimal =
        given.scale() == field.scale && given.precision() <= field.precision
            ? given
            : DecimalData.fromBigDecimal(given.toBigDecimal(), field.precision, field.scale);
    if (decimal == null) {
      throw unfit("a number with more digits than its type");
    } else if (decimal.precision() <= LONGEST_IN_A_LONG) {
      long digits = decimal.toUnscaledLong();
      out.add(digits, Long.BYTES);
      out.add(digits >> 63, Long.BYTES);
    } else {
      BigInteger digits = decimal.toBigDecimal().unscaledValue();
      out.add(digits.longValue(), Long.BYTES);
      out.add(digits.shiftRight(Long.SIZE).longValue(), Long.BYTES);
    }
  }

  private void writeMap(MapData map, Bytes out) throws UnfitException {
    ArrayData keys = map.keyArray();
    ArrayData values = map.valueArray();
    out.add(map.size(), Integer.BYTES);
    for (int i = 0; i < map.size(); i++) {
      if (keys.isNullAt(i)) {
        throw unfit("NULL as the key of a map");
      }
      out.add(1, 1);
      children[0].write(items[0].getElementOrNull(keys, i), out);
      children[1].write(items[1].getElementOrNull(values, i), out);
    }
  }

  private static void writeBytes(byte[] bytes, Bytes out) {
    out.add(bytes.length, Integer.BYTES);
    out.add(bytes, 0, bytes.length);
  }

  /** Replaces invalid UTF-8, which Flink's strings may hold, in the way that Flink prints it. */
  private static byte[] wellFormed(byte[] text) {
    long bits = 0;
    int at = 0;
    for (; at + Long.BYTES <= text.length; at += Long.BYTES) {
      bits |= Bytes.longAt(text, at);
    }
    for (; at < text.length; at++) {
      bits |= text[at];
    }
    return (bits & NOT_ASCII) == 0 || Utf8.isWellFormed(text)
        ? text
        : StringData.fromBytes(text).toString().getBytes(UTF_8);
  }

  private UnfitException unfit(String what) {
    return new UnfitException(what + ", in column '" + path + "'");
  }
}
