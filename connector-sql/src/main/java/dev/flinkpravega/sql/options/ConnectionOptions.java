package dev.flinkpravega.sql.options;

import static dev.flinkpravega.sql.PravegaOptions.CONNECTION_MAX_EVENT_SIZE;
import static dev.flinkpravega.sql.PravegaOptions.CONNECTION_TIMEOUT;
import static dev.flinkpravega.sql.PravegaOptions.CONTROLLER_URI;
import static dev.flinkpravega.sql.PravegaOptions.SCOPE;
import static dev.flinkpravega.sql.PravegaOptions.SECURITY_AUTH_TOKEN;
import static dev.flinkpravega.sql.PravegaOptions.SECURITY_AUTH_TOKEN_FILE;
import static dev.flinkpravega.sql.PravegaOptions.SECURITY_AUTH_TYPE;
import static dev.flinkpravega.sql.PravegaOptions.SECURITY_TRUST_STORE;
import static dev.flinkpravega.sql.PravegaOptions.SECURITY_VALIDATE_HOSTNAME;
import static dev.flinkpravega.sql.PravegaOptions.STREAM;
import static dev.flinkpravega.sql.PravegaOptions.STREAM_AUTO_CREATE;
import static dev.flinkpravega.sql.PravegaOptions.STREAM_RETENTION_SIZE;
import static dev.flinkpravega.sql.PravegaOptions.STREAM_RETENTION_TIME;
import static dev.flinkpravega.sql.PravegaOptions.STREAM_SCALING_BYTES;
import static dev.flinkpravega.sql.PravegaOptions.STREAM_SCALING_EVENTS;
import static dev.flinkpravega.sql.PravegaOptions.STREAM_SEGMENTS;
import static dev.flinkpravega.sql.options.OptionReader.refusal;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamCreation;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.stream.StreamAdmin;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ReadableConfig;

/**
 * Reads the options for the connection and the streams, for both tables and catalogs. A bad value
 * throws a {@link org.apache.flink.table.api.ValidationException} that names the option.
 */
@Internal
public final class ConnectionOptions {
  /** The options that {@link #connection} reads. */
  public static final Set<ConfigOption<?>> OPTIONS =
      Set.of(
          CONTROLLER_URI,
          CONNECTION_TIMEOUT,
          CONNECTION_MAX_EVENT_SIZE,
          SECURITY_AUTH_TYPE,
          SECURITY_AUTH_TOKEN,
          SECURITY_AUTH_TOKEN_FILE,
          SECURITY_TRUST_STORE,
          SECURITY_VALIDATE_HOSTNAME);

  private final OptionReader options;

  public ConnectionOptions(ReadableConfig config) {
    options = new OptionReader(config);
  }

  public ConnectionSettings connection() {
    ConnectionSettings settings =
        options
            .parse(CONTROLLER_URI, ConnectionSettings::of)
            .orElseGet(ConnectionOptions::ambientController);
    settings = with(settings, CONNECTION_TIMEOUT, ConnectionSettings::withTimeout);
    settings =
        with(
            settings, CONNECTION_MAX_EVENT_SIZE, (s, size) -> s.withMaxEventBytes(size.getBytes()));
    settings = with(settings, SECURITY_TRUST_STORE, (s, path) -> s.withTrustStore(path.strip()));
    settings = settings.withHostnameValidation(options.get(SECURITY_VALIDATE_HOSTNAME));
    if (options.has(SECURITY_AUTH_TOKEN) && options.has(SECURITY_AUTH_TOKEN_FILE)) {
      throw refusal(
          "'%s' and '%s' both give the token. Keep one of them.",
          SECURITY_AUTH_TOKEN.key(), SECURITY_AUTH_TOKEN_FILE.key());
    }
    ConfigOption<String> secret =
        options.has(SECURITY_AUTH_TOKEN_FILE) ? SECURITY_AUTH_TOKEN_FILE : SECURITY_AUTH_TOKEN;
    if (options.has(SECURITY_AUTH_TYPE) != options.has(secret)) {
      throw refusal(
          "'%s' and '%s' need each other. Set both, or neither to use the Pravega client's own"
              + " properties, environment and plugins.",
          SECURITY_AUTH_TYPE.key(), secret.key());
    }
    settings =
        with(
            settings,
            SECURITY_AUTH_TOKEN_FILE,
            (s, path) -> s.withCredentialsFile(options.get(SECURITY_AUTH_TYPE), path.strip()));
    return with(
        settings,
        SECURITY_AUTH_TOKEN,
        (s, token) -> s.withCredentials(options.get(SECURITY_AUTH_TYPE), token));
  }

