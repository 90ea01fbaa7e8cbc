package dev.flinkpravega.sql.source;

import dev.flinkpravega.flink.table.FlinkStatement;
import dev.flinkpravega.sql.options.JobSettings;
import dev.flinkpravega.sql.options.OptionReader;
import dev.flinkpravega.sql.schema.TableShape;
import java.util.Set;

/**
 * Refuses to feed upserts to a compiled plan that relies on UPDATE_BEFORE rows, as plans of version
 * 0.1.0 do. Flink does not optimize such a plan again, and does not show it to the source. But it
 * translates a plan from the sinks upwards, so the call stack reveals the operators that a scan
 * feeds.
 */
final class StoredPlans {
  /** The operators that pass changes on without relying on their kind. */
  private static final Set<String> NEUTRAL =
      Set.of(
          "TableSourceScan",
          "Calc",
          "Exchange",
          "MiniBatchAssigner",
          "WatermarkAssigner",
          "DropUpdateBefore");

  private StoredPlans() {}

  /** Whether the source that is being created needs {@link #checkTakesUpserts}. */
  static boolean concern(TableShape shape, JobSettings job) {
    return !job.isBatch()
        && shape.kind() == TableShape.Kind.CHANGELOG
        && shape.changesGoByKey()
        && FlinkStatement.EXECUTE_PLAN.isRunning();
  }

  /** Refuses a plan that cannot consume upserts. Call it while the scan is being translated. */
  static void checkTakesUpserts(TableShape shape) {
    String consumer =
        FlinkStatement.consumersOfScan().stream()
            .filter(operator -> !NEUTRAL.contains(operator))
            .findFirst()
            .orElseThrow();
    if (consumer.equals("ChangelogNormalize")) {
      return;
    }
    // Flink 2 omits ChangelogNormalize before a sink or a join that applies changes by key itself.
    boolean mayGoByKey = consumer.equals("Sink") || consumer.endsWith("Join");
    if (mayGoByKey && shape.namesChangelogMode()) {
      return;
    }
    throw OptionReader.refusal(
        "The compiled plan relies on the whole row before each change, as plans of version 0.1.0"
            + " do, but a table with a PRIMARY KEY is now read by its key alone. Set"
            + " 'scan.changelog-mode' = 'all' on the table to run the plan as before, or compile"
            + " it again.%s",
        mayGoByKey ? " If a later version compiled it, set 'scan.changelog-mode' = 'upsert'." : "");
  }
}
