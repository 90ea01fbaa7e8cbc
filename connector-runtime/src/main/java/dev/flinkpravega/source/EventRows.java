package dev.flinkpravega.source;

import org.apache.flink.annotation.Internal;

/** What a source may assume of the rows that its decoder makes of one event. */
@Internal
public enum EventRows {
  /** Nothing. They may differ from one read to the next, or belong together, as an update's do. */
  UNKNOWN,

  /** Every read gets the same rows of an event, or none. So a position may lie between them. */
  FIXED,

  /**
   * As {@link #FIXED}, and the writer packs rows into events as it sees fit. So the rate limit, the
   * count of the last events and the metrics go by rows.
   */
  PACKED;

  public boolean isDivisible() {
    return this != UNKNOWN;
  }
}
