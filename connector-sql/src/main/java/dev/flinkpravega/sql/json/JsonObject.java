package dev.flinkpravega.sql.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/** Reads an object as a row, for {@link JsonShortcut}. Returns null for unusual input. */
final class JsonObject implements JsonValue.Container {
  private static final long serialVersionUID = 1L;

  private final byte[][] names;
  private final JsonValue[] values;
  private final boolean needsEveryField;

  JsonObject(RowType row, char timeSeparator, boolean needsEveryField) {
    this.needsEveryField = needsEveryField;
    names = row.getFieldNames().stream().map(name -> name.getBytes(UTF_8)).toArray(byte[][]::new);
    values =
        row.getChildren().stream()
            .map(type -> new JsonValue(type, timeSeparator, needsEveryField))
            .toArray(JsonValue[]::new);
  }

  @Override
  public @Nullable GenericRowData read(JsonCursor json) {
    if (!json.take('{')) {
      return null;
    }
    GenericRowData row = new GenericRowData(names.length);
    if (json.take('}')) {
      return needsEveryField ? null : row;
    }
    boolean[] seen = new boolean[names.length];
    int found = 0;
    int expected = 0;
    do {
      if (!json.name()) {
        return null;
      }
      int column = columnNamed(json, expected);
      if (column < 0 ? !json.skipValue() : seen[column] || !readInto(row, column, json)) {
        return null;
      }
      if (column >= 0) {
        seen[column] = true;
        found++;
        expected = column + 1;
      }
    } while (json.take(','));
    return json.take('}') && (found == names.length || !needsEveryField) ? row : null;
  }

  private boolean readInto(GenericRowData row, int column, JsonCursor json) {
    if (json.take("null")) {
      return true;
    }
    Object value = values[column].read(json);
    row.setField(column, value);
    return value != null;
  }

  /** Fields mostly come in the columns' order, so the search starts at the expected one. */
  private int columnNamed(JsonCursor json, int expected) {
    int length = json.end - json.start;
    for (int i = 0; i < names.length; i++) {
      int column = expected + i < names.length ? expected + i : expected + i - names.length;
      byte[] name = names[column];
      if (name.length == length && json.isString(name)) {
        return column;
      }
    }
    return -1;
  }
}
