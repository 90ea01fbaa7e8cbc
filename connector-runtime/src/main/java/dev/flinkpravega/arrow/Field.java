package dev.flinkpravega.arrow;

import static java.util.Objects.hash;

import java.io.Serializable;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** A name and an Arrow type. The columns of an event are the children of a struct. Immutable. */
@Internal
public final class Field implements Serializable {
  /** The maximum number of fields in an event, including nested ones. */
  public static final int MOST_FIELDS = 10_000;

  /** The maximum nesting depth of fields. Arrow's C++ reader has the same limit. */
  public static final int DEEPEST = 64;

  private static final long serialVersionUID = 1L;

  /** The Arrow types that are written and read. */
  public enum Kind {
    BOOL(1),
    INT8(1),
    INT16(2),
    INT32(4),
    INT64(8),
    FLOAT(4),
    DOUBLE(8),
    DECIMAL(16),
    /** In days. */
    DATE(4),
    /** In milliseconds. */
    TIME(4),
    TIMESTAMP(8),
    /** A timestamp with a time zone. */
    INSTANT(8),
    MONTHS(4),
    /** In milliseconds. */
    DURATION(8),
    STRING(0),
    BINARY(0),
    LIST(0),
    /** A list of structs that hold a key and a value. */
    MAP(0),
    STRUCT(0);

    /** The size of a value in bytes, or 0 if it varies. */
    public final int width;

    Kind(int width) {
      this.width = width;
    }

    public boolean isInteger() {
      return this == INT8 || this == INT16 || this == INT32 || this == INT64;
    }

    boolean hasBytes() {
      return this == STRING || this == BINARY;
    }

    boolean hasItems() {
      return this == LIST || this == MAP;
    }

    boolean isNested() {
      return hasItems() || this == STRUCT;
    }

    /**
     * Returns the bytes that a value adds to an event's unpacked size, without a string's content.
     */
    int cost() {
      return Math.max(Long.BYTES, width);
    }
  }

  public final String name;
  public final Kind kind;

  /** A decimal's number of digits. */
  public final int precision;

  /** The digits after the point: of a decimal, or of a timestamp's seconds (0, 3, 6 or 9). */
  public final int scale;

  private final Field[] children;
  private final int nullBytes;
  private transient @Nullable Map<String, Integer> places;

  public Field(String name, Kind kind, int precision, int scale, List<Field> children) {
    this.name = name;
    this.kind = kind;
    this.precision = precision;
    this.scale = scale;
    this.children = children.toArray(new Field[0]);
    int value = kind.hasBytes() || kind.hasItems() ? Integer.BYTES : kind.width;
    nullBytes =
        1 + (kind == Kind.STRUCT ? children.stream().mapToInt(Field::nullBytes).sum() : value);
  }

  public static Field of(String name, Kind kind, Field... children) {
    return new Field(name, kind, 0, 0, List.of(children));
  }

  public List<Field> children() {
    return Collections.unmodifiableList(Arrays.asList(children));
  }

  /** Returns the index of the child with that name, or -1 if there is none. */
  public int indexOf(String child) {
    if (places == null) {
      places =
          IntStream.range(0, children.length)
              .boxed()
              .collect(Collectors.toUnmodifiableMap(i -> children[i].name, i -> i));
    }
    return places.getOrDefault(child, -1);
  }

  /** Counts this field and all fields nested in it. */
  public int count() {
    return 1 + Arrays.stream(children).mapToInt(Field::count).sum();
  }

  public int depth() {
    return 1 + Arrays.stream(children).mapToInt(Field::depth).max().orElse(0);
  }

  /** How many zeros stand for NULL in the layout of {@link ColumnBuilder}. */
  public int nullBytes() {
    return nullBytes;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    if (!(other instanceof Field)) {
      return false;
    }
    Field that = (Field) other;
    return name.equals(that.name)
        && kind == that.kind
        && precision == that.precision
        && scale == that.scale
        && Arrays.equals(children, that.children);
  }

  @Override
  public int hashCode() {
    return hash(name, kind.name(), precision, scale, Arrays.hashCode(children));
  }

  /** The type, for messages. */
  @Override
  public String toString() {
    return kind == Kind.DECIMAL
        ? "decimal(" + precision + ", " + scale + ")"
        : kind.name().toLowerCase(Locale.ROOT);
  }
}
