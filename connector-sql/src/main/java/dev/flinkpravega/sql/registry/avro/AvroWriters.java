package dev.flinkpravega.sql.registry.avro;

import dev.flinkpravega.flink.table.TableInternals;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Pattern;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.Encoder;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/** Builds the code that writes Flink's values as Avro binary of a given schema. */
@Internal
public final class AvroWriters {
  private static final long NANOS_PER_MILLI = 1_000_000;
  private static final Pattern UUID =
      Pattern.compile("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");

  private AvroWriters() {}

  /** Writes a value that is not null. */
  public interface Writer {
    void write(Object value, Encoder out) throws IOException;
  }

  private interface NullableWriter {
    void write(@Nullable Object value, Encoder out) throws IOException;
  }

  static boolean fits(LogicalType type, Schema schema) {
    try {
      nullable(type, schema, "");
      return true;
    } catch (IllegalArgumentException e) {
      return false;
    }
  }

  /** Returns a map's value type, or empty unless its keys are strings, as Avro requires. */
  static Optional<LogicalType> mapValueType(LogicalType type) {
    List<LogicalType> children = type.getChildren();
    return type.isAnyOf(LogicalTypeRoot.MAP, LogicalTypeRoot.MULTISET)
            && children.get(0).is(LogicalTypeFamily.CHARACTER_STRING)
        ? Optional.of(type.is(LogicalTypeRoot.MAP) ? children.get(1) : new IntType(false))
        : Optional.empty();
  }

  /** Throws {@code IllegalArgumentException} if the schema cannot take the rows. */
  public static Writer record(RowType type, Schema schema) {
    for (String column : type.getFieldNames()) {
      if (schema.getField(column) == null) {
        throw new IllegalArgumentException("The Avro schema has no field '" + column + "'.");
      }
    }
    List<Writer> fields = new ArrayList<>();
    for (Schema.Field field : schema.getFields()) {
      int column = type.getFieldIndex(field.name());
      if (column >= 0) {
        RowData.FieldGetter getter =
            RowData.createFieldGetter(type.getTypeAt(column).copy(true), column);
        NullableWriter writer = nullable(type.getTypeAt(column), field.schema(), field.name());
        fields.add((row, out) -> writer.write(getter.getFieldOrNull((RowData) row), out));
      } else if (field.hasDefaultValue()) {
        GenericDatumWriter<Object> writer = new GenericDatumWriter<>(field.schema());
        Object value = GenericData.get().getDefaultValue(field);
        fields.add((row, out) -> writer.write(value, out));
      } else {
        throw new IllegalArgumentException("The table has no column '" + field.name() + "'.");
      }
    }
    return (row, out) -> {
      for (Writer field : fields) {
        field.write(row, out);
      }
    };
  }

  private static NullableWriter nullable(LogicalType type, Schema schema, String field) {
    List<Schema> branches = schema.isUnion() ? schema.getTypes() : List.of(schema);
    int nullBranch = schema.isUnion() ? branches.indexOf(Schema.create(Schema.Type.NULL)) : -1;
    int branch = 0;
    while (branch < branches.size() - 1
        && (branch == nullBranch || !fits(type, branches.get(branch)))) {
      branch++;
    }
    Writer writer = value(type, branches.get(branch), field);
    int valueBranch = schema.isUnion() ? branch : -1;
    return (value, out) -> {
      if (value != null) {
        if (valueBranch >= 0) {
          out.writeIndex(valueBranch);
        }
        writer.write(value, out);
      } else if (nullBranch >= 0) {
        out.writeIndex(nullBranch);
      } else {
        throw new IOException("Field '" + field + "' is NULL, which its Avro schema forbids.");
      }
    };
  }

