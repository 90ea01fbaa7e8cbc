package dev.flinkpravega.sql.index;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.flinkpravega.client.index.OrderKeys;
import dev.flinkpravega.client.index.RowTest;
import dev.flinkpravega.flink.table.TableInternals;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.temporal.ChronoField;
import java.util.ArrayList;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.expressions.CallExpression;
import org.apache.flink.table.expressions.FieldReferenceExpression;
import org.apache.flink.table.expressions.ResolvedExpression;
import org.apache.flink.table.expressions.ValueLiteralExpression;
import org.apache.flink.table.functions.BuiltInFunctionDefinitions;
import org.apache.flink.table.functions.FunctionDefinition;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.VarCharType;
import org.jspecify.annotations.Nullable;

/**
 * Translates a query's filter into a test on statistics that never rules out a matching row. The
 * filter also stays in the plan, so wherever Flink's exact comparison is uncertain, the test is
 * made wider.
 */
@Internal
public final class Filters {
  /**
   * Relative margins that exceed the rounding error of Flink's conversions of doubles and floats.
   */
  private static final double DOUBLE_SLACK = 1e-15;

  private static final double FLOAT_SLACK = 1e-6;

  /** A margin for the time that planning takes, and for clock skew between machines. */
  private static final Duration CLOCK_SLACK = Duration.ofMinutes(10);

  private static final Map<FunctionDefinition, Side> COMPARISONS =
      Map.of(
          BuiltInFunctionDefinitions.EQUALS, Side.AT,
          BuiltInFunctionDefinitions.NOT_EQUALS, Side.ANYWHERE,
          BuiltInFunctionDefinitions.LESS_THAN, Side.BELOW,
          BuiltInFunctionDefinitions.LESS_THAN_OR_EQUAL, Side.BELOW,
          BuiltInFunctionDefinitions.GREATER_THAN, Side.ABOVE,
          BuiltInFunctionDefinitions.GREATER_THAN_OR_EQUAL, Side.ABOVE);

  private static final Map<FunctionDefinition, Boolean> TRUTHS =
      Map.of(
          BuiltInFunctionDefinitions.IS_TRUE, true,
          BuiltInFunctionDefinitions.IS_FALSE, false,
          BuiltInFunctionDefinitions.NOT, false);

  /** Where a column's value must lie relative to a constant. */
  private enum Side {
    AT,
    BELOW,
    ABOVE,
    ANYWHERE;

    Side mirrored() {
      return this == BELOW ? ABOVE : this == ABOVE ? BELOW : this;
    }
  }

  private final TableIndex index;
  private final List<Integer> fields;
  private final Optional<ZoneId> zone;
  private final boolean basic;

  /**
   * Creates a translator for one scan.
   *
   * @param fields for each field of the scan's rows, its physical column, or -1 if the field is
   *     nested
   * @param zone the session's time zone, if the query is sure to run in it
   * @param basic whether to accept only IS NULL and comparisons of indexed columns. That set must
   *     never change, because the operators of stateful jobs depend on it
   */
  public Filters(TableIndex index, List<Integer> fields, Optional<ZoneId> zone, boolean basic) {
    this.basic = basic;
    this.zone = zone;
    this.index = index;
    this.fields = fields;
  }

  /** Empty if statistics can rule nothing out by this filter. */
  public Optional<RowTest> testOf(ResolvedExpression filter) {
    if (!(filter instanceof CallExpression)) {
      return truth(filter, true);
    }
    FunctionDefinition function = ((CallExpression) filter).getFunctionDefinition();
    List<ResolvedExpression> operands = filter.getResolvedChildren();
    if (function.equals(BuiltInFunctionDefinitions.AND)
        || function.equals(BuiltInFunctionDefinitions.OR)) {
      return junction(function.equals(BuiltInFunctionDefinitions.OR), operands);
    }
    if (function.equals(BuiltInFunctionDefinitions.IS_NULL)) {
      return columnOf(operands.get(0)).map(column -> RowTest.isNull(index.nameOf(column)));
    }
    // The planner adds IS NOT NULL to join inputs. Accepting it keeps Flink from sharing their
    // scans, which an index would seldom make up for.
    if (function.equals(BuiltInFunctionDefinitions.IS_NOT_NULL)
        && !basic
        && index.usesEventStatistics()) {
      return columnOf(operands.get(0))
          .map(column -> between(column, Side.ANYWHERE, null, null, null));
    }
    if (TRUTHS.containsKey(function)) {
      return truth(operands.get(0), TRUTHS.get(function));
    }
    boolean strict =
        function.equals(BuiltInFunctionDefinitions.LESS_THAN)
            || function.equals(BuiltInFunctionDefinitions.GREATER_THAN);
    return Optional.ofNullable(COMPARISONS.get(function))
        .flatMap(
            side ->
                comparison(operands.get(0), side, operands.get(1))
                    .or(() -> comparison(operands.get(1), side.mirrored(), operands.get(0)))
                    .or(() -> ofPeriod(operands.get(0), side, strict, operands.get(1)))
                    .or(() -> ofPeriod(operands.get(1), side.mirrored(), strict, operands.get(0))));
  }

