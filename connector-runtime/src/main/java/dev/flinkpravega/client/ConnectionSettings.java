package dev.flinkpravega.client;

import io.pravega.client.ClientConfig;
import io.pravega.shared.security.auth.Credentials;
import java.io.Serializable;
import java.net.URI;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import org.apache.flink.annotation.Internal;
import org.apache.flink.annotation.PublicEvolving;
import org.jspecify.annotations.Nullable;

/** Where Pravega is and how to talk to it. Immutable; each {@code with} method returns a copy. */
@PublicEvolving
public final class ConnectionSettings implements Serializable {
  /**
   * The default timeout is longer than the three minutes that a controller itself may wait for a
   * frozen segment store.
   */
  @Internal public static final Duration DEFAULT_TIMEOUT = Duration.ofMinutes(5);

  @Internal public static final int DEFAULT_MAX_EVENT_BYTES = 16 << 20;

  private static final long serialVersionUID = 1L;
  private static final int LARGEST_LIMIT = 1 << 30;
  private static final Pattern ADDRESS =
      Pattern.compile("(tcp|tls|ssl|pravega|pravegas)://[\\w.-]+:\\d{1,5}(,[\\w.-]+:\\d{1,5})*");

  private final URI controllerUri;
  private final Duration timeout;
  private final int maxEventBytes;
  private final @Nullable Token token;
  private final @Nullable String trustStore;
  private final boolean validateHostname;

  private ConnectionSettings(
      URI controllerUri,
      Duration timeout,
      int maxEventBytes,
      @Nullable Token token,
      @Nullable String trustStore,
      boolean validateHostname) {
    this.controllerUri = controllerUri;
    this.timeout = timeout;
    this.maxEventBytes = maxEventBytes;
    this.token = token;
    this.trustStore = trustStore;
    this.validateHostname = validateHostname;
  }

  /** Parses {@code scheme://host:port}. Further controllers may follow as {@code ,host:port}. */
  public static ConnectionSettings of(String controllerUri) {
    if (controllerUri.contains("@")) {
      throw new IllegalArgumentException(
          "The controller URI must not hold credentials. Set 'security.auth-type' and"
              + " 'security.auth-token' instead.");
    }
    String text = controllerUri.replaceAll("\\s+|/+\\s*$", "").toLowerCase(Locale.ROOT);
    String address = text.contains("://") ? text : "tcp://" + text;
    if (!ADDRESS.matcher(address).matches()) {
      throw new IllegalArgumentException(
          "'"
              + controllerUri
              + "' is not a controller URI. Expected host:port, as in tcp://localhost:9090; the"
              + " schemes are tcp, tls, ssl, pravega and pravegas.");
    }
    return new ConnectionSettings(
        URI.create(address), DEFAULT_TIMEOUT, DEFAULT_MAX_EVENT_BYTES, null, null, true);
  }

  /** Sets the longest wait for a server that does not answer. The default is 5 min. */
  public ConnectionSettings withTimeout(Duration timeout) {
    checkTimeout("connection timeout", timeout);
    return new ConnectionSettings(
        controllerUri, timeout, maxEventBytes, token, trustStore, validateHostname);
  }

  /** Refuses a timeout below 1 ms, or so long that a deadline in nanoseconds could overflow. */
  @Internal
  public static void checkTimeout(String what, Duration timeout) {
    if (timeout.compareTo(Duration.ofDays(36_500)) > 0) {
      throw new IllegalArgumentException("The " + what + " may be at most 36500 d.");
    }
    if (timeout.isNegative() || timeout.toMillis() == 0) {
      throw new IllegalArgumentException("The " + what + " must be at least 1 ms.");
    }
  }

  /** Sets the size of the largest event that is read or written. The default is 16 MiB. */
  public ConnectionSettings withMaxEventBytes(long bytes) {
    if (bytes < 1 || bytes > LARGEST_LIMIT) {
      throw new IllegalArgumentException("The largest event must have from 1 byte to 1 GiB.");
    }
    return new ConnectionSettings(
        controllerUri, timeout, (int) bytes, token, trustStore, validateHostname);
  }

  /**
   * Sets the credentials. Without any, the Pravega client takes them from its own system
   * properties, environment variables and plugins.
   */
  public ConnectionSettings withCredentials(String authType, String authToken) {
    if (!TokenFile.isPrintable(authType + authToken)) {
      throw new IllegalArgumentException(
          "The auth type or token holds a line break or another character that is not printable"
              + " ASCII. 'Basic' takes the base64 of user:password, on one line.");
    }
    return new ConnectionSettings(
        controllerUri,
        timeout,
        maxEventBytes,
        new Token(authType, authToken, false),
        trustStore,
        validateHostname);
  }

  /**
   * Sets credentials whose token is in a file, which keeps the token out of the job. Each process
   * reads the file when it connects, and again for each request to the controller.
   */
  public ConnectionSettings withCredentialsFile(String authType, String path) {
    if (!TokenFile.isPrintable(authType)) {
      throw new IllegalArgumentException("The auth type must be printable ASCII.");
    }
    return new ConnectionSettings(
        controllerUri,
        timeout,
        maxEventBytes,
        new Token(authType, path, true),
        trustStore,
        validateHostname);
  }

  /** Sets the path of a PEM CA certificate, which must exist on every machine that runs the job. */
  public ConnectionSettings withTrustStore(String path) {
    return new ConnectionSettings(
        controllerUri, timeout, maxEventBytes, token, path, validateHostname);
  }

  public ConnectionSettings withHostnameValidation(boolean validate) {
    return new ConnectionSettings(
        controllerUri, timeout, maxEventBytes, token, trustStore, validate);
  }

  public URI controllerUri() {
    return controllerUri;
  }

  public Duration timeout() {
    return timeout;
  }

  @Internal
  public int maxEventBytes() {
    return maxEventBytes;
  }

  @Internal
  public @Nullable String trustStore() {
    return trustStore;
  }

  @Internal
  public ClientConfig toClientConfig() {
    return ClientConfig.builder()
        .controllerURI(controllerUri)
        .credentials(token != null && token.isPath ? new TokenFile(token.type, token.value) : token)
        .trustStore(trustStore)
        .validateHostName(validateHostname)
        .connectTimeoutMilliSec(timeout.toMillis())
        // Each socket costs a thread, a timer and 1 MiB, so all segments of a store share one.
        .maxConnectionsPerSegmentStore(1)
        .build();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof ConnectionSettings
        && fields().equals(((ConnectionSettings) other).fields());
  }

  @Override
  public int hashCode() {
    return controllerUri.hashCode();
  }

  private List<@Nullable Object> fields() {
    return Arrays.asList(
        controllerUri,
        timeout,
        maxEventBytes,
        token == null ? null : List.of(token.type, token.value, token.isPath),
        trustStore,
        validateHostname);
  }

  @Override
  public String toString() {
    return controllerUri.toString();
  }

  private static final class Token implements Credentials {
    private static final long serialVersionUID = 1L;

    private final String type;
    private final String value;
    private final boolean isPath;

    Token(String type, String value, boolean isPath) {
      this.type = type;
      this.value = value;
      this.isPath = isPath;
    }

    @Override
    public String getAuthenticationType() {
      return type;
    }

    @Override
    public String getAuthenticationToken() {
      return value;
    }
  }
}
