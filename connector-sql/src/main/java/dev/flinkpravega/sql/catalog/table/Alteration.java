package dev.flinkpravega.sql.catalog.table;

import static dev.flinkpravega.sql.PravegaOptions.SINK_ROUTING_KEY;
import static dev.flinkpravega.sql.PravegaOptions.UPSERT_DELETE_FIELD;
import static org.apache.flink.table.factories.FactoryUtil.FORMAT;
import static org.apache.flink.table.types.logical.LogicalTypeFamily.INTEGER_NUMERIC;

import dev.flinkpravega.flink.table.TableInternals;
import dev.flinkpravega.sql.catalog.store.StoredSchema;
import dev.flinkpravega.sql.schema.KnownFormat;
import dev.flinkpravega.sql.schema.MergeRule;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.catalog.WatermarkSpec;
import org.apache.flink.table.catalog.exceptions.CatalogException;
import org.apache.flink.table.expressions.SqlCallExpression;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.RowType;

/** Checks that an ALTER TABLE keeps the meaning of existing events, which carry no schema. */
final class Alteration {
  /**
   * Format options that are safe to change. They only affect writing, the connection to the
   * registry, or the handling of bad or ambiguous events.
   */
  private static final Pattern HARMLESS =
      Pattern.compile(
          "(encode|decode|map-null-key|security)\\..*|ignore-parse-errors|write-.*"
              + "|uri|format|compression|encodings");

  private static final String STRICT = "fail-on-missing-field";
  private final Schema old;
  private final ResolvedSchema next;
  private final Map<String, String> oldOptions;
  private final Map<String, String> options;
  private final RowType oldRow;
  private final RowType row;
  private final String format;
  private final List<String> faults = new ArrayList<>();

  /** Both sets of options must include those that the catalog supplies. */
  Alteration(
      Schema old,
      Map<String, String> oldOptions,
      ResolvedSchema next,
      Map<String, String> options) {
    this.old = old;
    this.oldOptions = oldOptions;
    this.next = next;
    this.options = options;
    oldRow = StoredSchema.physicalRow(old);
    row = (RowType) next.toPhysicalRowDataType().getLogicalType();
    format = options.getOrDefault(FORMAT.key(), "");
  }

  /**
   * Refuses the statement unless existing events keep their meaning. {@code dropped} has the fields
   * that the table dropped earlier but events may still hold. Returns that set, plus the fields
   * that this statement drops.
   */
  Set<String> requireSafe(String table, Set<String> dropped) {
    checkFormat();
    checkFormatOptions();
    FieldChanges fields = new FieldChanges(format, isStrict(options), dropped, oldRow, row);
    faults.addAll(fields.faults());
    checkComputedColumns();
    checkKey();
    checkEventTime();
    checkMergeRule();
    if (!faults.isEmpty()) {
      throw new CatalogException(
          String.format(
              "Table '%s' was not altered, because its events would no longer read as they"
                  + " were written: the statement %s. To rewrite the events, run SET"
                  + " 'table.rtas-ctas.atomicity-enabled' = 'true' and REPLACE TABLE AS. To read"
                  + " them in another way, create a second table with the same 'stream'.",
              table, faults.get(0)));
    }
    return fields.dropped();
  }

  /**
   * Returns the format of a table's single-row events: JSON for Arrow, and otherwise the format
   * itself. That format's options still apply.
   */
  static String formatOfRows(String format) {
    return KnownFormat.of(format) == KnownFormat.ARROW ? KnownFormat.JSON.identifier() : format;
  }

  private void checkFormat() {
    String before = oldOptions.getOrDefault(FORMAT.key(), "");
    if (format.equals(before) || formatOfRows(format).equals(before)) {
      return;
    }
    faults.add(
        formatOfRows(before).equals(format)
            ? String.format(
                "changes 'format' to '%1$s', which cannot read Arrow events. They have to"
                    + " be rewritten WITH ('format' = '%1$s')",
                format)
            : "changes 'format'");
  }

  private void checkFormatOptions() {
    String prefix = formatOfRows(format) + ".";
    Set<String> keys = new TreeSet<>(options.keySet());
    keys.addAll(oldOptions.keySet());
    for (String key : keys) {
      if (key.startsWith(prefix)
          && !Objects.equals(options.get(key), oldOptions.get(key))
          && !isHarmless(key.substring(prefix.length()))) {
        faults.add("changes '" + key + "'");
      }
    }
  }

  private boolean isHarmless(String option) {
    if (option.equals(STRICT)) {
      return isStrict(oldOptions) || !isStrict(options);
    }
    if (option.equals("timestamp-format.standard")) {
      return !TableInternals.hasNested(oldRow, type -> type.is(LogicalTypeFamily.TIMESTAMP));
    }
    return HARMLESS.matcher(option).matches();
  }

  private boolean isStrict(Map<String, String> given) {
    return Boolean.parseBoolean(
        given.getOrDefault(formatOfRows(format) + "." + STRICT, "").strip());
  }

