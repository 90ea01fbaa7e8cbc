package dev.flinkpravega.sql;

import dev.flinkpravega.sql.json.DebeziumChanges;
import dev.flinkpravega.sql.json.StrictJson;
import dev.flinkpravega.sql.registry.RegistryOptions;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.connector.format.DecodingFormat;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.RowType;

/** Knows what each of Flink's formats would drop or misread, and puts a guard before it. */
final class FormatReaders {
  private static final String JSON = "json";
  private static final String DEBEZIUM = "debezium-json";
  private static final String AVRO = "avro";
  private static final String CSV = "csv";

  /**
   * Formats that find fields by name, and so can decode only some. Others claim to and cannot: Avro
   * would read the wrong bytes, and CSV would stop noticing short lines.
   */
  private static final Set<String> BY_NAME = Set.of(JSON, DEBEZIUM, RegistryOptions.FORMAT_NAME);

  private static final Set<String> OTHER_JSON = Set.of("canal-json", "maxwell-json", "ogg-json");

  private final TableShape shape;
  private final String name;
  private final DecodingFormat<DeserializationSchema<RowData>> format;
  private final Map<String, String> options;

  FormatReaders(
      TableShape shape,
      DecodingFormat<DeserializationSchema<RowData>> format,
      Map<String, String> tableOptions) {
    this.shape = shape;
    this.format = format;
    name = shape.formatName();
    options = optionsOf(name, tableOptions);
  }

  /** The format's options, without their prefix. */
  static Map<String, String> optionsOf(String format, Map<String, String> tableOptions) {
    Map<String, String> options = new HashMap<>();
    tableOptions.forEach(
        (key, value) -> {
          if (key.startsWith(format + ".")) {
            options.put(key.substring(format.length() + 1), value);
          }
        });
    return options;
  }

  boolean projects() {
    return BY_NAME.contains(name);
  }

  /** Whether an event that lacks a field may be refused. */
  boolean needsEveryField() {
    return !projects() || Boolean.parseBoolean(options.get("fail-on-missing-field"));
  }

  /** Whether the rest of a refused event would be taken for the start of the next. */
  boolean keepsUnreadBytes() {
    return name.contains(AVRO) && !name.equals(AVRO);
  }

  Map<String, DataType> metadata() {
    Map<String, DataType> types = new LinkedHashMap<>(format.listReadableMetadata());
    if (name.equals(DEBEZIUM)) {
      types.keySet().retainAll(DebeziumChanges.METADATA);
    }
    return types;
  }

  /**
   * A reader of rows that hold the wanted fields and then this metadata. Unless the format {@link
   * #projects}, all fields must be wanted, in their order.
   */
  DeserializationSchema<RowData> reader(
      DynamicTableSource.Context context,
      DataType fields,
      List<Integer> wanted,
      List<String> metadataKeys) {
    if (projects()) {
      return byName(context, narrowed(fields, wanted), metadataKeys);
    }
    if (name.equals(CSV)) {
      return CsvReader.of(context, shape, fields, options);
    }
    // All scans of a table share the format, so it is told just before each use.
    if (!format.listReadableMetadata().isEmpty()) {
      format.applyReadableMetadata(metadataKeys);
    }
    DeserializationSchema<RowData> schema = format.createRuntimeDecoder(context, fields);
    if (name.equals(AVRO) && !JSON.equalsIgnoreCase(options.get("encoding"))) {
      return new OneAvroRecord(schema, (RowType) fields.getLogicalType());
    }
    return name.equals(AVRO) || OTHER_JSON.contains(name)
        ? StrictJson.splitting(schema, options)
        : schema;
  }

  /** Its fields are nullable, because a deletion may hold only the key. */
  private static DataType narrowed(DataType fields, List<Integer> wanted) {
    List<DataTypes.Field> all = DataType.getFields(fields);
    return DataTypes.ROW(
            wanted.stream()
                .map(all::get)
                .map(field -> DataTypes.FIELD(field.getName(), field.getDataType().nullable()))
                .collect(Collectors.toList()))
        .notNull();
  }

  private DeserializationSchema<RowData> byName(
      DynamicTableSource.Context context, DataType row, List<String> metadataKeys) {
    if (name.equals(DEBEZIUM)) {
      Map<String, String> shared = new HashMap<>(options);
      shared.keySet().retainAll(Set.of("ignore-parse-errors", "timestamp-format.standard"));
      return new DebeziumChanges(
          envelope -> json(shape.format(JSON, shared), context, envelope, shared),
          row,
          metadataKeys,
          options,
          shape.changesGoByKey());
    }
    return name.equals(JSON)
        ? json(format, context, row, options)
        : format.createRuntimeDecoder(context, row);
  }

  private static DeserializationSchema<RowData> json(
      DecodingFormat<DeserializationSchema<RowData>> json,
      DynamicTableSource.Context context,
      DataType row,
      Map<String, String> options) {
    return StrictJson.before(
        json.createRuntimeDecoder(context, row), (RowType) row.getLogicalType(), options, false);
  }
}