  private Optional<RowTest> truth(ResolvedExpression operand, boolean wanted) {
    byte[] key = OrderKeys.ofNumber(Values.numberOf(wanted));
    return columnOf(operand).map(column -> between(column, Side.AT, key, key, null));
  }

  /** Returns the test for a comparison of a time's date, month or year with a constant. */
  private Optional<RowTest> ofPeriod(
      ResolvedExpression operand, Side side, boolean strict, ResolvedExpression other) {
    if (basic || side == Side.ANYWHERE || !(other instanceof ValueLiteralExpression)) {
      return Optional.empty();
    }
    return Period.of(operand, (ValueLiteralExpression) other)
        .flatMap(
            period ->
                columnOf(period.time)
                    .map(column -> ofPeriod(column, side, strict && period.exact, period)));
  }

  private RowTest ofPeriod(int column, Side side, boolean outside, Period period) {
    List<RowTest> limits = new ArrayList<>();
    if (side != Side.BELOW) {
      long low = outside ? period.end : period.start;
      // Flink rounds a time before 1970 up to a whole day.
      limits.add(
          limit(column, Side.ABOVE, low <= Period.DAY ? low - Period.DAY : low, period.local));
    }
    if (side != Side.ABOVE) {
      limits.add(
          limit(column, Side.BELOW, (outside ? period.start : period.end) - 1, period.local));
    }
    return RowTest.any(
        List.of(
            RowTest.all(limits),
            limit(column, Side.BELOW, Period.FIRST_USUAL, true),
            limit(column, Side.ABOVE, Period.LAST_USUAL, true)));
  }

  private RowTest limit(int column, Side side, long millis, boolean local) {
    LogicalType type = index.typeOf(column);
    if (local == type.is(LogicalTypeRoot.TIMESTAMP_WITH_LOCAL_TIME_ZONE)) {
      return acrossZones(column, side, millis);
    }
    byte[] key =
        OrderKeys.ofNumber(
            (double) (type.is(LogicalTypeRoot.DATE) ? Math.floorDiv(millis, Period.DAY) : millis));
    return between(column, side, key, key, null);
  }

  private Optional<RowTest> junction(boolean any, List<ResolvedExpression> operands) {
    List<RowTest> parts =
        operands.stream().flatMap(operand -> testOf(operand).stream()).collect(Collectors.toList());
    return parts.isEmpty() || (any && parts.size() < operands.size())
        ? Optional.empty()
        : Optional.of(any ? RowTest.any(parts) : RowTest.all(parts));
  }

  static boolean isCall(ResolvedExpression expression, FunctionDefinition function) {
    return expression instanceof CallExpression
        && ((CallExpression) expression).getFunctionDefinition().equals(function);
  }

  /**
   * Returns the column that the operand refers to, if statistics can use it. Casts that preserve
   * values and order, such as those that the planner adds, are ignored.
   */
  private Optional<Integer> columnOf(ResolvedExpression operand) {
    if (isCall(operand, BuiltInFunctionDefinitions.CAST)) {
      ResolvedExpression inner = operand.getResolvedChildren().get(0);
      return keepsValues(typeOf(inner), typeOf(operand)) ? columnOf(inner) : Optional.empty();
    }
    if (!(operand instanceof FieldReferenceExpression)) {
      return Optional.empty();
    }
    FieldReferenceExpression field = (FieldReferenceExpression) operand;
    return Optional.of(field.getFieldIndex())
        .filter(place -> place < fields.size())
        .map(fields::get)
        .filter(column -> index.skipsBy(column) || (!basic && index.skipsEventsBy(column)))
        .filter(column -> index.nameOf(column).equals(field.getName()));
  }

