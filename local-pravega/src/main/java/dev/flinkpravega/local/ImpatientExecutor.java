package dev.flinkpravega.local;

import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** Cuts every delay short. The client would look only once a second whether a scale is done. */
final class ImpatientExecutor extends ScheduledThreadPoolExecutor {
  static final ImpatientExecutor INSTANCE = new ImpatientExecutor();

  private static final long LONGEST_DELAY_MILLIS = 10;

  private ImpatientExecutor() {
    super(
        1,
        task -> {
          Thread thread = new Thread(task, "plain-client-poll");
          thread.setDaemon(true);
          return thread;
        });
  }

  @Override
  public ScheduledFuture<?> schedule(Runnable task, long delay, TimeUnit unit) {
    return schedule(Executors.callable(task), delay, unit);
  }

  @Override
  public <V> ScheduledFuture<V> schedule(Callable<V> task, long delay, TimeUnit unit) {
    return super.schedule(
        task, Math.min(unit.toMillis(delay), LONGEST_DELAY_MILLIS), TimeUnit.MILLISECONDS);
  }
}
