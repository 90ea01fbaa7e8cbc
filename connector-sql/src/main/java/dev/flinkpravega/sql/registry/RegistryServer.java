package dev.flinkpravega.sql.registry;

import static dev.flinkpravega.sql.PravegaOptions.SECURITY_AUTH_TOKEN;
import static dev.flinkpravega.sql.PravegaOptions.SECURITY_AUTH_TOKEN_FILE;
import static dev.flinkpravega.sql.PravegaOptions.SECURITY_AUTH_TYPE;
import static dev.flinkpravega.sql.PravegaOptions.SECURITY_TRUST_STORE;
import static dev.flinkpravega.sql.PravegaOptions.SECURITY_VALIDATE_HOSTNAME;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.flinkpravega.client.Causes;
import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.TokenFile;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.connection.Retries;
import dev.flinkpravega.client.connection.Tls;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.Serializable;
import java.net.HttpURLConnection;
import java.net.URI;
import java.security.GeneralSecurityException;
import java.time.Duration;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.SSLSocketFactory;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.api.ValidationException;
import org.jspecify.annotations.Nullable;

/**
 * Sends requests to the registry's REST API. Flink never closes a format, so this holds no thread
 * or socket between calls; that rules out {@code java.net.http}. Calls are rare: one per schema.
 */
final class RegistryServer implements Serializable {
  static final ObjectMapper JSON = new ObjectMapper();

  private static final long serialVersionUID = 1L;
  private static final int ATTEMPTS = 3;
  private static final int TIMEOUT_MILLIS = 10_000;
  private static final int HTTP_TOO_MANY_REQUESTS = 429;

  private final String uri;
  private final Duration patience;
  private final @Nullable String authType;
  private final @Nullable String token;
  private final @Nullable String tokenFile;
  private final @Nullable String trustStore;
  private final boolean validateHostname;
  private transient volatile boolean reached;

  /** A failed request is tried at least three times, and then until {@code patience} has passed. */
  RegistryServer(ReadableConfig options, Duration patience) {
    this.patience = patience;
    uri =
        RegistryOptions.checkUri(
            RegistryOptions.PREFIX + RegistryOptions.URI.key(), options.get(RegistryOptions.URI));
    authType = options.get(SECURITY_AUTH_TYPE);
    token = options.get(SECURITY_AUTH_TOKEN);
    tokenFile = options.get(SECURITY_AUTH_TOKEN_FILE);
    int tokens = (token == null ? 0 : 1) + (tokenFile == null ? 0 : 1);
    // The token is checked here, because the JDK's error for an invalid header would quote it.
    if (tokens != (authType == null ? 0 : 1) || !(authType + " " + token).matches("[ -~]*")) {
      throw new ValidationException(
          "'pravega-registry.security.auth-type' and one of"
              + " 'pravega-registry.security.auth-token' and"
              + " 'pravega-registry.security.auth-token-file' need each other, and must be"
              + " printable ASCII on one line.");
    }
    trustStore = options.get(SECURITY_TRUST_STORE);
    validateHostname = options.get(SECURITY_VALIDATE_HOSTNAME);
  }

  /**
   * Sends a request, which must be idempotent: it is sent again after a network or server fault.
   *
   * @param action completes the sentence "Could not …"
   */
  Reply send(String action, String method, String path, @Nullable JsonNode body) {
    Retries retries = new Retries(reached ? patience : Retries.limitAtFirstContact(patience));
    for (int attempt = 1; ; attempt++) {
      try {
        Reply reply = exchange(method, path, body);
        reached = true;
        if (reply.status == HttpURLConnection.HTTP_UNAUTHORIZED
            || reply.status == HttpURLConnection.HTTP_FORBIDDEN) {
          throw new UnrecoverableException(
              failure(action, "the credentials are wrong, missing or not allowed to do that")
                  + " Check 'security.auth-type' and 'security.auth-token'.");
        }
        return reply;
      } catch (IOException e) {
        if (Causes.find(e, GeneralSecurityException.class).isPresent()) {
          throw new UnrecoverableException(
              failure(action, "the TLS handshake failed (" + e.getMessage() + ")")
                  + " Check 'security.trust-store', and that the certificate names this host.");
        }
        if (attempt >= ATTEMPTS && retries.isOver()) {
          throw new PravegaException(
              failure(action, e.toString())
                  + " Check the address, and that the registry runs, or raise 'connection.timeout'.");
        }
        pause(action, retries);
      }
    }
  }

  String failure(String action, String reason) {
    return "Could not " + action + " in the schema registry at " + uri + ": " + reason + ".";
  }

  private void pause(String action, Retries retries) {
    try {
      retries.pause();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new PravegaException(failure(action, "interrupted"), e);
    }
  }

  private Reply exchange(String method, String path, @Nullable JsonNode body) throws IOException {
    HttpURLConnection http = (HttpURLConnection) URI.create(uri + path).toURL().openConnection();
    try {
      http.setRequestMethod(method);
      http.setConnectTimeout(TIMEOUT_MILLIS);
      http.setReadTimeout(TIMEOUT_MILLIS);
      http.setInstanceFollowRedirects(false); // Credentials go to the given server alone.
      http.setRequestProperty("Accept", "application/json");
      http.setRequestProperty("Connection", "close");
      if (authType != null) {
        http.setRequestProperty(
            "Authorization", authType + " " + (tokenFile == null ? token : tokenIn(tokenFile)));
      }
      if (http instanceof HttpsURLConnection) {
        secure((HttpsURLConnection) http);
      }
      if (body != null) {
        http.setDoOutput(true);
        http.setRequestProperty("Content-Type", "application/json");
        try (OutputStream out = http.getOutputStream()) {
          out.write(JSON.writeValueAsBytes(body));
        }
      }
      int status = http.getResponseCode();
      if (status >= HttpURLConnection.HTTP_INTERNAL_ERROR
          || status == HttpURLConnection.HTTP_CLIENT_TIMEOUT
          || status == HTTP_TOO_MANY_REQUESTS) {
        throw new IOException("HTTP status " + status);
      }
      if (status >= HttpURLConnection.HTTP_MULT_CHOICE) {
        return new Reply(status, MissingNode.getInstance());
      }
      try (InputStream in = http.getInputStream()) {
        return new Reply(status, JSON.readTree(in));
      }
    } finally {
      http.disconnect();
    }
  }

  private static String tokenIn(String file) {
    return TokenFile.read(RegistryOptions.PREFIX + SECURITY_AUTH_TOKEN_FILE.key(), file.strip());
  }

  @SuppressWarnings("AllowAllHostnameVerifier") // Only where the user turned validation off.
  private void secure(HttpsURLConnection https) {
    if (!validateHostname) {
      https.setHostnameVerifier((host, session) -> true);
    }
    if (trustStore != null) {
      https.setSSLSocketFactory(trusting(trustStore));
    }
  }

  private static SSLSocketFactory trusting(String pemFile) {
    try {
      return Tls.trusting(pemFile.strip());
    } catch (IOException | GeneralSecurityException e) {
      throw new UnrecoverableException(
          "Cannot read '"
              + pemFile
              + "' ("
              + e
              + "). 'security.trust-store' must be the path of a"
              + " PEM CA certificate on every machine that runs the job.");
    }
  }

  static final class Reply {
    final int status;
    final JsonNode body;

    private Reply(int status, JsonNode body) {
      this.status = status;
      this.body = body;
    }
  }
}
