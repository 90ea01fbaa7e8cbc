package dev.flinkpravega.sql.json;

import dev.flinkpravega.flink.table.TableInternals;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericMapData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.jspecify.annotations.Nullable;

/**
 * Reads an array, or an object as a map, for {@link JsonShortcut}. Returns null for unusual input.
 */
final class JsonItems implements JsonValue.Container {
  private static final long serialVersionUID = 1L;

  private final boolean map;
  private final JsonValue value;
  // Flink casts the array to the array type of its items, so an Object[] would fail.
  private final Class<?> itemClass;

  JsonItems(LogicalType type, char timeSeparator, boolean needsEveryField) {
    map = type.is(LogicalTypeRoot.MAP);
    LogicalType item = type.getChildren().get(map ? 1 : 0);
    value = new JsonValue(item, timeSeparator, needsEveryField);
    itemClass = TableInternals.internalClass(item);
  }

  @Override
  public @Nullable Object read(JsonCursor json) {
    if (!json.take(map ? '{' : '[')) {
      return null;
    }
    return map ? entries(json) : items(json);
  }

  private @Nullable GenericArrayData items(JsonCursor json) {
    List<@Nullable Object> items = new ArrayList<>();
    while (!json.take(']')) {
      if (!items.isEmpty() && !json.take(',')) {
        return null;
      }
      boolean isNull = json.take("null");
      Object item = isNull ? null : value.read(json);
      if (item == null && !isNull) {
        return null;
      }
      items.add(item);
    }
    return new GenericArrayData(items.toArray((Object[]) Array.newInstance(itemClass, 0)));
  }

  private @Nullable GenericMapData entries(JsonCursor json) {
    Map<StringData, @Nullable Object> entries = new HashMap<>();
    while (!json.take('}')) {
      if ((!entries.isEmpty() && !json.take(',')) || !json.name()) {
        return null;
      }
      StringData key = JsonValue.string(json);
      boolean isNull = json.take("null");
      Object item = isNull ? null : value.read(json);
      if ((item == null && !isNull) || entries.containsKey(key)) {
        return null;
      }
      entries.put(key, item);
    }
    return new GenericMapData(entries);
  }
}
