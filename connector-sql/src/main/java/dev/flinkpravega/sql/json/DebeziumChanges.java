package dev.flinkpravega.sql.json;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.MappingIterator;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.flinkpravega.flink.FlinkInternals;
import dev.flinkpravega.sql.schema.RecordsReader;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.data.GenericMapData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.DataType;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.Collector;
import org.jspecify.annotations.Nullable;

/**
 * Reads Debezium's JSON envelopes as changes. Flink's own decoder refuses what Postgres sends by
 * default: tombstones, and updates without the row before.
 */
@Internal
public final class DebeziumChanges extends RecordsReader {
  /** The keys of Flink's format, which gives their types. */
  public static final List<String> METADATA =
      List.of(
          "schema",
          "ingestion-timestamp",
          "source.timestamp",
          "source.database",
          "source.schema",
          "source.table",
          "source.properties");

  private static final long serialVersionUID = 1L;
  private static final ObjectMapper TREES = new ObjectMapper();
  private static final StringData UNAVAILABLE =
      StringData.fromString("__debezium_unavailable_value");
  private static final int BEFORE = 0;
  private static final int AFTER = 1;
  private static final int OP = 2;
  private static final int PAYLOAD = 3;

  private final String[] columns;
  private final String[] metadata;
  private final int sourceField;
  private final boolean byKey;
  private final boolean lenient;

  /**
   * @param json makes a reader of JSON records of the given type
   * @param options the format's, without their prefix
   * @param byKey whether an update needs no row before
   */
  public DebeziumChanges(
      Function<DataType, DeserializationSchema<RowData>> json,
      DataType row,
      List<String> metadata,
      Map<String, String> options,
      boolean byKey) {
    super(json.apply(envelope(row, metadata, true)));
    columns = DataType.getFieldNames(row).toArray(new String[0]);
    this.metadata = metadata.toArray(new String[0]);
    sourceField = DataType.getFieldNames(envelope(row, metadata, true)).indexOf("source");
    this.byKey = byKey;
    lenient = StrictJson.isLenient(options);
  }

  /** A change stands at the top, or with its schema in "payload". Both have the same positions. */
  private static DataType envelope(DataType row, List<String> metadata, boolean top) {
    List<DataTypes.Field> fields = new ArrayList<>();
    fields.add(DataTypes.FIELD("before", row.nullable()));
    fields.add(DataTypes.FIELD("after", row.nullable()));
    fields.add(DataTypes.FIELD("op", DataTypes.STRING()));
    fields.add(
        DataTypes.FIELD("payload", top ? envelope(row, metadata, false) : DataTypes.STRING()));
    if (!metadata.isEmpty()) {
      fields.add(DataTypes.FIELD("ts_ms", DataTypes.BIGINT()));
      fields.add(DataTypes.FIELD("source", DataTypes.MAP(DataTypes.STRING(), DataTypes.STRING())));
    }
    if (metadata.contains("schema")) {
      fields.add(DataTypes.FIELD("schema", DataTypes.STRING()));
    }
    return DataTypes.ROW(fields).notNull();
  }

  @Override
  public void deserialize(byte[] event, Collector<RowData> out) throws IOException {
    JsonCursor json = new JsonCursor(event);
    if (json.take("null") && json.atEnd()) {
      return;
    }
    List<RowData> envelopes = new ArrayList<>(1);
    format.deserialize(event, FlinkInternals.collectingInto(envelopes));
    for (int i = 0; i < envelopes.size(); i++) {
      GenericRowData top = (GenericRowData) envelopes.get(i);
      GenericRowData change = top.isNullAt(PAYLOAD) ? top : (GenericRowData) top.getField(PAYLOAD);
      if (!change.isNullAt(OP)) {
        collect(top, change, out);
      } else if (!lenient && !isTombstone(event, i)) {
        throw new IOException("The event is no change of Debezium's: it has no \"op\".");
      }
    }
  }

  private static boolean isTombstone(byte[] event, int record) throws IOException {
    try (MappingIterator<JsonNode> records = TREES.readerFor(JsonNode.class).readValues(event)) {
      List<JsonNode> all = records.readAll();
      return record < all.size() && all.get(record).path("payload").isNull();
    }
  }

  private void collect(GenericRowData top, GenericRowData change, Collector<RowData> out)
      throws IOException {
    String op = change.getString(OP).toString();
    switch (op) {
      case "c":
      case "r":
        out.collect(row(RowKind.INSERT, AFTER, top, change));
        break;
      case "u":
        if (!byKey || !change.isNullAt(BEFORE)) {
          out.collect(row(RowKind.UPDATE_BEFORE, BEFORE, top, change));
        }
        out.collect(row(RowKind.UPDATE_AFTER, AFTER, top, change));
        break;
      case "d":
        out.collect(row(RowKind.DELETE, BEFORE, top, change));
        break;
      case "m": // A message in the database's log, which changes no row.
        break;
      default:
        if (!lenient) {
          throw new IOException("The change has \"op\" '" + op + "', which names no row.");
        }
    }
  }

  private RowData row(RowKind kind, int image, GenericRowData top, GenericRowData change)
      throws IOException {
    GenericRowData values = (GenericRowData) change.getField(image);
    if (values == null) {
      throw new IOException(
          kind != RowKind.UPDATE_BEFORE
              ? "The change has no \"" + (image == BEFORE ? "before" : "after") + "\"."
              : "The update has no \"before\". Declare a PRIMARY KEY and leave"
                  + " 'scan.changelog-mode' out, or set the database table's REPLICA IDENTITY to"
                  + " FULL.");
    }
    GenericRowData row = new GenericRowData(kind, columns.length + metadata.length);
    for (int i = 0; i < columns.length; i++) {
      Object value = values.getField(i);
      if (value instanceof StringData && (image == AFTER || !byKey) && UNAVAILABLE.equals(value)) {
        throw new IOException(
            "Postgres left out the large value of column '"
                + columns[i]
                + "'. Set the database table's REPLICA IDENTITY to FULL.");
      }
      row.setField(i, value);
    }
    for (int i = 0; i < metadata.length; i++) {
      row.setField(columns.length + i, metadata(metadata[i], top, change));
    }
    return row;
  }

  private @Nullable Object metadata(String key, GenericRowData top, GenericRowData change) {
    GenericMapData source = (GenericMapData) change.getField(sourceField);
    switch (key) {
      case "schema":
        return top.getField(sourceField + 1);
      case "ingestion-timestamp":
        return time(change.getField(sourceField - 1));
      case "source.timestamp":
        return time(property(source, "ts_ms"));
      case "source.database":
        return property(source, "db");
      case "source.schema":
        return property(source, "schema");
      case "source.table":
        return property(source, "table");
      default:
        return source;
    }
  }

  private static @Nullable Object property(@Nullable GenericMapData source, String name) {
    return source == null ? null : source.get(StringData.fromString(name));
  }

  private static @Nullable TimestampData time(@Nullable Object millis) {
    return millis == null ? null : TimestampData.fromEpochMillis(Long.parseLong(millis.toString()));
  }
}
