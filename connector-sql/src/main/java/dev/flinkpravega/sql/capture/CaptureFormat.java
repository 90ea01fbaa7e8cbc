package dev.flinkpravega.sql.capture;

import dev.flinkpravega.sql.schema.KnownFormat;
import dev.flinkpravega.sql.schema.TableShape;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.DataType;

/**
 * Creates the decoders of a table whose format is {@link KnownFormat#isChangeCapture change
 * capture}. Flink's format of the same name still checks the options, declares the metadata and
 * encodes rows.
 */
@Internal
public final class CaptureFormat {
  private final TableShape shape;
  private final Map<String, String> options;
  private final Map<String, DataType> metadata;
  private final Map<String, Encoding> encodings;
  private final boolean lenient;

  /**
   * Creates the format for a table.
   *
   * @param options the format's options, without their prefix
   * @param declared the metadata that Flink's format declares
   */
  public CaptureFormat(
      TableShape shape, Map<String, String> options, Map<String, DataType> declared) {
    this.shape = shape;
    this.options = options;
    lenient = Boolean.parseBoolean(options.get("ignore-parse-errors"));
    encodings = Encoding.parse(options.getOrDefault("encodings", ""), shape.rowType());
    metadata = new LinkedHashMap<>(declared);
    metadata.keySet().retainAll(envelope().metadataPaths().keySet());
  }

  public Map<String, DataType> metadata() {
    return metadata;
  }

  /** A decoder of rows that hold these columns and then this metadata. */
  public DeserializationSchema<RowData> decoder(
      DynamicTableSource.Context context, DataType columns, List<String> metadataKeys) {
    Envelope envelope = envelope();
    List<DataType> types = new ArrayList<>(columns.getChildren());
    List<ColumnReader> readers = new ArrayList<>();
    boolean[] neededBefore = new boolean[types.size()];
    for (DataTypes.Field column : DataType.getFields(columns)) {
      String name = column.getName();
      neededBefore[readers.size()] =
          !shape.changesGoByKey()
              || shape.primaryKey().contains(shape.rowType().getFieldIndex(name));
      readers.add(
          new ColumnReader(
              name, column.getDataType().getLogicalType(), encodings.get(name), lenient));
    }
    List<List<String>> paths = new ArrayList<>();
    for (String key : metadataKeys) {
      DataType type = Objects.requireNonNull(metadata.get(key));
      types.add(type);
      readers.add(new ColumnReader(key, type.getLogicalType(), null, lenient));
      paths.add(envelope.metadataPaths().get(key));
    }
    return new ChangeDecoder(
        envelope,
        readers,
        neededBefore,
        paths,
        lenient,
        context.createTypeInformation(DataTypes.ROW(types.toArray(new DataType[0])).notNull()));
  }

  private Envelope envelope() {
    boolean retracts = !shape.changesGoByKey() && !shape.changesAsRows();
    switch (shape.knownFormat()) {
      case DEBEZIUM_JSON:
        return new DebeziumEnvelope(retracts, shape.namesChangelogMode());
      case MAXWELL_JSON:
        return new MaxwellEnvelope(retracts);
      case CANAL_JSON:
        return new CanalEnvelope(retracts, options);
      case OGG_JSON:
        return new OggEnvelope(retracts, lenient);
      default:
        throw new IllegalArgumentException(shape.formatName() + " is not a change capture format.");
    }
  }
}
