package dev.flinkpravega.sql.capture;

import dev.flinkpravega.flink.table.TableInternals;
import dev.flinkpravega.sql.json.JsonPart;
import dev.flinkpravega.sql.json.JsonScalar;
import dev.flinkpravega.sql.schema.RowValues;
import java.io.IOException;
import java.io.Serializable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericMapData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/** Reads the values of one column, or of a field or an item inside one. */
final class ColumnReader implements Serializable {
  private static final long serialVersionUID = 1L;

  /** The name of the table's column. Readers of nested values have the same name. */
  final String name;

  final LogicalType type;

  /** The encoding that the table's options declare for the column, if any. */
  final @Nullable Encoding encoding;

  private final String path;
  private final boolean lenient;
  private final @Nullable JsonScalar scalar;
  private final ColumnReader[] parts;

  /** The column's time resolution in nanoseconds, such as 1,000,000 for TIMESTAMP(3). */
  private final int tick;

  /**
   * Creates the reader of a top-level column.
   *
   * @param lenient whether a value that does not fit becomes NULL
   */
  ColumnReader(String name, LogicalType type, @Nullable Encoding encoding, boolean lenient) {
    this(name, name, type, encoding, lenient);
  }

  private ColumnReader(
      String name, String path, LogicalType type, @Nullable Encoding encoding, boolean lenient) {
    this.name = name;
    this.path = path;
    this.type = type;
    this.encoding = encoding;
    this.lenient = lenient;
    boolean row = type.is(LogicalTypeRoot.ROW);
    List<LogicalType> inner = type.getChildren();
    if (type.isAnyOf(LogicalTypeRoot.MAP, LogicalTypeRoot.MULTISET)) {
      if (!inner.get(0).is(LogicalTypeFamily.CHARACTER_STRING)) {
        throw new UnsupportedOperationException("In JSON, the keys of a map are strings.");
      }
      inner = List.of(type.is(LogicalTypeRoot.MAP) ? inner.get(1) : new IntType());
    }
    scalar = type.is(LogicalTypeFamily.CONSTRUCTED) ? null : new JsonScalar(type);
    parts = new ColumnReader[inner.size()];
    for (int i = 0; i < parts.length; i++) {
      String step = row ? "." + ((RowType) type).getFieldNames().get(i) : "[]";
      parts[i] = new ColumnReader(name, path + step, inner.get(i), encoding, lenient);
    }
    tick =
        type.isAnyOf(LogicalTypeFamily.TIME, LogicalTypeFamily.TIMESTAMP)
            ? (int) Math.pow(10, 9 - TableInternals.getPrecision(type))
            : 1;
  }

  @Nullable Object read(JsonPart value, Spelling spelling) throws IOException {
    try {
      if (value.isNull()) {
        return null;
      }
      return scalar == null ? container(value, spelling) : atom(scalar, value, spelling);
    } catch (IOException e) {
      if (!lenient || e instanceof UnclearChangeException) {
        throw e;
      }
      return null;
    }
  }

  private Object atom(JsonScalar json, JsonPart value, Spelling spelling) throws IOException {
    Object result = spelling.read(value, this);
    result = result == null ? json.read(value) : result;
    if (result == null && type.is(LogicalTypeRoot.BOOLEAN)) {
      // MySQL and Oracle keep booleans as numbers.
      String number = value.text().strip();
      if (number.equals("0") || number.equals("1")) {
        return number.equals("1");
      }
    }
    if (result == null) {
      throw new IOException(describe(value) + json.advice(value));
    }
    return tick == 1 ? result : cut(result);
  }

  /** Drops the digits of a time that are beyond the column's precision, as CAST does. */
  private Object cut(Object time) {
    int millisInTick = Math.max(1, tick / 1_000_000);
    if (time instanceof Integer) {
      return (Integer) time - (Integer) time % millisInTick;
    }
    long millis = ((TimestampData) time).getMillisecond();
    int nanos = ((TimestampData) time).getNanoOfMillisecond();
    return TimestampData.fromEpochMillis(
        millis - Math.floorMod(millis, millisInTick), nanos - nanos % tick);
  }

  private Object container(JsonPart value, Spelling spelling) throws IOException {
    if (type.is(LogicalTypeRoot.ARRAY) ? !value.isArray() : !value.isObject()) {
      throw new IOException(describe(value));
    }
    if (type.is(LogicalTypeRoot.ARRAY)) {
      List<JsonPart> given = value.items();
      Object[] items = RowValues.newArray(parts[0].type, given.size());
      for (int i = 0; i < items.length; i++) {
        items[i] = parts[0].read(given.get(i), spelling.items());
      }
      return new GenericArrayData(items);
    }
    if (type.is(LogicalTypeRoot.ROW)) {
      GenericRowData row = new GenericRowData(parts.length);
      for (int i = 0; i < parts.length; i++) {
        String field = ((RowType) type).getFields().get(i).getName();
        row.setField(i, parts[i].read(value.get(field), spelling.field(field)));
      }
      return row;
    }
    Map<StringData, @Nullable Object> entries = new HashMap<>();
    for (String key : value.names()) {
      entries.put(StringData.fromString(key), parts[0].read(value.get(key), spelling.items()));
    }
    return new GenericMapData(entries);
  }

  /** The sentence with which an error about this value begins. */
  String describe(JsonPart value) throws IOException {
    return String.format("Column '%s' is %s, and the event has %s.", path, type, value.quote());
  }
}