  private static Writer value(LogicalType type, Schema schema, String field) {
    Schema.Type avro = schema.getType();
    if (avro == Schema.Type.RECORD && type.is(LogicalTypeRoot.ROW)) {
      return record((RowType) type, schema);
    }
    if (avro == Schema.Type.ARRAY && type.is(LogicalTypeRoot.ARRAY)) {
      return array(type.getChildren().get(0), schema.getElementType(), field);
    }
    if (avro == Schema.Type.MAP && mapValueType(type).isPresent()) {
      return map(mapValueType(type).orElseThrow(), schema.getValueType(), field);
    }
    Writer atom =
        avro == Schema.Type.INT || avro == Schema.Type.LONG
            ? number(type, schema, field)
            : atom(type, schema, field);
    if (atom == null) {
      throw new IllegalArgumentException(
          String.format(
              "Column '%s' %s does not fit %s.", field, type, AvroKinds.describe(schema)));
    }
    return atom;
  }

  /** Writes every number as a long, since Avro encodes an int and a long of equal value alike. */
  private static @Nullable Writer number(LogicalType type, Schema schema, String field) {
    if (!AvroKinds.counts(schema, type)) {
      return null;
    }
    boolean wide = schema.getType() == Schema.Type.LONG;
    long ticks = AvroKinds.ticksPerMilli(schema);
    switch (type.getTypeRoot()) {
      case TINYINT:
      case SMALLINT:
      case INTEGER:
      case DATE:
        return (value, out) -> out.writeLong(((Number) value).longValue());
      case BIGINT:
        return wide ? (value, out) -> out.writeLong((Long) value) : null;
      case TIME_WITHOUT_TIME_ZONE:
        return (value, out) -> out.writeLong((Integer) value * ticks);
      case TIMESTAMP_WITHOUT_TIME_ZONE:
      case TIMESTAMP_WITH_LOCAL_TIME_ZONE:
        boolean cuts = TableInternals.getPrecision(type) > AvroKinds.precision(schema);
        Writer writer =
            (value, out) -> {
              TimestampData time = (TimestampData) value;
              if (cuts && time.getNanoOfMillisecond() * ticks % NANOS_PER_MILLI != 0) {
                throw new IOException(
                    String.format(
                        "Field '%s' is %s, which cannot hold %s. Declare the column with"
                            + " precision %d.",
                        field, AvroKinds.describe(schema), time, AvroKinds.precision(schema)));
              }
              out.writeLong(ticks(time, ticks));
            };
        return wide ? writer : null;
      default:
        return null;
    }
  }

  private static long ticks(TimestampData time, long perMilli) throws IOException {
    try {
      return Math.addExact(
          Math.multiplyExact(time.getMillisecond(), perMilli),
          time.getNanoOfMillisecond() * perMilli / NANOS_PER_MILLI);
    } catch (ArithmeticException e) {
      throw new IOException(
          "Avro's nanosecond timestamps cannot hold " + time + ". Use precision 6.");
    }
  }

  private static @Nullable Writer atom(LogicalType type, Schema schema, String field) {
    boolean text = type.is(LogicalTypeFamily.CHARACTER_STRING);
    switch (schema.getType()) {
      case BOOLEAN:
        return type.is(LogicalTypeRoot.BOOLEAN)
            ? (value, out) -> out.writeBoolean((Boolean) value)
            : null;
      case FLOAT:
        return type.is(LogicalTypeRoot.FLOAT)
            ? (value, out) -> out.writeFloat((Float) value)
            : null;
      case DOUBLE:
        return type.is(LogicalTypeFamily.APPROXIMATE_NUMERIC)
                || (type.is(LogicalTypeFamily.INTEGER_NUMERIC) && !type.is(LogicalTypeRoot.BIGINT))
            ? (value, out) -> out.writeDouble(((Number) value).doubleValue())
            : null;
      case STRING:
        if (text && AvroKinds.logical(schema).equals("uuid")) {
          return (value, out) -> out.writeString(uuid(value.toString(), field));
        }
        return text ? (value, out) -> out.writeBytes(((StringData) value).toBytes()) : null;
      case ENUM:
        return text ? (value, out) -> out.writeEnum(symbol(value.toString(), schema, field)) : null;
      case BYTES:
      case FIXED:
        Optional<LogicalTypes.Decimal> decimal = AvroKinds.decimal(schema);
        if (type.is(LogicalTypeRoot.DECIMAL) && decimal.isPresent()) {
          return (value, out) ->
              bytes(
                  unscaled((DecimalData) value, decimal.get(), schema, field), schema, field, out);
        }
        return type.is(LogicalTypeFamily.BINARY_STRING) && decimal.isEmpty()
            ? (value, out) -> bytes((byte[]) value, schema, field, out)
            : null;
      default:
        return null;
    }
  }

