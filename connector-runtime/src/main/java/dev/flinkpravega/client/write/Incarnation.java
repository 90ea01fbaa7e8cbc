package dev.flinkpravega.client.write;

import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.Failures;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.connection.Retries;
import dev.flinkpravega.client.stream.StreamAdmin;
import io.pravega.shared.NameUtils;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * A stream from its creation to its deletion, with the routes of its epochs. It never gives a route
 * of a later stream of the same name. One thread at a time uses it.
 */
final class Incarnation {
  private static final int ROUTES_KEPT = 100;

  private final PravegaConnection connection;
  private final StreamName stream;
  private final Route first;
  private final Map<Integer, Route> later = new HashMap<>();

  private Incarnation(PravegaConnection connection, Route first) {
    this.connection = connection;
    this.first = first;
    stream = first.stream();
  }

  /** Empty if there is no such stream. */
  static Optional<Incarnation> current(PravegaConnection connection, StreamName stream) {
    return ifFound(
        () -> {
          Route first = Route.ofEpoch(connection, stream, 0);
          // A new stream has its epoch before its segments. This call waits until it has both.
          new StreamAdmin(connection).segments(stream);
          return new Incarnation(connection, first);
        });
  }

  /**
   * Returns the route at which to start events that were meant for this epoch. If the epoch is not
   * one of this incarnation's, that is the first route, because all tries must agree on it however
   * the stream has scaled.
   */
  Route startFor(StreamEpoch epoch) {
    boolean own =
        epoch.incarnation == first.firstSegment()
            || epoch.incarnation == StreamEpoch.ANY_INCARNATION;
    return own ? route(epoch.number).orElse(first) : first;
  }

  /**
   * Waits for the next epoch's route, for events that a segment has refused. Pravega seals the old
   * segments a moment before the next epoch begins. Empty if there is no next epoch, because the
   * stream is sealed or deleted.
   */
  Optional<Route> after(Route refused) throws InterruptedException {
    int next = refused.epoch() + 1;
    if (later.containsKey(next)) {
      return route(next);
    }
    for (Retries retries = connection.retries(); !retries.isOver(); retries.pause()) {
      List<Long> open =
          ifFound(() -> new StreamAdmin(connection).segments(stream)).orElse(List.of());
      // A sealed stream may have scaled before it was sealed, and an earlier try may have written
      // to that next epoch.
      if (open.stream().anyMatch(id -> NameUtils.getEpoch(id) >= next)
          || refused.segmentIds().stream().noneMatch(segment -> open.contains(segment.id()))) {
        return route(next);
      }
    }
    throw connection.unreachable(
        "find the successors of a sealed segment of '" + stream + "'", null, null);
  }

  private Optional<Route> route(int epoch) {
    Route known = epoch == 0 ? first : later.get(epoch);
    if (known != null) {
      return Optional.of(known);
    }
    if (later.size() > ROUTES_KEPT) {
      later.clear();
    }
    Optional<Route> found = lookUp(epoch).filter(route -> exists());
    found.ifPresent(route -> later.put(epoch, route));
    return found;
  }

  private boolean exists() {
    return lookUp(0).filter(first::hasSameSegments).isPresent();
  }

  private Optional<Route> lookUp(int epoch) {
    return ifFound(() -> Route.ofEpoch(connection, stream, epoch));
  }

  private static <T> Optional<T> ifFound(Supplier<T> request) {
    try {
      return Optional.of(request.get());
    } catch (PravegaException e) {
      if (Failures.isNotFound(e)) {
        return Optional.empty();
      }
      throw e;
    }
  }
}
