package dev.flinkpravega.sql.catalog.table;

import static dev.flinkpravega.sql.options.OptionReader.refusal;
import static org.apache.flink.table.factories.FactoryUtil.FORMAT;

import com.google.common.base.Throwables;
import dev.flinkpravega.flink.FlinkInternals;
import dev.flinkpravega.sql.PravegaOptions;
import dev.flinkpravega.sql.PravegaTableFactory;
import dev.flinkpravega.sql.options.CatalogOptions;
import dev.flinkpravega.sql.options.OptionReader;
import dev.flinkpravega.sql.registry.RegistryOptions;
import dev.flinkpravega.sql.schema.KnownFormat;
import dev.flinkpravega.sql.schema.MergeRule;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.catalog.ObjectIdentifier;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.factories.Factory;

/**
 * A catalog's {@code table-default.*} options. A new table gets those that suit it, and they are
 * stored as if its statement had set them.
 */
@Internal
public final class TableDefaults {
  public static final String PREFIX = "table-default.";

  /**
   * Groups of options that apply only to a new stream. A table that sets one option of a group gets
   * no default from that group.
   */
  private static final List<Set<String>> OF_NEW_STREAMS =
      List.of(
          keys(PravegaOptions.STREAM_SEGMENTS),
          keys(PravegaOptions.STREAM_SCALING_EVENTS, PravegaOptions.STREAM_SCALING_BYTES),
          keys(PravegaOptions.STREAM_RETENTION_TIME, PravegaOptions.STREAM_RETENTION_SIZE));

  private static final Set<String> SEMANTIC =
      keys(PravegaOptions.SINK_SEMANTIC, PravegaOptions.SINK_DELIVERY_GUARANTEE);

  /**
   * The other options that can be defaults. They name no stream, column, position or operator, and
   * need no primary key.
   */
  private static final Set<String> OF_ANY_TABLE =
      keys(
          FORMAT,
          PravegaOptions.HISTORY_RETENTION,
          PravegaOptions.MAINTENANCE_ENABLED,
          PravegaOptions.LOOKUP_MAX_MEMORY,
          PravegaOptions.SCAN_ASSIGNMENT,
          PravegaOptions.SCAN_DISCOVERY_INTERVAL,
          PravegaOptions.SCAN_INDEX_ENABLED,
          PravegaOptions.SCAN_MARKER_TIMEOUT,
          PravegaOptions.SCAN_ON_DECODE_ERROR,
          PravegaOptions.SCAN_ON_TRUNCATION,
          PravegaOptions.SCAN_PARALLELISM,
          PravegaOptions.SCAN_RATE_LIMIT,
          PravegaOptions.SINK_BUFFER_SIZE,
          PravegaOptions.SINK_ON_REWIND,
          PravegaOptions.SINK_PARALLELISM,
          PravegaOptions.SINK_SPILL_DIR,
          PravegaOptions.SINK_TRANSACTION_LEASE,
          PravegaOptions.SINK_UNDECLARED_FIELDS,
          PravegaOptions.STREAM_AUTO_CREATE,
          PravegaOptions.UPSERT_DELETE_FIELD);

  /**
   * Options that cannot be defaults, because the catalog has its own options for them or chooses
   * them for each table.
   */
  private static final Pattern SUPPLIED =
      Pattern.compile(
          "connector|controller-uri|scope|(connection|security|catalog)\\..*|"
              + Pattern.quote(RegistryOptions.PREFIX)
              + "(uri|namespace|group-id|format|(connection|security)\\..*)");

  /** The defaults, by option key without the prefix. */
  private final Map<String, String> defaults;

  private TableDefaults(Map<String, String> defaults) {
    this.defaults = defaults;
  }

  static TableDefaults among(Map<String, String> catalogOptions) {
    Map<String, String> defaults = new TreeMap<>();
    catalogOptions.forEach(
        (key, value) -> {
          if (key.startsWith(PREFIX)) {
            defaults.put(key.substring(PREFIX.length()), value);
          }
        });
    return new TableDefaults(defaults);
  }

  /**
   * Returns these defaults with the values that an existing table has, omitting those that it
   * lacks.
   */
  TableDefaults asIn(Map<String, String> tableOptions) {
    Map<String, String> stored = new TreeMap<>(tableOptions);
    stored.keySet().retainAll(defaults.keySet());
    return new TableDefaults(stored);
  }

  /**
   * Returns the table with its defaults. A table of another connector or server gets none.
   *
   * @param streamExists whether a table's stream exists; if so, the defaults for new streams do not
   *     apply
   */
  ResolvedCatalogTable applyTo(
      ResolvedCatalogTable table, TableOptions given, Predicate<TableOptions> streamExists) {
    if (defaults.isEmpty() || !given.isLocal()) {
      return table;
    }
    Map<String, String> options = new HashMap<>(table.getOptions());
    String format =
        options.getOrDefault(
            FORMAT.key(),
            defaults.getOrDefault(FORMAT.key(), given.get(FORMAT.key()).orElseThrow()));
    Set<String> taken = new HashSet<>();
    if (SEMANTIC.stream().anyMatch(options::containsKey)) {
      taken.addAll(SEMANTIC);
    }
    if (new MergeRule(options).merges()) {
      // Merged rows need all their events, so no default may remove or skip events.
      taken.addAll(
          keys(
              PravegaOptions.STREAM_RETENTION_TIME,
              PravegaOptions.STREAM_RETENTION_SIZE,
              PravegaOptions.SCAN_ON_TRUNCATION));
    }
    boolean exists = streamExists.test(given);
    for (Set<String> keys : OF_NEW_STREAMS) {
      if (exists || keys.stream().anyMatch(given.withBuckets()::containsKey)) {
        taken.addAll(keys);
      }
    }
    defaults.forEach(
        (key, value) -> {
          if (isOfConnector(key) ? !taken.contains(key) : isOfFormat(key, format)) {
            options.putIfAbsent(key, value);
          } else if (!isOfConnector(key) && options.containsKey(CatalogOptions.TABLE)) {
            options.remove(key, value); // LIKE has copied it from a table of another format.
          }
        });
    return table.copy(options);
  }

