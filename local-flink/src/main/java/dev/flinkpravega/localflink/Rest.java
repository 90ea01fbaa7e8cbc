package dev.flinkpravega.localflink;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.Map;

/** A client of one of Flink's REST endpoints on loopback. */
public final class Rest {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  private volatile int port;

  Rest(int port) {
    this.port = port;
  }

  public int port() {
    return port;
  }

  void moveTo(int newPort) {
    port = newPort;
  }

  public JsonNode get(String path) {
    return send("GET", path, Map.of());
  }

  /** Sends a request; a status other than success becomes a {@link RefusedException}. */
  public JsonNode send(String method, String path, Map<String, ?> body) {
    try {
      HttpRequest request =
          HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
              .timeout(Duration.ofMinutes(1))
              .method(
                  method,
                  body.isEmpty()
                      ? BodyPublishers.noBody()
                      : BodyPublishers.ofByteArray(JSON.writeValueAsBytes(body)))
              .build();
      HttpResponse<String> response = HTTP.send(request, BodyHandlers.ofString());
      JsonNode answer = JSON.readTree(response.body());
      if (response.statusCode() >= 300) {
        StringBuilder message = new StringBuilder(method + " " + path + " failed:");
        answer.path("errors").forEach(error -> message.append('\n').append(error.asText()));
        throw new RefusedException(message.toString());
      }
      return answer;
    } catch (IOException e) {
      throw new UncheckedIOException(method + " " + path + " got no answer", e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("Interrupted during " + method + " " + path, e);
    }
  }

  /** Whether a request for this path succeeds now. */
  public boolean answers(String path) {
    try {
      return !get(path).isMissingNode();
    } catch (UncheckedIOException | RefusedException e) {
      return false;
    }
  }

  /** Flink answered with an error; the message holds its stack trace. */
  public static final class RefusedException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    RefusedException(String message) {
      super(message);
    }
  }
}
