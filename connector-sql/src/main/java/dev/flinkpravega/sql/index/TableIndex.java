package dev.flinkpravega.sql.index;

import static dev.flinkpravega.sql.options.OptionReader.refusal;

import dev.flinkpravega.client.index.BlockChoice;
import dev.flinkpravega.client.index.Decoding;
import dev.flinkpravega.client.index.Extreme;
import dev.flinkpravega.client.index.RowTest;
import dev.flinkpravega.client.index.StreamIndex;
import dev.flinkpravega.flink.FlinkInternals;
import dev.flinkpravega.source.EventRows;
import dev.flinkpravega.source.IndexUse;
import dev.flinkpravega.source.OnDecodeError;
import dev.flinkpravega.sql.PravegaOptions;
import dev.flinkpravega.sql.arrow.ArrowFormat;
import dev.flinkpravega.sql.codec.TableDecoding;
import dev.flinkpravega.sql.options.OptionReader;
import dev.flinkpravega.sql.schema.KnownFormat;
import dev.flinkpravega.sql.schema.TableShape;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.api.TableException;
import org.apache.flink.table.expressions.Expression;
import org.apache.flink.table.expressions.ResolvedExpression;
import org.apache.flink.table.factories.DynamicTableFactory;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/** Describes the index that a table builds and reads. This class does no I/O. */
@Internal
public final class TableIndex {
  private static final int MOST_COLUMNS = 32;
  private static final int MOST_FIRST_ROWS = 1_000_000;

  /**
   * Matches the only computed event time that the index supports: TO_TIMESTAMP_LTZ of a column of
   * seconds or milliseconds.
   */
  private static final Pattern EPOCH_TIME =
      Pattern.compile(
          "(?i)\\[?\\s*`?TO_TIMESTAMP_LTZ`?\\(\\s*(?:`([^`]+)`|(\\w+))\\s*,\\s*([03])\\s*\\)\\s*]?");

  final TableDecoding decoding;

  /** The indexed columns, as indexes among the physical columns. */
  final List<Integer> columns;

  /**
   * The physical column that is the event time, or that it is computed from; -1 if there is none.
   */
  final int timeColumn;

  /** Whether the format drops what it cannot decode, as with 'ignore-parse-errors'. */
  final boolean lenient;

  /** Whether the format refuses an event that lacks a field. */
  final boolean needsEveryField;

  final long millisPerUnit;

  private final RowType row;
  private final String table;
  private final Decoding described;
  private final boolean enabled;
  private final boolean askedFor;

  public TableIndex(
      DynamicTableFactory.Context context, ReadableConfig config, TableDecoding decoding) {
    this.decoding = decoding;
    OptionReader options = new OptionReader(config);
    TableShape shape = decoding.shape();
    row = shape.rowType();
    table =
        context.getObjectIdentifier().getDatabaseName()
            + "."
            + context.getObjectIdentifier().getObjectName();
    enabled = options.get(PravegaOptions.SCAN_INDEX_ENABLED);
    askedFor =
        options.has(PravegaOptions.SCAN_INDEX_COLUMNS)
            || options.has(PravegaOptions.SCAN_INDEX_ENABLED);
    Optional<Matcher> epoch = computedTime(context.getCatalogTable().getUnresolvedSchema());
    int source =
        epoch
            .map(
                call -> row.getFieldIndex(Objects.requireNonNullElse(call.group(1), call.group(2))))
            .filter(
                column ->
                    column >= 0 && row.getTypeAt(column).is(LogicalTypeFamily.INTEGER_NUMERIC))
            .orElse(-1);
    timeColumn = shape.timeColumn() >= 0 ? shape.timeColumn() : source;
    millisPerUnit = epoch.filter(call -> call.group(3).equals("0")).isPresent() ? 1000 : 1;
    // The event time is always indexed, because the timestamp start and end modes need it.
    columns =
        Stream.concat(
                Stream.of(timeColumn).filter(column -> column >= 0),
                options.text(PravegaOptions.SCAN_INDEX_COLUMNS).stream()
                    .flatMap(
                        list ->
                            shape.columnsNamed(PravegaOptions.SCAN_INDEX_COLUMNS, list).stream()))
            .distinct()
            .sorted()
            .collect(Collectors.toList());
    checkColumns();
    Map<String, String> format = new TreeMap<>(config.toMap());
    // In an Arrow table only the options for JSON events affect rows; compression does not.
    String prefix = shape.packsRows() ? ArrowFormat.JSON_PREFIX : shape.formatName() + ".";
    // A registry's security options and secrets do not affect rows.
    format
        .keySet()
        .removeIf(
            key ->
                !key.startsWith(prefix)
                    || key.contains(".security.")
                    || FlinkInternals.isSecret(key));
    lenient = Boolean.parseBoolean(format.get(prefix + "ignore-parse-errors"));
    needsEveryField = Boolean.parseBoolean(format.get(prefix + "fail-on-missing-field"));
    described =
        new DecodingDescription(shape, format, lenient, context.getConfiguration())
            .describe(
                needsEveryField,
                options.constant(PravegaOptions.SCAN_ON_DECODE_ERROR, OnDecodeError.class)
                    != OnDecodeError.FAIL);
  }

  /**
   * Tells whether a read position may lie between an event's rows. It may not with a lenient
   * format, which may drop a record because of a column that only some queries read, or with a
   * changelog format, where an update's two rows belong together.
   */
  public EventRows eventRows() {
    KnownFormat format = decoding.shape().knownFormat();
    // In an Arrow table leniency affects only JSON events, whose number of rows a reader checks.
    if (decoding.shape().packsRows()) {
      return EventRows.PACKED;
    }
    return !lenient && (format == KnownFormat.JSON || format == KnownFormat.CSV)
        ? EventRows.FIXED
        : EventRows.UNKNOWN;
  }

