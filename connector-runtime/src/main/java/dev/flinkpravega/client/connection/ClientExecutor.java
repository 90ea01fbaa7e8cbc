package dev.flinkpravega.client.connection;

import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * Runs the Pravega client's callbacks and timers, but a repeated task at most once a second.
 *
 * <p>The client wakes every 20 ms for each socket to flush appends that it has held back, which
 * would be most of an idle job's work. It never holds any back here: appends use their own {@code
 * AppendSocket}s, and all other commands are sent at once.
 */
final class ClientExecutor extends ScheduledThreadPoolExecutor {
  private static final long SHORTEST_REPEAT_MILLIS = 1000;

  ClientExecutor() {
    super(2, PravegaConnection.threads("pravega-client"));
    setRemoveOnCancelPolicy(true);
  }

  @Override
  public ScheduledFuture<?> scheduleWithFixedDelay(
      Runnable task, long first, long delay, TimeUnit unit) {
    long shortest = unit.convert(SHORTEST_REPEAT_MILLIS, TimeUnit.MILLISECONDS);
    return super.scheduleWithFixedDelay(task, first, Math.max(shortest, delay), unit);
  }
}
