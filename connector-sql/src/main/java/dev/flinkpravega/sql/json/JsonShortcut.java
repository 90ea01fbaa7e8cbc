package dev.flinkpravega.sql.json;

import java.io.IOException;
import java.util.Map;
import java.util.Set;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.Collector;
import org.jspecify.annotations.Nullable;

/**
 * A fast path in front of Flink's JSON format, which takes most of a read's time. It decodes
 * ordinary events itself: one well-formed object whose values suit their columns. It passes every
 * other event to the format, which thus handles all errors and lenient parsing. Both give the same
 * rows.
 */
@Internal
public final class JsonShortcut implements DeserializationSchema<RowData> {
  private static final long serialVersionUID = 1L;

  /** Below Jackson's limit on the length of a string. */
  private static final int MAX_EVENT_BYTES = 4 << 20;

  private static final String TIMESTAMP_FORMAT = "json.timestamp-format.standard";
  private static final String FAIL_ON_MISSING = "json.fail-on-missing-field";

  /** Any other option of the format, such as one from a later Flink, turns the shortcut off. */
  private static final Set<String> UNDERSTOOD =
      Set.of(TIMESTAMP_FORMAT, FAIL_ON_MISSING, "json.ignore-parse-errors");

  private final DeserializationSchema<RowData> format;
  private final JsonObject object;

  private JsonShortcut(
      DeserializationSchema<RowData> format, RowType row, Map<String, String> options) {
    this.format = format;
    char timeSeparator = options.getOrDefault(TIMESTAMP_FORMAT, "SQL").equals("SQL") ? ' ' : 'T';
    object = new JsonObject(row, timeSeparator, Boolean.parseBoolean(options.get(FAIL_ON_MISSING)));
  }

  /** Returns the format itself if these columns or these table options rule the shortcut out. */
  public static DeserializationSchema<RowData> before(
      DeserializationSchema<RowData> format, RowType row, Map<String, String> tableOptions) {
    boolean understood =
        tableOptions.keySet().stream()
            .filter(
                key ->
                    key.startsWith("json.")
                        && !key.startsWith("json.encode.")
                        && !key.startsWith("json.map-null-key."))
            .allMatch(UNDERSTOOD::contains);
    return understood && JsonValue.supports(row)
        ? new JsonShortcut(format, row, tableOptions)
        : format;
  }

  @Override
  public void open(InitializationContext context) throws Exception {
    format.open(context);
  }

  @Override
  public void deserialize(byte[] event, Collector<RowData> out) throws IOException {
    RowData row = ordinaryRow(event);
    if (row == null) {
      format.deserialize(event, out);
    } else {
      out.collect(row);
    }
  }

  @Override
  public RowData deserialize(byte[] event) throws IOException {
    RowData row = ordinaryRow(event);
    return row == null ? format.deserialize(event) : row;
  }

  @Override
  public boolean isEndOfStream(RowData row) {
    return false;
  }

  @Override
  public TypeInformation<RowData> getProducedType() {
    return format.getProducedType();
  }

  @Nullable RowData ordinaryRow(byte[] event) {
    JsonCursor json = new JsonCursor(event);
    RowData row = event.length > MAX_EVENT_BYTES ? null : object.read(json);
    return row != null && json.atEnd() ? row : null;
  }
}