  private void checkComputedColumns() {
    for (Schema.UnresolvedColumn column : old.getColumns()) {
      String name = column.getName();
      if (oldRow.getFieldIndex(name) < 0 && row.getFieldIndex(name) >= 0) {
        faults.add("makes `" + name + "` a physical column, and events lack it");
      }
    }
  }

  /**
   * Refuses changes to the primary key or the routing. A key's events stay in order only under one
   * routing key, and that order decides which event is the latest.
   */
  private void checkKey() {
    List<String> key = next.getPrimaryKey().map(given -> given.getColumns()).orElse(List.of());
    if (!key.equals(old.getPrimaryKey().map(given -> given.getColumnNames()).orElse(List.of()))) {
      faults.add("changes the PRIMARY KEY");
      return;
    }
    for (String name : key) {
      LogicalType before = oldRow.getTypeAt(oldRow.getFieldIndex(name));
      LogicalType after = row.getTypeAt(row.getFieldIndex(name));
      if (!FieldChanges.isSameOrLonger(before, after)
          && !(before.is(INTEGER_NUMERIC) && after.is(INTEGER_NUMERIC))) {
        faults.add("changes the type of key column `" + name + "`, and with it each routing key");
      }
    }
    if ((!key.isEmpty() || !KnownFormat.of(format).isInsertOnly())
        && changes(SINK_ROUTING_KEY.key(), "")) {
      faults.add(
          "changes '"
              + SINK_ROUTING_KEY.key()
              + "' or DISTRIBUTED BY, which keeps a row's changes in order");
    }
    if (!key.isEmpty() && KnownFormat.of(format).isInsertOnly()) {
      String standard = UPSERT_DELETE_FIELD.defaultValue();
      if (changes(UPSERT_DELETE_FIELD.key(), standard)) {
        faults.add("changes '" + UPSERT_DELETE_FIELD.key() + "', so deleted keys would come back");
      } else if (row.getFieldIndex(value(options, UPSERT_DELETE_FIELD.key(), standard)) >= 0) {
        faults.add("gives a column the name of the field that marks deletions");
      }
    }
  }

  /**
   * Refuses changes to the merge rule. An event says only whether it is a partial row, so another
   * rule would merge the same events into other rows.
   */
  private void checkMergeRule() {
    MergeRule rule = new MergeRule(options);
    List<String> kept = new ArrayList<>(oldRow.getFieldNames());
    kept.retainAll(row.getFieldNames());
    rule.differenceFrom(new MergeRule(oldOptions), kept)
        .ifPresent(
            key -> faults.add("changes '" + key + "', so the events would merge into other rows"));
    if (rule.engine() != MergeRule.Engine.PARTIAL_UPDATE) {
      return;
    }
    Set<String> oldTimes =
        old.getWatermarkSpecs().stream()
            .map(Schema.UnresolvedWatermarkSpec::getColumnName)
            .collect(Collectors.toSet());
    Set<String> times =
        next.getWatermarkSpecs().stream()
            .map(WatermarkSpec::getRowtimeAttribute)
            .collect(Collectors.toSet());
    for (String name : kept) {
      if ((!oldRow.getTypeAt(oldRow.getFieldIndex(name)).isNullable() || oldTimes.contains(name))
          && row.getTypeAt(row.getFieldIndex(name)).isNullable()
          && !times.contains(name)) {
        faults.add("lets `" + name + "` be NULL, so earlier deletions would clear other values");
      }
    }
  }

  /**
   * Refuses a new watermark on a nullable column, because an event without a time cannot be read.
   */
  private void checkEventTime() {
    next.getWatermarkSpecs().stream()
        .flatMap(watermark -> next.getColumn(watermark.getRowtimeAttribute()).stream())
        .filter(time -> time.getDataType().getLogicalType().isNullable() && !wasEventTime(time))
        .forEach(
            time ->
                faults.add("puts the WATERMARK on `" + time.getName() + "`, which may be NULL"));
  }

  private boolean wasEventTime(Column column) {
    Optional<String> expression =
        Optional.of(column)
            .filter(given -> given instanceof Column.ComputedColumn)
            .map(given -> ((Column.ComputedColumn) given).getExpression().asSerializableString());
    return old.getWatermarkSpecs().stream()
            .anyMatch(watermark -> watermark.getColumnName().equals(column.getName()))
        && old.getColumns().stream()
            .filter(given -> given.getName().equals(column.getName()))
            .allMatch(given -> expression.equals(expressionOf(given)));
  }

  private static Optional<String> expressionOf(Schema.UnresolvedColumn column) {
    return Optional.of(column)
        .filter(given -> given instanceof Schema.UnresolvedComputedColumn)
        .map(given -> ((Schema.UnresolvedComputedColumn) given).getExpression())
        .map(stored -> ((SqlCallExpression) stored).getSqlExpression());
  }

  private boolean changes(String key, String standard) {
    return !value(options, key, standard).equals(value(oldOptions, key, standard));
  }

  private static String value(Map<String, String> given, String key, String standard) {
    String value = given.getOrDefault(key, "").strip();
    return value.isEmpty() ? standard : value;
  }
}
