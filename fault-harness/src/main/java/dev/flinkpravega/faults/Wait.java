package dev.flinkpravega.faults;

import dev.flinkpravega.local.Waits;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.function.BooleanSupplier;

/** The harness's limits on waiting. */
final class Wait {
  /** A job that makes no progress for this long is stuck. */
  static final Duration PATIENCE = Duration.ofSeconds(Long.getLong("harness.patience", 180));

  private Wait() {}

  static void until(String what, Callable<Boolean> condition) {
    Waits.until(what, PATIENCE, condition);
  }

  static boolean atMost(Duration limit, BooleanSupplier condition) {
    return Waits.within(limit, Duration.ofMillis(80), condition::getAsBoolean);
  }

  /** For a cheap condition that must be seen at once. */
  static boolean closely(Duration limit, BooleanSupplier condition) {
    return Waits.within(limit, Duration.ofMillis(1), condition::getAsBoolean);
  }

  static void millis(long millis) {
    try {
      Thread.sleep(millis);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("Interrupted", e);
    }
  }
}
