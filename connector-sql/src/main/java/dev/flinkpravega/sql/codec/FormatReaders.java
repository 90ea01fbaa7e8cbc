package dev.flinkpravega.sql.codec;

import dev.flinkpravega.sql.PravegaOptions;
import dev.flinkpravega.sql.arrow.ArrowFormat;
import dev.flinkpravega.sql.capture.CaptureFormat;
import dev.flinkpravega.sql.json.StrictJson;
import dev.flinkpravega.sql.options.OptionReader;
import dev.flinkpravega.sql.schema.KnownFormat;
import dev.flinkpravega.sql.schema.TableShape;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.connector.format.DecodingFormat;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * Creates a format's decoder, wrapped in checks for what that Flink format would drop or misread.
 */
final class FormatReaders {
  private final TableShape shape;
  private final KnownFormat known;
  private final DecodingFormat<DeserializationSchema<RowData>> format;
  private final Map<String, String> options;
  private final @Nullable CaptureFormat capture;
  private final @Nullable ArrowFormat arrow;

  FormatReaders(
      TableShape shape,
      DecodingFormat<DeserializationSchema<RowData>> format,
      Map<String, String> tableOptions) {
    this.shape = shape;
    this.format = format;
    known = shape.knownFormat();
    arrow = shape.packsRows() ? new ArrowFormat(shape, tableOptions) : null;
    options =
        optionsOf(arrow == null ? shape.formatName() : KnownFormat.JSON.identifier(), tableOptions);
    capture =
        known.isChangeCapture()
            ? new CaptureFormat(shape, options, format.listReadableMetadata())
            : null;
    String encodings = PravegaOptions.DEBEZIUM_ENCODINGS.key();
    if (known != KnownFormat.DEBEZIUM_JSON && !tableOptions.getOrDefault(encodings, "").isBlank()) {
      throw OptionReader.refusal(
          "'%s' does not apply to format '%s'. Leave it out.", encodings, shape.formatName());
    }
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

  /** Whether the format may refuse an event that lacks a field. */
  boolean needsEveryField() {
    return !projects() || Boolean.parseBoolean(options.get("fail-on-missing-field"));
  }

  /** Whether the format would read the rest of a refused event as the start of the next event. */
  boolean keepsUnreadBytes() {
    return known == KnownFormat.OTHER_AVRO;
  }

  Map<String, DataType> metadata() {
    return capture == null ? format.listReadableMetadata() : capture.metadata();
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
    return ColumnTypes.codecOf(
        shape,
        projects() ? narrowed(fields, wanted) : fields,
        row -> reader(context, row, metadataKeys));
  }

  private DeserializationSchema<RowData> reader(
      DynamicTableSource.Context context, DataType fields, List<String> metadataKeys) {
    if (capture != null) {
      return capture.decoder(context, fields, metadataKeys);
    }
    if (arrow != null) {
      return arrow.decoder(fields);
    }
    if (known == KnownFormat.CSV) {
      return CsvReader.of(context, shape, fields, options);
    }
    // All scans of a table share the format, so set its metadata just before each use.
    if (!format.listReadableMetadata().isEmpty()) {
      format.applyReadableMetadata(metadataKeys);
    }
    DeserializationSchema<RowData> schema = format.createRuntimeDecoder(context, fields);
    if (known == KnownFormat.JSON) {
      return StrictJson.before(schema, (RowType) fields.getLogicalType(), options, false);
    }
    if (known == KnownFormat.AVRO && !"json".equalsIgnoreCase(options.get("encoding"))) {
      return new OneAvroRecord(schema, (RowType) fields.getLogicalType());
    }
    if (keepsUnreadBytes()) {
      return new WholeAvroEvent(schema, shape.formatName());
    }
    return known == KnownFormat.AVRO ? StrictJson.splitting(schema, options) : schema;
  }

  /**
   * Returns a row type of the wanted fields. They are nullable, because a deletion may hold only
   * the key.
   */
  private static DataType narrowed(DataType fields, List<Integer> wanted) {
    List<DataTypes.Field> all = DataType.getFields(fields);
    return DataTypes.ROW(
            wanted.stream()
                .map(all::get)
                .map(field -> DataTypes.FIELD(field.getName(), field.getDataType().nullable()))
                .collect(Collectors.toList()))
        .notNull();
  }
}
