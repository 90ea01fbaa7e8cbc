package dev.flinkpravega.source;

import org.apache.flink.annotation.PublicEvolving;

/** What to do with an event that cannot be decoded. */
@PublicEvolving
public enum OnDecodeError {
  FAIL,
  /** Counts the event and skips it. */
  SKIP,
  /**
   * Counts the event, writes its position, error and bytes to the dead-letter stream, and skips it.
   */
  DEAD_LETTER
}
