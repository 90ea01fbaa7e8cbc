package dev.flinkpravega.client.history;

import org.apache.flink.annotation.Internal;

/** The operation that produced a snapshot. The names are stored, and users see them. */
@Internal
public enum Operation {
  /** An INSERT that has ended. */
  INSERT,
  /** A streaming job that was still running. */
  STREAMING,
  OVERWRITE,
  TRUNCATE,
  RESTORE,
  UPDATE,
  DELETE,
  COMPACT,
  /** Writers that take no snapshots, such as other programs. */
  EXTERNAL;

  /** Whether the operation replaces all of the table's rows. */
  public boolean overwrites() {
    return this == OVERWRITE || this == TRUNCATE || this == RESTORE;
  }
}
