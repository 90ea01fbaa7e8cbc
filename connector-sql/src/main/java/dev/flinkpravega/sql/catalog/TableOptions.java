package dev.flinkpravega.sql.catalog;

import static dev.flinkpravega.sql.PravegaOptions.CONTROLLER_URI;
import static dev.flinkpravega.sql.PravegaOptions.SCAN_DEAD_LETTER_STREAM;
import static dev.flinkpravega.sql.PravegaOptions.SCAN_STREAMS;
import static dev.flinkpravega.sql.PravegaOptions.SCAN_STREAM_PATTERN;
import static dev.flinkpravega.sql.PravegaOptions.SCOPE;
import static dev.flinkpravega.sql.PravegaOptions.SINK_STREAM;
import static dev.flinkpravega.sql.PravegaOptions.STREAM;
import static org.apache.flink.table.factories.FactoryUtil.CONNECTOR;
import static org.apache.flink.table.factories.FactoryUtil.FORMAT;

import dev.flinkpravega.client.StreamCreation;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.sql.ConnectionOptions;
import dev.flinkpravega.sql.PravegaTableFactory;
import dev.flinkpravega.sql.registry.RegistryOptions;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.GlobalConfiguration;
import org.apache.flink.table.catalog.exceptions.CatalogException;

/**
 * A table's options, between what a statement gives, what is stored, and what Flink is shown.
 *
 * <p>Whatever the catalog can supply is supplied at each look-up and not stored, so that gateways
 * which reach one server by different addresses, or as different users, share definitions.
 */
final class TableOptions {
  private static final String REGISTRY_URI = RegistryOptions.PREFIX + RegistryOptions.URI.key();

  private final CatalogSettings catalog;
  private final String database;
  private final Map<String, String> options;

  TableOptions(CatalogSettings catalog, String database, Map<String, String> given) {
    this.catalog = catalog;
    this.database = database;
    options = new HashMap<>(given);
    options.putIfAbsent(CONNECTOR.key(), PravegaTableFactory.IDENTIFIER);
    if (isPravega()) { // To the connector, a blank value is no value.
      Stream.of(CONTROLLER_URI, SCOPE, STREAM, SINK_STREAM, SCAN_STREAMS, SCAN_STREAM_PATTERN)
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
    if (isLocal()) {
      options.putIfAbsent(
          FORMAT.key(), catalog.hasRegistry() ? RegistryOptions.FORMAT_NAME : "json");
    }
  }

  /** Refuses every option that Flink itself would hide as a secret. */
  static void refuseCredentials(Map<String, String> options) {
    for (String key : options.keySet()) {
      if (GlobalConfiguration.isSensitive(key)) {
        throw new CatalogException(
            "Option '"
                + key
                + "' looks like a credential, and the catalog stores none. Pravega"
                + " tables get the catalog's own; for others, give it in an OPTIONS hint or use"
                + " CREATE TEMPORARY TABLE.");
      }
    }
  }

  private boolean isPravega() {
    return PravegaTableFactory.IDENTIFIER.equals(options.get(CONNECTOR.key()));
  }

  /** Whether the table's streams are on this catalog's server. Other tables are only stored. */
  boolean isLocal() {
    return isPravega() && !options.containsKey(CONTROLLER_URI.key());
  }

  boolean needsStreamName() {
    return isLocal()
        && Stream.of(STREAM, SINK_STREAM, SCAN_STREAMS, SCAN_STREAM_PATTERN)
            .noneMatch(option -> options.containsKey(option.key()));
  }

  /** Takes out a stream name that the catalog supplied, as an ALTER statement hands it back. */
  TableOptions withoutNamedStream(Optional<String> named) {
    Map<String, String> rest = new HashMap<>(options);
    named.ifPresent(stream -> rest.remove(STREAM.key(), stream));
    TableOptions without = new TableOptions(catalog, database, rest);
    return without.needsStreamName() ? without : this;
  }

  TableOptions withNamedStream(Optional<String> named) {
    Map<String, String> all = new HashMap<>(options);
    named.ifPresent(stream -> all.put(STREAM.key(), stream));
    return new TableOptions(catalog, database, all);
  }

  String scope() {
    return options.getOrDefault(SCOPE.key(), database).strip();
  }

  /** The stream to make for the table: the one that it writes, or else its only one. */
  Optional<StreamName> home() {
    if (!isLocal()) {
      return Optional.empty();
    }
    ConnectionOptions reader = scoped();
    List<StreamName> both = reader.streams(STREAM);
    return reader.stream(SINK_STREAM)
        .or(() -> both.stream().filter(s -> both.size() == 1).findAny());
  }

  /** The streams of the table's own database that it names anywhere. */
  Set<String> streams() {
    if (!isLocal()) {
      return Set.of();
    }
    return Stream.of(STREAM, SINK_STREAM, SCAN_STREAMS, SCAN_DEAD_LETTER_STREAM)
        .flatMap(option -> scoped().streams(option).stream())
        .filter(stream -> stream.scope().equals(database))
        .map(StreamName::name)
        .collect(Collectors.toSet());
  }

  StreamCreation creation() {
    return scoped().creation();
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

  Optional<String> get(String key) {
    return Optional.ofNullable(options.get(key));
  }

  TableOptions with(String key, String value) {
    Map<String, String> all = new HashMap<>(options);
    all.put(key, value);
    return new TableOptions(catalog, database, all);
  }

  /** Leaves out what the catalog supplies, also for the stream that it had named before. */
  Map<String, String> stored(Optional<String> named) {
    Map<String, String> stored = new HashMap<>(options);
    (needsStreamName() ? withNamedStream(named) : this).supplied().forEach(stored::remove);
    refuseCredentials(stored);
    return stored;
  }

  Map<String, String> shown() {
    Map<String, String> shown = supplied();
    shown.putAll(options);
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
