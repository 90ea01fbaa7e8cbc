package dev.flinkpravega.source.read;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.read.SegmentStores;
import dev.flinkpravega.source.EventTime;
import dev.flinkpravega.source.scan.SplitCursor;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Advances the watermarks of a reader's splits at the job's interval, on the task's thread. */
final class WatermarkTimer implements AutoCloseable {
  private static final long DEFAULT_TICK_MILLIS = 200;
  // Without event time, a tick only tells the enumerator which segments are worth moving.
  private static final long SLOW_TICK_MILLIS = 1000;

  private final PravegaConnection connection;
  private final SegmentStores stores;
  private final EventTime<?> eventTime;
  private final Runnable wake;
  private final Map<StreamName, PravegaWatermarkReader> fromPravega = new HashMap<>();
  private volatile boolean due;
  private long lastTickNanos = System.nanoTime();

  /** {@code wake} is called from another thread when a tick is due. */
  WatermarkTimer(PravegaConnection connection, EventTime<?> eventTime, Runnable wake) {
    this.connection = connection;
    this.eventTime = eventTime;
    this.wake = wake;
    stores = new SegmentStores(connection);
    schedule();
  }

  /** Returns whether a tick was due. */
  <T> boolean tick(Collection<SplitCursor<SegmentOutput<T>>> cursors) {
    if (!due) {
      return false;
    }
    due = false;
    long now = System.nanoTime();
    if (!eventTime.interval().isZero()) {
      cursors.forEach(cursor -> cursor.output().tick(now - lastTickNanos, cursor.isCaughtUp()));
    }
    lastTickNanos = now;
    if (eventTime.isFromPravega()) {
      Map<StreamName, List<SplitCursor<SegmentOutput<T>>>> byStream =
          cursors.stream().collect(Collectors.groupingBy(cursor -> cursor.segment().stream()));
      fromPravega.forEach(
          (stream, reader) -> {
            if (!byStream.containsKey(stream)) {
              reader.close();
            }
          });
      fromPravega.keySet().retainAll(byStream.keySet());
      byStream.forEach(
          (stream, own) ->
              fromPravega
                  .computeIfAbsent(stream, s -> new PravegaWatermarkReader(connection, stores, s))
                  .advance(own));
    }
    return true;
  }

  private void schedule() {
    long interval = eventTime.isEnabled() ? eventTime.interval().toMillis() : SLOW_TICK_MILLIS;
    connection.after(
        interval > 0 ? interval : DEFAULT_TICK_MILLIS,
        () -> {
          due = true;
          wake.run();
          schedule();
        });
  }

  @Override
  public void close() {
    fromPravega.values().forEach(PravegaWatermarkReader::close);
  }
}
