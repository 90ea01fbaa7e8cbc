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

/** Describes a table's decoding, so that an index can tell which changes of it leave its rows. */
final class DecodingDescription {
  private final TableShape shape;
  private final KnownFormat known;
  private final RowType row;
  private final Map<String, String> options;
  private final boolean lenient;
  private final ReadableConfig session;

  /** The options are those of the format that decide how an event is read, in their order. */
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
    // To format 'json' an event of columns is a bad one, whose block is opaque unless it is
    // lenient.
    if (shape.packsRows() && !lenient) {
      formats.add(format(KnownFormat.JSON.identifier()));
    }
    // With a field that older events lack, these refuse them all.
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

  /** The indexes of earlier releases are known by this digest alone, so it never changes. */
  private String name() {
    StoredWriter out = begin(shape.formatName()).putInt(row.getFieldCount());
    row.getFields()
        .forEach(field -> out.putString(field.getName()).putString(textOf(field.getType())));
    return finish(out.putInt(shape.timeColumn()).putString(shape.primaryKey().toString()));
  }

  /** A digest of all that decides which rows an event gives, but for fields that may change. */
  private String format(String name) {
    List<String> names = row.getFieldNames();
    StoredWriter out =
        begin(name).putString(shape.timeColumn() < 0 ? "" : names.get(shape.timeColumn()));
    put(out, shape.primaryKey().stream().map(names::get));
    // The field that marks deletions, if there is one.
    put(out, names.stream().skip(shape.rowType().getFieldCount()));
    put(out, known.projects() ? Stream.empty() : names.stream());
    // What a lenient format leaves out for a field's sake, it may take once that field is wider.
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
      // The decoder's version. The first read some values wrongly, so its indexes must not serve.
      out.putInt(2);
    }
    if (known == KnownFormat.UNKNOWN) {
      // Those that are known give the same rows in every zone.
      out.putString(session.get(TableConfigOptions.LOCAL_TIME_ZONE))
          .putString(ZoneId.systemDefault().getId());
    }
    return UUID.nameUUIDFromBytes(out.finish()).toString();
  }

  private Decoding.Field fieldOf(LogicalType type) {
    IntStream.Builder limits = IntStream.builder();
    return new Decoding.Field(kindOf(type, limits), type.isNullable(), limits.build().toArray());
  }

  /** The type without that in which it may grow, which goes to the limits. */
  private String kindOf(LogicalType type, IntStream.Builder limits) {
    // A binary format lays a value out by its type, and change capture takes units from that.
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
    // Only a query's table marks its time column in the summary.
    return TableInternals.declarable(type).asSummaryString().replace(" *ROWTIME*", "");
  }
}
