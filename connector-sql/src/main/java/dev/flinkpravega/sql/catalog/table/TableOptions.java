package dev.flinkpravega.sql.catalog.table;

import static dev.flinkpravega.sql.PravegaOptions.CONTROLLER_URI;
import static dev.flinkpravega.sql.PravegaOptions.SCAN_COMMIT_BOOKMARK;
import static dev.flinkpravega.sql.PravegaOptions.SCAN_DEAD_LETTER_REPLAY;
import static dev.flinkpravega.sql.PravegaOptions.SCAN_DEAD_LETTER_STREAM;
import static dev.flinkpravega.sql.PravegaOptions.SCAN_STREAMS;
import static dev.flinkpravega.sql.PravegaOptions.SCAN_STREAM_PATTERN;
import static dev.flinkpravega.sql.PravegaOptions.SCOPE;
import static dev.flinkpravega.sql.PravegaOptions.SECURITY_AUTH_TOKEN_FILE;
import static dev.flinkpravega.sql.PravegaOptions.SINK_STREAM;
import static dev.flinkpravega.sql.PravegaOptions.SINK_STREAM_PATTERN;
import static dev.flinkpravega.sql.PravegaOptions.STREAM;
import static org.apache.flink.table.factories.FactoryUtil.CONNECTOR;
import static org.apache.flink.table.factories.FactoryUtil.FORMAT;

import dev.flinkpravega.client.StreamCreation;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.flink.FlinkInternals;
import dev.flinkpravega.sql.PravegaOptions;
import dev.flinkpravega.sql.PravegaTableFactory;
import dev.flinkpravega.sql.catalog.store.Refresh;
import dev.flinkpravega.sql.options.Buckets;
import dev.flinkpravega.sql.options.CatalogOptions;
import dev.flinkpravega.sql.options.ConnectionOptions;
import dev.flinkpravega.sql.registry.RegistryOptions;
import dev.flinkpravega.sql.schema.KnownFormat;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.TableDistribution;
import org.apache.flink.table.catalog.exceptions.CatalogException;

/**
 * Converts a table's options between the forms that a statement gives, the catalog stores, and
 * Flink sees.
 *
 * <p>Options that the catalog can supply are added at each lookup and not stored. Gateways can
 * therefore share definitions even if they reach the server by different addresses or as different
 * users.
 */
@Internal
public final class TableOptions {
  private static final String REGISTRY_URI = RegistryOptions.PREFIX + RegistryOptions.URI.key();

  /** The options that locate a table's events and schemas, which the catalog may choose for it. */
  private static final List<String> CHOSEN =
      List.of(
          SCOPE.key(),
          RegistryOptions.PREFIX + RegistryOptions.NAMESPACE.key(),
          RegistryOptions.PREFIX + RegistryOptions.GROUP_ID.key());

  /** The prefix of the hidden options that record each dropped field that events may still hold. */
  private static final String DROPPED = CatalogOptions.PREFIX + "dropped.";

  /** Matches a password in a URI, or a signature or token in its query string. */
  private static final Pattern SECRET_ADDRESS =
      Pattern.compile("(?i)://[^/@]*:[^/@]*@|[?&][^=]*(sig|token|secret|password|key)[^=]*=");

  private final CatalogSettings catalog;
  private final String database;
  private final Map<String, String> options;
  private final Optional<TableDistribution> buckets;

  public TableOptions(CatalogSettings catalog, String database, CatalogTable table) {
    this(catalog, database, table.getOptions(), table.getDistribution());
  }

