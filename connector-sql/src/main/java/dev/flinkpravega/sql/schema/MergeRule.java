package dev.flinkpravega.sql.schema;

import static dev.flinkpravega.sql.options.OptionReader.refusal;

import com.google.common.collect.Iterables;
import dev.flinkpravega.sql.PravegaOptions;
import dev.flinkpravega.sql.options.OptionReader;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.jspecify.annotations.Nullable;

/** The merge rule in a table's options: how rows with the same key are combined. Immutable. */
@Internal
public final class MergeRule {
  /** The event field that marks a whole row, which replaces its key's row under any rule. */
  public static final String WHOLE_FIELD = "__whole";

  /** The event field that lists the columns that the event writes, separated by commas. */
  public static final String COLUMNS_FIELD = "__columns";

  private static final Pattern AGGREGATE_KEY =
      Pattern.compile("(?s)fields\\.(.+)\\.aggregate-function");

  /** The values of {@code merge-engine}. */
  public enum Engine {
    DEDUPLICATE,
    PARTIAL_UPDATE,
    AGGREGATION,
    FIRST_ROW
  }

  /** The values of {@code fields.<name>.aggregate-function}. */
  public enum Aggregate {
    SUM,
    MIN,
    MAX,
    LAST_VALUE,
    LAST_NON_NULL_VALUE;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  private final Engine engine;
  private final Optional<String> sequence;
  private final Map<String, Aggregate> aggregates = new TreeMap<>();

  /**
   * Parses the options and refuses bad values. {@link #check} validates them against the columns.
   */
  public MergeRule(Map<String, String> tableOptions) {
    OptionReader options = new OptionReader(Configuration.fromMap(tableOptions));
    engine = options.constant(PravegaOptions.MERGE_ENGINE, Engine.class);
    sequence = options.text(PravegaOptions.SEQUENCE_FIELD).map(MergeRule::unquoted);
    tableOptions.forEach(
        (key, value) -> {
          Matcher named = AGGREGATE_KEY.matcher(key);
          if (named.matches() && !value.isBlank()) {
            aggregates.put(unquoted(named.group(1)), aggregate(key, value));
          }
        });
  }

  private static String unquoted(String name) {
    return name.replaceAll("^`(.*)`$", "$1");
  }

  private static Aggregate aggregate(String key, String value) {
    return Arrays.stream(Aggregate.values())
        .filter(known -> OptionReader.spelling(known.name()).equals(OptionReader.spelling(value)))
        .findAny()
        .orElseThrow(
            () ->
                refusal(
                    "Invalid value for '%s'. '%s' is not one of: sum, min, max, last_value, last_non_null_value.",
                    key, value));
  }

  /** False if a key's last row simply wins. */
  public boolean merges() {
    return engine != Engine.DEDUPLICATE || sequence.isPresent();
  }

  public Engine engine() {
    return engine;
  }

  /** The name of the column whose highest value wins. */
  public Optional<String> sequence() {
    return sequence;
  }

  public Aggregate aggregateOf(String column) {
    return aggregates.getOrDefault(column, Aggregate.LAST_NON_NULL_VALUE);
  }

  public boolean hasSum() {
    return aggregates.containsValue(Aggregate.SUM);
  }

  /** Returns the key of an option in which the two rules differ for these columns, if any. */
  public Optional<String> differenceFrom(MergeRule other, Collection<String> columns) {
    if (engine != other.engine) {
      return Optional.of(PravegaOptions.MERGE_ENGINE.key());
    } else if (!sequence.equals(other.sequence)) {
      return Optional.of(PravegaOptions.SEQUENCE_FIELD.key());
    }
    return columns.stream()
        .filter(column -> aggregateOf(column) != other.aggregateOf(column))
        .map(MergeRule::keyFor)
        .findFirst();
  }

  private static String keyFor(String column) {
    return PravegaOptions.AGGREGATE_FUNCTION.key().replace("<name>", column);
  }

