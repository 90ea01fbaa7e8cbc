package dev.flinkpravega.sink;

import java.time.Duration;
import java.util.concurrent.Callable;

/** Waits for a condition. */
public final class Eventually {
  private Eventually() {}

  public static void until(String what, Callable<Boolean> condition) throws Exception {
    long deadline = System.nanoTime() + Duration.ofSeconds(60).toNanos();
    while (!condition.call()) {
      if (System.nanoTime() - deadline > 0) {
        throw new AssertionError("Waited in vain until " + what + ".");
      }
      Thread.sleep(20);
    }
  }
}