  private TableOptions(
      CatalogSettings catalog,
      String database,
      Map<String, String> given,
      Optional<TableDistribution> buckets) {
    this.buckets = buckets;
    this.catalog = catalog;
    this.database = database;
    options = new HashMap<>(given);
    options.putIfAbsent(CONNECTOR.key(), PravegaTableFactory.IDENTIFIER);
    if (isPravega()) { // To the connector, a blank value is no value.
      Stream.of(
              CONTROLLER_URI,
              SCOPE,
              STREAM,
              SINK_STREAM,
              SINK_STREAM_PATTERN,
              SCAN_STREAMS,
              SCAN_STREAM_PATTERN)
          .forEach(
              option ->
                  options.computeIfPresent(
                      option.key(), (key, value) -> value.isBlank() ? null : value));
    }
    if (isPravega() && options.containsKey(CONTROLLER_URI.key())) {
      Map<String, String> address = Map.of(CONTROLLER_URI.key(), given.get(CONTROLLER_URI.key()));
      if (read(address).connection().controllerUri().equals(catalog.connection().controllerUri())) {
        options.remove(CONTROLLER_URI.key());
      }
    }
    options.keySet().removeIf(key -> isPravega() && key.startsWith(DROPPED));
    options.remove(Refresh.OPTION);
    if (isLocal()) {
      options.keySet().removeIf(key -> key.startsWith(CatalogOptions.PREFIX));
      options.putIfAbsent(
          FORMAT.key(),
          catalog.hasRegistry() ? RegistryOptions.FORMAT_NAME : KnownFormat.JSON.identifier());
    }
  }

  /** Refuses every option that Flink itself would hide as a secret. */
  public static void refuseCredentials(Map<String, String> options) {
    for (String key : options.keySet()) {
      if (FlinkInternals.isSecret(key) && !key.endsWith(SECURITY_AUTH_TOKEN_FILE.key())) {
        throw new CatalogException(
            "Option '"
                + key
                + "' looks like a credential, and the catalog stores none. Pravega tables use"
                + " the catalog's credentials or 'security.auth-token-file'. For other"
                + " tables, use CREATE TEMPORARY TABLE.");
      }
    }
  }

  /** Whether a URI seems to hold a password or a signature. */
  public static boolean isSecretAddress(String uri) {
    return SECRET_ADDRESS.matcher(uri).find();
  }

  /**
   * Refuses bad names, bad stream options, and options that would move a bookmark. A bookmark
   * option may stay if the definition that is being altered already has it.
   */
  public void refuseUnfit(Map<String, String> before) {
    for (String key : List.of(SCAN_COMMIT_BOOKMARK.key(), SCAN_DEAD_LETTER_REPLAY.key())) {
      String bookmark = options.getOrDefault(key, "");
      if (isPravega() && !bookmark.isBlank() && !bookmark.equals(before.get(key))) {
        throw new CatalogException(
            String.format(
                "'%1$s' cannot be part of a table's definition, because every query on"
                    + " the table would move the bookmark. Set it for a single job in a hint:"
                    + " /*+ OPTIONS('%1$s' = '<name>') */.",
                key));
      }
    }
    if (isLocal()) {
      creation();
      StreamName.checkNewName("scope", scope());
      rowStreams().forEach(StreamName::checkNew);
      deadLetters().ifPresent(StreamName::checkNew);
    }
  }

  static Set<String> droppedFields(Map<String, String> stored) {
    return stored.keySet().stream()
        .filter(key -> key.startsWith(DROPPED))
        .map(key -> key.substring(DROPPED.length()))
        .collect(Collectors.toSet());
  }

  boolean isPravega() {
    return PravegaTableFactory.IDENTIFIER.equals(options.get(CONNECTOR.key()));
  }

  /** Whether the table has a merge rule option or the Arrow format. */
  public boolean isMergedOrPacked() {
    return isPravega()
        && (options.keySet().stream().anyMatch(PravegaOptions::isOfMergeRule)
            || KnownFormat.of(value(FORMAT.key()).orElse("")) == KnownFormat.ARROW);
  }

  /** Whether the table's streams are on this catalog's server. Other tables are only stored. */
  public boolean isLocal() {
    return isPravega() && !options.containsKey(CONTROLLER_URI.key());
  }

  public boolean needsStreamName() {
    return isLocal()
        && Stream.of(STREAM, SINK_STREAM, SINK_STREAM_PATTERN, SCAN_STREAMS, SCAN_STREAM_PATTERN)
            .noneMatch(option -> options.containsKey(option.key()));
  }

