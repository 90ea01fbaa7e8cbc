package dev.flinkpravega.sql.maintenance;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Measures the time since something was last done. Until the first restart, every interval counts
 * as over. Only one thread may use it.
 */
final class Timer {
  private @Nullable Long last;

  /** Returns how much of the interval is left, which is zero or less once it has passed. */
  Duration left(Duration interval) {
    return last == null ? Duration.ZERO : interval.minusNanos(System.nanoTime() - last);
  }

  boolean isOver(Duration interval) {
    return left(interval).compareTo(Duration.ZERO) <= 0;
  }

  Timer restart() {
    last = System.nanoTime();
    return this;
  }

  boolean restartIfOver(Duration interval) {
    boolean over = isOver(interval);
    if (over) {
      restart();
    }
    return over;
  }
}
