package dev.flinkpravega.sql.json;

import dev.flinkpravega.arrow.ArrowEvent;
import dev.flinkpravega.sql.schema.RecordsReader;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.Collector;

/** Reads every record of a JSON event, and refuses values that Flink's format would misread. */
@Internal
public final class StrictJson extends RecordsReader {
  /** The column type for a JSON number of unknown precision and scale. */
  public static final DecimalType ANY_NUMBER = JsonRecords.ANY_NUMBER;

  private static final long serialVersionUID = 1L;

  private final JsonRecords records;
  private final RowType row;

  private StrictJson(DeserializationSchema<RowData> format, JsonRecords records, RowType row) {
    super(format);
    this.row = row;
    this.records = records;
  }

  /**
   * Wraps Flink's {@code json} format. Ordinary events take {@link JsonShortcut}, which parses them
   * once. Only the others are parsed twice, here and then by the format.
   *
   * @param options the format's options, without their prefix
   * @param exactNumbers whether to refuse a number that {@link #ANY_NUMBER} would round
   */
  public static DeserializationSchema<RowData> before(
      DeserializationSchema<RowData> json,
      RowType row,
      Map<String, String> options,
      boolean exactNumbers) {
    Map<String, String> prefixed = new HashMap<>();
    options.forEach((key, value) -> prefixed.put("json." + key, value));
    return JsonShortcut.before(
        new StrictJson(json, new JsonRecords(row, isLenient(options), exactNumbers), row),
        row,
        prefixed);
  }

  /** Wraps a format with its own JSON layout, and passes it each record of an event unchanged. */
  public static DeserializationSchema<RowData> splitting(
      DeserializationSchema<RowData> format, Map<String, String> options) {
    JsonRecords records = new JsonRecords(null, isLenient(options), false);
    return new RecordsReader(format) {
      private static final long serialVersionUID = 1L;

      @Override
      public void deserialize(byte[] event, Collector<RowData> out) throws IOException {
        JsonCursor json = new JsonCursor(event);
        if (json.skipValue() && json.atEnd()) {
          format.deserialize(event, out);
        } else {
          readEach(records, event, format, out);
        }
      }
    };
  }

  private static boolean isLenient(Map<String, String> options) {
    return Boolean.parseBoolean(options.get("ignore-parse-errors"));
  }

  @Override
  public void deserialize(byte[] event, Collector<RowData> out) throws IOException {
    // With 'ignore-parse-errors', the format would silently skip all rows of an Arrow event.
    if (ArrowEvent.isArrow(event)) {
      throw new IOException(
          "It holds Arrow columns, not JSON. Read it with 'format' = 'pravega-arrow'.");
    }
    try {
      readEach(records, event, format, out);
    } catch (IOException e) {
      throw TimestampErrors.explained(e, row);
    }
  }

  private static void readEach(
      JsonRecords records,
      byte[] event,
      DeserializationSchema<RowData> format,
      Collector<RowData> out)
      throws IOException {
    List<byte[]> each = new ArrayList<>(1);
    records.split(event, each);
    for (byte[] record : each) {
      format.deserialize(record, out);
    }
  }
}
