package dev.flinkpravega.sql;

import dev.flinkpravega.source.EventDecoder;
import dev.flinkpravega.sql.json.JsonShortcut;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.Projection;
import org.apache.flink.table.connector.format.DecodingFormat;
import org.apache.flink.table.connector.format.ProjectableDecodingFormat;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;

/** Works out, for the columns that a query reads, what to ask of the format and of the event. */
final class TableDecoding {
  private static final List<String> FORMAT_PREFIXES = List.of("value.", "from_format.");

  /**
   * Formats that find fields by name, and so can decode only some. Others claim to and cannot: Avro
   * would read the wrong bytes, and CSV would stop noticing short lines.
   */
  private static final Set<String> PROJECTING_FORMATS =
      Set.of("json", "debezium-json", "pravega-registry");

  private final TableShape shape;
  private final DecodingFormat<DeserializationSchema<RowData>> format;
  private final Map<String, String> tableOptions;

  TableDecoding(
      TableShape shape,
      DecodingFormat<DeserializationSchema<RowData>> format,
      Map<String, String> tableOptions) {
    this.tableOptions = tableOptions;
    this.shape = shape;
    this.format = format;
  }

  TableShape shape() {
    return shape;
  }

  ChangelogMode changes() {
    // On Flink 2, upsert() also says that a deletion may hold only the key, as other writers' do.
    return shape.kind() == TableShape.Kind.UPSERT
        ? ChangelogMode.upsert()
        : format.getChangelogMode();
  }

  Map<String, DataType> metadata() {
    Map<String, DataType> types = new LinkedHashMap<>();
    for (String prefix : FORMAT_PREFIXES) {
      format.listReadableMetadata().forEach((key, type) -> types.put(prefix + key, type));
    }
    for (EventMetadata metadata : EventMetadata.values()) {
      types.put(metadata.key(), metadata.type());
    }
    return types;
  }

  /** The type of rows that hold these physical columns and then this metadata. */
  DataType rowType(List<Integer> columns, List<String> metadataKeys) {
    List<DataType> types = new ArrayList<>();
    columns.forEach(column -> types.add(shape.columns().getChildren().get(column)));
    metadataKeys.forEach(key -> types.add(metadata().get(key)));
    return DataTypes.ROW(types.toArray(new DataType[0])).notNull();
  }

  /** A decoder of rows that hold these physical columns and then this metadata. */
  EventDecoder<RowData> decoder(
      DynamicTableSource.Context context, List<Integer> columns, List<String> metadataKeys) {
    RowDecoder decoder = decoder(context, columns, metadataKeys, false);
    if (shape.kind() == TableShape.Kind.UPSERT) {
      // Formats that go by position refuse an event without the delete field, which is an upsert.
      decoder = decoder(context, columns, metadataKeys, true).orElse(decoder);
    }
    return shape.formatName().contains("avro") ? new RenewingDecoder(decoder) : decoder;
  }

  private RowDecoder decoder(
      DynamicTableSource.Context context,
      List<Integer> columns,
      List<String> metadataKeys,
      boolean withDeleteField) {
    DataType fields = withDeleteField ? shape.eventFields() : shape.columns();
    int fieldCount = fields.getChildren().size();
    boolean projects =
        format instanceof ProjectableDecodingFormat
            && PROJECTING_FORMATS.contains(shape.formatName());

    // The format's rows hold these fields, and then the metadata that it is asked for.
    List<Integer> decoded =
        (projects ? columns.stream().distinct() : IntStream.range(0, fieldCount).boxed())
            .collect(Collectors.toCollection(ArrayList::new));
    if (projects && withDeleteField) {
      decoded.add(fieldCount - 1);
    }
    List<String> formatKeys =
        metadataKeys.stream()
            .flatMap(key -> formatKey(key).stream())
            .distinct()
            .collect(Collectors.toList());
    // All scans of a table share the format, so it is told just before each use.
    if (!format.listReadableMetadata().isEmpty()) {
      format.applyReadableMetadata(formatKeys);
    }
    DeserializationSchema<RowData> schema =
        projects
            ? projecting(context, fields, decoded)
            : format.createRuntimeDecoder(context, fields);

    TypeInformation<RowData> type = context.createTypeInformation(rowType(columns, metadataKeys));
    boolean upsert = shape.kind() == TableShape.Kind.UPSERT;
    if (!upsert && decoded.equals(columns) && formatKeys.size() == metadataKeys.size()) {
      return RowDecoder.direct(schema, type);
    }
    List<RowDecoder.Column> result = new ArrayList<>();
    for (int column : columns) {
      result.add(field(fields.getChildren().get(column), decoded.indexOf(column)));
    }
    for (String key : metadataKeys) {
      DataType metadataType = Objects.requireNonNull(metadata().get(key));
      result.add(
          formatKey(key)
              .map(formatKey -> field(metadataType, decoded.size() + formatKeys.indexOf(formatKey)))
              .orElseGet(() -> position(EventMetadata.withKey(key).orElseThrow())));
    }
    return RowDecoder.rearranging(
        schema, result, change(upsert, withDeleteField ? decoded.size() - 1 : -1), type);
  }

  private DeserializationSchema<RowData> projecting(
      DynamicTableSource.Context context, DataType fields, List<Integer> wanted) {
    int[][] paths = wanted.stream().map(i -> new int[] {i}).toArray(int[][]::new);
    DeserializationSchema<RowData> schema =
        ((ProjectableDecodingFormat<DeserializationSchema<RowData>>) format)
            .createRuntimeDecoder(context, fields, paths);
    if (!shape.formatName().equals("json")) {
      return schema;
    }
    return JsonShortcut.before(
        schema, (RowType) Projection.of(paths).project(fields.getLogicalType()), tableOptions);
  }

  private static RowDecoder.Change change(boolean upsert, int deleteField) {
    if (!upsert) {
      return RowData::getRowKind;
    }
    return row ->
        deleteField >= 0 && !row.isNullAt(deleteField) && row.getBoolean(deleteField)
            ? RowKind.DELETE
            : RowKind.UPDATE_AFTER;
  }

  private static RowDecoder.Column field(DataType type, int index) {
    // A deletion may hold NULL in a NOT NULL column.
    RowData.FieldGetter getter = RowData.createFieldGetter(type.getLogicalType().copy(true), index);
    return (row, event) -> getter.getFieldOrNull(row);
  }

  private static RowDecoder.Column position(EventMetadata metadata) {
    return (row, event) -> metadata.of(event);
  }

  private static Optional<String> formatKey(String metadataKey) {
    return FORMAT_PREFIXES.stream()
        .filter(metadataKey::startsWith)
        .map(prefix -> metadataKey.substring(prefix.length()))
        .findFirst();
  }
}
