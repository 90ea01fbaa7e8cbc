package dev.flinkpravega.sql.capture;

import static org.apache.flink.table.types.logical.LogicalTypeRoot.DATE;
import static org.apache.flink.table.types.logical.LogicalTypeRoot.TIMESTAMP_WITHOUT_TIME_ZONE;
import static org.apache.flink.table.types.logical.LogicalTypeRoot.TIMESTAMP_WITH_LOCAL_TIME_ZONE;
import static org.apache.flink.table.types.logical.LogicalTypeRoot.TIME_WITHOUT_TIME_ZONE;

import dev.flinkpravega.sql.json.JsonPart;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.jspecify.annotations.Nullable;

/** A field as the Kafka Connect schema of a Debezium event describes it. */
final class DebeziumField implements Spelling {
  private static final String DECIMAL = "org.apache.kafka.connect.data.Decimal";
  private static final Pattern TIME =
      Pattern.compile(
          "(?:io\\.debezium\\.time|org\\.apache\\.kafka\\.connect\\.data)\\.(Micro|Nano|)(Date|Time|Timestamp)");
  private static final Map<String, Unit> UNITS =
      Map.of("", Unit.MILLIS, "Micro", Unit.MICROS, "Nano", Unit.NANOS);
  private static final Map<String, LogicalTypeRoot> ROOTS =
      Map.of(
          "Date", DATE, "Time", TIME_WITHOUT_TIME_ZONE, "Timestamp", TIMESTAMP_WITHOUT_TIME_ZONE);
  private static final int MAX_DEPTH = 64;

  /** Kafka Connect's type, such as {@code int32}. */
  final String type;

  /** The logical type's name; empty if there is none. */
  final String name;

  private final Map<String, Spelling> fields = new HashMap<>();
  private final Spelling items;
  private final Spelling undescribed;
  private final @Nullable LogicalTypeRoot time;
  private final @Nullable Encoding encoding;

  /**
   * Parses a field's schema.
   *
   * @param undescribed how to read the values that the schema does not describe
   */
  DebeziumField(JsonPart schema, Spelling undescribed) throws IOException {
    this(schema, undescribed, 0);
  }

  private DebeziumField(JsonPart schema, Spelling undescribed, int depth) throws IOException {
    if (depth > MAX_DEPTH) {
      throw new IOException("The event's schema is more than " + MAX_DEPTH + " levels deep.");
    }
    this.undescribed = undescribed;
    type = schema.get("type").text();
    name = schema.get("name").isNull() ? "" : schema.get("name").text();
    for (JsonPart field : schema.get("fields").items()) {
      fields.put(field.get("field").text(), new DebeziumField(field, undescribed, depth + 1));
    }
    JsonPart inner = schema.get(type.equals("map") ? "values" : "items");
    items = inner.isObject() ? new DebeziumField(inner, undescribed, depth + 1) : undescribed;

    Matcher temporal = TIME.matcher(name);
    time = temporal.matches() ? ROOTS.get(temporal.group(2)) : null;
    if (time != null) {
      encoding = new Encoding(time == DATE ? Unit.DAYS : UNITS.get(temporal.group(1)), null);
    } else if (name.equals(DECIMAL)) {
      encoding = new Encoding(null, DebeziumValues.scale(schema.get("parameters")));
    } else {
      encoding = type.equals("string") ? Encoding.TEXT : null;
    }
  }

  @Override
  public Spelling field(String field) {
    return fields.getOrDefault(field, undescribed);
  }

  @Override
  public Spelling items() {
    return items;
  }

  @Override
  public @Nullable Object read(JsonPart value, ColumnReader column) throws IOException {
    if (column.type.is(LogicalTypeFamily.NUMERIC)) {
      return (value.isString() && (encoding == null || encoding.unit != null))
          ? undescribed.read(value, column)
          : DebeziumValues.number(value, encoding, column);
    }
    if (!value.isNumber()
        || !column.type.isAnyOf(LogicalTypeFamily.DATETIME, LogicalTypeFamily.INTERVAL)) {
      return null;
    }
    Encoding declared = column.encoding;
    if (time == null || encoding == null || encoding.unit == null) {
      // The database's column is a plain number, so only the table's option can give its unit.
      if (declared != null && declared.unit != null && declared.suits(column.type)) {
        return DebeziumValues.time(value, declared.unit, column);
      }
    } else if (column.type.is(time)) {
      return DebeziumValues.time(value, encoding.unit, column);
    } else if (time == TIMESTAMP_WITHOUT_TIME_ZONE
        && column.type.is(TIMESTAMP_WITH_LOCAL_TIME_ZONE)) {
      if (declared == null) {
        throw DebeziumValues.hasNoZone(value, column, encoding.unit);
      }
      return DebeziumValues.time(value, encoding.unit, column);
    }
    throw new IOException(
        String.format(
            "%s By the event's schema it is %s. Declare the column as %s.",
            column.describe(value),
            name.isEmpty() ? type : name,
            time == null ? "BIGINT, and compute a time from it" : time.name().split("_", 2)[0]));
  }
}
