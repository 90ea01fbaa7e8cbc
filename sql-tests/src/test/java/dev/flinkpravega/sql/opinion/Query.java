package dev.flinkpravega.sql.opinion;

/**
 * Queries whose result does not depend on timing, as long as no row is late and each key keeps its
 * order. {@code a} and {@code b} are tables of rows, and {@code c} is a table of changes.
 */
enum Query {
  TUMBLE("a", window("TUMBLE(TABLE a, DESCRIPTOR(ts), INTERVAL '1' MINUTE)")),
  SORT("a", "SELECT ts, k, v FROM a ORDER BY ts"),
  SUM_OF_CHANGES("c", "SELECT MOD(v, 3), COUNT(*), SUM(v), MAX(ms) FROM c GROUP BY MOD(v, 3)"),
  INTERVAL_JOIN(
      "ab",
      "SELECT a.k, a.ms, b.ms FROM a LEFT JOIN b ON a.k = b.k"
          + " AND b.ts BETWEEN a.ts - INTERVAL '3' SECOND AND a.ts + INTERVAL '3' SECOND"),
  TEMPORAL_JOIN(
      "ac", "SELECT a.k, a.ms, c.v FROM a LEFT JOIN c FOR SYSTEM_TIME AS OF a.ts ON a.k = c.k"),
  HOP("a", window("HOP(TABLE a, DESCRIPTOR(ts), INTERVAL '20' SECOND, INTERVAL '1' MINUTE)")),
  LATEST_ROWS("c", "SELECT k, v, ms FROM c"),
  RUNNING_SUM("a", "SELECT k, ms, SUM(v) OVER (PARTITION BY k ORDER BY ts) FROM a"),
  SESSION("a", "SELECT k, MIN(ms), COUNT(*) FROM a GROUP BY k, SESSION(ts, INTERVAL '8' SECOND)"),
  UNION_OF_WINDOWS(
      "ab",
      "WITH u AS (SELECT k, v, ts FROM a UNION ALL SELECT k, v, ts FROM b) "
          + window("TUMBLE(TABLE u, DESCRIPTOR(ts), INTERVAL '1' MINUTE)")),
  ALL_ROWS("a", "SELECT v, k, ms FROM a");

  /** One letter for each table that it reads. */
  final String tables;

  final String text;

  Query(String tables, String text) {
    this.tables = tables;
    this.text = text;
  }

  private static String window(String function) {
    return "SELECT window_start, k, COUNT(*), SUM(v) FROM TABLE("
        + function
        + ") GROUP BY window_start, window_end, k";
  }

  boolean runsInBatch() {
    return this != TEMPORAL_JOIN && this != SESSION;
  }
}
