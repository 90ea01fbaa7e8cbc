package dev.flinkpravega.sink;

import org.apache.flink.annotation.PublicEvolving;

/** The sink's delivery guarantee: what can happen to rows when the job fails. */
@PublicEvolving
public enum Semantic {
  /** No row is lost or repeated. Rows are logged in a checkpoint, and visible once it completes. */
  EXACTLY_ONCE,
  /** Rows may be repeated. They are sent at once, and a checkpoint waits until Pravega has them. */
  AT_LEAST_ONCE,
  /** Rows may be repeated or lost. They are sent at once, and a checkpoint does not wait. */
  BEST_EFFORT
}