  static LogicalType typeOf(ResolvedExpression expression) {
    return expression.getOutputDataType().getLogicalType();
  }

  private static boolean keepsValues(LogicalType from, LogicalType to) {
    if (from.is(LogicalTypeFamily.CHARACTER_STRING)) {
      return to.is(LogicalTypeRoot.VARCHAR)
          && TableInternals.getLength(to) == VarCharType.MAX_LENGTH;
    }
    if (from.is(LogicalTypeFamily.TIMESTAMP)) {
      return to.is(from.getTypeRoot())
          && TableInternals.getPrecision(to) >= Math.max(3, TableInternals.getPrecision(from));
    }
    if (!from.is(LogicalTypeFamily.NUMERIC) || to.is(LogicalTypeRoot.DOUBLE)) {
      return from.is(LogicalTypeFamily.NUMERIC);
    }
    return from.is(LogicalTypeFamily.EXACT_NUMERIC)
        && (to.is(LogicalTypeRoot.DECIMAL)
            || (to.is(LogicalTypeFamily.INTEGER_NUMERIC)
                && from.is(LogicalTypeFamily.INTEGER_NUMERIC)))
        && TableInternals.getScale(to) >= TableInternals.getScale(from)
        && TableInternals.getPrecision(to) - TableInternals.getScale(to)
            >= TableInternals.getPrecision(from) - TableInternals.getScale(from);
  }

  /**
   * Returns a lower bound for CURRENT_TIMESTAMP, or CURRENT_TIMESTAMP minus an interval, in this
   * query.
   */
  private static Optional<Instant> sinceNow(ResolvedExpression time) {
    if (isCall(time, BuiltInFunctionDefinitions.CURRENT_TIMESTAMP)
        || isCall(time, BuiltInFunctionDefinitions.NOW)) {
      return Optional.of(Instant.now().minus(CLOCK_SLACK));
    }
    List<ResolvedExpression> operands = time.getResolvedChildren();
    if (!isCall(time, BuiltInFunctionDefinitions.MINUS)
        || !(operands.get(1) instanceof ValueLiteralExpression)
        || !typeOf(operands.get(1)).is(LogicalTypeRoot.INTERVAL_DAY_TIME)) {
      return Optional.empty();
    }
    return ((ValueLiteralExpression) operands.get(1))
        .getValueAs(Duration.class)
        .flatMap(interval -> sinceNow(operands.get(0)).map(now -> now.minus(interval)));
  }

  private Optional<RowTest> comparison(
      ResolvedExpression operand, Side side, ResolvedExpression other) {
    Optional<Instant> since = sinceNow(other).filter(time -> side == Side.ABOVE);
    if (since.isPresent()) {
      return comparison(
          operand,
          side,
          new ValueLiteralExpression(since.get(), DataTypes.TIMESTAMP_LTZ(9).notNull()));
    }
    if (!(other instanceof ValueLiteralExpression) || ((ValueLiteralExpression) other).isNull()) {
      return Optional.empty();
    }
    ValueLiteralExpression constant = (ValueLiteralExpression) other;
    if (isCall(operand, BuiltInFunctionDefinitions.CAST)
        && typeOf(operand).is(LogicalTypeFamily.TIMESTAMP)
        && typeOf(operand).is(typeOf(constant).getTypeRoot())) {
      // A cast between TIMESTAMP and TIMESTAMP_LTZ converts just as comparing the two types does.
      ResolvedExpression inner = operand.getResolvedChildren().get(0);
      if (typeOf(inner).is(LogicalTypeFamily.TIMESTAMP)
          && !typeOf(inner).is(typeOf(operand).getTypeRoot())
          && inner instanceof FieldReferenceExpression) {
        return comparison(inner, side, constant);
      }
    }
    return columnOf(operand)
        .flatMap(
            column -> {
              LogicalType type = index.typeOf(column);
              if (type.is(LogicalTypeFamily.CHARACTER_STRING)) {
                return constant
                    .getValueAs(String.class)
                    .flatMap(text -> ofText(column, side, text));
              }
              double value = numberOf(constant, type);
              if (!Double.isFinite(value)) {
                return Optional.empty();
              }
              boolean exact =
                  Values.hasIdentity(typeOf(operand)) && Values.hasIdentity(typeOf(constant));
              if (!type.is(LogicalTypeFamily.NUMERIC) && !type.is(typeOf(constant).getTypeRoot())) {
                return Optional.of(acrossZones(column, side, (long) value));
              }
              double slack = slack(value, type, typeOf(constant));
              return Optional.of(
                  between(
                      column,
                      side,
                      OrderKeys.ofNumber(value - slack),
                      OrderKeys.ofNumber(value + slack),
                      exact ? OrderKeys.ofNumber(value) : null));
            });
  }

