package dev.flinkpravega.sql.registry.avro;

import dev.flinkpravega.flink.table.TableInternals;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericMapData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * Builds the code that reads Avro binary of one writer's schema as Flink's values. Columns find
 * their fields by name. The group's latest schema adds what Avro's own resolution would: defaults
 * for fields that the writer lacked, and the earlier names of fields.
 *
 * <p>No length in an event is trusted: each is checked against the bytes that are left.
 */
@Internal
public final class AvroReaders {
  private static final long NANOS_PER_MILLI = 1_000_000;

  private AvroReaders() {}

  public interface Reader {
    @Nullable Object read(BinaryDecoder in) throws IOException;
  }

  /**
   * Builds a reader. A type that does not fit its column fails only when such a value is read, so
   * that a union's other branches stay readable.
   */
  public static Reader of(LogicalType type, Schema written, @Nullable Schema latest, String field) {
    Schema hints = latest == null ? null : AvroKinds.withoutNull(latest);
    Schema.Type avro = written.getType();
    if (avro == Schema.Type.UNION) {
      List<Reader> branches =
          written.getTypes().stream()
              .map(branch -> of(type, branch, latest, field))
              .collect(Collectors.toList());
      return in -> branches.get(index(in.readIndex(), branches.size(), field)).read(in);
    }
    if (avro == Schema.Type.NULL) {
      return type.isNullable()
          ? in -> null
          : failing("Column '" + field + "' is NOT NULL, and the event has no value for it.");
    }
    if (avro == Schema.Type.RECORD && type.is(LogicalTypeRoot.ROW)) {
      return record(
          (RowType) type, written, hints != null && hints.getType() == avro ? hints : null);
    }
    if (avro == Schema.Type.ARRAY && type.is(LogicalTypeRoot.ARRAY)) {
      Schema items = hints != null && hints.getType() == avro ? hints.getElementType() : null;
      LogicalType itemType = type.getChildren().get(0);
      return array(of(itemType, written.getElementType(), items, field), itemType);
    }
    Optional<LogicalType> valueType = AvroWriters.mapValueType(type);
    if (avro == Schema.Type.MAP && valueType.isPresent()) {
      Schema values = hints != null && hints.getType() == avro ? hints.getValueType() : null;
      return map(of(valueType.get(), written.getValueType(), values, field));
    }
    Reader atom =
        avro == Schema.Type.INT || avro == Schema.Type.LONG
            ? number(type, written, field)
            : atom(type, written, field);
    return atom != null
        ? atom
        : failing(
            String.format(
                "Column '%s' is %s, and the event has %s.",
                field, type, AvroKinds.describe(written)));
  }

  private static Reader record(RowType type, Schema written, @Nullable Schema latest) {
    List<Reader> readers = new ArrayList<>();
    List<Integer> columns = new ArrayList<>();
    for (Schema.Field field : written.getFields()) {
      readers.add(in -> skip(field.schema(), in));
      columns.add(-1);
    }
    for (int column = 0; column < type.getFieldCount(); column++) {
      String name = type.getFieldNames().get(column);
      Schema.Field hint = latest == null ? null : latest.getField(name);
      Schema.Field field = find(written, name, hint, type);
      if (field != null) {
        readers.set(
            field.pos(),
            of(type.getTypeAt(column), field.schema(), hint == null ? null : hint.schema(), name));
        columns.set(field.pos(), column);
      } else {
        readers.add(absent(type.getTypeAt(column), name, hint));
        columns.add(column);
      }
    }
    Reader[] steps = readers.toArray(new Reader[0]);
    int[] targets = columns.stream().mapToInt(Integer::intValue).toArray();
    return in -> {
      GenericRowData row = new GenericRowData(type.getFieldCount());
      for (int i = 0; i < steps.length; i++) {
        Object value = steps[i].read(in);
        if (targets[i] >= 0) {
          row.setField(targets[i], value);
        }
      }
      return row;
    };
  }

