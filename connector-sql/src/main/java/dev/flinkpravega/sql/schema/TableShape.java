package dev.flinkpravega.sql.schema;

import static dev.flinkpravega.sql.options.OptionReader.refusal;

import com.google.common.primitives.Ints;
import dev.flinkpravega.sql.PravegaOptions;
import dev.flinkpravega.sql.options.OptionReader;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.api.common.serialization.SerializationSchema;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.catalog.TableDistribution;
import org.apache.flink.table.catalog.WatermarkSpec;
import org.apache.flink.table.connector.format.DecodingFormat;
import org.apache.flink.table.connector.format.EncodingFormat;
import org.apache.flink.table.connector.format.Format;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.factories.DeserializationFormatFactory;
import org.apache.flink.table.factories.DynamicTableFactory;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.table.factories.SerializationFormatFactory;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;

/** A table's physical columns and primary key, and how its events represent changes. */
@Internal
public final class TableShape {
  /** How an event says what happened to its row. */
  public enum Kind {
    /** Every event adds a row. */
    APPEND,
    /** An event replaces its key's row, or deletes it if the delete field is true. */
    UPSERT,
    /** The format gives each row its kind of change. */
    CHANGELOG
  }

  private static final String UPSERT = "upsert";
  private static final String ALL = "all";

  private final DynamicTableFactory.Context context;
  private final DataType columns;
  private final List<Integer> primaryKey;
  private final String formatName;
  private final String deleteField;
  private final Kind kind;
  private final boolean changesAsRows;
  private final int timeColumn;
  private final int maxEventBytes;
  private final Optional<String> changelogMode;
  private final MergeRule mergeRule;

  public TableShape(DynamicTableFactory.Context context, ReadableConfig options, Format format) {
    this.context = context;
    columns = context.getPhysicalRowDataType();
    List<String> names = DataType.getFieldNames(columns);
    // Match by name, because Flink 1.20's key indexes also count computed and metadata columns.
    primaryKey =
        context.getCatalogTable().getResolvedSchema().getPrimaryKey().stream()
            .flatMap(key -> key.getColumns().stream())
            .map(names::indexOf)
            .collect(Collectors.toUnmodifiableList());
    timeColumn = watermark().map(spec -> names.indexOf(spec.getRowtimeAttribute())).orElse(-1);
    formatName = options.get(FactoryUtil.FORMAT);
    maxEventBytes =
        Ints.saturatedCast(
            new OptionReader(options).get(PravegaOptions.CONNECTION_MAX_EVENT_SIZE).getBytes());
    deleteField = new OptionReader(options).get(PravegaOptions.UPSERT_DELETE_FIELD).strip();
    changesAsRows = new OptionReader(options).get(PravegaOptions.SCAN_CHANGELOG_AS_ROWS);
    if (changesAsRows && !primaryKey.isEmpty()) {
      throw refusal(
          "'scan.changelog-as-rows' gives many rows for a key, but joins and GROUP BY rely on the"
              + " PRIMARY KEY being unique. Set the option on a table without the key, as in"
              + " CREATE TEMPORARY TABLE changes (kind STRING METADATA FROM 'row_kind') WITH"
              + " ('scan.changelog-as-rows' = 'true') LIKE `%s` (EXCLUDING CONSTRAINTS).",
          context.getObjectIdentifier().getObjectName());
    }
    if (!format.getChangelogMode().containsOnly(RowKind.INSERT)) {
      kind = Kind.CHANGELOG;
    } else {
      kind = primaryKey.isEmpty() && !changesAsRows ? Kind.APPEND : Kind.UPSERT;
    }
    if (kind == Kind.UPSERT && knownFormat() == KnownFormat.RAW) {
      throw refusal(
          "A table with a PRIMARY KEY marks deletions in a field of their own, and format 'raw' has room for only one. Drop the key, or choose another 'format'.");
    }
    if (kind == Kind.UPSERT && names.contains(deleteField)) {
      throw refusal(
          "Column '%s' has the name of the field that marks deletions in a table with a PRIMARY KEY. Drop the column, or set 'upsert.delete-field' to another name.",
          deleteField);
    }
    changelogMode =
        new OptionReader(options).word(PravegaOptions.SCAN_CHANGELOG_MODE, List.of(UPSERT, ALL));
    if (changelogMode.equals(Optional.of(UPSERT)) && primaryKey.isEmpty()) {
      throw refusal(
          "'scan.changelog-mode' = 'upsert' applies changes by key, and the table has no key."
              + " Declare a PRIMARY KEY, or leave the option out.");
    }
    if (changelogMode.equals(Optional.of(ALL)) && kind == Kind.UPSERT) {
      throw refusal(
          "'scan.changelog-mode' = 'all' needs the row before each change, which format '%s' does"
              + " not hold. Leave the option out, or choose a format such as 'debezium-json'.",
          formatName);
    }
    Map<String, String> all = options.toMap();
    mergeRule = new MergeRule(all);
    mergeRule.check(this, all);
  }

