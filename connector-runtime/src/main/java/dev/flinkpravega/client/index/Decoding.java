package dev.flinkpravega.client.index;

import dev.flinkpravega.stored.StoredReader;
import dev.flinkpravega.stored.StoredWriter;
import java.io.IOException;
import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BiPredicate;
import java.util.stream.IntStream;
import org.apache.flink.annotation.Internal;

/**
 * Describes how a table decodes events into rows. An index stores one too: every event in its
 * blocks is known to fit the stored fields, except in opaque blocks. Immutable.
 */
@Internal
public final class Decoding implements Serializable {
  private static final long serialVersionUID = 1L;

  /** The values that a field accepts. */
  public static final class Field implements Serializable {
    private static final long serialVersionUID = 1L;

    private final String type;
    private final boolean nullable;
    private final int[] limits;

    /**
     * @param limits for example a length or a number of digits. A field of the same type whose
     *     limits are no lower accepts every value that this one accepts
     */
    public Field(String type, boolean nullable, int[] limits) {
      this.type = type;
      this.nullable = nullable;
      this.limits = limits.clone();
    }

    private boolean hasTypeOf(Field other) {
      return type.equals(other.type) && limits.length == other.limits.length;
    }

    private boolean givesValuesOf(Field other) {
      return hasTypeOf(other) && Arrays.equals(limits, other.limits);
    }

    private boolean takesAllOf(Field other) {
      return hasTypeOf(other)
          && (nullable || !other.nullable)
          && IntStream.range(0, limits.length).allMatch(i -> limits[i] >= other.limits[i]);
    }

    private Field widenedFor(Field other) {
      int[] greater = new int[limits.length];
      Arrays.setAll(greater, i -> Math.max(limits[i], other.limits[i]));
      return new Field(type, nullable || other.nullable, greater);
    }
  }

  /** A digest of the whole definition. Version 1 of the record holds nothing else. */
  final String name;

  private final String[] formats;
  private final TreeMap<String, Field> fields;

  // An index does not store these.
  private final TreeSet<String> alwaysDecoded;
  private final boolean passesBadEvents;

  /**
   * @param formats first a digest of everything except the fields that decides which rows an event
   *     gives; then the digests of other formats whose events this one decodes in the same way
   * @param alwaysDecoded the fields that can make any query refuse an event
   * @param passesBadEvents whether a read continues after an event that it has refused
   */
  public Decoding(
      String name,
      List<String> formats,
      Map<String, Field> fields,
      Set<String> alwaysDecoded,
      boolean passesBadEvents) {
    this.name = name;
    this.formats = formats.toArray(new String[0]);
    this.fields = new TreeMap<>(fields);
    this.alwaysDecoded = new TreeSet<>(alwaysDecoded);
    this.passesBadEvents = passesBadEvents;
  }

  /** Returns a decoding that is known only by its digest, and matches no other. */
  static Decoding named(String name) {
    return new Decoding(name, List.of(), Map.of(), Set.of(), false);
  }

  /**
   * Whether a query gets the same rows and values that the index has recorded. A query that reads a
   * field which the index has not checked may still refuse some of the events.
   */
  boolean hasRowsOf(StreamIndex index) {
    Decoding stored = index.decoding;
    if (stored.formats.length == 0) {
      return name.equals(stored.name);
    }
    return Arrays.asList(formats).contains(stored.formats[0])
        && index.columns.stream()
            .filter(fields::containsKey)
            .allMatch(column -> compare(column, stored, Field::givesValuesOf))
        && isCheckedBy(stored, alwaysDecoded);
  }

  /**
   * Whether a query may also skip blocks. A query that continues after bad events needs all its
   * fields checked by the index. Otherwise its dead letters would lack the bad events of skipped
   * blocks, and the first rows that it relies on in other blocks might be dropped as bad.
   */
  boolean maySkipBy(StreamIndex index) {
    return hasRowsOf(index)
        && (!passesBadEvents
            || index.decoding.formats.length == 0
            || isCheckedBy(index.decoding, fields.keySet()));
  }

  private boolean isCheckedBy(Decoding stored, Set<String> names) {
    return names.stream().allMatch(field -> compare(field, stored, Field::takesAllOf));
  }

  private boolean compare(String field, Decoding stored, BiPredicate<Field, Field> test) {
    Field own = fields.get(field);
    Field theirs = stored.fields.get(field);
    return own != null && theirs != null && test.test(own, theirs);
  }

  /**
   * Returns the decoding that holds for a whole index whose earlier blocks used {@code earlier} and
   * whose later blocks use this one.
   */
  Decoding after(Decoding earlier) {
    if (earlier.formats.length == 0) {
      return this;
    }
    Map<String, Field> common = new TreeMap<>();
    earlier.fields.forEach(
        (field, theirs) -> {
          Field own = fields.get(field);
          if (own != null && own.hasTypeOf(theirs)) {
            common.put(field, own.widenedFor(theirs));
          }
        });
    return new Decoding(name, Arrays.asList(formats), common, Set.of(), false);
  }

  void write(StoredWriter out) {
    out.putString(name).putString(formats.length == 0 ? "" : formats[0]).putInt(fields.size());
    fields.forEach(
        (key, field) -> {
          out.putString(key).putString(field.type).putBoolean(field.nullable);
          out.putInt(field.limits.length);
          Arrays.stream(field.limits).forEach(out::putInt);
        });
  }

  static Decoding read(StoredReader in) throws IOException {
    String name = in.getString();
    if (in.version() == 1) {
      return named(name);
    }
    String format = in.getString();
    Map<String, Field> fields = new TreeMap<>();
    for (int left = in.getCount(); left > 0; left--) {
      String key = in.getString();
      String type = in.getString();
      boolean nullable = in.getBoolean();
      int[] limits = new int[in.getCount()];
      for (int i = 0; i < limits.length; i++) {
        limits[i] = in.getInt();
      }
      fields.put(key, new Field(type, nullable, limits));
    }
    return new Decoding(
        name, format.isEmpty() ? List.of() : List.of(format), fields, Set.of(), false);
  }
}
