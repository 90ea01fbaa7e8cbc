package dev.flinkpravega.sql.arrow;

import dev.flinkpravega.flink.table.TableInternals;
import dev.flinkpravega.sql.json.JsonWriteShortcut;
import dev.flinkpravega.sql.json.StrictJson;
import dev.flinkpravega.sql.schema.KnownFormat;
import dev.flinkpravega.sql.schema.TableShape;
import java.io.Serializable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.api.common.serialization.SerializationSchema;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.MapType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.VarCharType;
import org.jspecify.annotations.Nullable;

/**
 * The row type of a table's JSON events. JSON lacks some types, such as a map with numeric keys. A
 * field of such a type is declared as a string here, and its value must be NULL.
 */
final class JsonForm implements Serializable {
  private static final long serialVersionUID = 1L;

  private final RowType row;
  private final RowType json;

  JsonForm(RowType row) {
    this.row = row;
    json = (RowType) jsonType(row);
  }

  private static LogicalType jsonType(LogicalType type) {
    List<LogicalType> children = type.getChildren();
    if (!TableInternals.hasNested(type, JsonForm::lacks)) {
      return type;
    } else if (lacks(type)) {
      return new VarCharType(VarCharType.MAX_LENGTH);
    } else if (type.is(LogicalTypeRoot.ARRAY)) {
      return new ArrayType(jsonType(children.get(0)));
    } else if (type.is(LogicalTypeRoot.MAP)) {
      return new MapType(children.get(0), jsonType(children.get(1)));
    }
    return RowType.of(
        children.stream().map(JsonForm::jsonType).toArray(LogicalType[]::new),
        ((RowType) type).getFieldNames().toArray(new String[0]));
  }

  private static boolean lacks(LogicalType type) {
    return type.is(LogicalTypeRoot.STRUCTURED_TYPE)
        || (type.isAnyOf(LogicalTypeRoot.MAP, LogicalTypeRoot.MULTISET)
            && !type.getChildren().get(0).is(LogicalTypeFamily.CHARACTER_STRING));
  }

  /** Whether JSON has every one of the row's types. */
  boolean isComplete() {
    return !TableInternals.hasNested(row, JsonForm::lacks);
  }

  /**
   * Whether all fields of types that JSON lacks are NULL. The row may have the table's type or the
   * JSON one.
   */
  boolean fits(RowData values) {
    return fits(values, row);
  }

  private static boolean fits(@Nullable Object value, LogicalType type) {
    if (value == null || !TableInternals.hasNested(type, JsonForm::lacks)) {
      return true;
    }
    List<LogicalType> children = type.getChildren();
    if (value instanceof RowData) {
      RowData fields = (RowData) value;
      return IntStream.range(0, children.size())
          .filter(i -> !fields.isNullAt(i))
          .allMatch(
              i ->
                  !lacks(children.get(i))
                      && fits(
                          RowData.createFieldGetter(children.get(i), i).getFieldOrNull(fields),
                          children.get(i)));
    }
    ArrayData items = value instanceof MapData ? ((MapData) value).valueArray() : (ArrayData) value;
    LogicalType item = children.get(children.size() - 1);
    ArrayData.ElementGetter getter = ArrayData.createElementGetter(item);
    return IntStream.range(0, items.size())
        .filter(i -> !items.isNullAt(i))
        .allMatch(i -> !lacks(item) && fits(getter.getElementOrNull(items, i), item));
  }

  /** Returns a JSON decoder. The options are those of format {@code json}, without their prefix. */
  DeserializationSchema<RowData> decoder(TableShape shape, Map<String, String> options) {
    return StrictJson.before(
        shape
            .format(KnownFormat.JSON.identifier(), options)
            .createRuntimeDecoder(TableInternals.decodingContext(), DataTypes.of(json).notNull()),
        json,
        options,
        false);
  }

  SerializationSchema<RowData> encoder(TableShape shape, Map<String, String> options) {
    Map<String, String> prefixed = new HashMap<>();
    options.forEach((key, value) -> prefixed.put(ArrowFormat.JSON_PREFIX + key, value));
    return JsonWriteShortcut.before(
        shape
            .encodingFormat(KnownFormat.JSON.identifier(), options)
            .createRuntimeEncoder(TableInternals.encodingContext(), DataTypes.of(json).notNull()),
        json,
        prefixed);
  }
}
