package dev.flinkpravega.sql.json;

import static java.time.format.DateTimeFormatter.ISO_LOCAL_DATE;
import static java.time.format.DateTimeFormatter.ISO_LOCAL_TIME;

import dev.flinkpravega.sql.schema.TextValues;
import java.io.IOException;
import java.io.Serializable;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.util.Base64;
import java.util.Locale;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.jspecify.annotations.Nullable;

/**
 * Reads values of an atomic type, and refuses those that it would misread. A timestamp may be in
 * SQL or ISO 8601 format, since neither can be mistaken for the other.
 */
@Internal
public final class JsonScalar implements Serializable {
  private static final long serialVersionUID = 1L;

  /** GoldenGate puts a colon between the date and the time. */
  private static final DateTimeFormatter TIMESTAMP =
      new DateTimeFormatterBuilder()
          .parseCaseInsensitive()
          .append(ISO_LOCAL_DATE)
          .appendPattern("['T'][ ][:]")
          .append(ISO_LOCAL_TIME)
          .appendPattern("[XXXXX][X]")
          .toFormatter(Locale.ROOT)
          .withResolverStyle(ResolverStyle.STRICT);

  private final LogicalType type;
  private final @Nullable JsonValue ordinary;

  public JsonScalar(LogicalType type) {
    if (!JsonValue.supports(type)
        && !type.is(LogicalTypeFamily.INTERVAL)
        && !type.is(LogicalTypeRoot.NULL)) {
      throw new UnsupportedOperationException("JSON has no " + type.asSummaryString() + ".");
    }
    this.type = type;
    ordinary = JsonValue.supports(type) ? new JsonValue(type, ' ', false) : null;
  }

  /** Returns the value, or null if the type cannot hold it. */
  public @Nullable Object read(JsonPart part) throws IOException {
    Object value = ordinary == null ? null : ordinary.read(part.cursor());
    if (value != null) {
      return value;
    }
    if (type.is(LogicalTypeFamily.CHARACTER_STRING)) {
      return StringData.fromString(part.text());
    }
    try {
      return (part.isObject() || part.isArray()) ? null : unusual(part);
    } catch (DateTimeException | IllegalArgumentException | ArithmeticException e) {
      return null;
    }
  }

  private @Nullable Object unusual(JsonPart part) throws IOException {
    String text = part.text().strip();
    if (type.is(LogicalTypeFamily.TIMESTAMP) && TextValues.hasImpossibleDay(text, type)) {
      return null;
    }
    switch (type.getTypeRoot()) {
      case NULL:
        return null;
      case BINARY:
      case VARBINARY:
        String letters = text.replaceAll("\\s", "");
        return part.isString() && letters.length() % 4 == 0
            ? Base64.getDecoder().decode(letters)
            : null;
      case DATE:
        return Math.toIntExact(LocalDate.parse(text).toEpochDay());
      case TIME_WITHOUT_TIME_ZONE:
        return (int) (LocalTime.parse(text).toNanoOfDay() / 1_000_000);
      case TIMESTAMP_WITHOUT_TIME_ZONE:
        Object time = TIMESTAMP.parseBest(text, OffsetDateTime::from, LocalDateTime::from);
        return time instanceof LocalDateTime
            ? TimestampData.fromLocalDateTime((LocalDateTime) time)
            : null;
      case TIMESTAMP_WITH_LOCAL_TIME_ZONE:
        return TimestampData.fromInstant(OffsetDateTime.parse(text, TIMESTAMP).toInstant());
      default:
        return TextValues.parse(text, type);
    }
  }

  /** Returns advice for a value that {@link #read} refuses. It is empty or begins with a space. */
  public String advice(JsonPart part) throws IOException {
    if (!type.is(LogicalTypeFamily.TIMESTAMP) || TextValues.hasImpossibleDay(part.text(), type)) {
      return "";
    }
    String forNumber = TimestampErrors.adviceForNumber(type, part.text());
    return forNumber.isEmpty()
        ? " A timestamp with Z or an offset needs a TIMESTAMP_LTZ column, and one without needs a TIMESTAMP. A STRING takes any."
        : forNumber;
  }
}
