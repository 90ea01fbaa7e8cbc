package dev.flinkpravega.sink;

import org.apache.flink.annotation.PublicEvolving;

/** What an exactly-once sink does when it is restored from before its last commit. */
@PublicEvolving
public enum OnRewind {
  /** Fails the job before it writes a row. */
  FAIL,
  /** Writes the rows since the restored state again, with a warning and a metric. */
  REPEAT
}
