package dev.flinkpravega.faults;

import java.time.Duration;
import java.util.function.BooleanSupplier;

/** Polling, which is all that Flink's REST endpoint and its directories allow. */
final class Wait {
  /** A job that makes no progress for this long is stuck. */
  static final Duration PATIENCE = Duration.ofSeconds(Long.getLong("harness.patience", 90));

  private static final int POLL_MILLIS = 80;

  private Wait() {}

  static void until(String what, BooleanSupplier condition) {
    if (!atMost(PATIENCE, condition)) {
      throw new IllegalStateException("Waited " + PATIENCE.toSeconds() + " s for " + what);
    }
  }

  static boolean atMost(Duration limit, BooleanSupplier condition) {
    return poll(limit, POLL_MILLIS, condition);
  }

  /** For a cheap condition that must be seen at once. */
  static boolean closely(Duration limit, BooleanSupplier condition) {
    return poll(limit, 1, condition);
  }

  static void millis(long millis) {
    try {
      Thread.sleep(millis);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("Interrupted", e);
    }
  }

  private static boolean poll(Duration limit, int pauseMillis, BooleanSupplier condition) {
    long deadline = System.nanoTime() + limit.toNanos();
    while (!condition.getAsBoolean()) {
      if (System.nanoTime() - deadline > 0) {
        return false;
      }
      millis(pauseMillis);
    }
    return true;
  }
}