  /**
   * Returns the test for a comparison between times with and without a zone. Flink converts one of
   * them in the session's time zone, whose offset may change around that time.
   */
  private RowTest acrossZones(int column, Side side, long millis) {
    int sign = index.typeOf(column).is(LogicalTypeRoot.TIMESTAMP_WITHOUT_TIME_ZONE) ? 1 : -1;
    LongSummaryStatistics values =
        zone.map(
                known ->
                    IntStream.rangeClosed(-2, 2)
                        .mapToObj(
                            days ->
                                known
                                    .getRules()
                                    .getOffset(
                                        Instant.ofEpochMilli(millis).plus(Duration.ofDays(days)))))
            .orElseGet(() -> Stream.of(ZoneOffset.MIN, ZoneOffset.MAX))
            .mapToLong(offset -> millis + sign * 1000L * offset.getTotalSeconds())
            .summaryStatistics();
    // The conversion may also cut off a fraction of a second.
    return between(
        column,
        side,
        OrderKeys.ofNumber(values.getMin() - 1000.0),
        OrderKeys.ofNumber(values.getMax() + 1000.0),
        null);
  }

  private Optional<RowTest> ofText(int column, Side side, String text) {
    byte[] bytes = text.getBytes(UTF_8);
    // Invalid UTF-8 may compare equal to the replacement character, so no hash is tested for it.
    return Optional.ofNullable(Values.keyOf(StringData.fromString(text), bytes))
        .map(key -> between(column, side, key, key, text.indexOf(0xfffd) < 0 ? bytes : null));
  }

  private RowTest between(
      int column,
      Side side,
      byte @Nullable [] low,
      byte @Nullable [] high,
      byte @Nullable [] identity) {
    return RowTest.between(
        index.nameOf(column),
        side == Side.AT || side == Side.ABOVE ? low : null,
        side == Side.AT || side == Side.BELOW ? high : null,
        side == Side.AT ? identity : null);
  }

  /** As {@link Values#numberOf}; NaN if the constant is of another kind than the column. */
  private static double numberOf(ValueLiteralExpression constant, LogicalType column) {
    LogicalType type = typeOf(constant);
    Optional<? extends Number> value = Optional.empty();
    if (column.is(LogicalTypeFamily.NUMERIC) && type.is(LogicalTypeFamily.NUMERIC)) {
      value = constant.getValueAs(Number.class);
    } else if (column.is(LogicalTypeRoot.DATE) && type.is(LogicalTypeRoot.DATE)) {
      value = constant.getValueAs(LocalDate.class).map(LocalDate::toEpochDay);
    } else if (column.is(LogicalTypeFamily.TIME) && type.is(LogicalTypeFamily.TIME)) {
      value = constant.getValueAs(LocalTime.class).map(time -> time.get(ChronoField.MILLI_OF_DAY));
    } else if (column.is(LogicalTypeFamily.TIMESTAMP) && type.is(LogicalTypeFamily.TIMESTAMP)) {
      value =
          (type.is(LogicalTypeRoot.TIMESTAMP_WITHOUT_TIME_ZONE)
                  ? constant
                      .getValueAs(LocalDateTime.class)
                      .map(time -> time.toInstant(ZoneOffset.UTC))
                  : constant.getValueAs(Instant.class))
              .map(Instant::toEpochMilli);
    }
    return value.map(Number::doubleValue).orElse(Double.NaN);
  }

  private static double slack(double value, LogicalType column, LogicalType constant) {
    if (!column.is(LogicalTypeFamily.NUMERIC)) {
      // A TIME constant may have lost its fraction of a second before it gets here.
      return column.is(LogicalTypeFamily.TIME) ? 1000 : 0;
    }
    return column.is(LogicalTypeRoot.FLOAT) || constant.is(LogicalTypeRoot.FLOAT)
        ? Math.abs(value) * FLOAT_SLACK + Float.MIN_NORMAL
        : Math.abs(value) * DOUBLE_SLACK;
  }
}
