package dev.flinkpravega.arrow;

import com.google.flatbuffers.FlatBufferBuilder;
import com.google.flatbuffers.Table;
import dev.flinkpravega.arrow.Field.Kind;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.arrow.flatbuf.Date;
import org.apache.arrow.flatbuf.DateUnit;
import org.apache.arrow.flatbuf.Decimal;
import org.apache.arrow.flatbuf.Duration;
import org.apache.arrow.flatbuf.FloatingPoint;
import org.apache.arrow.flatbuf.Int;
import org.apache.arrow.flatbuf.Interval;
import org.apache.arrow.flatbuf.IntervalUnit;
import org.apache.arrow.flatbuf.Precision;
import org.apache.arrow.flatbuf.Time;
import org.apache.arrow.flatbuf.TimeUnit;
import org.apache.arrow.flatbuf.Timestamp;
import org.apache.arrow.flatbuf.Type;
import org.jspecify.annotations.Nullable;

/** Converts between a {@link Field}'s type and its form in an Arrow schema. */
final class Types {
  private static final int DECIMAL_BITS = 128;
  private static final int MOST_DIGITS = 38;

  /** Each of Arrow's time units has this many more fractional digits than the one before. */
  private static final int UNIT_DIGITS = 3;

  private Types() {}

  /** Returns the tag by which an Arrow schema names the type. */
  static byte tagOf(Kind kind) {
    switch (kind) {
      case BOOL:
        return Type.Bool;
      case FLOAT:
      case DOUBLE:
        return Type.FloatingPoint;
      case DECIMAL:
        return Type.Decimal;
      case DATE:
        return Type.Date;
      case TIME:
        return Type.Time;
      case TIMESTAMP:
      case INSTANT:
        return Type.Timestamp;
      case MONTHS:
        return Type.Interval;
      case DURATION:
        return Type.Duration;
      case STRING:
        return Type.Utf8;
      case BINARY:
        return Type.Binary;
      case LIST:
        return Type.List;
      case MAP:
        return Type.Map;
      case STRUCT:
        return Type.Struct_;
      default:
        return Type.Int;
    }
  }

  /** Adds the type's parameters, and returns their offset. */
  static int write(Field field, FlatBufferBuilder out) {
    Kind kind = field.kind;
    switch (tagOf(kind)) {
      case Type.Int:
        return Int.createInt(out, Byte.SIZE * kind.width, true);
      case Type.FloatingPoint:
        return FloatingPoint.createFloatingPoint(
            out, kind == Kind.FLOAT ? Precision.SINGLE : Precision.DOUBLE);
      case Type.Decimal:
        return Decimal.createDecimal(out, field.precision, field.scale, DECIMAL_BITS);
      case Type.Date:
        return Date.createDate(out, DateUnit.DAY);
      case Type.Time:
        return Time.createTime(out, TimeUnit.MILLISECOND, Integer.SIZE);
      case Type.Timestamp:
        return Timestamp.createTimestamp(
            out,
            (short) (field.scale / UNIT_DIGITS),
            kind == Kind.INSTANT ? out.createString("UTC") : 0);
      case Type.Interval:
        return Interval.createInterval(out, IntervalUnit.YEAR_MONTH);
      case Type.Duration:
        return Duration.createDuration(out, TimeUnit.MILLISECOND);
      default:
        out.startTable(0);
        return out.endTable();
    }
  }

  /** Reads a field of an Arrow schema, and refuses a type that has no {@link Kind}. */
  static Field read(org.apache.arrow.flatbuf.Field stored, String name, List<Field> children)
      throws IOException {
    Kind kind = kindOf(stored);
    if (kind == null) {
      int tag = stored.typeType();
      throw new IOException(
          String.format(
              "Its field '%.100s' has an Arrow type that the connector cannot read: a"
                  + " kind of %s.",
              name, tag >= 0 && tag < Type.names.length ? Type.name(tag) : "type " + tag));
    }
    int expected = kind == Kind.STRUCT ? children.size() : kind.hasItems() ? 1 : 0;
    ArrowEvent.require(children.size() == expected, "a field has the wrong number of children");
    ArrowEvent.require(
        kind != Kind.MAP
            || (children.get(0).kind == Kind.STRUCT && children.get(0).children().size() == 2),
        "a map has no keys and values");
    if (kind == Kind.DECIMAL) {
      Decimal decimal = parameters(stored, new Decimal());
      return new Field(name, kind, decimal.precision(), decimal.scale(), children);
    }
    boolean timestamp = kind == Kind.TIMESTAMP || kind == Kind.INSTANT;
    int digits = timestamp ? UNIT_DIGITS * parameters(stored, new Timestamp()).unit() : 0;
    return new Field(name, kind, 0, digits, children);
  }

  private static @Nullable Kind kindOf(org.apache.arrow.flatbuf.Field stored) {
    switch (stored.typeType()) {
      case Type.Int:
        return integerOf(parameters(stored, new Int()));
      case Type.FloatingPoint:
        short precision = parameters(stored, new FloatingPoint()).precision();
        return precision == Precision.SINGLE
            ? Kind.FLOAT
            : only(Kind.DOUBLE, precision == Precision.DOUBLE);
      case Type.Decimal:
        Decimal decimal = parameters(stored, new Decimal());
        return only(
            Kind.DECIMAL,
            decimal.bitWidth() == DECIMAL_BITS
                && decimal.scale() >= 0
                && decimal.scale() <= decimal.precision()
                && decimal.precision() <= MOST_DIGITS);
      case Type.Date:
        return only(Kind.DATE, parameters(stored, new Date()).unit() == DateUnit.DAY);
      case Type.Time:
        Time time = parameters(stored, new Time());
        return only(
            Kind.TIME, time.unit() == TimeUnit.MILLISECOND && time.bitWidth() == Integer.SIZE);
      case Type.Timestamp:
        Timestamp timestamp = parameters(stored, new Timestamp());
        ByteBuffer zone = timestamp.timezoneAsByteBuffer();
        return only(
            zone == null || !zone.hasRemaining() ? Kind.TIMESTAMP : Kind.INSTANT,
            timestamp.unit() >= TimeUnit.SECOND && timestamp.unit() <= TimeUnit.NANOSECOND);
      case Type.Interval:
        return only(
            Kind.MONTHS, parameters(stored, new Interval()).unit() == IntervalUnit.YEAR_MONTH);
      case Type.Duration:
        return only(
            Kind.DURATION, parameters(stored, new Duration()).unit() == TimeUnit.MILLISECOND);
      default:
        return Arrays.stream(Kind.values())
            .filter(kind -> tagOf(kind) == stored.typeType())
            .findAny()
            .orElse(null);
    }
  }

  /** Returns null unless the type is a signed integer of 8, 16, 32 or 64 bits. */
  static @Nullable Kind integerOf(Int type) {
    return Stream.of(Kind.INT8, Kind.INT16, Kind.INT32, Kind.INT64)
        .filter(kind -> type.isSigned() && Byte.SIZE * kind.width == type.bitWidth())
        .findAny()
        .orElse(null);
  }

  private static @Nullable Kind only(Kind kind, boolean fits) {
    return fits ? kind : null;
  }

  private static <T extends Table> T parameters(org.apache.arrow.flatbuf.Field stored, T type) {
    Objects.requireNonNull(stored.type(type), "A field has no type.");
    return type;
  }
}
