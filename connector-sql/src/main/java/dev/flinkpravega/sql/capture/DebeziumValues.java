package dev.flinkpravega.sql.capture;

import dev.flinkpravega.flink.table.TableInternals;
import dev.flinkpravega.sql.json.JsonPart;
import dev.flinkpravega.sql.schema.TextValues;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.jspecify.annotations.Nullable;

/**
 * Reads Debezium's values when no schema describes them. A value is read only if it is unambiguous,
 * or if the table's option names its encoding. The column's precision and scale are not used to
 * guess an encoding, since they may differ from the database's.
 */
final class DebeziumValues implements Spelling {
  private static final DebeziumValues UP_TO_MICROS = new DebeziumValues(false);
  private static final DebeziumValues UP_TO_NANOS = new DebeziumValues(true);
  private static final Set<String> WITHOUT_NANOS = Set.of("postgresql", "mysql", "mariadb");
  private static final Pattern BASE64 = Pattern.compile("[A-Za-z0-9+/]+={0,2}");
  private static final String ZERO = "AA==";

  /** What Debezium sends for Postgres's infinite timestamps, in either unit. */
  private static final Set<String> INFINITE =
      Set.of(
          "9223372036825200000", "-9223372036832400000", "9223372036825200", "-9223372036832400");

  private final boolean nanos;

  private DebeziumValues(boolean nanos) {
    this.nanos = nanos;
  }

  /** Returns the instance for events from this Debezium connector, such as "mysql". */
  static DebeziumValues of(JsonPart connector) throws IOException {
    return (connector.isNull() || WITHOUT_NANOS.contains(connector.text()))
        ? UP_TO_MICROS
        : UP_TO_NANOS;
  }

  @Override
  public @Nullable Object read(JsonPart value, ColumnReader column) throws IOException {
    if (value.isNumber()) {
      return column.type.is(LogicalTypeFamily.DATETIME) ? countedTime(value, column) : null;
    }
    if (!column.type.is(LogicalTypeFamily.NUMERIC)) {
      return null;
    }
    Encoding declared = column.encoding;
    if (!value.isString() || (declared != null && declared.suits(column.type))) {
      return number(value, declared, column);
    }
    String text = value.text();
    if (text.equals(ZERO)) {
      return TextValues.fit(BigDecimal.ZERO, column.type);
    }
    if (text.length() % 4 != 0 || !BASE64.matcher(text).matches() || text.equals("Infinity")) {
      return null;
    }
    boolean decimal = column.type.is(LogicalTypeRoot.DECIMAL);
    String message =
        String.format(
            "%s Debezium sends a decimal as base64 by default, and only its schema has the scale. In Debezium, set 'value.converter.schemas.enable' = 'true'. For events without a schema, set '%s' = '%s:base64(%d)' with the scale of the database's column, or '%3$s:text' if Debezium has 'decimal.handling.mode' = 'string'.",
            column.describe(value),
            Encoding.OPTION,
            column.name,
            decimal ? TableInternals.getScale(column.type) : 0);
    throw (decimal || TextValues.parse(text, column.type) != null)
        ? new UnclearChangeException(message)
        : new IOException(message);
  }

  private Object countedTime(JsonPart count, ColumnReader column) throws IOException {
    LogicalType type = column.type;
    if (type.is(LogicalTypeRoot.DATE)) {
      return time(count, Unit.DAYS, column);
    }
    if (column.encoding != null && column.encoding.unit != null) {
      return time(count, column.encoding.unit, column);
    }
    List<Unit> possible = new ArrayList<>();
    for (Unit unit : List.of(Unit.MILLIS, Unit.MICROS, Unit.NANOS)) {
      if ((unit != Unit.NANOS || nanos || TableInternals.getPrecision(type) > 6)
          && unit.valueOf(count, type) != null) {
        possible.add(unit);
      }
    }
    Unit first = possible.isEmpty() ? Unit.MICROS : possible.get(0);
    Object value = time(count, first, column);
    if (type.is(LogicalTypeRoot.TIMESTAMP_WITH_LOCAL_TIME_ZONE)) {
      throw hasNoZone(count, column, first);
    }
    if (possible.size() > 1 && !count.text().equals("0")) {
      throw new UnclearChangeException(
          String.format(
              "%s That may be %s, and only Debezium's schema has the unit. In Debezium, set 'value.converter.schemas.enable' = 'true'. For events without a schema, name the unit, as in '%s' = '%s:%s'. Debezium's default 'time.precision.mode' sends millis if the database's column has up to 3 digits, and micros for up to 6 and for MySQL's TIME.",
              column.describe(count),
              possible.stream().map(Unit::word).collect(Collectors.joining(" or ")),
              Encoding.OPTION,
              column.name,
              first.word()));
    }
    return value;
  }

  static Object time(JsonPart count, Unit unit, ColumnReader column) throws IOException {
    if (INFINITE.contains(count.text())) {
      throw new IOException(
          column.describe(count)
              + " That stands for infinity. A BIGINT column takes the number itself.");
    }
    return unit.read(count, column);
  }

  static IOException hasNoZone(JsonPart count, ColumnReader column, Unit unit) throws IOException {
    return new UnclearChangeException(
        String.format(
            "%s Debezium sends a number for a timestamp that has no time zone. Declare the column as TIMESTAMP. Or, if the database keeps it in UTC, name its unit, as in '%s' = '%s:%s'.",
            column.describe(count), Encoding.OPTION, column.name, unit.word()));
  }

  /** Returns a numeric column's value, or null if it should be read as ordinary JSON. */
  static @Nullable Object number(JsonPart value, @Nullable Encoding encoding, ColumnReader column)
      throws IOException {
    // A decimal without a fixed scale is sent as an object with "value" and "scale".
    if (value.get("value").isString() && value.get("scale").isNumber()) {
      return decimal(value.get("value"), scale(value), column);
    }
    return value.isString() && encoding != null && encoding.scale != null
        ? decimal(value, encoding.scale, column)
        : null;
  }

  /** Returns the object's member "scale". */
  static int scale(JsonPart holder) throws IOException {
    try {
      return Integer.parseInt(holder.get("scale").text());
    } catch (NumberFormatException e) {
      throw new IOException("A decimal has the scale " + holder.get("scale").quote() + ".");
    }
  }

  private static Object decimal(JsonPart base64, int scale, ColumnReader column)
      throws IOException {
    String text = base64.text();
    if (text.length() % 4 != 0 || !BASE64.matcher(text).matches()) {
      throw new IOException(column.describe(base64) + " That is not a decimal in base64.");
    }
    if (text.length() > TextValues.LONGEST_NUMBER) {
      throw new IOException(
          column.describe(base64) + " That is too long for a number. Declare the column as BYTES.");
    }
    BigDecimal number = new BigDecimal(new BigInteger(Base64.getDecoder().decode(text)), scale);
    Object value = TextValues.fit(number, column.type);
    if (value == null) {
      throw new IOException(
          String.format(
              "%s That is %.50s, which needs a wider DECIMAL, or a DOUBLE.",
              column.describe(base64), number));
    }
    return value;
  }
}
