package dev.flinkpravega.sql.catalog.table;

import static dev.flinkpravega.sql.PravegaOptions.CONTROLLER_URI;
import static org.apache.flink.configuration.ConfigOptions.key;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.sql.options.CatalogOptions;
import dev.flinkpravega.sql.options.ConnectionOptions;
import dev.flinkpravega.sql.options.OptionsWithCredentials;
import dev.flinkpravega.sql.registry.RegistryGroup;
import dev.flinkpravega.sql.registry.RegistryOptions;
import dev.flinkpravega.sql.registry.SchemaFormat;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.ObjectIdentifier;

/** A catalog's options, including those that it supplies to its tables. */
@Internal
public final class CatalogSettings {
  static final ConfigOption<String> DEFAULT_DATABASE =
      key("default-database").stringType().defaultValue("default");
  static final ConfigOption<String> REGISTRY_URI =
      key("schema-registry-uri").stringType().noDefaultValue();
  static final ConfigOption<SchemaFormat> SERIALIZATION_FORMAT =
      key("serialization.format").enumType(SchemaFormat.class).defaultValue(SchemaFormat.AVRO);
  public static final Set<ConfigOption<?>> OPTIONS =
      Set.of(DEFAULT_DATABASE, REGISTRY_URI, SERIALIZATION_FORMAT);
  public static final String JSON = "json.";

  private final String name;
  private final ClassLoader classLoader;
  private final Configuration config;
  private final ConnectionSettings connection;
  private final TableDefaults tableDefaults;
  private final Map<String, String> credentials = new HashMap<>();
  private final Map<String, String> connectionOptions = new HashMap<>();
  private final Map<String, String> registryOptions = new HashMap<>();

  public CatalogSettings(String name, Map<String, String> options, ClassLoader classLoader) {
    this.classLoader = classLoader;
    this.name = name;
    config = Configuration.fromMap(options);
    connection = new ConnectionOptions(config).connection();
    try {
      StreamName.checkNewName("scope", defaultDatabase());
    } catch (IllegalArgumentException e) {
      throw new ValidationException("Invalid 'default-database'. " + e.getMessage());
    }
    for (ConfigOption<?> option : ConnectionOptions.OPTIONS) {
      String value = options.get(option.key());
      if (value != null && !value.isBlank()) {
        boolean secret = option.key().startsWith("security.auth-");
        (secret ? credentials : connectionOptions).put(option.key(), value);
        if (!secret && option.key().startsWith("security.")) {
          registryOptions.put(option.key(), value);
        }
      }
    }
    connectionOptions.put(CONTROLLER_URI.key(), connection.controllerUri().toString());
    options.forEach(
        (key, value) -> {
          if (key.startsWith(JSON)) {
            registryOptions.put(RegistryOptions.jsonOption(key.substring(JSON.length())), value);
          }
        });
    config
        .getOptional(REGISTRY_URI)
        .map(uri -> RegistryOptions.checkUri(REGISTRY_URI.key(), uri))
        .ifPresent(uri -> registryOptions.put(RegistryOptions.URI.key(), uri));
    tableDefaults = TableDefaults.among(options);
    tableDefaults.check(this);
  }

  TableDefaults tableDefaults() {
    return tableDefaults;
  }

  public String name() {
    return name;
  }

  /** Returns all the catalog's options, including the credentials. */
  public Map<String, String> options() {
    return config.toMap();
  }

  /** Returns the session's class loader, which can load its formats. */
  public ClassLoader classLoader() {
    return classLoader;
  }

  String fullName(String database, String table) {
    return ObjectIdentifier.of(name, database, table).asSummaryString();
  }

  public ConnectionSettings connection() {
    return connection;
  }

  public String defaultDatabase() {
    return config.get(DEFAULT_DATABASE);
  }

  SchemaFormat serializationFormat() {
    return config.get(SERIALIZATION_FORMAT);
  }

  /** The options that tell a table how to reach this catalog's server, without credentials. */
  Map<String, String> connectionOptions() {
    return Map.copyOf(connectionOptions);
  }

  /**
   * Encodes these settings as table options, without the table defaults or the credentials.
   * Resolving the result gives the settings back.
   */
  public Map<String, String> asTableOptions() {
    Map<String, String> options = new HashMap<>(connectionOptions);
    config
        .toMap()
        .forEach(
            (key, value) -> {
              if (key.startsWith(JSON) || key.equals(REGISTRY_URI.key())) {
                options.put(CatalogOptions.PREFIX + key, value);
              }
            });
    return options;
  }

  boolean hasRegistry() {
    return config.contains(REGISTRY_URI);
  }

  /** The format options that tell a table how to reach the registry, without credentials. */
  Map<String, String> registryOptions() {
    return prefixed(registryOptions);
  }

  /** Returns the registry's format options, plus those that name the stream's registry group. */
  Map<String, String> registryOptions(StreamName stream) {
    return prefixed(groupOptions(stream));
  }

  Optional<RegistryGroup> registryGroup(StreamName stream) {
    Map<String, String> options = groupOptions(stream);
    options.putAll(credentials);
    return hasRegistry()
        ? Optional.of(new RegistryGroup(Configuration.fromMap(options)))
        : Optional.empty();
  }

  private Map<String, String> groupOptions(StreamName stream) {
    Map<String, String> options = new HashMap<>(registryOptions);
    options.put(RegistryOptions.NAMESPACE.key(), stream.scope());
    options.put(RegistryOptions.GROUP_ID.key(), stream.name());
    return options;
  }

  public OptionsWithCredentials withCredentials(Map<String, String> options) {
    Map<Map.Entry<String, String>, Map<String, String>> byServer = new HashMap<>();
    byServer.put(
        Map.entry(CONTROLLER_URI.key(), connection.controllerUri().toString()), credentials);
    String registry = registryOptions.get(RegistryOptions.URI.key());
    if (registry != null) {
      byServer.put(
          Map.entry(RegistryOptions.PREFIX + RegistryOptions.URI.key(), registry),
          prefixed(credentials));
    }
    return new OptionsWithCredentials(options, byServer);
  }

  private static Map<String, String> prefixed(Map<String, String> formatOptions) {
    Map<String, String> options = new HashMap<>();
    formatOptions.forEach((key, value) -> options.put(RegistryOptions.PREFIX + key, value));
    return options;
  }
}