  /**
   * Keeps the stream that the catalog named through an ALTER. If the ALTER adds other streams, the
   * name becomes an explicit option.
   */
  TableOptions keeping(Optional<String> named) {
    if (named.isEmpty() || !named.get().equals(get(STREAM.key()).orElse(named.get()))) {
      return this;
    }
    Map<String, String> rest = new HashMap<>(options);
    rest.remove(STREAM.key());
    TableOptions without = new TableOptions(catalog, database, rest, buckets);
    return without.needsStreamName() ? without : withNamedStream(named);
  }

  public TableOptions withNamedStream(Optional<String> named) {
    Map<String, String> all = new HashMap<>(options);
    named.ifPresent(stream -> all.put(STREAM.key(), stream));
    return new TableOptions(catalog, database, all, buckets);
  }

  String scope() {
    return options.getOrDefault(SCOPE.key(), database).strip();
  }

  /** Returns the stream to create for the table: the one that it writes, or else its only one. */
  public Optional<StreamName> home() {
    if (!isLocal()) {
      return Optional.empty();
    }
    ConnectionOptions reader = scoped();
    List<StreamName> both = reader.streams(STREAM);
    return reader.stream(SINK_STREAM)
        .or(() -> both.stream().filter(s -> both.size() == 1).findAny());
  }

  /** Returns the streams in the table's own database that any of its options names. */
  public Set<String> streams() {
    if (!isLocal()) {
      return Set.of();
    }
    return Stream.of(STREAM, SINK_STREAM, SCAN_STREAMS, SCAN_DEAD_LETTER_STREAM)
        .flatMap(option -> scoped().streams(option).stream())
        .filter(stream -> stream.scope().equals(database))
        .map(StreamName::name)
        .collect(Collectors.toSet());
  }

  /**
   * Whether the table is on this catalog's server and has no pattern, so that {@link #rowStreams}
   * lists all its streams.
   */
  public boolean listsItsStreams() {
    return isLocal()
        && !options.containsKey(SCAN_STREAM_PATTERN.key())
        && !options.containsKey(SINK_STREAM_PATTERN.key());
  }

  /** The streams, in any scope, that the table names as holding its rows. */
  public Set<StreamName> rowStreams() {
    return Stream.of(STREAM, SINK_STREAM, SCAN_STREAMS)
        .flatMap(option -> scoped().streams(option).stream())
        .collect(Collectors.toSet());
  }

  /**
   * Returns the streams that hold the table's rows, sorted, including those that match its
   * patterns. Calls {@code streamsOfScope} only if there is a pattern.
   */
  public Set<StreamName> rowStreams(Function<String, List<String>> streamsOfScope) {
    Set<StreamName> streams = new TreeSet<>(rowStreams());
    Stream.of(SCAN_STREAM_PATTERN, SINK_STREAM_PATTERN)
        .flatMap(option -> value(option.key()).stream())
        .flatMap(
            regex ->
                streamsOfScope.apply(scope()).stream()
                    .filter(Pattern.compile(regex).asMatchPredicate()))
        .forEach(name -> streams.add(StreamName.of(scope(), name)));
    return streams;
  }

  public StreamCreation creation() {
    return read(withBuckets()).creation();
  }

  /** As {@link #effective}, with the options that a DISTRIBUTED clause stands for. */
  Map<String, String> withBuckets() {
    Map<String, String> all =
        Buckets.applied(
            Map.of(), buckets.filter(clause -> clause.getKind() != TableDistribution.Kind.RANGE));
    effective().forEach(all::putIfAbsent);
    return all;
  }

  /** Returns an option's value from {@link #withBuckets}, or empty if it is missing or blank. */
  public Optional<String> value(String key) {
    return Optional.ofNullable(withBuckets().get(key))
        .map(String::strip)
        .filter(value -> !value.isEmpty());
  }

  boolean hasFewerThan(TableOptions other) {
    return options.size() < other.options.size()
        && other.options.entrySet().containsAll(options.entrySet());
  }

