package dev.flinkpravega.client.write;

import dev.flinkpravega.client.DeniedException;
import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.connection.Retries;
import dev.flinkpravega.client.stream.Streams;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * Finds the open segments of a writer's streams, and refuses a stream that is sealed or missing. If
 * rows name their streams, it waits a while for a stream that it found before to be created again.
 * Thread-safe.
 */
@Internal
public final class RouteFinder {
  private static final int NAMES_KEPT = 50_000;

  private final PravegaConnection connection;
  private final @Nullable Consumer<StreamName> provide;
  private final Set<StreamName> found = ConcurrentHashMap.newKeySet();

  /**
   * @param provide makes sure that a stream which a row names exists; null if rows name none
   */
  public RouteFinder(PravegaConnection connection, @Nullable Consumer<StreamName> provide) {
    this.connection = connection;
    this.provide = provide;
  }

  /** Starts the wait for a stream to be sealed, deleted and created again: 30 s by default. */
  static Retries whileMadeAgain(PravegaConnection connection) {
    return new Retries(connection.settings().timeout().dividedBy(10));
  }

  Route current(StreamName stream) {
    return find(stream, () -> Route.current(connection, stream));
  }

  public StreamEpoch currentEpoch(StreamName stream) {
    return find(
        stream,
        () -> {
          // Read the incarnation first, so that a stream which is created again in between is not
          // mistaken for the old one.
          long incarnation = Route.ofEpoch(connection, stream, 0).firstSegment();
          Route route = Route.current(connection, stream);
          return new StreamEpoch(incarnation, route.epoch(), route);
        });
  }

  private <T> T find(StreamName stream, Supplier<T> lookUp) {
    if (provide == null) {
      return lookUp.get();
    }
    if (found.contains(stream)) {
      return findAgain(stream, provide, lookUp);
    }
    provide.accept(stream);
    T result = lookUp.get();
    if (found.size() > NAMES_KEPT) {
      found.clear();
    }
    found.add(stream);
    return result;
  }

  private <T> T findAgain(StreamName stream, Consumer<StreamName> ifMissing, Supplier<T> lookUp) {
    Retries retries = whileMadeAgain(connection);
    while (true) {
      try {
        // A stream must not be created while Pravega is still deleting it.
        if (!new Streams(connection).exists(stream)) {
          ifMissing.accept(stream);
        }
        return lookUp.get();
      } catch (PravegaException e) {
        if (retries.isOver()
            || e instanceof DeniedException
            || Thread.currentThread().isInterrupted()) {
          throw e;
        }
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(retries.nextPauseMillis()));
      }
    }
  }
}
