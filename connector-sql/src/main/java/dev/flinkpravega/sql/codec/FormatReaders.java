package dev.flinkpravega.sql.codec;

import dev.flinkpravega.sql.json.DebeziumChanges;
import dev.flinkpravega.sql.json.StrictJson;
import dev.flinkpravega.sql.schema.KnownFormat;
import dev.flinkpravega.sql.schema.TableShape;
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
  private final TableShape shape;
  private final KnownFormat known;
  private final DecodingFormat<DeserializationSchema<RowData>> format;
  private final Map<String, String> options;

  FormatReaders(
      TableShape shape,
      DecodingFormat<DeserializationSchema<RowData>> format,
      Map<String, String> tableOptions) {
    this.shape = shape;
    this.format = format;
    known = shape.knownFormat();
    options = optionsOf(shape.formatName(), tableOptions);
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
    return known.projects();
  }

  /** Whether an event that lacks a field may be refused. */
  boolean needsEveryField() {
    return !projects() || Boolean.parseBoolean(options.get("fail-on-missing-field"));
  }

  /** Whether the rest of a refused event would be taken for the start of the next. */
  boolean keepsUnreadBytes() {
    return known == KnownFormat.OTHER_AVRO;
  }

  Map<String, DataType> metadata() {
    Map<String, DataType> types = new LinkedHashMap<>(format.listReadableMetadata());
    if (known == KnownFormat.DEBEZIUM_JSON) {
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
    if (known == KnownFormat.CSV) {
      return CsvReader.of(context, shape, fields, options);
    }
    // All scans of a table share the format, so it is told just before each use.
    if (!format.listReadableMetadata().isEmpty()) {
      format.applyReadableMetadata(metadataKeys);
    }
    DeserializationSchema<RowData> schema = format.createRuntimeDecoder(context, fields);
    if (known == KnownFormat.AVRO && !"json".equalsIgnoreCase(options.get("encoding"))) {
      return new OneAvroRecord(schema, (RowType) fields.getLogicalType());
    }
    if (keepsUnreadBytes()) {
      return new WholeAvroEvent(schema);
    }
    return known == KnownFormat.AVRO || known == KnownFormat.OTHER_JSON_CHANGES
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
    if (known == KnownFormat.DEBEZIUM_JSON) {
      Map<String, String> shared = new HashMap<>(options);
      shared.keySet().retainAll(Set.of("ignore-parse-errors", "timestamp-format.standard"));
      return new DebeziumChanges(
          envelope ->
              json(shape.format(KnownFormat.JSON.identifier(), shared), context, envelope, shared),
          row,
          metadataKeys,
          options,
          shape.changesGoByKey() || shape.changesAsRows());
    }
    return known == KnownFormat.JSON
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
