package dev.flinkpravega.sql.maintenance;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The time since something was last done. At first it has never been. One thread uses it. */
final class Timer {
  private @Nullable Long last;

  /** How long until that much time has passed; zero or less if it has. */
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
