package dev.flinkpravega;

import java.lang.management.ManagementFactory;

/** What this JVM holds. */
public final class Footprint {
  private Footprint() {}

  /** The serial collector removes all garbage only at every fourth full collection. */
  public static long liveHeap() {
    long least = Long.MAX_VALUE;
    for (int i = 0; i < 4; i++) {
      System.gc();
      least = Math.min(least, ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed());
    }
    return least;
  }
}
