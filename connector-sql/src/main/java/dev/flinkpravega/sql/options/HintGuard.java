package dev.flinkpravega.sql.options;

import dev.flinkpravega.flink.FlinkInternals;
import dev.flinkpravega.flink.table.FlinkStatement;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.factories.DynamicTableFactory;

/**
 * Refuses to compile a plan that would run without its hints. Flink stores a scan's hinted options
 * only since 2.0, and a sink's since 2.1. Only the Pravega catalog's tables show what is hinted.
 */
@Internal
public final class HintGuard {
  private HintGuard() {}

  public static void checkScan(DynamicTableFactory.Context given) {
    check(given, "1\\..*");
  }

  public static void checkSink(DynamicTableFactory.Context given) {
    check(given, "(1|2\\.0)\\..*");
  }

  private static void check(DynamicTableFactory.Context given, String affected) {
    if (OptionsWithCredentials.isHinted(given)
        && FlinkInternals.version().matches(affected)
        && FlinkStatement.isCompilePlan()) {
      throw OptionReader.refusal(
          "Flink %s leaves OPTIONS hints out of a compiled plan, so the plan would not use those of table '%s'. Put the options into a table's definition.",
          FlinkInternals.version(), given.getObjectIdentifier().asSummaryString());
    }
  }
}
