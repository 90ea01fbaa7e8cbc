package dev.flinkpravega.sql.catalog.procedure;

import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.connection.Retries;
import dev.flinkpravega.sql.maintenance.Maintenance;
import dev.flinkpravega.sql.maintenance.MaintenanceRecord;
import dev.flinkpravega.sql.work.WorkJob;
import java.time.Duration;
import java.util.Optional;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.annotation.ArgumentHint;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.annotation.ProcedureHint;
import org.apache.flink.table.procedure.ProcedureContext;
import org.apache.flink.types.Row;
import org.jspecify.annotations.Nullable;

/** {@code sys.maintain}. Flink calls it by reflection, so it is public. */
@Internal
public final class MaintenanceProcedure extends SysProcedure {
  private static final Duration LONGEST_START = Duration.ofMinutes(2);

  MaintenanceProcedure(ProcedureCatalog catalog) {
    super(catalog);
  }

  @ProcedureHint(
      argument = {@ArgumentHint(name = "database", type = @DataTypeHint("STRING"))},
      output = @DataTypeHint("ROW<job_id STRING>"))
  public Row[] call(ProcedureContext context, @Nullable String database) throws Exception {
    String name = existingScope(given("database", database));
    try (MaintenanceRecord record = MaintenanceRecord.create(connection(), name)) {
      Optional<String> running = record.runningJob();
      return new Row[] {Row.of(running.isPresent() ? running.get() : start(context, name, record))};
    }
  }

  /**
   * Starts the job, and returns the id of the job that maintains the database. If two start
   * together, the first to write the record keeps running, and the other is cancelled.
   */
  private String start(ProcedureContext context, String database, MaintenanceRecord record)
      throws Exception {
    WorkJob job =
        WorkJob.start(
            jobSettings(context),
            "Maintain " + database,
            connection().settings(),
            new Maintenance(catalog.settings(), database));
    Optional<String> first = Optional.empty();
    try {
      for (Retries wait = new Retries(LONGEST_START); !wait.isOver(); wait.pause()) {
        first = record.lastJob();
        if (first.isPresent()) {
          return first.get();
        }
        job.checkFailure();
      }
      throw new PravegaException(
          String.format(
              "Job %s did not reach Pravega within %d s, and is cancelled. See its exceptions in Flink's web UI, and check that the cluster has free slots.",
              job.id(), LONGEST_START.toSeconds()));
    } finally {
      if (!first.equals(Optional.of(job.id()))) {
        job.cancel();
      }
    }
  }
}
