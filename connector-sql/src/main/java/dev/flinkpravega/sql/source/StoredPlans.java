package dev.flinkpravega.sql.source;

import dev.flinkpravega.flink.table.FlinkStatement;
import dev.flinkpravega.sql.options.JobSettings;
import dev.flinkpravega.sql.options.OptionReader;
import dev.flinkpravega.sql.schema.TableShape;
import java.util.Set;

/**
 * Keeps upserts from a compiled plan that counts on the rows before updates, as those of version
 * 0.1.0 do. Flink does not plan it again, and shows a source nothing of it. But it translates a
 * plan from the sinks upwards, so the call stack names the operators that a scan feeds.
 */
final class StoredPlans {
  /** These pass changes on as they are. */
  private static final Set<String> NEUTRAL =
      Set.of(
          "TableSourceScan",
          "Calc",
          "Exchange",
          "MiniBatchAssigner",
          "WatermarkAssigner",
          "DropUpdateBefore");

  private StoredPlans() {}

  /** Whether the source that is being made needs {@link #checkTakesUpserts}. */
  static boolean concern(TableShape shape, JobSettings job) {
    return !job.isBatch()
        && shape.kind() == TableShape.Kind.CHANGELOG
        && shape.changesGoByKey()
        && FlinkStatement.EXECUTE_PLAN.isRunning();
  }

  /** Call it while the scan is being translated. */
  static void checkTakesUpserts(TableShape shape) {
    String consumer =
        FlinkStatement.consumersOfScan().stream()
            .filter(operator -> !NEUTRAL.contains(operator))
            .findFirst()
            .orElseThrow();
    if (consumer.equals("ChangelogNormalize")) {
      return;
    }
    // Flink 2 leaves the normalizing out before these, if they go by the key themselves.
    boolean mayGoByKey = consumer.equals("Sink") || consumer.endsWith("Join");
    if (mayGoByKey && shape.namesChangelogMode()) {
      return;
    }
    throw OptionReader.refusal(
        "The compiled plan counts on the whole row before each change, as plans of version 0.1.0"
            + " do, and a table with a PRIMARY KEY is now read by its key alone. Set"
            + " 'scan.changelog-mode' = 'all' on the table to run the plan as before, or compile"
            + " it again.%s",
        mayGoByKey ? " If a later version compiled it, set 'scan.changelog-mode' = 'upsert'." : "");
  }
}
