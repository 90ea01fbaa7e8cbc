package dev.flinkpravega.sql.index;

import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.table.expressions.ResolvedExpression;
import org.apache.flink.table.expressions.ValueLiteralExpression;
import org.apache.flink.table.functions.BuiltInFunctionDefinitions;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;

/**
 * The range of times for which a function such as {@code CAST(ts AS DATE)} gives a certain
 * constant. Earlier times never give a greater result, and later times never a smaller one, at
 * least from the year 1 to the year 9999.
 */
final class Period {
  static final long DAY = Duration.ofDays(1).toMillis();
  static final long FIRST_USUAL = millisOf(LocalDate.of(1, 1, 3));
  static final long LAST_USUAL = millisOf(LocalDate.of(9999, 12, 30));

  /** Before this year, Flink's time zone offsets differ from those of {@code java.time}. */
  private static final int FIRST_YEAR = 1901;

  /**
   * The longest length of each unit in hours, with an extra hour where daylight saving time may
   * end.
   */
  private static final Map<String, Integer> LONGEST =
      Map.of(
          "MINUTE", 1,
          "HOUR", 1,
          "DAY", 25,
          "WEEK", 7 * 24 + 1,
          "MONTH", 31 * 24 + 1,
          "QUARTER", 92 * 24 + 1,
          "YEAR", 366 * 24 + 1);

  /** The function's time argument. */
  final ResolvedExpression time;

  /** The start in milliseconds, inclusive. The end is exclusive. */
  final long start;

  final long end;

  /** Whether every time in the range gives exactly the constant. */
  final boolean exact;

  /** Whether start and end are local times without a zone, like the values of a TIMESTAMP. */
  final boolean local;

  private Period(ResolvedExpression time, long start, long end, boolean exact, boolean local) {
    this.time = time;
    this.start = start;
    this.end = end;
    this.exact = exact;
    this.local = local;
  }

  static Optional<Period> of(ResolvedExpression call, ValueLiteralExpression constant) {
    List<ResolvedExpression> operands = call.getResolvedChildren();
    if (operands.size() != 2) {
      return Optional.empty();
    }
    ResolvedExpression first = operands.get(0);
    LogicalType type = Filters.typeOf(constant);
    if (Filters.isCall(call, BuiltInFunctionDefinitions.EXTRACT)
        && unitOf(first).equals("YEAR")
        && (Filters.typeOf(operands.get(1)).is(LogicalTypeFamily.TIMESTAMP)
            || Filters.typeOf(operands.get(1)).is(LogicalTypeRoot.DATE))
        && type.is(LogicalTypeFamily.INTEGER_NUMERIC)) {
      return constant
          .getValueAs(Number.class)
          .flatMap(year -> ofText(operands.get(1), "yyyy", year.toString()));
    }
    if (!Filters.typeOf(first).is(LogicalTypeFamily.TIMESTAMP)) {
      return Optional.empty();
    }
    if (Filters.isCall(call, BuiltInFunctionDefinitions.CAST)
        && Filters.typeOf(call).is(LogicalTypeRoot.DATE)
        && type.is(LogicalTypeRoot.DATE)) {
      return constant.getValueAs(LocalDate.class).flatMap(day -> days(first, day, day.plusDays(1)));
    }
    if (Filters.isCall(call, BuiltInFunctionDefinitions.DATE_FORMAT)
        && operands.get(1) instanceof ValueLiteralExpression) {
      return ((ValueLiteralExpression) operands.get(1))
          .getValueAs(String.class)
          .flatMap(
              format ->
                  constant.getValueAs(String.class).flatMap(text -> ofText(first, format, text)));
    }
    Integer hours = LONGEST.get(unitOf(operands.get(1)));
    if (Filters.isCall(call, BuiltInFunctionDefinitions.FLOOR)
        && hours != null
        && type.is(LogicalTypeFamily.TIMESTAMP)) {
      boolean local = type.is(LogicalTypeRoot.TIMESTAMP_WITHOUT_TIME_ZONE);
      return (local
              ? constant.getValueAs(LocalDateTime.class).map(at -> at.toInstant(ZoneOffset.UTC))
              : constant.getValueAs(Instant.class))
          .map(Instant::toEpochMilli)
          .filter(at -> at >= millisOf(LocalDate.of(FIRST_YEAR, 1, 1)))
          .map(at -> new Period(first, at, at + Duration.ofHours(hours).toMillis(), false, local));
    }
    return Optional.empty();
  }

  private static String unitOf(ResolvedExpression symbol) {
    return symbol instanceof ValueLiteralExpression
            && Filters.typeOf(symbol).is(LogicalTypeRoot.SYMBOL)
        ? ((ValueLiteralExpression) symbol)
            .getValueAs(Object.class)
            .map(Object::toString)
            .orElse("")
        : "";
  }

  private static Optional<Period> ofText(ResolvedExpression time, String format, String text) {
    if (!List.of("yyyy-MM-dd", "yyyyMMdd", "yyyy-MM", "yyyy").contains(format)
        || !text.matches(format.replaceAll("\\w", "[0-9]"))) {
      return Optional.empty();
    }
    String digits = text.replace("-", "");
    try {
      LocalDate day =
          LocalDate.parse(
              (digits + "0101").substring(0, 8).replaceAll("(.{4})(..)(..)", "$1-$2-$3"));
      return days(
          time,
          day,
          digits.length() == 4
              ? day.plusYears(1)
              : digits.length() == 6 ? day.plusMonths(1) : day.plusDays(1));
    } catch (DateTimeParseException noDate) {
      return Optional.empty();
    }
  }

  private static Optional<Period> days(ResolvedExpression time, LocalDate first, LocalDate next) {
    return first.getYear() < FIRST_YEAR
        ? Optional.empty()
        : Optional.of(new Period(time, millisOf(first), millisOf(next), true, true));
  }

  private static long millisOf(LocalDate day) {
    return day.toEpochDay() * DAY;
  }
}