  /**
   * Returns the scope from the option, or else the system property, or else the environment
   * variable.
   */
  public Optional<String> scope() {
    return options
        .parse(SCOPE, scope -> StreamName.checkName("scope", scope.strip()))
        .or(() -> ambient("pravega.scope", "PRAVEGA_SCOPE"));
  }

  /**
   * Returns the settings for creating a missing stream, even if {@code stream.auto-create} is off.
   */
  public StreamCreation creation() {
    if (options.get(STREAM_SEGMENTS) > StreamAdmin.MOST_SEGMENTS) {
      throw refusal(
          "'stream.segments', or the number of buckets, may be at most %d.",
          StreamAdmin.MOST_SEGMENTS);
    }
    StreamCreation how = options.parse(STREAM_SEGMENTS, StreamCreation::withSegments).orElseThrow();
    how = with(how, STREAM_SCALING_EVENTS, StreamCreation::withEventsPerSecond);
    how = with(how, STREAM_SCALING_BYTES, (h, size) -> h.withBytesPerSecond(size.getBytes()));
    how = with(how, STREAM_RETENTION_TIME, StreamCreation::withRetentionTime);
    return with(how, STREAM_RETENTION_SIZE, (h, size) -> h.withRetentionSize(size.getBytes()));
  }

  /** The streams that an option lists; none if it is not set. */
  public List<StreamName> streams(ConfigOption<String> option) {
    String scope = scope().orElse(null);
    return options
        .parse(
            option,
            list ->
                OptionReader.items(list).stream()
                    .map(name -> StreamName.parse(name, scope))
                    .collect(Collectors.toUnmodifiableList()))
        .orElse(List.of());
  }

  /** The one stream that an option names, if it is set. */
  public Optional<StreamName> stream(ConfigOption<String> option) {
    List<StreamName> streams = streams(option);
    if (streams.size() > 1) {
      throw refusal(
          "'%s' lists %s, but rows are written to one stream. Name only that%s.",
          option.key(), streams, option.equals(STREAM) ? ", in 'sink.stream'" : "");
    }
    return streams.stream().findFirst();
  }

  public Optional<StreamCreation> autoCreation() {
    return Optional.of(creation()).filter(how -> options.get(STREAM_AUTO_CREATE));
  }

  private <S, T> S with(S settings, ConfigOption<T> option, BiFunction<S, T, S> change) {
    return options.parse(option, value -> change.apply(settings, value)).orElse(settings);
  }

  private static ConnectionSettings ambientController() {
    try {
      return ConnectionSettings.of(
          ambient("pravega.controller.uri", "PRAVEGA_CONTROLLER_URI")
              .orElse("tcp://localhost:9090"));
    } catch (IllegalArgumentException e) {
      throw refusal(
          "'controller-uri' is not set, so the property pravega.controller.uri or the variable PRAVEGA_CONTROLLER_URI was read. %s",
          e.getMessage());
    }
  }

  private static Optional<String> ambient(String property, String variable) {
    return Optional.ofNullable(System.getProperty(property, System.getenv(variable)))
        .map(String::strip)
        .filter(value -> !value.isEmpty());
  }
}
