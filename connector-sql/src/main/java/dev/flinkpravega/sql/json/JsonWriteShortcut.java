package dev.flinkpravega.sql.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.flinkpravega.flink.table.TableInternals;
import java.util.EnumSet;
import java.util.Map;
import java.util.Set;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.serialization.SerializationSchema;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * A fast path in front of Flink's JSON format, which builds a tree for each row. It encodes
 * ordinary rows itself, and passes every other row to the format, which thus handles all errors.
 * Both give the same bytes.
 */
@Internal
public final class JsonWriteShortcut implements SerializationSchema<RowData> {
  private static final long serialVersionUID = 1L;
  private static final String TIMESTAMP_FORMAT = "json.timestamp-format.standard";

  /** Any other option of the format, such as one from a later Flink, turns the shortcut off. */
  private static final Set<String> UNDERSTOOD =
      Set.of(TIMESTAMP_FORMAT, "json.fail-on-missing-field", "json.ignore-parse-errors");

  /** DECIMAL is left out, because Flink's versions write it differently. */
  private static final Set<LogicalTypeRoot> SUPPORTED =
      EnumSet.of(
          LogicalTypeRoot.CHAR,
          LogicalTypeRoot.VARCHAR,
          LogicalTypeRoot.BOOLEAN,
          LogicalTypeRoot.TINYINT,
          LogicalTypeRoot.SMALLINT,
          LogicalTypeRoot.INTEGER,
          LogicalTypeRoot.BIGINT,
          LogicalTypeRoot.FLOAT,
          LogicalTypeRoot.DOUBLE,
          LogicalTypeRoot.DATE,
          LogicalTypeRoot.TIMESTAMP_WITHOUT_TIME_ZONE,
          LogicalTypeRoot.TIMESTAMP_WITH_LOCAL_TIME_ZONE);

  private final SerializationSchema<RowData> format;
  private final LogicalType[] types;
  // The bytes before each value: a brace or a comma, the field's name and a colon.
  private final byte[][] leads;
  private final char timeSeparator;
  private final JsonOutput out = new JsonOutput();

  private JsonWriteShortcut(
      SerializationSchema<RowData> format, RowType row, Map<String, String> options) {
    this.format = format;
    types = row.getChildren().toArray(new LogicalType[0]);
    leads = new byte[types.length][];
    for (int i = 0; i < leads.length; i++) {
      leads[i] = ((i == 0 ? "{\"" : ",\"") + row.getFieldNames().get(i) + "\":").getBytes(UTF_8);
    }
    timeSeparator = options.getOrDefault(TIMESTAMP_FORMAT, "SQL").equals("SQL") ? ' ' : 'T';
  }

  /** Returns the format itself if these columns or these table options rule the shortcut out. */
  public static SerializationSchema<RowData> before(
      SerializationSchema<RowData> format, RowType row, Map<String, String> tableOptions) {
    boolean suits =
        row.getFieldCount() > 0
            && row.getChildren().stream().allMatch(type -> SUPPORTED.contains(type.getTypeRoot()))
            && row.getFieldNames().stream().allMatch(JsonWriteShortcut::needsNoEscape)
            && tableOptions.keySet().stream()
                .filter(key -> key.startsWith("json."))
                .allMatch(UNDERSTOOD::contains);
    return suits ? new JsonWriteShortcut(format, row, tableOptions) : format;
  }

  private static boolean needsNoEscape(String name) {
    return name.chars()
        .noneMatch(c -> c < ' ' || c == '"' || c == '\\' || Character.isSurrogate((char) c));
  }

  @Override
  public void open(InitializationContext context) throws Exception {
    format.open(context);
  }

  @Override
  public byte[] serialize(RowData row) {
    byte[] event = ordinaryEvent(row);
    return event == null ? format.serialize(row) : event;
  }

  byte @Nullable [] ordinaryEvent(RowData row) {
    out.clear();
    for (int i = 0; i < types.length; i++) {
      out.bytes(leads[i]);
      if (!write(row, i)) {
        return null;
      }
    }
    out.put('}');
    return out.toByteArray();
  }

  private boolean write(RowData row, int column) {
    LogicalType type = types[column];
    if (row.isNullAt(column)) {
      out.ascii("null");
      return type.isNullable();
    }
    switch (type.getTypeRoot()) {
      case CHAR:
      case VARCHAR:
        return out.string(row.getString(column));
      case BOOLEAN:
        out.ascii(String.valueOf(row.getBoolean(column)));
        return true;
      case TINYINT:
        return out.whole(row.getByte(column));
      case SMALLINT:
        return out.whole(row.getShort(column));
      case INTEGER:
        return out.whole(row.getInt(column));
      case BIGINT:
        return out.whole(row.getLong(column));
      case FLOAT:
        out.ascii(Float.toString(row.getFloat(column)));
        return Float.isFinite(row.getFloat(column));
      case DOUBLE:
        out.ascii(Double.toString(row.getDouble(column)));
        return Double.isFinite(row.getDouble(column));
      case DATE:
        return out.date(row.getInt(column));
      default:
        return out.timestamp(
            row.getTimestamp(column, TableInternals.getPrecision(type)),
            timeSeparator,
            type.is(LogicalTypeRoot.TIMESTAMP_WITH_LOCAL_TIME_ZONE) ? "Z" : "");
    }
  }
}
