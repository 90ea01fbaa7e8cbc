package dev.flinkpravega.sql.maintenance;

import dev.flinkpravega.client.Causes;
import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.readers.ReaderRecords;
import dev.flinkpravega.client.stream.StreamAdmin;
import dev.flinkpravega.client.stream.Streams;
import dev.flinkpravega.flink.FlinkInternals;
import dev.flinkpravega.sink.writeahead.CommitLedger;
import dev.flinkpravega.sql.catalog.table.CatalogSettings;
import dev.flinkpravega.sql.catalog.table.Sweeper;
import dev.flinkpravega.sql.catalog.table.Tables;
import dev.flinkpravega.sql.work.Task;
import dev.flinkpravega.sql.work.Workers;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletionService;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.JobInfo;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Maintains one database until the job is cancelled, the database is dropped, or another job takes
 * over. It uses several threads, so that a long compaction delays neither snapshots nor its
 * heartbeat.
 */
@Internal
public final class Maintenance implements Task {
  private static final long serialVersionUID = 1L;
  private static final Logger LOG = LoggerFactory.getLogger(Maintenance.class);
  private static final Duration TICK = Duration.ofSeconds(1);
  private static final Duration PRUNING_INTERVAL = Duration.ofMinutes(10);

  /**
   * A reader's record is pruned after this long without an update. Running jobs update theirs far
   * more often.
   */
  private static final Duration READERS_STAY = Duration.ofHours(1);

  private static final int LOOPS = 4;
  private static final int SNAPSHOTS_AT_ONCE = 8;

  private final String catalog;
  private final HashMap<String, String> options;
  private final String database;

  public Maintenance(CatalogSettings settings, String database) {
    catalog = settings.name();
    options = new HashMap<>(settings.options());
    this.database = database;
  }

  @Override
  public void run(PravegaConnection connection, Workers workers) throws Exception {
    Optional<MaintenanceRecord> found = MaintenanceRecord.find(connection, database);
    if (found.isEmpty()) {
      return;
    }
    JobInfo job = Objects.requireNonNull(workers.job());
    try (MaintenanceRecord record = found.get()) {
      if (record.beat(job.getJobId().toString())) {
        try {
          maintain(connection, workers, job, record);
        } finally {
          FlinkInternals.closeQuietly(
              () -> {
                if (exists(connection)) {
                  record.end(job.getJobId().toString());
                }
              });
        }
      }
    }
    LOG.info("Database '{}' has been dropped, or another job maintains it.", database);
  }

  /**
   * Whether the scope and the record's key-value table still exist. A request to a deleted
   * key-value table would only time out.
   */
  private boolean exists(PravegaConnection connection) {
    return new Streams(connection).scopeExists(database)
        && new StreamAdmin(connection)
            .keyValueTables(database).stream()
                .anyMatch(table -> table.startsWith(MaintenanceRecord.TABLE));
  }

  private void maintain(
      PravegaConnection connection, Workers workers, JobInfo job, MaintenanceRecord record)
      throws Exception {
    ClassLoader loader = Thread.currentThread().getContextClassLoader();
    CatalogSettings settings = new CatalogSettings(catalog, options, loader);
    ExecutorService threads =
        Executors.newFixedThreadPool(
            LOOPS + SNAPSHOTS_AT_ONCE, PravegaConnection.threads("pravega-maintenance"));
    try (Tables tables = new Tables(settings, connection, database);
        Database watched = new Database(settings, connection, tables, database)) {
      try {
        workers.metrics().gauge("numFailingTables", () -> watched.errors().size());
        CompletionService<Boolean> loops = new ExecutorCompletionService<>(threads);
        Timer pruning = new Timer();
        AtomicReference<@Nullable Map<String, String>> shown = new AtomicReference<>();
        every(
            MaintenanceRecord.BEAT,
            loops,
            () -> {
              Map<String, String> errors = watched.errors();
              if (!errors.equals(shown.getAndSet(errors))) {
                record.setErrors(errors);
              }
              return record.beat(job.getJobId().toString());
            });
        every(
            TICK,
            loops,
            () -> {
              watched.refresh();
              watched.watch(job, threads);
              return true;
            });
        every(
            TICK,
            loops,
            () -> {
              if (pruning.restartIfOver(PRUNING_INTERVAL)) {
                prune(connection, tables);
              }
              for (Upkeep stream : watched.upkeep()) {
                stream.runIfDue(workers);
              }
              return true;
            });
        every(MaintenanceRecord.BEAT, loops, () -> exists(connection));
        loops.take().get();
      } finally {
        threads.shutdownNow();
        threads.awaitTermination(2, TimeUnit.SECONDS);
      }
    } catch (ExecutionException e) {
      Causes.rethrow(Causes.unwrap(e));
    }
  }

  /** Repeats the work on a thread of its own, for as long as it returns true. */
  private static void every(
      Duration pause, CompletionService<Boolean> loops, Callable<Boolean> work) {
    ClassLoader loader = Thread.currentThread().getContextClassLoader();
    Future<?> unused =
        loops.submit(
            () -> {
              Thread.currentThread().setContextClassLoader(loader);
              while (work.call()) {
                Thread.sleep(pause.toMillis());
              }
              return true;
            });
  }

  /**
   * Removes unused streams, old reader records and batch jobs' ledger entries. A streaming job's
   * ledger entries and spills stay, because only the user knows whether a savepoint needs them.
   */
  private void prune(PravegaConnection connection, Tables tables) {
    LOG.debug("Pruning database '{}'.", database);
    try {
      new Sweeper(connection, tables.store(), database).sweep();
      ReaderRecords.prune(connection, database, READERS_STAY);
      CommitLedger.pruneBatchJobs(connection, database);
      LOG.debug("Pruning database '{}' is done.", database);
    } catch (IOException | PravegaException e) {
      LOG.warn("Could not prune database '{}' yet.", database, e);
    }
  }
}
