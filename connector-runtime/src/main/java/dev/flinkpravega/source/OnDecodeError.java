package dev.flinkpravega.source;

import org.apache.flink.annotation.PublicEvolving;

/** What to do with an event that cannot be decoded. */
@PublicEvolving
public enum OnDecodeError {
  FAIL,
  /** Count it and go on. */
  SKIP,
  /** Count it, write its position, the error and its bytes to another stream, and go on. */
  DEAD_LETTER
}