  public Optional<StreamName> deadLetters() {
    return isLocal() ? scoped().stream(SCAN_DEAD_LETTER_STREAM) : Optional.empty();
  }

  /** Whether the table's schemas are in the catalog's registry, in the group of its stream. */
  boolean usesStreamGroup() {
    Map<String, String> stored = stored(Optional.empty());
    return home().isPresent()
        && usesCatalogRegistry()
        && !stored.containsKey(RegistryOptions.PREFIX + RegistryOptions.NAMESPACE.key())
        && !stored.containsKey(RegistryOptions.PREFIX + RegistryOptions.GROUP_ID.key());
  }

  private boolean usesCatalogRegistry() {
    return catalog.hasRegistry()
        && RegistryOptions.FORMAT_NAME.equals(options.get(FORMAT.key()))
        && (!options.containsKey(REGISTRY_URI)
            || options.get(REGISTRY_URI).equals(catalog.registryOptions().get(REGISTRY_URI)));
  }

  public Optional<String> get(String key) {
    return Optional.ofNullable(options.get(key));
  }

  public TableOptions with(String key, String value) {
    Map<String, String> all = new HashMap<>(options);
    all.put(key, value);
    return new TableOptions(catalog, database, all, buckets);
  }

  /**
   * Returns the options to store. Omits what the catalog supplies, including what it supplies for
   * the stream that it named earlier.
   */
  public Map<String, String> stored(Optional<String> named) {
    Map<String, String> stored = new HashMap<>(options);
    (needsStreamName() ? withNamedStream(named) : this).supplied().forEach(stored::remove);
    refuseCredentials(stored);
    return stored;
  }

  Map<String, String> stored(Optional<String> named, Set<String> droppedFields) {
    Map<String, String> stored = stored(named);
    droppedFields.forEach(path -> stored.put(DROPPED + path, ""));
    return stored;
  }

  /** Returns the table's options, plus all that the catalog supplies. */
  public Map<String, String> effective() {
    Map<String, String> all = supplied();
    all.putAll(options);
    return all;
  }

  /**
   * Returns the options that Flink sees: those of {@link #effective}, with the ones that the
   * catalog chose renamed to {@link CatalogOptions}.
   */
  Map<String, String> shown(Optional<String> owner, Optional<String> namedStream) {
    Map<String, String> shown = effective();
    List<String> chosen = new ArrayList<>(CHOSEN);
    chosen.removeAll(options.keySet());
    namedStream.ifPresent(stream -> chosen.add(STREAM.key()));
    for (String key : chosen) {
      if (isLocal() && shown.containsKey(key)) {
        shown.put(CatalogOptions.PREFIX + key, shown.remove(key));
      }
    }
    if (owner.isPresent() && home().isPresent()) {
      shown.put(CatalogOptions.TABLE, owner.get());
      if (namedStream.isEmpty()) {
        shown.put(CatalogOptions.WRITES, home().get().toString());
      }
    }
    return shown;
  }

  private Map<String, String> supplied() {
    Map<String, String> supplied = new HashMap<>();
    if (isLocal()) {
      supplied.putAll(catalog.connectionOptions());
      supplied.put(SCOPE.key(), database);
      if (usesCatalogRegistry()) {
        supplied.putAll(catalog.registryOptions());
        home().or(this::onlyScanned).map(catalog::registryOptions).ifPresent(supplied::putAll);
      }
    }
    return supplied;
  }

  private Optional<StreamName> onlyScanned() {
    List<StreamName> streams = scoped().streams(SCAN_STREAMS);
    return streams.stream().filter(stream -> streams.size() == 1).findAny();
  }

  private ConnectionOptions scoped() {
    Map<String, String> all = new HashMap<>(options);
    all.putIfAbsent(SCOPE.key(), database);
    return read(all);
  }

  private static ConnectionOptions read(Map<String, String> options) {
    return new ConnectionOptions(Configuration.fromMap(options));
  }
}
