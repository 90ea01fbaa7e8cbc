package dev.flinkpravega.sql.compaction;

import java.io.Serializable;

/** The workers' counts of the changes before the compaction's stream cut. Immutable. */
final class Findings implements Serializable {
  private static final long serialVersionUID = 1L;
  static final Findings NONE = new Findings(0, 0, false);

  /** The number of changes. An event without changes counts as one. */
  final long changes;

  /** The number of keys that have a row. */
  final long rows;

  /** Whether some key lies where the table's own writers would not have put it. */
  final boolean misrouted;

  Findings(long changes, long rows, boolean misrouted) {
    this.changes = changes;
    this.rows = rows;
    this.misrouted = misrouted;
  }

  Findings plus(Findings other) {
    return new Findings(changes + other.changes, rows + other.rows, misrouted || other.misrouted);
  }
}
