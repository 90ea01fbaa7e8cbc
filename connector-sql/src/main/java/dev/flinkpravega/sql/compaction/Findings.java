package dev.flinkpravega.sql.compaction;

import java.io.Serializable;

/** What workers have found before the cut. Immutable. */
final class Findings implements Serializable {
  private static final long serialVersionUID = 1L;
  static final Findings NONE = new Findings(0, 0, false);

  /** With one for each event that gives none. */
  final long changes;

  /** The keys that have a row. */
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