  /** Refuses a table that cannot have this rule. */
  void check(TableShape table, Map<String, String> options) {
    for (String key : options.keySet()) {
      if (key.startsWith(PravegaOptions.FIELDS_PREFIX) && !AGGREGATE_KEY.matcher(key).matches()) {
        throw refusal(
            "'%s' is no option. A column's aggregate function is set with '%s'.",
            key, PravegaOptions.AGGREGATE_FUNCTION.key());
      }
    }
    if (!aggregates.isEmpty() && engine != Engine.AGGREGATION) {
      throw refusal(
          "'%s' has no effect without 'merge-engine' = 'aggregation'. Set that, or leave the option out.",
          keyFor(aggregates.keySet().iterator().next()));
    }
    if (!merges()) {
      return;
    }
    if (sequence.isPresent() && engine != Engine.DEDUPLICATE) {
      throw refusal(
          "'sequence.field' chooses between whole rows, so it goes only with 'merge-engine' = 'deduplicate'. Leave one of them out. To keep the highest value of a single column, use 'aggregation' with 'max'.");
    }
    if (table.primaryKey().isEmpty() && !table.changesAsRows()) {
      throw refusal(
          "%s combines the rows of a key, and the table has no key. Declare a PRIMARY KEY, or"
              + " leave the option out.",
          this);
    }
    if (table.knownFormat() != KnownFormat.JSON && !table.packsRows()) {
      throw refusal(
          "%s needs each event to say whether it is a part to merge or a whole row, and format"
              + " '%s' cannot store that. Set 'format' to 'json' or 'pravega-arrow'.",
          this, table.formatName());
    }
    checkOptions(options);
    checkColumns(table);
  }

  private void checkOptions(Map<String, String> options) {
    if (Boolean.parseBoolean(options.getOrDefault("json.fail-on-missing-field", "").strip())) {
      throw refusal(
          "Under %s an event need not have every field. Leave out 'json.fail-on-missing-field'.",
          this);
    }
    for (ConfigOption<?> retention :
        List.of(PravegaOptions.STREAM_RETENTION_TIME, PravegaOptions.STREAM_RETENTION_SIZE)) {
      if (options.containsKey(retention.key())) {
        throw refusal(
            "'%s' removes old events, and under %s a row is made of all its events. Leave it out, and free space with sys.compact_table and sys.expire_history.",
            retention.key(), this);
      }
    }
  }

  private void checkColumns(TableShape table) {
    List<String> fields = DataType.getFieldNames(table.columns());
    for (String name : Iterables.concat(fields, List.of(table.deleteField()))) {
      if (name.equals(WHOLE_FIELD) || name.equals(COLUMNS_FIELD)) {
        throw refusal(
            "Under %s the connector reserves the field name '%s' in events. Give the column"
                + " another name.",
            this, name);
      } else if (name.contains(",") || !name.equals(name.strip())) {
        throw refusal(
            "Under %s events list their columns separated by commas, so '%s' cannot be a column's"
                + " name. Rename it, without commas or surrounding spaces.",
            this, name);
      }
    }
    sequence.ifPresent(name -> checkType(table, PravegaOptions.SEQUENCE_FIELD.key(), name, null));
    aggregates.forEach((name, aggregate) -> checkType(table, keyFor(name), name, aggregate));
  }

  private static void checkType(
      TableShape table, String key, String name, @Nullable Aggregate aggregate) {
    int column = table.rowType().getFieldIndex(name);
    if (column < 0) {
      throw refusal(
          "'%s' names '%s', which is not a physical column. The table has: %s.",
          key, name, String.join(", ", table.rowType().getFieldNames()));
    }
    if (table.primaryKey().contains(column)) {
      throw refusal(
          "'%s' names '%s', which is in the PRIMARY KEY, and so the same in all rows of a key. Name another column.",
          key, name);
    }
    LogicalType type = table.rowType().getTypeAt(column);
    if (aggregate == Aggregate.SUM && !type.is(LogicalTypeFamily.NUMERIC)) {
      throw refusal("'%s' is 'sum', and '%s' is %s. Only numbers have a sum.", key, name, type);
    }
    boolean compares =
        aggregate == null || aggregate == Aggregate.MIN || aggregate == Aggregate.MAX;
    if (compares
        && !type.isAnyOf(
            LogicalTypeFamily.NUMERIC,
            LogicalTypeFamily.DATETIME,
            LogicalTypeFamily.CHARACTER_STRING)
        && !type.is(LogicalTypeRoot.BOOLEAN)) {
      throw refusal(
          "'%s' compares the values of '%s', which is %s. Use a number, a string, a boolean, a date or a time.",
          key, name, type);
    }
  }

  /** Returns the option that defines the rule, for use in a message. */
  @Override
  public String toString() {
    return sequence.isPresent()
        ? "'sequence.field'"
        : "'merge-engine' = '" + OptionReader.spelling(engine.name()) + "'";
  }
}
