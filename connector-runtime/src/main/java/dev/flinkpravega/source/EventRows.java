package dev.flinkpravega.source;

import org.apache.flink.annotation.Internal;

/** What a source may assume about the rows that its decoder produces from one event. */
@Internal
public enum EventRows {
  /**
   * Nothing is known. The rows may differ between reads, or belong together like the rows of an
   * update.
   */
  UNKNOWN,

  /**
   * Every read of an event gives the same rows, or none, so a position may lie between two rows.
   */
  FIXED,

  /**
   * Like {@link #FIXED}, and the writer decides how many rows to pack into an event. The rate
   * limit, {@code scan.last} and the metrics therefore count rows instead of events.
   */
  PACKED;

  public boolean isDivisible() {
    return this != UNKNOWN;
  }
}