  private static Optional<Matcher> computedTime(Schema schema) {
    return schema.getColumns().stream()
        .filter(column -> column instanceof Schema.UnresolvedComputedColumn)
        .filter(
            column ->
                schema.getWatermarkSpecs().stream()
                    .anyMatch(spec -> spec.getColumnName().equals(column.getName())))
        .map(
            column ->
                EPOCH_TIME.matcher(
                    textOf(((Schema.UnresolvedComputedColumn) column).getExpression())))
        .filter(Matcher::matches)
        .findAny();
  }

  private static String textOf(Expression expression) {
    try {
      // In a compiled plan, only this form is SQL.
      return expression instanceof ResolvedExpression
          ? ((ResolvedExpression) expression).asSerializableString()
          : expression.asSummaryString();
    } catch (TableException noSql) {
      return "";
    }
  }

  private void checkColumns() {
    if (columns.size() > MOST_COLUMNS) {
      throw refusal(
          "'scan.index.columns' may name %d columns at most, including the event time. Keep those"
              + " that queries filter by.",
          MOST_COLUMNS);
    }
    for (int column : columns) {
      if (!Values.canIndex(row.getTypeAt(column))) {
        throw refusal(
            "'scan.index.columns' names '%s', which is %s. An index supports only numbers,"
                + " strings, dates and timestamps.",
            nameOf(column), row.getTypeAt(column));
      }
    }
  }

  private List<String> names() {
    return columns.stream().map(this::nameOf).collect(Collectors.toList());
  }

  String nameOf(int column) {
    return row.getFieldNames().get(column);
  }

  LogicalType typeOf(int column) {
    return row.getTypeAt(column);
  }

  /** An empty index of this table. */
  public StreamIndex description() {
    return new StreamIndex(
        described,
        table,
        names(),
        columns.stream()
            .map(column -> column != timeColumn && Values.hasIdentity(typeOf(column)))
            .collect(Collectors.toList()));
  }

  /** Returns how a read with this filter or choice of blocks may use the index. */
  public IndexUse use(@Nullable RowTest filter, @Nullable BlockChoice choice) {
    if (!enabled) {
      return IndexUse.NONE;
    }
    return new IndexUse(
        described,
        names(),
        filter != null && filter.columns().stream().anyMatch(this::indexes) ? filter : null,
        choice,
        timeColumn < 0
            ? null
            : new IndexUse.Time(
                nameOf(timeColumn),
                millisPerUnit,
                new TimeDecoder(
                    decoding.decoder(List.of(timeColumn), List.of()),
                    typeOf(timeColumn),
                    millisPerUnit,
                    decoding.shape().changesGoByKey())));
  }

  /** Whether a filter on this column may skip blocks. */
  boolean skipsBy(int column) {
    // Such an index omits a record with a bad value in any indexed column, though a query that does
    // not read that column would return it.
    boolean mayLackRows =
        lenient && decoding.shape().knownFormat().isChangeCapture() && columns.size() > 1;
    return columns.contains(column) && mayDecide(column) && !mayLackRows;
  }

  /** Whether a filter on this column may skip events by their own statistics. */
  boolean skipsEventsBy(int column) {
    return usesEventStatistics()
        && column >= 0
        && Values.hasOrder(typeOf(column))
        && mayDecide(column);
  }

  /**
   * Whether skipping by this column is safe. In a table of changes only key columns are, because a
   * skipped change would leave an older row in place.
   */
  private boolean mayDecide(int column) {
    TableShape shape = decoding.shape();
    return enabled
        && (shape.onlyInserts() || (shape.changesGoByKey() && shape.primaryKey().contains(column)));
  }

  public boolean usesEventStatistics() {
    return enabled && decoding.shape().packsRows();
  }

  public boolean indexes(String column) {
    return columns.contains(row.getFieldIndex(column));
  }

  /**
   * Whether every query gets exactly the rows that the index has counted, whichever columns it
   * reads.
   */
  public boolean countsRows() {
    return enabled && !lenient;
  }

  /**
   * Describes the rows that ORDER BY with LIMIT needs, if statistics can find them. They cannot for
   * floating-point columns, because they do not order NaN.
   *
   * @param fields as for {@link Filters}
   */
  public Optional<Extreme> firstRows(
      List<Integer> fields, int field, boolean descending, long rows) {
    int column = field < fields.size() ? fields.get(field) : -1;
    return column >= 0
            && rows > 0
            && rows <= MOST_FIRST_ROWS
            && Values.hasOrder(typeOf(column))
            && !typeOf(column).is(LogicalTypeFamily.APPROXIMATE_NUMERIC)
        ? Optional.of(Extreme.rows(nameOf(column), descending, rows))
        : Optional.empty();
  }

  /** Whether any query would be quicker with the index. */
  public boolean isUseful() {
    return enabled && (!columns.isEmpty() || decoding.shape().onlyInserts());
  }

  public boolean skipsByAny() {
    return columns.stream().anyMatch(this::skipsBy);
  }

  /** Whether the table sets 'scan.index.columns' or 'scan.index.enabled'. */
  public boolean isAskedFor() {
    return askedFor;
  }

  /** Whether the table's event time has no time zone, so that Flink treats it as UTC. */
  public boolean hasLocalTime() {
    return timeColumn >= 0 && typeOf(timeColumn).is(LogicalTypeRoot.TIMESTAMP_WITHOUT_TIME_ZONE);
  }
}