  public MergeRule mergeRule() {
    return mergeRule;
  }

  /**
   * Whether a key's row is merged from several events. Always false with 'scan.changelog-as-rows'.
   */
  public boolean merges() {
    return mergeRule.merges() && !primaryKey.isEmpty();
  }

  /** The index of the column in {@code sequence.field}; -1 if the table does not merge by one. */
  public int sequenceColumn() {
    return mergeRule.sequence().filter(name -> merges()).map(rowType()::getFieldIndex).orElse(-1);
  }

  /**
   * The indexes of the two marks in {@link #eventFields}: whether the event is a whole row, and
   * which columns it writes. Empty without a merge rule.
   */
  public List<Integer> markFields() {
    int first = rowType().getFieldCount();
    return mergeRule.merges() ? List.of(first, first + 1) : List.of();
  }

  /** Whether changes are applied by primary key alone, without the row's previous values. */
  public boolean changesGoByKey() {
    return !primaryKey.isEmpty() && changelogMode.orElse(UPSERT).equals(UPSERT);
  }

  /** Whether each change is read as an inserted row. */
  public boolean changesAsRows() {
    return changesAsRows;
  }

  /** Whether a query gets nothing but insertions. */
  public boolean onlyInserts() {
    return kind == Kind.APPEND || changesAsRows;
  }

  /** Whether the table has a column for this metadata key that is not VIRTUAL. */
  public boolean writesMetadata(String key) {
    return context.getCatalogTable().getResolvedSchema().getColumns().stream()
        .filter(column -> column instanceof Column.MetadataColumn && column.isPersisted())
        .anyMatch(
            column ->
                ((Column.MetadataColumn) column)
                    .getMetadataKey()
                    .orElse(column.getName())
                    .equals(key));
  }

  public boolean namesChangelogMode() {
    return changelogMode.isPresent();
  }

  public Optional<WatermarkSpec> watermark() {
    return context.getCatalogTable().getResolvedSchema().getWatermarkSpecs().stream().findFirst();
  }

  /**
   * Creates a decoding format by name, other than the table's own instance. The option keys have no
   * prefix.
   */
  public DecodingFormat<DeserializationSchema<RowData>> format(
      String name, Map<String, String> options) {
    return FactoryUtil.discoverFactory(
            context.getClassLoader(), DeserializationFormatFactory.class, name)
        .createDecodingFormat(context, Configuration.fromMap(options));
  }

  /** As {@link #format}, for writing. */
  public EncodingFormat<SerializationSchema<RowData>> encodingFormat(
      String name, Map<String, String> options) {
    return FactoryUtil.discoverFactory(
            context.getClassLoader(), SerializationFormatFactory.class, name)
        .createEncodingFormat(context, Configuration.fromMap(options));
  }

  /** The keys of another format's options, without their prefix. */
  public Set<String> optionsOfFormat(String name) {
    return FactoryUtil.discoverFactory(
            context.getClassLoader(), DeserializationFormatFactory.class, name)
        .optionalOptions()
        .stream()
        .map(ConfigOption::key)
        .collect(Collectors.toCollection(TreeSet::new));
  }

