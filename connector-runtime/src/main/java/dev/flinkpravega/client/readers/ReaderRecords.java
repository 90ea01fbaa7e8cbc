package dev.flinkpravega.client.readers;

import com.google.common.util.concurrent.Striped;
import dev.flinkpravega.client.DeniedException;
import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.group.ReaderGroupAdmin;
import dev.flinkpravega.client.stream.Streams;
import dev.flinkpravega.client.table.ConditionalUpdate;
import dev.flinkpravega.client.table.EntryTable;
import dev.flinkpravega.client.table.EntryTables;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.Lock;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The records of reading jobs, kept in one key-value table in each stream's scope. No row and no
 * restore depends on them. Thread-safe.
 */
@Internal
public final class ReaderRecords implements AutoCloseable {
  /** The name of the key-value table. */
  public static final String TABLE = "flink-readers";

  /**
   * The least age at which a record may be pruned. It is far more than the interval between a
   * running job's writes, and than clocks differ.
   */
  public static final Duration SHORTEST_ABSENCE = Duration.ofMinutes(10);

  private static final Logger LOG = LoggerFactory.getLogger(ReaderRecords.class);

  /**
   * Serializes the creation of a scope's key-value table. Pravega may never finish creating a table
   * that one source looks up while another is creating it.
   */
  private static final Striped<Lock> MAKING = Striped.lazyWeakLock(1024);

  private final Streams streams;
  private final EntryTables tables;
  private final Set<String> opened = ConcurrentHashMap.newKeySet();

  public ReaderRecords(PravegaConnection connection) {

    streams = new Streams(connection);
    tables = new EntryTables(connection, TABLE);
  }

  /**
   * Stores a record. It creates nothing for a deleted stream, so that what a DROP has removed stays
   * removed.
   */
  public void save(ReaderRecord record) {
    String scope = record.stream.scope();
    if (!opened.contains(scope)) {
      if (!streams.exists(record.stream)) {
        return;
      }
      Lock making = MAKING.get(scope);
      making.lock(); // This wait is bounded, because each call under the lock has a deadline.
      try {
        tables.create(scope);
        opened.add(scope);
      } finally {
        making.unlock();
      }
    }
    ConditionalUpdate.run(
        () -> tables.create(scope).read(record.key()),
        stored ->
            stored.isPresent() || streams.exists(record.stream)
                ? ConditionalUpdate.set(record.toBytes())
                : ConditionalUpdate.none(),
        () -> new PravegaException("Others keep changing the record '" + record.key() + "'."));
  }

  /** Removes what is stored for this record's source and stream. */
  public void remove(ReaderRecord record) {
    tables
        .find(record.stream.scope())
        .ifPresent(table -> table.get(record.key()).ifPresent(table::remove));
  }

  /** Lists the records of all streams in a scope, without creating the key-value table. */
  public List<ReaderRecord> list(String scope) {
    return List.copyOf(stored(scope).keySet());
  }

  private Map<ReaderRecord, EntryTable.Entry> stored(String scope) {
    Map<ReaderRecord, EntryTable.Entry> records = new LinkedHashMap<>();
    for (EntryTable.Entry entry : tables.find(scope).map(EntryTable::list).orElse(List.of())) {
      try {
        records.put(ReaderRecord.fromBytes(entry.value()), entry);
      } catch (IOException e) {
        LOG.warn(
            "Skipping the unreadable record of a job that reads in scope '{}'. {}",
            scope,
            e.getMessage());
      }
    }
    return records;
  }

  /**
   * Removes the matching records, except those that their jobs have written again in the meantime.
   */
  private int removeIf(
      String scope, Map<ReaderRecord, EntryTable.Entry> records, Predicate<ReaderRecord> which) {
    int removed = 0;
    for (Map.Entry<ReaderRecord, EntryTable.Entry> one : records.entrySet()) {
      if (which.test(one.getKey()) && tables.create(scope).remove(one.getValue())) {
        removed++;
      }
    }
    return removed;
  }

  /**
   * Removes a scope's records that have not been updated for this long, and the reader groups that
   * they name. Returns the number of removed records. A group that no record names stays, since
   * nothing shows that its job has ended.
   *
   * <p>No restore needs a group: positions are in Flink's state, and each attempt creates a group
   * with a new name. A job that was still running but could not update its record also creates a
   * new one.
   */
  public static int prune(PravegaConnection connection, String scope, Duration olderThan) {
    if (olderThan.compareTo(SHORTEST_ABSENCE) < 0) {
      throw new IllegalArgumentException(
          "A job that has not been seen for less than "
              + SHORTEST_ABSENCE.toMinutes()
              + " minutes may still be running. Give a longer time.");
    }
    Instant limit = Instant.now().minus(olderThan);
    try (ReaderRecords all = new ReaderRecords(connection)) {
      Map<ReaderRecord, EntryTable.Entry> records = all.stored(scope);
      Predicate<ReaderRecord> gone = record -> record.seenAt.isBefore(limit);
      Set<StreamName> groups = groupsOf(records.keySet(), gone);
      groups.removeAll(groupsOf(records.keySet(), gone.negate()));
      // Delete the groups first, because a group without a record could never be pruned.
      groups.stream()
          .filter(group -> group.scope().equals(scope))
          .forEach(group -> new ReaderGroupAdmin(connection).delete(scope, group.name()));
      return all.removeIf(scope, records, gone);
    }
  }

  private static Set<StreamName> groupsOf(
      Set<ReaderRecord> records, Predicate<ReaderRecord> which) {
    return records.stream()
        .filter(which)
        .flatMap(record -> Optional.ofNullable(record.group).stream())
        .collect(Collectors.toCollection(HashSet::new));
  }

  /**
   * Removes the records of a deleted stream. They stay if the user has no permission on the
   * key-value table.
   */
  public static void dropAll(PravegaConnection connection, StreamName stream) {
    try (ReaderRecords all = new ReaderRecords(connection)) {
      Predicate<ReaderRecord> own = record -> record.stream.equals(stream);
      // A running job may update a record in between, so try again. It does not recreate a removed
      // record, because the stream no longer exists.
      for (int tries = 0; tries < ConditionalUpdate.MOST_TRIES; tries++) {
        Map<ReaderRecord, EntryTable.Entry> records = all.stored(stream.scope());
        if (all.removeIf(stream.scope(), records, own)
            == records.keySet().stream().filter(own).count()) {
          return;
        }
      }
    } catch (DeniedException e) {
      LOG.info(
          "Could not remove the records of the jobs that read stream '{}', if there "
              + "are any. {}",
          stream,
          e.getMessage());
    }
  }

  @Override
  public void close() {
    tables.close();
  }
}