  private static Schema.@Nullable Field find(
      Schema written, String name, Schema.@Nullable Field hint, RowType type) {
    if (written.getField(name) != null || hint == null) {
      return written.getField(name);
    }
    return hint.aliases().stream()
        .filter(alias -> type.getFieldIndex(alias) < 0 && written.getField(alias) != null)
        .map(written::getField)
        .findFirst()
        .orElse(null);
  }

  /** Returns a reader for a field that the event lacks, which gives the field's default or NULL. */
  private static Reader absent(LogicalType type, String name, Schema.@Nullable Field hint) {
    if (hint == null || !hint.hasDefaultValue()) {
      return of(type, Schema.create(Schema.Type.NULL), null, name);
    }
    try {
      ByteArrayOutputStream bytes = new ByteArrayOutputStream();
      new GenericDatumWriter<>(hint.schema())
          .write(
              GenericData.get().getDefaultValue(hint),
              EncoderFactory.get().directBinaryEncoder(bytes, null));
      Object value =
          of(type, hint.schema(), null, name)
              .read(DecoderFactory.get().binaryDecoder(bytes.toByteArray(), null));
      return in -> value;
    } catch (IOException e) {
      return failing("The default of field '" + name + "' cannot be used. " + e.getMessage());
    }
  }

  private static @Nullable Object skip(Schema schema, BinaryDecoder in) throws IOException {
    switch (schema.getType()) {
      case STRING:
      case BYTES:
        in.skipFixed(length(in.readLong(), in));
        break;
      case RECORD:
        for (Schema.Field field : schema.getFields()) {
          skip(field.schema(), in);
        }
        break;
      case UNION:
        skip(schema.getTypes().get(index(in.readIndex(), schema.getTypes().size(), "a union")), in);
        break;
      case ARRAY:
      case MAP:
        for (int left = block(in); left > 0; left = left > 1 ? left - 1 : block(in)) {
          if (schema.getType() == Schema.Type.MAP) {
            in.skipFixed(length(in.readLong(), in));
          }
          skip(
              schema.getType() == Schema.Type.MAP ? schema.getValueType() : schema.getElementType(),
              in);
        }
        break;
      default:
        GenericDatumReader.skip(schema, in);
    }
    return null;
  }

  private static @Nullable Reader number(LogicalType type, Schema schema, String field) {
    if (!AvroKinds.counts(schema, type)) {
      return null;
    }
    long ticks = AvroKinds.ticksPerMilli(schema);
    switch (type.getTypeRoot()) {
      case TINYINT:
        return in -> (byte) within(in.readLong(), Byte.MAX_VALUE, type, field);
      case SMALLINT:
        return in -> (short) within(in.readLong(), Short.MAX_VALUE, type, field);
      case INTEGER:
      case DATE:
        return in -> (int) within(in.readLong(), Integer.MAX_VALUE, type, field);
      case BIGINT:
        return BinaryDecoder::readLong;
      case DECIMAL:
        return in -> decimal(BigDecimal.valueOf(in.readLong()), (DecimalType) type, field);
      case FLOAT:
        return in -> (float) in.readLong();
      case DOUBLE:
        return in -> (double) in.readLong();
      case TIME_WITHOUT_TIME_ZONE:
        return in -> (int) within(in.readLong() / ticks, Integer.MAX_VALUE, type, field);
      case TIMESTAMP_WITHOUT_TIME_ZONE:
      case TIMESTAMP_WITH_LOCAL_TIME_ZONE:
        return schema.getType() == Schema.Type.LONG ? in -> timestamp(in.readLong(), ticks) : null;
      default:
        return null;
    }
  }

  private static TimestampData timestamp(long value, long perMilli) {
    long nanos = Math.floorMod(value, perMilli) * (NANOS_PER_MILLI / perMilli);
    return TimestampData.fromEpochMillis(Math.floorDiv(value, perMilli), (int) nanos);
  }

  private static long within(long value, long most, LogicalType type, String field)
      throws IOException {
    if (value > most || value < -most - 1) {
      throw new IOException(
          "Column '" + field + "' is " + type + ", and the event has " + value + ".");
    }
    return value;
  }

