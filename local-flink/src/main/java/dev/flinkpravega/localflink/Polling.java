package dev.flinkpravega.localflink;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Flink's REST endpoints offer no way to wait but to ask again. */
final class Polling {
  static final Duration TIMEOUT = Duration.ofMinutes(2);

  private Polling() {}

  static void until(String what, Duration timeout, BooleanSupplier condition) {
    long deadline = System.nanoTime() + timeout.toNanos();
    for (long pause = 5; !condition.getAsBoolean(); pause = Math.min(pause * 2, 100)) {
      if (System.nanoTime() - deadline > 0 || Thread.currentThread().isInterrupted()) {
        throw new IllegalStateException("Gave up waiting for " + what);
      }
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(pause));
    }
  }
}
