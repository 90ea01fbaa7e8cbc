package dev.flinkpravega.sql.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** A JSON value inside an event that is known to be well-formed. It is parsed only on demand. */
@Internal
public final class JsonPart {
  private static final byte[] NULL = "null".getBytes(UTF_8);
  private static final JsonPart MISSING = new JsonPart(NULL, 0, NULL.length);
  private static final JsonPart REPEATED = new JsonPart(NULL, 0, NULL.length);

  private final byte[] bytes;
  private final int start;
  private final int end;
  private @Nullable Map<String, JsonPart> members;

  private JsonPart(byte[] bytes, int start, int end) {
    this.bytes = bytes;
    this.start = start;
    this.end = end;
  }

  /**
   * Returns the event's records, as format {@code json} finds them. The JSON text {@code null} has
   * none.
   *
   * @param lenient whether to skip anything that is not a record
   */
  public static List<JsonPart> records(byte[] event, boolean lenient) throws IOException {
    JsonPart only = ordinaryObject(event);
    if (only != null) {
      return List.of(only);
    }
    JsonCursor json = new JsonCursor(event);
    if (json.take("null") && json.atEnd()) {
      return List.of();
    }
    List<byte[]> each = new ArrayList<>();
    new JsonRecords(null, lenient, false).split(event, each);
    List<JsonPart> records = new ArrayList<>();
    each.forEach(record -> records.add(new JsonPart(record, 0, record.length)));
    return records;
  }

  /** Checks the event and finds its members in one pass. Null unless it is one ordinary object. */
  private static @Nullable JsonPart ordinaryObject(byte[] event) {
    JsonCursor json = new JsonCursor(event);
    JsonPart object = new JsonPart(event, json.nextToken(), event.length);
    Map<String, JsonPart> found = new HashMap<>();
    for (char before = '{'; json.take(before); before = ',') {
      if (!json.name()) {
        return null;
      }
      String name = JsonValue.javaString(json);
      int from = json.nextToken();
      if (!json.skipValue()) {
        return null;
      }
      add(found, name, new JsonPart(event, from, json.position()));
    }
    object.members = found;
    return !found.isEmpty() && json.take('}') && json.atEnd() ? object : null;
  }

  private static void add(Map<String, JsonPart> members, String name, JsonPart value) {
    if (members.put(name, value) != null) {
      members.put(name, REPEATED);
    }
  }

  /** Whether this is the result of {@link #get} for a member that does not exist. */
  public boolean isMissing() {
    return this == MISSING;
  }

  /** Whether this is JSON's null or a missing member. */
  public boolean isNull() {
    return bytes[start] == 'n';
  }

  public boolean isObject() {
    return bytes[start] == '{';
  }

  public boolean isArray() {
    return bytes[start] == '[';
  }

  public boolean isString() {
    return bytes[start] == '"';
  }

  public boolean isNumber() {
    return bytes[start] == '-' || (bytes[start] >= '0' && bytes[start] <= '9');
  }

  public int byteCount() {
    return end - start;
  }

  /** Whether the other value has exactly the same bytes. */
  public boolean isSpelledAs(JsonPart other) {
    return Arrays.equals(bytes, start, end, other.bytes, other.start, other.end);
  }

  /** Returns an object's member. For any other kind of value, every member is missing. */
  public JsonPart get(String name) throws IOException {
    JsonPart member = members().getOrDefault(name, MISSING);
    if (member == REPEATED) {
      throw new IOException("The event has two values for '" + name + "'.");
    }
    return member;
  }

  public Set<String> names() {
    return members().keySet();
  }

  private Map<String, JsonPart> members() {
    if (!isObject()) {
      return Map.of();
    }
    if (members == null) {
      members = new HashMap<>();
      JsonCursor json = cursor();
      json.take('{');
      while (json.string()) {
        String name = JsonValue.javaString(json);
        json.take(':');
        add(members, name, next(json));
        json.take(',');
      }
    }
    return members;
  }

  /** Returns an array's items, or an empty list for any other kind of value. */
  public List<JsonPart> items() {
    List<JsonPart> items = new ArrayList<>();
    JsonCursor json = cursor();
    if (json.take('[')) {
      while (!json.take(']')) {
        items.add(next(json));
        json.take(',');
      }
    }
    return items;
  }

  private JsonPart next(JsonCursor json) {
    int from = json.nextToken();
    return new JsonPart(bytes, from, json.skipCheckedValue());
  }

  /** A string's content, or the JSON of any other value. */
  public String text() throws IOException {
    if (isObject() || isArray()) {
      try (JsonParser in = JsonRecords.JSON.createParser(bytes, start, end - start)) {
        in.nextToken();
        return JsonRecords.text(in);
      }
    }
    JsonCursor json = cursor();
    return json.string()
        ? JsonValue.javaString(json)
        : new String(bytes, start, end - start, UTF_8);
  }

  /** The value as an error shows it. */
  public String quote() throws IOException {
    if (isObject() || isArray()) {
      return isObject() ? "an object" : "an array";
    }
    return JsonRecords.quote(text(), isString());
  }

  JsonCursor cursor() {
    return new JsonCursor(bytes, start);
  }
}