  /** Whether the format packs several rows into one columnar event. */
  public boolean packsRows() {
    return knownFormat() == KnownFormat.ARROW;
  }

  /** The maximum size of an event in bytes, which also applies after decompression. */
  public int maxEventBytes() {
    return maxEventBytes;
  }

  String deleteField() {
    return deleteField;
  }

  public Kind kind() {
    return kind;
  }

  public KnownFormat knownFormat() {
    return KnownFormat.of(formatName);
  }

  public String formatName() {
    return formatName;
  }

  public DataType columns() {
    return columns;
  }

  /** All columns, including computed and metadata columns. */
  public List<Column> allColumns() {
    return context.getCatalogTable().getResolvedSchema().getColumns();
  }

  /** The physical columns. */
  public List<Column> storedColumns() {
    return context.getCatalogTable().getResolvedSchema().getColumns().stream()
        .filter(Column::isPhysical)
        .collect(Collectors.toList());
  }

  public RowType rowType() {
    return (RowType) columns.getLogicalType();
  }

  /** The index of the event-time column; -1 if there is none, or it is not a physical column. */
  public int timeColumn() {
    return timeColumn;
  }

  /** The indexes of the primary key's columns; empty without a key. */
  public List<Integer> primaryKey() {
    return primaryKey;
  }

  /**
   * The fields of an event: the columns, the two marks of any merge rule, and in an upsert table
   * the delete field.
   */
  public DataType eventFields() {
    if (kind != Kind.UPSERT) {
      return columns;
    }
    List<DataTypes.Field> fields = new ArrayList<>(DataType.getFields(columns));
    if (mergeRule.merges()) {
      fields.add(DataTypes.FIELD(MergeRule.WHOLE_FIELD, DataTypes.BOOLEAN()));
      fields.add(DataTypes.FIELD(MergeRule.COLUMNS_FIELD, DataTypes.STRING()));
    }
    fields.add(DataTypes.FIELD(deleteField, DataTypes.BOOLEAN()));
    return DataTypes.ROW(fields).notNull();
  }

  /** The key that keeps this table's rows in order, given {@code sink.routing-key.field.name}. */
  public Optional<RowKey> routingKey(Optional<String> named) {
    // Changes without a key still have to be read in order, so they all share the empty key.
    return named.isEmpty() && kind == Kind.APPEND
        ? Optional.empty()
        : Optional.of(new RowKey(rowType(), routingColumns(named)));
  }

  /** The columns of {@link #routingKey}. */
  public List<Integer> routingColumns(Optional<String> named) {
    if (named.isEmpty()) {
      return primaryKey;
    }
    List<String> buckets =
        context
            .getCatalogTable()
            .getDistribution()
            .map(TableDistribution::getBucketKeys)
            .orElse(List.of());
    List<Integer> key =
        buckets.isEmpty()
            ? columnsNamed(PravegaOptions.SINK_ROUTING_KEY, named.get())
            : buckets.stream().map(rowType()::getFieldIndex).collect(Collectors.toList());
    if (!primaryKey.isEmpty() && !primaryKey.containsAll(key)) {
      throw refusal(
          "%s is '%s', which is not part of the PRIMARY KEY, so a row's changes could be read out of order. Name key columns only, or leave it out.",
          buckets.isEmpty() ? "'sink.routing-key.field.name'" : "DISTRIBUTED BY", named.get());
    }
    return key;
  }

  /** The physical columns that an option lists. */
  public List<Integer> columnsNamed(ConfigOption<String> option, String list) {
    List<String> known = rowType().getFieldNames();
    List<String> names = known.contains(list) ? List.of(list) : OptionReader.items(list);
    List<Integer> indexes = new ArrayList<>();
    for (String name : names.isEmpty() ? List.of(list) : names) {
      int index = known.indexOf(known.contains(name) ? name : name.replaceAll("^`(.*)`$", "$1"));
      if (index < 0) {
        throw refusal(
            "'%s' names '%s', which is not a physical column. The table has: %s.",
            option.key(), name, String.join(", ", known));
      }
      indexes.add(index);
    }
    return indexes;
  }
}
