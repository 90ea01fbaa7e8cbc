package dev.flinkpravega.sink;

import org.apache.flink.annotation.PublicEvolving;

/** What a failure of the job may do to the rows that a sink was given. */
@PublicEvolving
public enum Semantic {
  /** Nothing: rows are logged in the checkpoint, and readers see them once it has completed. */
  EXACTLY_ONCE,
  /** Repeat them: rows leave at once, and a checkpoint waits until Pravega has them all. */
  AT_LEAST_ONCE,
  /** Repeat or lose them: rows leave at once, and a checkpoint does not wait. */
  BEST_EFFORT
}