  private static String uuid(String value, String field) throws IOException {
    if (!UUID.matcher(value).matches()) {
      throw new IOException("Field '" + field + "' must be a UUID.");
    }
    return value;
  }

  private static int symbol(String value, Schema schema, String field) throws IOException {
    if (!schema.hasEnumSymbol(value)) {
      throw new IOException(
          "Field '" + field + "' must be one of " + schema.getEnumSymbols() + ".");
    }
    return schema.getEnumOrdinal(value);
  }

  private static byte[] unscaled(
      DecimalData value, LogicalTypes.Decimal decimal, Schema schema, String field)
      throws IOException {
    BigDecimal scaled = value.toBigDecimal().setScale(decimal.getScale(), RoundingMode.DOWN);
    if (scaled.compareTo(value.toBigDecimal()) != 0
        || scaled.precision() > decimal.getPrecision()) {
      throw new IOException(
          String.format(
              "Field '%s' has more digits than its Avro decimal(%d, %d).",
              field, decimal.getPrecision(), decimal.getScale()));
    }
    byte[] digits = scaled.unscaledValue().toByteArray();
    if (schema.getType() == Schema.Type.BYTES) {
      return digits;
    }
    byte[] padded = new byte[schema.getFixedSize()];
    Arrays.fill(padded, (byte) (scaled.signum() < 0 ? -1 : 0));
    System.arraycopy(digits, 0, padded, padded.length - digits.length, digits.length);
    return padded;
  }

  private static void bytes(byte[] value, Schema schema, String field, Encoder out)
      throws IOException {
    if (schema.getType() == Schema.Type.BYTES) {
      out.writeBytes(value);
    } else if (value.length == schema.getFixedSize()) {
      out.writeFixed(value);
    } else {
      throw new IOException("Field '" + field + "' must have " + schema.getFixedSize() + " bytes.");
    }
  }

  private static Writer array(LogicalType itemType, Schema itemSchema, String field) {
    ArrayData.ElementGetter getter = ArrayData.createElementGetter(itemType.copy(true));
    NullableWriter writer = nullable(itemType, itemSchema, field);
    return (value, out) -> {
      ArrayData items = (ArrayData) value;
      out.writeArrayStart();
      out.setItemCount(items.size());
      for (int i = 0; i < items.size(); i++) {
        out.startItem();
        writer.write(getter.getElementOrNull(items, i), out);
      }
      out.writeArrayEnd();
    };
  }

  private static Writer map(LogicalType valueType, Schema valueSchema, String field) {
    ArrayData.ElementGetter getter = ArrayData.createElementGetter(valueType.copy(true));
    NullableWriter writer = nullable(valueType, valueSchema, field);
    return (value, out) -> {
      ArrayData keys = ((MapData) value).keyArray();
      ArrayData values = ((MapData) value).valueArray();
      out.writeMapStart();
      out.setItemCount(keys.size());
      for (int i = 0; i < keys.size(); i++) {
        if (keys.isNullAt(i)) {
          throw new IOException("Field '" + field + "' has a NULL key, which Avro forbids.");
        }
        out.startItem();
        out.writeBytes(keys.getString(i).toBytes());
        writer.write(getter.getElementOrNull(values, i), out);
      }
      out.writeMapEnd();
    };
  }
}
