package dev.flinkpravega.sql.maintenance;

import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.connection.Retries;
import dev.flinkpravega.client.table.ConditionalUpdate;
import dev.flinkpravega.client.table.EntryTable;
import dev.flinkpravega.client.table.Versioned;
import dev.flinkpravega.stored.StoredReader;
import dev.flinkpravega.stored.StoredWriter;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.commons.lang3.StringUtils;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * Stores the heartbeat and the errors of a database's maintenance job. No row depends on this
 * record, because every step of the job is safe to run twice. Thread-safe.
 */
@Internal
public final class MaintenanceRecord implements AutoCloseable {
  /** The key-value table, in the database's scope. */
  public static final String TABLE = "flink-maintenance";

  /**
   * The heartbeat interval. Other processes watch for the entry to change, so clocks need not
   * agree.
   */
  static final Duration BEAT = Duration.ofSeconds(2);

  private static final Duration SILENCE = Duration.ofSeconds(10);
  private static final long LOOK_MILLIS = 100;
  private static final String JOB = "job";
  private static final String ERRORS = "errors";
  private static final int VERSION = 1;

  /** Pravega allows an entry about 1 MB, and a character takes up to 3 bytes. */
  private static final int ALL_ERRORS_CHARACTERS = 200_000;

  private static final int LONGEST_ERROR = 2000;
  private static final int SHORTEST_ERROR = 20;

  private final EntryTable table;

  private MaintenanceRecord(EntryTable table) {
    this.table = table;
  }

  public static MaintenanceRecord create(PravegaConnection connection, String database) {
    return new MaintenanceRecord(EntryTable.create(connection, StreamName.of(database, TABLE)));
  }

  /**
   * Opens the record. Returns empty if no job was ever started, or the database has been dropped.
   */
  static Optional<MaintenanceRecord> find(PravegaConnection connection, String database) {
    return EntryTable.find(connection, StreamName.of(database, TABLE)).map(MaintenanceRecord::new);
  }

  /** Returns the stored maintenance errors of a database, by table name. */
  public static Map<String, String> errorsOf(PravegaConnection connection, String database) {
    Optional<MaintenanceRecord> found = find(connection, database);
    if (found.isEmpty()) {
      return Map.of();
    }
    try (MaintenanceRecord record = found.get()) {
      return record.table.get(ERRORS).map(entry -> errorsIn(entry.value())).orElse(Map.of());
    }
  }

  /** Returns the id of the job that wrote the last heartbeat. It may have died since. */
  public Optional<String> lastJob() {
    return table.get(JOB).map(entry -> jobIn(entry.value()));
  }

  /**
   * Waits for a heartbeat, and returns its job's id. Removes the entry of a job that sends none.
   */
  public Optional<String> runningJob() throws InterruptedException {
    Optional<EntryTable.Entry> first = table.get(JOB);
    Retries wait = new Retries(SILENCE);
    for (Optional<EntryTable.Entry> now = first; now.isPresent(); now = table.get(JOB)) {
      if (!Arrays.equals(now.get().value(), first.orElseThrow().value())) {
        return Optional.of(jobIn(now.get().value()));
      } else if (wait.isOver() && table.remove(now.get())) {
        break;
      }
      Thread.sleep(LOOK_MILLIS);
    }
    return Optional.empty();
  }

  /** Writes this job's heartbeat. Returns false if another job is running. */
  boolean beat(String job) throws InterruptedException {
    while (!change(job, jobBytes(job, ThreadLocalRandom.current().nextLong()))) {
      if (runningJob().filter(other -> !other.equals(job)).isPresent()) {
        return false;
      }
    }
    return true;
  }

  /** Removes this job's entry and errors, so that the next call can start a job without waiting. */
  void end(String job) {
    if (lastJob().equals(Optional.of(job))) {
      setErrors(Map.of());
      change(job, null);
    }
  }

  /** Writes or removes the entry. Returns false if it is another job's, or has just changed. */
  private boolean change(String job, byte @Nullable [] next) {
    Versioned<byte[]> seen = table.read(JOB);
    return seen.value().map(bytes -> jobIn(bytes).equals(job)).orElse(true)
        && seen.set(next).isPresent();
  }

  void setErrors(Map<String, String> errors) {
    byte[] bytes = errorBytes(errors);
    ConditionalUpdate.run(
        () -> table.read(ERRORS),
        stored ->
            Arrays.equals(stored.orElse(errorBytes(Map.of())), bytes)
                ? ConditionalUpdate.none()
                : ConditionalUpdate.set(bytes),
        () -> new PravegaException("Another maintenance job keeps changing '" + TABLE + "'."));
  }

  static byte[] jobBytes(String job, long beat) {
    return new StoredWriter(VERSION).putString(job).putLong(beat).finish();
  }

  static String jobIn(byte[] bytes) {
    try {
      return new StoredReader("maintenance record", bytes, VERSION).getString();
    } catch (IOException e) {
      throw new UnrecoverableException(String.valueOf(e.getMessage()), e);
    }
  }

  static byte[] errorBytes(Map<String, String> errors) {
    int room = Math.min(LONGEST_ERROR, ALL_ERRORS_CHARACTERS / Math.max(1, errors.size()));
    StoredWriter out = new StoredWriter(VERSION).putInt(errors.size());
    new TreeMap<>(errors)
        .forEach(
            (name, error) ->
                out.putString(name)
                    .putString(StringUtils.abbreviate(error, Math.max(SHORTEST_ERROR, room))));
    return out.finish();
  }

  static Map<String, String> errorsIn(byte[] bytes) {
    try {
      StoredReader in = new StoredReader("maintenance record", bytes, VERSION);
      Map<String, String> errors = new TreeMap<>();
      for (int left = in.getCount(); left > 0; left--) {
        errors.put(in.getString(), in.getString());
      }
      in.finish();
      return errors;
    } catch (IOException e) {
      throw new UnrecoverableException(String.valueOf(e.getMessage()), e);
    }
  }

  @Override
  public void close() {
    table.close();
  }
}
