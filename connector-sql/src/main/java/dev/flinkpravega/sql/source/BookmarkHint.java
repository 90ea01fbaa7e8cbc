package dev.flinkpravega.sql.source;

import dev.flinkpravega.flink.table.FlinkStatement;
import dev.flinkpravega.flink.table.OptionHints;
import dev.flinkpravega.sql.options.OptionReader;
import org.apache.flink.table.connector.ProviderContext;

/**
 * Ensures that an option that moves a bookmark comes from a hint. If it were in a table's
 * definition, every query on the table would move the bookmark, and the job that owns it would skip
 * rows.
 *
 * <p>A factory gets hints and options merged. Only the planner's description of a scan tells them
 * apart, because it lists the hints.
 */
final class BookmarkHint {

  private BookmarkHint() {}

  /** Call this while the planner creates the scan, and run the result when the job is submitted. */
  static Runnable check(String table, String key, String bookmark, ProviderContext scan) {
    // No other statement can use an anonymous table, and a compiled plan belongs to one job.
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
