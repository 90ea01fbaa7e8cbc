package dev.flinkpravega.sql.catalog.store;

import dev.flinkpravega.stored.StoredReader;
import dev.flinkpravega.stored.StoredWriter;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Reads and writes the optional values, lists and maps in catalog entries. */
final class Fields {
  private Fields() {}

  static void putOptional(StoredWriter out, Optional<String> value) {
    out.putBoolean(value.isPresent());
    value.ifPresent(out::putString);
  }

  static Optional<String> getOptional(StoredReader in) throws IOException {
    return in.getBoolean() ? Optional.of(in.getString()) : Optional.empty();
  }

  static void putStrings(StoredWriter out, Collection<String> values) {
    out.putInt(values.size());
    values.forEach(out::putString);
  }

  static List<String> getStrings(StoredReader in) throws IOException {
    List<String> values = new ArrayList<>();
    for (int left = in.getCount(); left > 0; left--) {
      values.add(in.getString());
    }
    return values;
  }

  static void putMap(StoredWriter out, Map<String, String> map) {
    out.putInt(map.size());
    new TreeMap<>(map).forEach((key, value) -> out.putString(key).putString(value));
  }

  static Map<String, String> getMap(StoredReader in) throws IOException {
    Map<String, String> map = new TreeMap<>();
    for (int left = in.getCount(); left > 0; left--) {
      map.put(in.getString(), in.getString());
    }
    return map;
  }
}
