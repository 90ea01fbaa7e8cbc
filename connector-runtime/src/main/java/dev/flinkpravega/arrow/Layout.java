package dev.flinkpravega.arrow;

import com.google.common.collect.Lists;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.apache.arrow.flatbuf.DictionaryEncoding;
import org.apache.arrow.flatbuf.Endianness;
import org.apache.arrow.flatbuf.Int;
import org.apache.arrow.flatbuf.Schema;

/** A field of an event's schema, and where a record batch has its length and its buffers. */
final class Layout {
  final Field field;
  final int node;

  /** The index of the field's validity buffer. The field's other buffers follow it. */
  final int buffer;

  /** The size of a dictionary index in bytes, or 0 if the field has no dictionary. */
  final int indexWidth;

  final long dictionary;
  final List<Layout> children;

  private Layout(
      Field field, int node, int buffer, int indexWidth, long dictionary, List<Layout> children) {
    this.field = field;
    this.node = node;
    this.buffer = buffer;
    this.indexWidth = indexWidth;
    this.dictionary = dictionary;
    this.children = children;
  }

  /**
   * Returns the schema's columns. A few damaged bytes can declare an endless number of fields, so
   * the limits are checked while the fields are read.
   */
  static List<Layout> of(Schema schema, int eventBytes) throws IOException {
    ArrowEvent.require(schema.endianness() == Endianness.Little, "its numbers are big-endian");
    return new Walk(eventBytes).fields(schema.fieldsLength(), schema::fields, 1);
  }

  /** Returns the layout of this field in its dictionary batch. */
  Layout ofDictionary() {
    return new Layout(field, 0, 0, 0, 0, List.of());
  }

  int buffers() {
    if (indexWidth == 0 && field.kind.hasBytes()) {
      return 3;
    }
    return field.kind == Field.Kind.STRUCT ? 1 : 2;
  }

  /** Returns this field and all fields nested in it, in the order of their nodes. */
  Stream<Layout> all() {
    return Stream.concat(Stream.of(this), children.stream().flatMap(Layout::all));
  }

  private static final class Walk {
    private int nodes;
    private int buffers;
    private int nameBytesLeft;

    Walk(int eventBytes) {
      nameBytesLeft = eventBytes;
    }

    List<Layout> fields(int count, IntFunction<org.apache.arrow.flatbuf.Field> stored, int depth)
        throws IOException {
      List<Layout> layouts = new ArrayList<>();
      Set<String> names = new HashSet<>();
      for (int i = 0; i < count; i++) {
        if (nodes == Field.MOST_FIELDS || depth > Field.DEEPEST) {
          throw new IOException(
              String.format(
                  "It has more than %d fields, or fields nested more than %d deep.",
                  Field.MOST_FIELDS, Field.DEEPEST));
        }
        Layout layout = field(stored.apply(i), depth);
        ArrowEvent.require(names.add(layout.field.name), "two fields have the same name");
        layouts.add(layout);
      }
      return layouts;
    }

    private Layout field(org.apache.arrow.flatbuf.Field stored, int depth) throws IOException {
      String name = Objects.requireNonNullElse(stored.name(), "");
      nameBytesLeft -= name.length();
      ArrowEvent.require(nameBytesLeft >= 0, "its field names are longer than the event");
      int node = nodes++;
      int buffer = buffers;
      // The children's buffers follow those of a list or a struct.
      int parentBuffers = stored.typeType() == Types.tagOf(Field.Kind.STRUCT) ? 1 : 2;
      buffers += parentBuffers;
      List<Layout> children = fields(stored.childrenLength(), stored::children, depth + 1);
      Field field = Types.read(stored, name, Lists.transform(children, child -> child.field));
      DictionaryEncoding encoding = stored.dictionary();
      Layout layout =
          encoding == null
              ? new Layout(field, node, buffer, 0, 0, children)
              : new Layout(field, node, buffer, width(field, encoding), encoding.id(), children);
      buffers += layout.buffers() - parentBuffers;
      return layout;
    }

    private static int width(Field field, DictionaryEncoding encoding) throws IOException {
      Int type = encoding.indexType();
      Field.Kind kind = type == null ? Field.Kind.INT32 : Types.integerOf(type);
      if (kind == null || field.kind.isNested()) {
        throw new IOException("It has a dictionary of nested values, or with unsigned indices.");
      }
      return kind.width;
    }
  }
}