  private static @Nullable Reader atom(LogicalType type, Schema schema, String field) {
    boolean text = type.is(LogicalTypeFamily.CHARACTER_STRING);
    switch (schema.getType()) {
      case BOOLEAN:
        return type.is(LogicalTypeRoot.BOOLEAN) ? BinaryDecoder::readBoolean : null;
      case FLOAT:
        if (type.is(LogicalTypeRoot.DOUBLE)) {
          return in -> (double) in.readFloat();
        }
        return type.is(LogicalTypeRoot.FLOAT) ? BinaryDecoder::readFloat : null;
      case DOUBLE:
        return type.is(LogicalTypeRoot.DOUBLE) ? BinaryDecoder::readDouble : null;
      case ENUM:
        List<String> symbols = schema.getEnumSymbols();
        return text
            ? in -> StringData.fromString(symbols.get(index(in.readEnum(), symbols.size(), field)))
            : null;
      case STRING:
      case BYTES:
      case FIXED:
        Optional<LogicalTypes.Decimal> decimal = AvroKinds.decimal(schema);
        if (decimal.isPresent() && type.is(LogicalTypeRoot.DECIMAL)) {
          return in ->
              decimal(
                  new BigDecimal(new BigInteger(bytes(schema, in)), decimal.get().getScale()),
                  (DecimalType) type,
                  field);
        }
        if (text && decimal.isEmpty()) {
          return in -> StringData.fromBytes(bytes(schema, in));
        }
        return type.is(LogicalTypeFamily.BINARY_STRING) ? in -> bytes(schema, in) : null;
      default:
        return null;
    }
  }

  private static DecimalData decimal(BigDecimal value, DecimalType type, String field)
      throws IOException {
    DecimalData fitted = DecimalData.fromBigDecimal(value, type.getPrecision(), type.getScale());
    if (fitted == null) {
      throw new IOException(
          "Column '" + field + "' is " + type + ", and the event has more digits.");
    }
    return fitted;
  }

  private static byte[] bytes(Schema schema, BinaryDecoder in) throws IOException {
    return take(schema.getType() == Schema.Type.FIXED ? schema.getFixedSize() : in.readLong(), in);
  }

  private static byte[] take(long length, BinaryDecoder in) throws IOException {
    byte[] bytes = new byte[length(length, in)];
    in.readFixed(bytes);
    return bytes;
  }

  private static Reader array(Reader item, LogicalType itemType) {
    // Flink casts the array to the array type of its items, so an Object[] would fail.
    Object[] none = (Object[]) Array.newInstance(TableInternals.internalClass(itemType), 0);
    return in -> {
      List<@Nullable Object> items = new ArrayList<>();
      for (int left = block(in); left > 0; left = left > 1 ? left - 1 : block(in)) {
        items.add(item.read(in));
      }
      return new GenericArrayData(items.toArray(none));
    };
  }

  private static Reader map(Reader value) {
    return in -> {
      Map<StringData, @Nullable Object> entries = new HashMap<>();
      for (int left = block(in); left > 0; left = left > 1 ? left - 1 : block(in)) {
        entries.put(StringData.fromBytes(take(in.readLong(), in)), value.read(in));
      }
      return new GenericMapData(entries);
    };
  }

  /** Reads the item count of an array's or map's next block. A negative count precedes a size. */
  private static int block(BinaryDecoder in) throws IOException {
    long count = in.readLong();
    if (count < 0) {
      in.readLong();
    }
    return length(Math.abs(count), in);
  }

  private static int length(long length, BinaryDecoder in) throws IOException {
    if (length < 0 || length > in.inputStream().available()) {
      throw new IOException("A length of " + length + " reaches past the end of the event.");
    }
    return (int) length;
  }

  private static int index(int index, int count, String field) throws IOException {
    if (index < 0 || index >= count) {
      throw new IOException(
          "The schema of '"
              + field
              + "' has no union branch or enum symbol with index "
              + index
              + ".");
    }
    return index;
  }

  private static Reader failing(String message) {
    return in -> {
      throw new IOException(message);
    };
  }
}
