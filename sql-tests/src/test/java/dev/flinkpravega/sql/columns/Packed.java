package dev.flinkpravega.sql.columns;

import dev.flinkpravega.sql.SqlSession;

/** What the tests of format {@code pravega-arrow} share. */
final class Packed {
  static final String FORMAT = "format=pravega-arrow";
  static final String CREATE = "stream.auto-create=true";

  private Packed() {}

  static boolean isArrow(byte[] event) {
    return event[0] == -1;
  }

  /** A query's FROM clause that gives {@code n} from one number to another, both included. */
  static String numbers(SqlSession sql, int from, int to) {
    String name = "numbers_" + from + "_" + to;
    sql.tables()
        .executeSql(
            String.format(
                "CREATE TEMPORARY TABLE IF NOT EXISTS %s (n INT) WITH ('connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '%d', 'fields.n.end' = '%d', 'rows-per-second' = '100000000', 'number-of-rows' = '%d', 'scan.parallelism' = '1')",
                name, from, to, to - from + 1));
    return " FROM " + name;
  }
}
