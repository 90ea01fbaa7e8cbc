package dev.flinkpravega.sink;

import dev.flinkpravega.client.Causes;
import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.write.RoundPacker;
import java.io.InterruptedIOException;
import java.io.Serializable;
import java.net.SocketException;
import java.net.UnknownHostException;
import java.util.Objects;
import org.apache.flink.api.common.serialization.SerializationSchema;
import org.jspecify.annotations.Nullable;

/**
 * Computes a row's stream, routing key and event bytes. A row for which that fails would fail again
 * after every restart, so the error is unrecoverable, unless its cause is an outage.
 */
final class EventSerializer<T> implements Serializable {
  private static final long serialVersionUID = 1L;

  private final StreamName home;
  private final @Nullable StreamChoice<T> choice;

  /** The stream's name or pattern, for messages. */
  private final String stream;

  private final SerializationSchema<T> serializer;
  private final @Nullable ColumnFormat columns;
  private final @Nullable RoutingKey<T> routingKey;
  private transient @Nullable RoundPacker packer;

  EventSerializer(
      StreamName home,
      @Nullable StreamChoice<T> choice,
      SerializationSchema<T> serializer,
      @Nullable ColumnFormat columns,
      @Nullable RoutingKey<T> routingKey) {
    this.columns = columns;
    this.home = home;
    this.choice = choice;
    stream = Objects.toString(choice, home.toString());
    this.serializer = serializer;
    this.routingKey = routingKey;
  }

  /** Opens the format. The limit is the value of {@code connection.max-event-size}. */
  void open(SerializationSchema.InitializationContext context, int limit) {
    try {
      serializer.open(context);
      if (columns != null) {
        packer = new RoundPacker(columns.packing(), limit, hasKey(), columns.openSingleEvents());
      }
    } catch (Exception e) {
      throw failure("open the format", e);
    }
  }

  /** Returns the packer of Arrow events, or null if each row is an event of its own. */
  @Nullable RoundPacker packer() {
    return packer;
  }

  /** The stream's name, or the pattern of those that rows may name. */
  String destination() {
    return stream;
  }

  boolean choosesStreams() {
    return choice != null;
  }

  StreamName streamOf(T row) {
    return choice == null ? home : choice.of(row);
  }

  boolean hasKey() {
    return routingKey != null;
  }

  @Nullable String keyOf(T row) {
    if (routingKey == null) {
      return null;
    }
    String key;
    try {
      key = routingKey.keyOf(row);
    } catch (RuntimeException e) {
      throw failure("find the routing key of a row", e);
    }
    if (key == null) {
      throw new UnrecoverableException(
          "The routing key of a row for stream '"
              + stream
              + "' is null. Give such rows a key of their own.");
    }
    return key;
  }

  byte[] bytesOf(T row, int limit) {
    byte[] event;
    try {
      event = serializer.serialize(row);
    } catch (RuntimeException e) {
      throw failure("serialize a row", e);
    }
    if (event == null) {
      throw new UnrecoverableException(
          "The format gave no bytes (null) for a row for stream '"
              + stream
              + "', as 'raw' does for a"
              + " NULL value. A Pravega event cannot be null: filter such rows out, or replace the"
              + " NULL with COALESCE.");
    }
    if (packer != null) {
      event = packer.admit(event);
    }
    if (event.length > limit) {
      throw new UnrecoverableException(
          String.format(
              "A row for stream '%s' has %d bytes, and the limit is %d. Make it smaller, or raise"
                  + " 'connection.max-event-size' for this table and for all that read the stream.",
              stream, event.length, limit));
    }
    return event;
  }

  private PravegaException failure(String action, Exception cause) {
    if (cause instanceof PravegaException) {
      return (PravegaException) cause;
    }
    Throwable brief = Causes.abridged(cause);
    String message = "Could not " + action + " for stream '" + stream + "': " + brief;
    // A format may depend on a service, such as a schema registry, that is temporarily down.
    return Causes.find(cause, EventSerializer::mayPass).isPresent()
        ? new PravegaException(message, brief)
        : new UnrecoverableException(message, brief);
  }

  private static boolean mayPass(Throwable cause) {
    return cause instanceof SocketException
        || cause instanceof UnknownHostException
        || cause instanceof InterruptedIOException
        || cause instanceof InterruptedException
        || cause instanceof PravegaException;
  }
}
