package dev.flinkpravega.sql.source;

import dev.flinkpravega.flink.table.FlinkStatement;
import dev.flinkpravega.flink.table.OptionHints;
import dev.flinkpravega.sql.options.OptionReader;
import org.apache.flink.table.connector.ProviderContext;

/**
 * Makes sure that an option that moves a bookmark comes from a hint. In a table's definition, every
 * query on the table would move the bookmark, and the job that owns it would skip rows.
 *
 * <p>A factory gets hints and options merged. They differ only in the description that the planner
 * gives a scan, which lists the hints.
 */
final class BookmarkHint {

  private BookmarkHint() {}

  /** Call this while the planner makes the scan, and run the result when the job is submitted. */
  static Runnable check(String table, String key, String bookmark, ProviderContext scan) {
    // No other statement can name an anonymous table, and a compiled plan is one job's own.
    if (table.startsWith("*anonymous") || FlinkStatement.EXECUTE_PLAN.isRunning()) {
      return () -> {};
    }
    boolean hinted = new OptionHints(scan).options().containsKey(key);
    return () -> {
      if (!hinted) {
        throw OptionReader.refusal(
            "The definition of table '%1$s' holds '%2$s', so every query on it would move the"
                + " bookmark. Remove it with ALTER TABLE `%1$s` RESET ('%2$s'), and give it to the"
                + " one job in a hint: /*+ OPTIONS('%2$s' = '%3$s') */.",
            table, key, bookmark);
      }
    };
  }
}
