package dev.flinkpravega.local;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.awaitility.core.ConditionTimeoutException;

/** Waits for servers that can only be asked again. Conditions run on the caller's thread. */
public final class Waits {
  /** For whatever should happen within seconds, on a machine that may be busy. */
  public static final Duration PATIENCE = Duration.ofMinutes(2);

  private static final Duration LONGEST_PAUSE = Duration.ofMillis(50);

  private Waits() {}

  public static void until(String what, Callable<Boolean> condition) {
    until(what, PATIENCE, condition);
  }

  /** Throws a {@link ConditionTimeoutException} that says what was waited for, after the limit. */
  public static void until(String what, Duration limit, Callable<Boolean> condition) {
    polling(what, limit, LONGEST_PAUSE).until(condition);
  }

  /** Returns whether the condition came true in time. */
  public static boolean within(Duration limit, Duration longestPause, Callable<Boolean> condition) {
    try {
      polling("a condition", limit, longestPause).until(condition);
      return true;
    } catch (ConditionTimeoutException e) {
      return false;
    }
  }

  private static ConditionFactory polling(String what, Duration limit, Duration longestPause) {
    return Awaitility.await(what)
        .atMost(limit)
        .pollDelay(Duration.ZERO)
        .pollInterval(
            (count, last) -> Collections.min(List.of(Duration.ofMillis(5L * count), longestPause)))
        .pollInSameThread()
        .dontCatchUncaughtExceptions();
  }
}
