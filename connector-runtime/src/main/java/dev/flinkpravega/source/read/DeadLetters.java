package dev.flinkpravega.source.read;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.write.EventWriter;
import dev.flinkpravega.source.Event;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.Locale;
import org.apache.commons.lang3.StringEscapeUtils;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** Writes events that could not be decoded to a stream, as JSON that Flink's format can read. */
final class DeadLetters implements AutoCloseable {
  private static final int LONGEST_ERROR = 2000;

  private final ConnectionSettings settings;
  private final StreamName stream;
  private @Nullable PravegaConnection connection;
  private @Nullable EventWriter writer;

  DeadLetters(ConnectionSettings settings, StreamName stream) {
    this.settings = settings;
    this.stream = stream;
  }

  @SuppressWarnings("deprecation") // Its replacement is in a library that we do not ship.
  void write(Event event, Throwable failure) {
    String letter =
        String.format(
            Locale.ROOT,
            "{\"scope\":\"%s\",\"stream\":\"%s\",\"segment\":%d,\"offset\":%d,\"error\":\"%s\",\"payload\":\"%s\"}",
            event.stream().scope(),
            event.stream().name(),
            event.segment(),
            event.offset(),
            StringEscapeUtils.escapeJson(StringUtils.abbreviate(describe(failure), LONGEST_ERROR)),
            Base64.getEncoder().encodeToString(event.payload()));
    if (writer == null) {
      connection = PravegaConnection.open(settings);
      writer = new EventWriter(connection);
    }
    try {
      writer.write(
          stream, event.stream() + "/" + event.segment(), letter.getBytes(StandardCharsets.UTF_8));
    } catch (InterruptedException e) {
      throw interrupted(e);
    }
  }

  private static String describe(Throwable failure) {
    Throwable cause = failure.getCause();
    return failure + (cause == null ? "" : "; caused by " + cause);
  }

  void flush() {
    try {
      if (writer != null) {
        writer.flush();
      }
    } catch (InterruptedException e) {
      throw interrupted(e);
    }
  }

  private PravegaException interrupted(InterruptedException cause) {
    Thread.currentThread().interrupt();
    return new PravegaException(
        "Interrupted while writing dead letters to '" + stream + "'.", cause);
  }

  @Override
  public void close() {
    if (writer != null) {
      writer.close();
    }
    if (connection != null) {
      connection.close();
    }
  }
}
