package dev.flinkpravega.sql.codec;

import dev.flinkpravega.flink.table.TableInternals;
import dev.flinkpravega.source.EventDecoder;
import dev.flinkpravega.sql.options.OptionReader;
import dev.flinkpravega.sql.schema.RowRules;
import dev.flinkpravega.sql.schema.TableShape;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.format.DecodingFormat;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/**
 * Builds a table's decoders, and decides which fields and metadata a query needs from each event.
 */
@Internal
public final class TableDecoding {
  private static final List<String> FORMAT_PREFIXES = List.of("value.", "from_format.");

  /** The metadata keys for {@link TableShape#markFields}, in a table that shows events unmerged. */
  public static final List<String> MARKS = List.of("whole_row", "written_columns");

  private final TableShape shape;
  private final DecodingFormat<DeserializationSchema<RowData>> format;
  private final FormatReaders readers;
  private final DataType columnTypes;
  private final @Nullable EventSnapshots snapshots;

  public TableDecoding(
      TableShape shape,
      DecodingFormat<DeserializationSchema<RowData>> format,
      Map<String, String> tableOptions) {
    this(shape, format, new FormatReaders(shape, format, tableOptions), shape.columns(), null);
  }

  private TableDecoding(
      TableShape shape,
      DecodingFormat<DeserializationSchema<RowData>> format,
      FormatReaders readers,
      DataType columnTypes,
      @Nullable EventSnapshots snapshots) {
    this.snapshots = snapshots;
    this.shape = shape;
    this.format = format;
    this.readers = readers;
    this.columnTypes = columnTypes;
  }

  /** Returns a decoding of columns that lack some nested fields. Only for an insert-only table. */
  TableDecoding withFields(DataType narrowed) {
    return new TableDecoding(shape, format, readers, narrowed, snapshots);
  }

  /** Returns a decoding for {@code name$changes}, which adds the metadata of snapshots. */
  public TableDecoding withSnapshots(EventSnapshots finder) {
    return new TableDecoding(shape, format, readers, columnTypes, finder);
  }

  public boolean showsHistory() {
    return snapshots != null;
  }

  public TableShape shape() {
    return shape;
  }

  public ChangelogMode changes() {
    if (shape.changesAsRows()) {
      return ChangelogMode.insertOnly();
    } else if (shape.merges()) {
      return ChangelogMode.all();
    }

    // On Flink 2, upsert() also declares key-only deletions, which other writers may produce.
    return shape.changesGoByKey() ? ChangelogMode.upsert() : format.getChangelogMode();
  }

  public Map<String, DataType> metadata() {
    Map<String, DataType> types = new LinkedHashMap<>();
    for (String prefix : FORMAT_PREFIXES) {
      readers.metadata().forEach((key, type) -> types.put(prefix + key, type));
    }
    for (EventMetadata metadata : EventMetadata.values()) {
      types.put(metadata.key(), metadata.type());
    }
    for (int i = 0; !shape.merges() && i < shape.markFields().size(); i++) {
      types.put(MARKS.get(i), shape.eventFields().getChildren().get(shape.markFields().get(i)));
    }
    if (snapshots != null) {
      types.putAll(new TreeMap<>(EventSnapshots.METADATA));
    }
    return types;
  }

  /** Refuses a column of a type that the format cannot hold. */
  public void checkColumns() {
    if (ColumnTypes.isDecidedByType(shape.knownFormat())) {
      List<Integer> all =
          IntStream.range(0, shape.rowType().getFieldCount()).boxed().collect(Collectors.toList());
      readers.reader(TableInternals.decodingContext(), columnTypes, all, List.of());
    }
  }

  /** The type of rows that hold these physical columns and then this metadata. */
  public DataType rowType(List<Integer> columns, List<String> metadataKeys) {
    return rowType(columns, metadataKeys, List.of());
  }

  /** As {@link #rowType(List, List)}, with further fields of the event at the end. */
  public DataType rowType(List<Integer> columns, List<String> metadataKeys, List<Integer> further) {
    List<DataType> types = new ArrayList<>();
    columns.forEach(column -> types.add(columnTypes.getChildren().get(column)));
    metadataKeys.forEach(key -> types.add(metadata().get(key)));
    further.forEach(field -> types.add(shape.eventFields().getChildren().get(field)));
    return DataTypes.ROW(types.toArray(new DataType[0])).notNull();
  }

  /**
   * Returns a decoder of the changes of a table with a merge rule, laid out as by {@link #rowType}.
   */
  public EventDecoder<RowData> changeDecoder(
      List<Integer> columns, List<String> metadataKeys, List<Integer> further) {
    return decoder(columns, metadataKeys, further, true, true);
  }

  /**
   * Returns a decoder of rows that hold these physical columns and then this metadata. Under a
   * merge rule the rows may be unmerged parts.
   */
  public EventDecoder<RowData> decoder(List<Integer> columns, List<String> metadataKeys) {
    if (metadataKeys.contains(EventMetadata.ROW_KIND.key())
        && !shape.onlyInserts()
        && !shape.changesGoByKey()) {
      throw OptionReader.refusal(
          "Metadata 'row_kind' differs between a row and its retraction, so Flink could not match"
              + " the two. Set 'scan.changelog-as-rows' = 'true', or declare a PRIMARY KEY.");
    }
    boolean upsert = shape.kind() == TableShape.Kind.UPSERT;
    RowDecoder decoder = decoder(columns, metadataKeys, List.of(), upsert, true);
    if (upsert && readers.needsEveryField()) {
      // An event without the delete field is an upsert, but this format would refuse it.
      decoder = decoder.orElse(decoder(columns, metadataKeys, List.of(), false, true));
    }
    EventDecoder<RowData> whole =
        readers.keepsUnreadBytes() ? new RenewingDecoder(decoder) : decoder;
    if (WithoutNulls.suits(shape)) {
      whole =
          new WithoutNulls(shape, decoder(columns, metadataKeys, List.of(), false, false), whole);
    }
    return snapshots == null ? whole : snapshots.withoutCopies(whole);
  }

