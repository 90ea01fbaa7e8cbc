package dev.flinkpravega.source;

import org.apache.flink.annotation.PublicEvolving;

/** What to do when events were removed from a stream before they were read. */
@PublicEvolving
public enum OnTruncation {
  FAIL,
  /** Continues at the first remaining event, logs a warning and counts the loss in a metric. */
  SKIP
}
