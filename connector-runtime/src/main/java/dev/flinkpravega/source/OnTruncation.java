package dev.flinkpravega.source;

import org.apache.flink.annotation.PublicEvolving;

/** What to do when events were removed from a stream before they were read. */
@PublicEvolving
public enum OnTruncation {
  FAIL,
  /** Go on from the first event that is left, with a warning and a metric. */
  SKIP
}
