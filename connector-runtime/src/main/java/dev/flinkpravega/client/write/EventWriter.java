package dev.flinkpravega.client.write;

import com.google.common.collect.Sets;
import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.connection.Retries;
import dev.flinkpravega.client.connection.SideBySide;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * Writes events directly to their streams, and keeps each key's order even while a stream scales.
 * An event is sent within 2 ms for each stream in use, and within 200 ms at most. One thread calls
 * it; the I/O runs on a thread of its own.
 */
@Internal
public final class EventWriter implements AutoCloseable {
  private static final int ROUTES_KEPT = 5000;

  /** Is told of the events of each round, on the thread that writes them. */
  public interface Listener {
    Listener NONE = (stream, rows) -> {};

    /** Runs before each round, but only for a writer with one stream. It may block. */
    default void beforeWriting(StreamName stream) {}

    void written(StreamName stream, long rows);
  }

  private final PravegaConnection connection;
  private final Listener listener;
  private final boolean oneStream;
  private final RouteFinder finder;
  private final @Nullable RoundPacker packer;
  private final Appender appender;
  private final EventAccumulator accumulator;
  private final AtomicLong accepted = new AtomicLong();
  private final AtomicLong stored = new AtomicLong();
  // The accumulator's thread uses this. The caller's thread may use it only after a flush.
  private final Map<StreamName, Route> routes = new ConcurrentHashMap<>();

  /** Creates a writer without a failure callback. The next write or flush throws any failure. */
  public EventWriter(PravegaConnection connection) {
    this(connection, null, null, failure -> {}, Listener.NONE);
  }

  /**
   * The caller closes the connection, after this writer.
   *
   * @param provide see {@link RouteFinder}; called on any thread
   * @param packer null if each row is a whole event
   */
  public EventWriter(
      PravegaConnection connection,
      @Nullable Consumer<StreamName> provide,
      @Nullable RoundPacker packer,
      Consumer<PravegaException> onFailure,
      Listener listener) {
    this.packer = packer;
    this.listener = listener;
    oneStream = provide == null;
    this.connection = connection;
    finder = new RouteFinder(connection, provide);
    appender = new Appender(connection);
    accumulator = new EventAccumulator(EventAccumulator.Pace.AT_ONCE, this::append, onFailure);
  }

  /** Finds a stream's segments ahead of its first event, and refuses a sealed stream. */
  public void locate(StreamName stream) {
    routes.put(stream, finder.current(stream));
  }

  /** Without a key, events are spread over the segments. Waits while too much is in flight. */
  public void write(StreamName stream, @Nullable String key, byte[] event)
      throws InterruptedException {
    if (event.length <= EventBatch.MAX_EVENT_BYTES) {
      accepted.lazySet(accepted.get() + 1);
      accumulator.add(stream, key, event);
      return;
    }
    accumulator.flush();
    locateNew(Set.of(stream));
    double hash = new KeyHasher().hash(key);
    Route route = Objects.requireNonNull(routes.get(stream));
    while (!LargeEvent.write(connection, route.segmentFor(hash), event)) {
      route = successorOf(route);
    }
    listener.written(stream, 1);
  }

  /** Waits until Pravega has stored every event. */
  public void flush() throws InterruptedException {
    accumulator.flush();
  }

  /** Like {@link #flush()}, but returns after the limit even if events are still unconfirmed. */
  public void flush(Duration limit) throws InterruptedException {
    accumulator.flush(limit.toMillis());
  }

  /** Runs a short task once all events so far are stored, unless a later task replaces it. */
  public void afterStored(Runnable task) {
    accumulator.afterHandled(task);
  }

  /** Throws if an earlier write has failed. */
  public void checkFailure() {
    accumulator.checkFailure();
  }

  /** Counts the accepted events that are not yet known to be stored. Any thread may call this. */
  public long unconfirmed() {
    long confirmed = stored.get();
    return accepted.get() - confirmed;
  }

  /** How long Pravega took to store the latest round of events. */
  public long lastSendMillis() {
    return accumulator.lastRoundMillis();
  }

  private void append(Map<StreamName, List<EventBatch>> round) throws InterruptedException {
    locateNew(round.keySet());
    if (oneStream) {
      round.keySet().forEach(listener::beforeWriting);
    }
    Map<Route, List<EventBatch>> left = new HashMap<>();
    round.forEach(
        (stream, batches) -> {
          Route route = Objects.requireNonNull(routes.get(stream));
          left.put(route, packer == null ? batches : packer.pack(batches, () -> route));
        });
    while (!left.isEmpty()) {
      Map<Route, EventBatch> refused = appender.append(left);
      left.clear();
      for (Map.Entry<Route, EventBatch> again : refused.entrySet()) {
        left.put(successorOf(again.getKey()), List.of(again.getValue()));
      }
    }
    round.forEach(
        (stream, batches) -> {
          int events = batches.stream().mapToInt(EventBatch::count).sum();
          stored.addAndGet(events);
          listener.written(stream, events);
        });
  }

  private void locateNew(Set<StreamName> streams) throws InterruptedException {
    if (!routes.keySet().containsAll(streams)) {
      if (routes.size() > ROUTES_KEPT) {
        routes.keySet().retainAll(streams);
      }
      SideBySide.run(
          connection, Sets.difference(streams, routes.keySet()).immutableCopy(), this::locate);
    }
  }

  /**
   * Waits for the route after a scaling. Pravega seals the old segments a moment before the
   * controller lists the new ones.
   */
  private Route successorOf(Route route) throws InterruptedException {
    StreamName stream = route.stream();
    Retries retries = connection.retries();
    Route current = finder.current(stream);
    while (current.hasSameSegments(route)) {
      if (retries.isOver()) {
        throw connection.unreachable(
            "find the successors of a sealed segment of '" + stream + "'", null, null);
      }
      retries.pause();
      current = finder.current(stream);
    }
    routes.put(stream, current);
    return current;
  }

  /** Drops what has not been flushed. */
  @Override
  public void close() {
    accumulator.close();
    appender.close();
  }
}
