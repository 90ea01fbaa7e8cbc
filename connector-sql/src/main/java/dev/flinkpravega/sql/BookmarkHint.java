package dev.flinkpravega.sql;

import org.apache.flink.api.dag.Transformation;

/**
 * Makes sure that {@code scan.commit.bookmark} comes from a hint. In a table's definition, every
 * query on the table would move the bookmark, and the job that owns it would skip rows.
 *
 * <p>A factory gets hints and options merged. They differ only in the description that the planner
 * gives a scan once it has been made, which lists the hints.
 */
final class BookmarkHint {
  private static final String KEY = PravegaOptions.SCAN_COMMIT_BOOKMARK.key();

  private BookmarkHint() {}

  /** Call this while the planner makes the scan, and run the result after that. */
  static Runnable check(String table, String bookmark, Transformation<?> scan) {
    // No other statement can name an anonymous table, and a compiled plan is one job's own.
    if (table.startsWith("*anonymous") || isExecutingPlan()) {
      return () -> {};
    }
    return () -> {
      if (!String.valueOf(scan.getDescription()).contains(KEY + "=")) {
        throw OptionReader.refusal(
            "The definition of table '%1$s' holds '%2$s', so every query on it would move the"
                + " bookmark. Remove it with ALTER TABLE `%1$s` RESET ('%2$s'), and give it to the"
                + " one job in a hint: /*+ OPTIONS('%2$s' = '%3$s') */.",
            table, KEY, bookmark);
      }
    };
  }

  private static boolean isExecutingPlan() {
    return StackWalker.getInstance()
        .walk(frames -> frames.anyMatch(frame -> frame.getMethodName().equals("translatePlan")));
  }
}