  /** Refuses defaults that would break new tables, or store a secret with them. It does no I/O. */
  void check(CatalogSettings catalog) {
    if (defaults.isEmpty()) {
      return;
    }
    Set<String> formats = new TreeSet<>();
    formats.add(KnownFormat.JSON.identifier());
    Optional.ofNullable(defaults.get(FORMAT.key())).ifPresent(formats::add);
    defaults.forEach(
        (key, value) -> {
          checkKey(key, value);
          if (!isOfConnector(key)) {
            formats.add(formatOf(key));
          }
        });
    if (OptionReader.spelling(defaults.getOrDefault(PravegaOptions.SCAN_ON_DECODE_ERROR.key(), ""))
        .equals("dead-letter")) {
      throw refusal(
          "'%s%s' cannot be 'dead-letter', which needs a table's own 'scan.dead-letter.stream'. Set both on each table.",
          PREFIX, PravegaOptions.SCAN_ON_DECODE_ERROR.key());
    }
    formats.forEach(format -> checkFormat(catalog, format));
  }

  private static void checkKey(String key, String value) {
    if (SUPPLIED.matcher(key).matches()) {
      throw refusal(
          "'%s%s' cannot be a default. Tables get their server, scope, credentials and"
              + " schema registry from the catalog's own options, so set it there, or on each"
              + " table that needs another value.",
          PREFIX, key);
    }
    if (FlinkInternals.isSecret(key) || TableOptions.isSecretAddress(value)) {
      throw refusal(
          "'%s%s' looks like a credential. Defaults are stored with each table, and the catalog stores no credentials. Leave it out, and use CREATE TEMPORARY TABLE for a table that needs it.",
          PREFIX, key);
    }
    if (!isOfConnector(key)
        && (PravegaOptions.isOfMergeRule(key)
            || new PravegaTableFactory()
                .optionalOptions().stream().anyMatch(option -> option.key().equals(key)))) {
      throw refusal(
          "'%s%s' cannot be a default, because it does not suit every table. Set '%2$s' on each table that needs it.",
          PREFIX, key);
    }
  }

  private void checkFormat(CatalogSettings catalog, String format) {
    boolean chosen = format.equals(defaults.get(FORMAT.key()));
    Optional<Factory> factory = Rehearsal.format(catalog, format);
    if (factory.isEmpty() && chosen) {
      throw refusal(
          "'%s%s' is '%s', and this session has no format of that name. Check its spelling and its letter case, or add the format's jar.",
          PREFIX, FORMAT.key(), format);
    }
    List<ConfigOption<?>> known = new ArrayList<>();
    factory.ifPresent(found -> known.addAll(found.requiredOptions()));
    boolean complete =
        known.stream().allMatch(option -> defaults.containsKey(format + "." + option.key()));
    factory.ifPresent(found -> known.addAll(found.optionalOptions()));
    for (String key : defaults.keySet()) {
      if (!isOfConnector(key)
          && formatOf(key).equals(format)
          && known.stream()
              .noneMatch(option -> (key + ".").startsWith(format + "." + option.key() + "."))) {
        throw refusal(
            "'%s%s' names no option of a table or of a format in this session. Check its spelling and its letter case, or add the format's jar.",
            PREFIX, key);
      }
    }
    // If a required format option has no default, each table sets it and is checked then.
    if (complete) {
      rehearse(catalog, format);
    }
  }

  /** Tries the defaults on a table with one string column, which every format can hold. */
  private void rehearse(CatalogSettings catalog, String format) {
    ResolvedSchema schema = ResolvedSchema.of(Column.physical("value", DataTypes.STRING()));
    ResolvedCatalogTable bare =
        new ResolvedCatalogTable(
            CatalogTable.newBuilder()
                .schema(Schema.newBuilder().fromResolvedSchema(schema).build())
                .options(Map.of(PravegaOptions.STREAM.key(), "any", FORMAT.key(), format))
                .build(),
            schema);
    String database = catalog.defaultDatabase();
    try {
      ResolvedCatalogTable table =
          applyTo(bare, new TableOptions(catalog, database, bare), any -> false);
      Rehearsal.run(
          catalog,
          ObjectIdentifier.of(catalog.name(), database, "any"),
          table,
          new TableOptions(catalog, database, table));
    } catch (ValidationException | IllegalArgumentException e) {
      // No cause: clients show only the innermost message.
      throw refusal(
          "No table could have the catalog's '%s*' options. %s",
          PREFIX,
          Throwables.getCausalChain(e).stream()
              .map(Throwable::getMessage)
              .collect(Collectors.joining(" ")));
    }
  }

  private static boolean isOfConnector(String key) {
    return OF_ANY_TABLE.contains(key)
        || SEMANTIC.contains(key)
        || OF_NEW_STREAMS.stream().anyMatch(keys -> keys.contains(key));
  }

  private static boolean isOfFormat(String key, String format) {
    return formatOf(key).equals(format) || formatOf(key).equals(Alteration.formatOfRows(format));
  }

  private static String formatOf(String key) {
    return key.split("\\.", 2)[0];
  }

  private static Set<String> keys(ConfigOption<?>... options) {
    return Stream.of(options).map(ConfigOption::key).collect(Collectors.toUnmodifiableSet());
  }
}
