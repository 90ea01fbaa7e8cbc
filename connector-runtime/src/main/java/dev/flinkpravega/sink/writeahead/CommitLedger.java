package dev.flinkpravega.sink.writeahead;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.table.EntryTable;
import dev.flinkpravega.client.write.HiddenStream;
import dev.flinkpravega.sink.writeahead.ledger.CommitProgress;
import dev.flinkpravega.sink.writeahead.ledger.CommitProgress.State;
import dev.flinkpravega.sink.writeahead.ledger.Ledger;
import dev.flinkpravega.sink.writeahead.ledger.LedgerEntry;
import dev.flinkpravega.sink.writeahead.ledger.TableLedger;
import dev.flinkpravega.sink.writeahead.log.WriterAttempt;
import dev.flinkpravega.sink.writeahead.log.WriterIdentity;
import dev.flinkpravega.sink.writeahead.spill.SpillStreams;
import dev.flinkpravega.sink.writeahead.spill.Spills;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.annotation.Internal;
import org.apache.flink.annotation.PublicEvolving;

/**
 * Administers the commit ledger and the spills, which exactly-once sinks keep outside their
 * checkpoints.
 */
@PublicEvolving
public final class CommitLedger {
  /** The key-value table that holds the ledger, in the scope of each stream that is written. */
  public static final String TABLE = TableLedger.TABLE;

  /** The stream name that the ledger uses for a sink whose rows name their streams. */
  @Internal public static final String STREAM_PER_ROW = "flink.stream-per-row";

  private static final Duration BATCH_ENTRIES_STAY = Duration.ofDays(30);
  private static final Pattern LOG_NAME =
      Pattern.compile(
          "([a-zA-Z0-9-]{1,200})\\.(\\p{XDigit}{1,16})\\.(\\d{1,9})\\.([1-9]\\d{0,17})");

  /** A ledger entry that was removed. */
  @PublicEvolving
  public static final class Pruned {
    private final String writer;
    private final Instant lastUsed;
    private final int spillFiles;

    private Pruned(String writer, Instant lastUsed, int spillFiles) {
      this.writer = writer;
      this.lastUsed = lastUsed;
      this.spillFiles = spillFiles;
    }

    /** The ids of the job, the operator and the run, and in a streaming job the subtask's index. */
    public String writer() {
      return writer;
    }

    public Instant lastUsed() {
      return lastUsed;
    }

    /** How many spills, files or hidden streams, were deleted with it. */
    public int spillFiles() {
      return spillFiles;
    }
  }

  private CommitLedger() {}

  /** Deletes the logs that sinks spilled into a scope. Call this before deleting the scope. */
  @Internal
  public static void deleteSpills(PravegaConnection connection, String scope) {
    HiddenStream.list(connection, scope, SpillStreams.PREFIX)
        .forEach(name -> new HiddenStream(connection, scope, name).delete());
  }

  /**
   * Removes the ledger entries and spills of a stream's writers that have neither started nor
   * committed for the given time. Choose a time longer than the age of any checkpoint or savepoint
   * that you may restore. Restoring an older one may fail and ask for {@link #settle}, but it never
   * silently repeats or drops the pending rows.
   */
  public static List<Pruned> prune(
      ConnectionSettings settings, StreamName stream, Duration unusedFor) throws IOException {
    if (unusedFor.isNegative()) {
      throw new IllegalArgumentException(
          "The time for which ledger entries have been unused must not be negative.");
    }
    try (PravegaConnection connection = PravegaConnection.open(settings)) {
      return prune(connection, stream.scope(), unusedFor, entry -> entry.stream.equals(stream));
    }
  }

  /**
   * Removes the entries and spills of batch jobs that have been unused for 30 days. A batch job has
   * no savepoints, so nothing needs its entry once the job can no longer restart.
   */
  @Internal
  public static List<Pruned> pruneBatchJobs(PravegaConnection connection, String scope)
      throws IOException {
    return prune(
        connection, scope, BATCH_ENTRIES_STAY, entry -> WriterIdentity.isRun(entry.ledgerKey));
  }

  private static List<Pruned> prune(
      PravegaConnection connection, String scope, Duration unusedFor, Predicate<LedgerEntry> chosen)
      throws IOException {
    List<Pruned> pruned = new ArrayList<>();
    Optional<EntryTable> found = EntryTable.find(connection, StreamName.of(scope, TABLE));
    if (found.isEmpty()) {
      return pruned;
    }
    try (EntryTable table = found.get()) {
      Instant now = Instant.now();
      for (EntryTable.Entry stored : table.list()) {
        LedgerEntry entry = LedgerEntry.fromBytes(stored.value());
        Instant used = Instant.ofEpochMilli(LedgerEntry.writtenAt(stored.value()));
        if (chosen.test(entry)
            && Duration.between(used, now).compareTo(unusedFor) >= 0
            && table.remove(stored)) {
          int files = entry.spills.isEmpty() ? 0 : Spills.at(entry.spills, connection).clear();
          pruned.add(new Pruned(entry.ledgerKey, used, files));
        }
      }
    }
    return pruned;
  }

  /**
   * Records whether a write-ahead log was committed, after a restore failed because it could not
   * tell. The next restore skips the log if {@code committed} is true, and writes it otherwise. The
   * error of the failed restore gives the log's name.
   */
  public static void settle(
      ConnectionSettings settings, StreamName stream, String log, boolean committed) {
    Matcher name = LOG_NAME.matcher(log);
    if (!name.matches()) {
      throw new IllegalArgumentException(
          "'" + log + "' is not the name of a write-ahead log. Copy it from the job's error.");
    }
    WriterAttempt attempt =
        new WriterAttempt(
            stream,
            name.group(1),
            Long.parseUnsignedLong(name.group(2), 16),
            Integer.parseInt(name.group(3)));
    try (PravegaConnection connection = PravegaConnection.open(settings);
        TableLedger ledger = new TableLedger(connection)) {
      settle(ledger, attempt, Long.parseLong(name.group(4)), committed);
    }
  }

  static void settle(Ledger ledger, WriterAttempt attempt, long sequence, boolean committed) {
    ledger.update(
        attempt.stream,
        attempt.ledgerKey,
        entry -> {
          Optional<CommitProgress> known = entry.progressOf(attempt);
          CommitProgress progress = known.orElse(CommitProgress.START);
          if (progress.covers(sequence)) {
            if (!committed) {
              throw new IllegalArgumentException(
                  "The ledger shows that log " + attempt.logName(sequence) + " was committed.");
            }
            return entry;
          }
          State skipped =
              known.isEmpty() || progress.state == State.VOUCHED ? State.VOUCHED : State.DONE;
          return entry.with(
              attempt, progress.at(sequence, committed ? skipped : State.PENDING, null));
        });
  }
}
