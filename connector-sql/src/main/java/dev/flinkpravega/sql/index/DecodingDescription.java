package dev.flinkpravega.sql.index;

import dev.flinkpravega.client.index.Decoding;
import dev.flinkpravega.flink.table.TableInternals;
import dev.flinkpravega.sql.schema.KnownFormat;
import dev.flinkpravega.sql.schema.RowRules;
import dev.flinkpravega.sql.schema.TableShape;
import dev.flinkpravega.stored.StoredWriter;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.api.config.TableConfigOptions;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;

/**
 * Describes how a table decodes events, so that an index can tell whether a changed table
 * definition still gives the same rows.
 */
final class DecodingDescription {
  private final TableShape shape;
  private final KnownFormat known;
  private final RowType row;
  private final Map<String, String> options;
  private final boolean lenient;
  private final ReadableConfig session;

  /** {@code options} holds the format's options that affect decoding, sorted by key. */
  DecodingDescription(
      TableShape shape, Map<String, String> options, boolean lenient, ReadableConfig session) {
    this.shape = shape;
    this.options = options;
    this.lenient = lenient;
    this.session = session;
    known = shape.knownFormat();
    row = (RowType) shape.eventFields().getLogicalType();
  }

  Decoding describe(boolean needsEveryField, boolean passesBadEvents) {
    Map<String, Decoding.Field> fields = new TreeMap<>();
    row.getFields().forEach(field -> fields.put(field.getName(), fieldOf(field.getType())));
    List<String> formats = new ArrayList<>(List.of(format(shape.formatName())));
    // An index built with format 'json' also serves this table: it marks the block of an Arrow
    // event as opaque, because it cannot decode it. A lenient format would hide that error.
    if (shape.packsRows() && !lenient) {
      formats.add(format(KnownFormat.JSON.identifier()));
    }
    // These formats refuse every older event once the table gains a field that those events lack.
    boolean needsAll = needsEveryField || known == KnownFormat.OGG_JSON;
    return new Decoding(
        name(), formats, fields, needsAll ? fields.keySet() : alwaysDecoded(), passesBadEvents);
  }

  private Set<String> alwaysDecoded() {
    return known.projects()
        ? RowRules.columnsWithRules(shape)
            .map(row.getFieldNames()::get)
            .collect(Collectors.toCollection(TreeSet::new))
        : new TreeSet<>(row.getFieldNames());
  }

  /**
   * Returns the digest by which earlier releases identify an index. Its computation must never
   * change.
   */
  private String name() {
    StoredWriter out = begin(shape.formatName()).putInt(row.getFieldCount());
    row.getFields()
        .forEach(field -> out.putString(field.getName()).putString(textOf(field.getType())));
    return finish(out.putInt(shape.timeColumn()).putString(shape.primaryKey().toString()));
  }

  /**
   * Returns a digest of everything that decides which rows an event gives, except the fields that
   * may change.
   */
  private String format(String name) {
    List<String> names = row.getFieldNames();
    StoredWriter out =
        begin(name).putString(shape.timeColumn() < 0 ? "" : names.get(shape.timeColumn()));
    put(out, shape.primaryKey().stream().map(names::get));
    // The field that marks deletions, if there is one.
    put(out, names.stream().skip(shape.rowType().getFieldCount()));
    put(out, known.projects() ? Stream.empty() : names.stream());
    // A lenient format may drop a row for a value that does not fit, and accept it once the field's
    // type is wider, so those types are part of the digest.
    put(
        out,
        (lenient ? alwaysDecoded().stream() : Stream.<String>empty())
            .flatMap(field -> Stream.of(field, textOf(row.getTypeAt(names.indexOf(field))))));
    return finish(out);
  }

  private static void put(StoredWriter out, Stream<String> texts) {
    List<String> all = texts.collect(Collectors.toList());
    out.putInt(all.size());
    all.forEach(out::putString);
  }

  private StoredWriter begin(String format) {
    StoredWriter out = new StoredWriter(1).putString(format).putInt(options.size());
    options.forEach((key, value) -> out.putString(key).putString(value));
    return out;
  }

  private String finish(StoredWriter out) {
    out.putBoolean(shape.changesGoByKey()).putBoolean(shape.changesAsRows());
    if (known.isChangeCapture()) {
      // The decoder's version. Version 1 read some values wrongly, so its indexes must not be used.
      out.putInt(2);
    }
    if (known == KnownFormat.UNKNOWN) {
      // An unknown format may depend on the time zone. The known formats do not.
      out.putString(session.get(TableConfigOptions.LOCAL_TIME_ZONE))
          .putString(ZoneId.systemDefault().getId());
    }
    return UUID.nameUUIDFromBytes(out.finish()).toString();
  }

  private Decoding.Field fieldOf(LogicalType type) {
    IntStream.Builder limits = IntStream.builder();
    return new Decoding.Field(kindOf(type, limits), type.isNullable(), limits.build().toArray());
  }

  /**
   * Describes a type without the bounds that may be widened, such as its length. Those are added to
   * {@code limits}.
   */
  private String kindOf(LogicalType type, IntStream.Builder limits) {
    // A binary format's layout depends on the type, and change capture derives units from the type.
    boolean byValue = known.namesItsFields() || known == KnownFormat.CSV;
    boolean plain = byValue && !known.isChangeCapture() && known != KnownFormat.REGISTRY;
    String root = type.getTypeRoot() + (byValue || type.isNullable() ? "" : " NOT NULL");
    if (type.isAnyOf(LogicalTypeRoot.ROW, LogicalTypeRoot.ARRAY, LogicalTypeRoot.MAP)) {
      StringJoiner kind = new StringJoiner(", ", root + "<", ">");
      if (type instanceof RowType) {
        ((RowType) type)
            .getFieldNames()
            .forEach(name -> kind.add(TableInternals.escapeIdentifier(name)));
      }
      for (LogicalType child : type.getChildren()) {
        limits.add(child.isNullable() ? 1 : 0);
        kind.add(kindOf(child, limits));
      }
      return kind.toString();
    } else if (type.isAnyOf(LogicalTypeRoot.VARCHAR, LogicalTypeRoot.VARBINARY)) {
      limits.add(TableInternals.getLength(type));
      return root;
    } else if (byValue && type.is(LogicalTypeFamily.INTEGER_NUMERIC)) {
      limits.add(TableInternals.getPrecision(type));
      return "INTEGER";
    } else if (plain && type.is(LogicalTypeRoot.DECIMAL)) {
      int scale = TableInternals.getScale(type);
      limits.add(scale).add(TableInternals.getPrecision(type) - scale);
      return root;
    } else if (plain && type.is(LogicalTypeFamily.TIMESTAMP)) {
      limits.add(TableInternals.getPrecision(type));
      return root;
    }
    return textOf(byValue ? type.copy(true) : type);
  }

  private static String textOf(LogicalType type) {
    // The summary marks the event-time column only in a query's table, so remove that mark.
    return TableInternals.declarable(type).asSummaryString().replace(" *ROWTIME*", "");
  }
}