  /**
   * Returns a decoder of a compaction's copies in a table with a merge rule. Copies are known to be
   * valid, so the columns that the query does not read are not checked.
   */
  public EventDecoder<RowData> copyDecoder(List<Integer> columns, List<String> metadataKeys) {
    return decoder(columns, metadataKeys, List.of(), shape.sequenceColumn() >= 0, false);
  }

  /** Adds the check that a computed event time is not NULL, if the scan has watermarks. */
  public EventDecoder<RowData> withTime(
      EventDecoder<RowData> decoder, @Nullable WatermarkStrategy<RowData> watermarks) {
    return watermarks == null ? decoder : ComputedTime.required(decoder, shape, watermarks);
  }

  private RowDecoder decoder(
      List<Integer> columns,
      List<String> metadataKeys,
      List<Integer> further,
      boolean withDeleteField,
      boolean withRules) {
    DynamicTableSource.Context context = TableInternals.decodingContext();
    DataType fields = withDeleteField ? shape.eventFields() : columnTypes;
    int fieldCount = fields.getChildren().size();

    // The format's rows hold these fields, followed by the requested metadata. A column with a rule
    // is decoded even if the query does not read it: the planner may have dropped it because it
    // relies on the rule, as in COUNT(id) or WHERE id IS NOT NULL.
    Stream<Integer> checked = withRules ? RowRules.columnsWithRules(shape) : Stream.empty();
    Stream<Integer> marks = metadataKeys.stream().filter(MARKS::contains).map(this::markField);
    List<Integer> decoded =
        (readers.projects()
                ? Stream.of(columns.stream(), further.stream(), marks, checked)
                    .flatMap(part -> part)
                    .distinct()
                : IntStream.range(0, fieldCount).boxed())
            .collect(Collectors.toCollection(ArrayList::new));
    if (readers.projects() && withDeleteField) {
      decoded.add(fieldCount - 1);
    }
    List<String> formatKeys =
        metadataKeys.stream()
            .flatMap(key -> formatKey(key).stream())
            .distinct()
            .collect(Collectors.toList());
    List<LogicalType> types = new ArrayList<>();
    decoded.forEach(field -> types.add(fields.getChildren().get(field).getLogicalType()));
    formatKeys.forEach(
        key -> types.add(Objects.requireNonNull(readers.metadata().get(key)).getLogicalType()));

    List<RowDecoder.Column> result = new ArrayList<>();
    for (int column : columns) {
      result.add(field(types, decoded.indexOf(column)));
    }
    for (String key : metadataKeys) {
      result.add(
          formatKey(key)
              .map(formatKey -> decoded.size() + formatKeys.indexOf(formatKey))
              .or(
                  () ->
                      Optional.of(key)
                          .filter(MARKS::contains)
                          .map(this::markField)
                          .map(decoded::indexOf))
              .map(index -> field(types, index))
              .orElseGet(
                  () ->
                      EventMetadata.withKey(key)
                          .map(TableDecoding::position)
                          .orElseGet(() -> snapshot(key))));
    }
    further.forEach(index -> result.add(field(types, decoded.indexOf(index))));
    return new RowDecoder(
        readers.reader(context, fields, decoded, formatKeys),
        changes(decoded, withDeleteField),
        new RowRules(shape, withRules || shape.merges() ? decoded : List.of(), types),
        shape.changesAsRows(),
        decoded.equals(columns) && formatKeys.size() == metadataKeys.size() ? null : result,
        context.createTypeInformation(rowType(columns, metadataKeys, further)));
  }

  private int markField(String metadataKey) {
    return shape.markFields().get(MARKS.indexOf(metadataKey));
  }

  private RowDecoder.@Nullable Changes changes(List<Integer> decoded, boolean withDeleteField) {
    if (shape.kind() == TableShape.Kind.UPSERT) {
      return Upserts.byDeleteField(withDeleteField ? decoded.size() - 1 : -1);
    }
    return shape.changesGoByKey() ? Upserts.ofChangelog(shape, decoded) : null;
  }

  private static RowDecoder.Column field(List<LogicalType> types, int index) {
    RowData.FieldGetter getter = RowData.createFieldGetter(types.get(index).copy(true), index);
    return (row, event) -> getter.getFieldOrNull(row);
  }

  private static RowDecoder.Column position(EventMetadata metadata) {
    return (row, event) -> metadata.of(event, row.getRowKind());
  }

  private RowDecoder.Column snapshot(String key) {
    EventSnapshots finder = Objects.requireNonNull(snapshots);
    return (row, event) -> finder.metadata(key, event);
  }

  private static Optional<String> formatKey(String metadataKey) {
    return FORMAT_PREFIXES.stream()
        .filter(metadataKey::startsWith)
        .map(prefix -> metadataKey.substring(prefix.length()))
        .findFirst();
  }
}
