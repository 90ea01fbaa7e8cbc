package dev.flinkpravega.sql.opinion;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** The seeded contents of one table. No two rows have the same time, and none is late. */
final class Rows {
  /** It would show in every query's result, and is written beyond a read's end. */
  static final Change STRAY = new Change(null, new Row("k0", 1_000_000, 90_000_000));

  private static final int COUNT = 600;
  private static final int KEYS = 9;
  private static final int STEP_MILLIS = 500;
  private static final int MOST_STEPS_EARLY = 8;

  final String table;
  final List<Change> changes = new ArrayList<>();

  Rows(char table, Combination combination) {
    this.table = String.valueOf(table);
    Random random = new Random(combination.dataSeed * 31 + table);
    // A deletion has the time of the row that it deletes, so a join on time would race with it.
    boolean deletes = combination.query != Query.TEMPORAL_JOIN;
    Map<String, Row> latest = new HashMap<>();
    for (int i = 0; i < COUNT; i++) {
      int early = areChanges() ? 0 : random.nextInt(MOST_STEPS_EARLY);
      long ms = 1_000_000L + (i - early) * STEP_MILLIS + early;
      Row row = new Row("k" + random.nextInt(KEYS), random.nextInt(1000), ms);
      Row before = areChanges() ? latest.put(row.k, row) : null;
      if (before != null && random.nextInt(5) == 0 && deletes) {
        latest.remove(row.k);
        changes.add(new Change(before, null));
      } else {
        changes.add(new Change(before, row));
      }
    }
  }

  boolean areChanges() {
    return table.equals("c");
  }

  String columns() {
    return "k STRING NOT NULL, v INT, ms BIGINT, ts AS TO_TIMESTAMP_LTZ(ms, 3),"
        + " WATERMARK FOR ts AS ts - INTERVAL '5' SECOND"
        + (areChanges() ? ", PRIMARY KEY (k) NOT ENFORCED" : "");
  }

  static final class Row {
    final String k;
    final int v;
    final long ms;

    Row(String k, int v, long ms) {
      this.k = k;
      this.v = v;
      this.ms = ms;
    }
  }

  /** An insertion has no row before it, and a deletion none after. */
  static final class Change {
    final Row before;
    final Row after;

    Change(Row before, Row after) {
      this.before = before;
      this.after = after;
    }

    Row row() {
      return after == null ? before : after;
    }
  }
}
