package dev.flinkpravega.client.write;

import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.connection.Retries;
import io.pravega.client.security.auth.DelegationTokenProviderFactory;
import io.pravega.client.segment.impl.NoSuchSegmentException;
import io.pravega.client.segment.impl.Segment;
import io.pravega.client.segment.impl.SegmentSealedException;
import io.pravega.client.stream.EventWriterConfig;
import io.pravega.client.stream.impl.LargeEventWriter;
import io.pravega.shared.security.auth.AccessOperation;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * Writes events straight to a stream, each key's in order, also while the stream scales. An event
 * leaves within a few milliseconds. One thread calls it; the I/O runs on a thread of its own.
 */
@Internal
public final class EventWriter implements AutoCloseable {
  private final PravegaConnection connection;
  private final StreamName stream;
  private final Appender appender;
  private final EventAccumulator accumulator;
  private final AtomicLong accepted = new AtomicLong();
  private final AtomicLong stored = new AtomicLong();
  // The accumulator's, except after a flush.
  private Route route;

  /** For a caller that learns of a failure soon enough at its next write or flush. */
  public EventWriter(PravegaConnection connection, StreamName stream) {
    this(connection, stream, failure -> {});
  }

  /** The stream must exist. The caller closes the connection, after this writer. */
  public EventWriter(
      PravegaConnection connection, StreamName stream, Consumer<PravegaException> onFailure) {
    this.connection = connection;
    this.stream = stream;
    route = Route.current(connection, stream);
    appender = new Appender(connection);
    accumulator = new EventAccumulator(EventAccumulator.Pace.AT_ONCE, this::append, onFailure);
  }

  /** Without a key, events are spread over the segments. Waits while too much is in flight. */
  public void write(@Nullable String key, byte[] event) throws InterruptedException {
    if (event.length <= EventBatch.MAX_EVENT_BYTES) {
      accepted.lazySet(accepted.get() + 1);
      accumulator.add(key, event);
      return;
    }
    accumulator.flush();
    double hash = new KeyHasher().hash(key);
    while (!writeLarge(route.segmentFor(hash), event)) {
      awaitNewRoute();
    }
  }

  /** Waits until Pravega has stored every event. */
  public void flush() throws InterruptedException {
    accumulator.flush();
  }

  /** As {@link #flush()}, but returns after the limit whatever is left. */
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

  /** How many events were given to it and are not known to be stored. Any thread. */
  public long unconfirmed() {
    long confirmed = stored.get();
    return accepted.get() - confirmed;
  }

  /** How long Pravega took to store the latest round of events. */
  public long lastSendMillis() {
    return accumulator.lastRoundMillis();
  }

  private void append(List<EventBatch> round) throws InterruptedException {
    EventBatch refused = appender.append(route, round);
    while (refused.count() > 0) {
      awaitNewRoute();
      refused = appender.append(route, List.of(refused));
    }
    stored.addAndGet(round.stream().mapToInt(EventBatch::count).sum());
  }

  /** A scale seals the old segments a moment before the controller tells the new ones. */
  private void awaitNewRoute() throws InterruptedException {
    Retries retries = connection.retries();
    Route current = Route.current(connection, stream);
    while (current.hasSameSegments(route)) {
      if (retries.isOver()) {
        throw connection.unreachable(
            "find the successors of a sealed segment of '" + stream + "'", null, null);
      }
      retries.pause();
      current = Route.current(connection, stream);
    }
    route = current;
  }

  /** Returns false if the segment is sealed. A lost reply can store such an event twice. */
  private boolean writeLarge(Segment segment, byte[] event) {
    return connection.call(
        "write an event of " + event.length + " bytes to stream '" + stream + "'",
        () -> {
          try {
            new LargeEventWriter(UUID.randomUUID(), connection.controller(), connection.pool())
                .writeLargeEvent(
                    segment,
                    List.of(ByteBuffer.wrap(event)),
                    DelegationTokenProviderFactory.create(
                        connection.controller(), segment, AccessOperation.WRITE),
                    EventWriterConfig.builder().retryAttempts(0).build());
            return true;
          } catch (SegmentSealedException | NoSuchSegmentException e) {
            return false;
          } catch (Exception e) {
            throw new CompletionException(e);
          }
        });
  }

  /** Drops what has not been flushed. */
  @Override
  public void close() {
    accumulator.close();
    appender.close();
  }
}
