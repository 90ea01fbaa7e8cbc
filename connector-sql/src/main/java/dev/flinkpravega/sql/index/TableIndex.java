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

/** The index that a table makes and reads. This does no I/O. */
@Internal
public final class TableIndex {
  private static final int MOST_COLUMNS = 32;
  private static final int MOST_FIRST_ROWS = 1_000_000;

  /** The one computed time that is understood: a number of seconds or milliseconds. */
  private static final Pattern EPOCH_TIME =
      Pattern.compile(
          "(?i)\\[?\\s*`?TO_TIMESTAMP_LTZ`?\\(\\s*(?:`([^`]+)`|(\\w+))\\s*,\\s*([03])\\s*\\)\\s*]?");

  final TableDecoding decoding;

  /** Among the physical columns. */
  final List<Integer> columns;

  /** The physical column that the watermark's is, or is computed from; else -1. */
  final int timeColumn;

  /** Whether the format leaves out what it cannot decode. */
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
    // The time is always among them, for the timestamp modes.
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
    // Those of the table's JSON events decide, and not how its Arrow events are compressed.
    String prefix = shape.packsRows() ? ArrowFormat.JSON_PREFIX : shape.formatName() + ".";
    // How a registry is reached changes no row.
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
   * A lenient format may leave out a record for the sake of a column that only some queries read,
   * and the two rows of an update belong together.
   */
  public EventRows eventRows() {
    KnownFormat format = decoding.shape().knownFormat();
    // Leniency touches only such a table's JSON events, and a reader checks their number of rows.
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
          "'scan.index.columns' may name %d columns, the time among them. Keep those that queries search by.",
          MOST_COLUMNS);
    }
    for (int column : columns) {
      if (!Values.canIndex(row.getTypeAt(column))) {
        throw refusal(
            "'scan.index.columns' names '%s', which is %s. An index has numbers, strings, dates and timestamps.",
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

  /** What a read with this filter or choice may take from the index. */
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
    // Such an index lacks a record with a bad value in any of its columns, and a query need not.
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

  /** A change that is skipped would leave an older row standing. */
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

  /** Whether every query gets just the rows that the index has counted, whatever its columns. */
  public boolean countsRows() {
    return enabled && !lenient;
  }

  /**
   * What a sort with a limit wants, if statistics can tell. They cannot place NaN.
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

  /** Whether the table's options speak of an index. */
  public boolean isAskedFor() {
    return askedFor;
  }

  /** Whether the table's time has no zone, so that Flink counts it as if it were UTC. */
  public boolean hasLocalTime() {
    return timeColumn >= 0 && typeOf(timeColumn).is(LogicalTypeRoot.TIMESTAMP_WITHOUT_TIME_ZONE);
  }
}
