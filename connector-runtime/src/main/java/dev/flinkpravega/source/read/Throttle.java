package dev.flinkpravega.source.read;

import dev.flinkpravega.client.connection.PravegaConnection;
import java.util.concurrent.TimeUnit;

/** Keeps one reader to its share of {@code scan.rate-limit}. It never blocks the task's thread. */
final class Throttle {
  /** A reader that was delayed may catch up by this much time. */
  private static final long SLACK_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

  private final double nanosPerRecord;
  private final PravegaConnection connection;
  private final Wakeup wakeup;
  private final long begun = System.nanoTime();
  private int sharers;
  private double dueNanos;
  private volatile boolean timerSet;

  Throttle(int recordsPerSecond, int sharers, PravegaConnection connection, Wakeup wakeup) {
    nanosPerRecord = 1e9 / recordsPerSecond;
    this.sharers = sharers;
    this.connection = connection;
    this.wakeup = wakeup;
  }

  /** How many readers have something to read. */
  void shareAmong(int readers) {
    sharers = readers;
  }

  void note(int records) {
    dueNanos =
        Math.max(dueNanos, (double) (System.nanoTime() - begun - SLACK_NANOS))
            + nanosPerRecord * sharers * records;
  }

  /** Whether the next event or row has to wait. If so, the wake-up comes when it is due. */
  boolean holds() {
    long early = (long) dueNanos - (System.nanoTime() - begun);
    if (early <= 0) {
      return false;
    }
    wakeup.clear();
    if (!timerSet) {
      timerSet = true;
      connection.after(
          TimeUnit.NANOSECONDS.toMillis(early) + 1,
          () -> {
            timerSet = false;
            wakeup.signal();
          });
    }
    return true;
  }
}
