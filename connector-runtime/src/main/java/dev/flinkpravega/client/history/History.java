package dev.flinkpravega.client.history;

import dev.flinkpravega.client.DeniedException;
import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.bookmark.Bookmarks;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.connection.SideBySide;
import dev.flinkpravega.client.index.Indexes;
import dev.flinkpravega.client.readers.ReaderRecords;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.CutGeometry;
import dev.flinkpravega.client.stream.StreamAdmin;
import dev.flinkpravega.client.write.Transactions;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.JobInfo;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gives access to a stream's log of snapshots. Reading the log needs permission to read the stream,
 * and adding to it needs permission to write the stream. One thread at a time may use it.
 */
@Internal
public final class History implements AutoCloseable {
  /**
   * The word that {@code sys.settle_commit} takes in place of a log's name to settle an overwrite.
   */
  public static final String UNFINISHED = "overwrite";

  /** The lease of the transactions that are not begun by a sink. */
  public static final Duration LEASE = Duration.ofSeconds(30);

  /** How long to wait for a streaming sink's next snapshot: a little longer than its interval. */
  public static final Duration SAMPLING = Duration.ofSeconds(9);

  static final String IN_DOUBT =
      "Cannot tell whether the statement was committed. Look at the table's snapshots or rows before you repeat it. ";

  private static final Logger LOG = LoggerFactory.getLogger(History.class);

  final StreamStore store;

  private boolean mayCreate = true;

  public History(PravegaConnection connection, StreamName stream) {
    store = new StreamStore(connection, stream);
  }

  /** Returns the table's current state, including its tail. */
  public static TableState stateOf(PravegaConnection connection, StreamName stream) {
    try (History history = new History(connection, stream)) {
      return history.state(true);
    }
  }

  /**
   * Adds to a commit's failure that its outcome is unknown: this attempt or an earlier one may have
   * committed the statement. An {@link UnrecoverableException} stays as it is, because it already
   * knows the outcome.
   */
  public static PravegaException inDoubt(PravegaException failure) {
    String message = String.valueOf(failure.getMessage());
    return failure instanceof UnrecoverableException || message.startsWith(IN_DOUBT)
        ? failure
        : new PravegaException(IN_DOUBT + message, failure);
  }

  /** The present by Pravega's clock, as snapshots use it. The stream need not exist. */
  public static Instant timeAt(PravegaConnection connection, StreamName stream) {
    try (History history = new History(connection, stream)) {
      return Instant.ofEpochMilli(history.store.now());
    }
  }

  /** See {@link TableState#overwrites}. */
  public static long overwritesOf(PravegaConnection connection, StreamName stream) {
    try (History history = new History(connection, stream)) {
      return history.state(false).overwrites;
    }
  }

  /**
   * Returns the table's current state. If the user may write, this also finishes the work of a
   * statement that died.
   */
  public TableState state(boolean withTail) {
    // Read the head before the log. An expiry in between then shows in the log, or fails the read.
    Cut head = store.head();
    Claims.View view = store.claims().view(withTail);
    Optional<Entry> base = baseOf(view.last);
    Cut start = startOf(base, head);
    if (!start.equals(head) && base.orElseThrow().write.start == Write.Start.TRUNCATES) {
      head = truncated(start) ? start : head;
    }
    return new TableState(
        store.incarnation(),
        head,
        start,
        view.look == null ? null : view.look.tail,
        view.last,
        base.orElse(null));
  }

  private boolean truncated(Cut start) {
    try {
      if (!store.isSealed()) {
        store.truncate(start);
        return true;
      }
    } catch (DeniedException e) {
      LOG.debug(
          "A user who may write stream '{}' will remove the rows that were replaced.",
          store.stream,
          e);
    }
    return false;
  }

  Optional<Entry> baseOf(Entry entry) {
    return entry.base == entry.offset && entry.offset != Entry.NONE
        ? Optional.of(entry)
        : store.log.at(entry.base);
  }

  /**
   * Returns where readers start: the head or the start that the snapshot set, whichever is later.
   */
  Cut startOf(Optional<Entry> base, Cut head) {
    return base.map(entry -> new CutGeometry(store.connection).later(head, entry.write.start()))
        .orElse(head);
  }

  /** Whether a statement has changed the table between two states. A compaction does not count. */
  public boolean hasStatementBetween(TableState earlier, TableState later) {
    List<Entry> entries = new ArrayList<>();
    // For a user who may only read, the last entry may have been computed and not stored in the
    // log.
    boolean stored =
        store.log.read(earlier.last.end, later.last.end, entries::add)
            && later.last.end <= store.log.length();
    return earlier.last.end != later.last.end
        && (!stored
            || entries.stream()
                .anyMatch(
                    entry ->
                        entry.isSnapshot()
                            && entry.write.from != null
                            && entry.write.author.operation != Operation.COMPACT));
  }

  /** The table's earlier states. */
  public Past past(TableState now) {
    store.log.last();
    return new Past(this, now);
  }

  /**
   * Commits the transaction of a batch INSERT, and returns when its snapshot is in the log. Returns
   * false if the transaction was aborted.
   */
  public boolean commitInsert(@Nullable JobInfo job, long rows, UUID transaction) {
    return store
        .claims()
        .commit(
            Write.of(Author.of(Operation.INSERT, job), rows),
            transaction,
            (last, tail) -> true,
            () -> {},
            () -> {});
  }

  /**
   * Takes a snapshot of the events that have none yet. Returns zero if the log now covers them all,
   * and otherwise how long to wait for a writer that is likely to take its own snapshot.
   *
   * @param earlier a tail that the stream still had at {@code earlierTime}
   */
  public Duration sample(JobInfo job, @Nullable Cut earlier, long earlierTime) {
    Entry last = store.claims().view(false).last;
    Duration soon = Duration.ofSeconds(1);
    if (last.transaction != null) {
      return soon;
    }
    Look look = store.look();
    if (!store.hasEventsBetween(last.id == 0 ? look.head : last.cut, look.tail)) {
      return Duration.ZERO;
    }
    Duration age = Duration.ofMillis(Math.abs(look.time - last.time));
    if (last.write.author.operation == Operation.STREAMING && age.compareTo(SAMPLING) < 0) {
      return SAMPLING.minus(age);
    }
    boolean quiet = earlier != null && last.id > 0 && !store.hasEventsBetween(last.cut, earlier);
    Write write = Write.of(Author.of(Operation.EXTERNAL, job), Write.UNKNOWN);
    // The append succeeds only if no statement has claimed the stream since the log was read, which
    // was before the tail was.
    return store.append(
            List.of(last.snapshot(write, look, quiet ? earlierTime + store.correction() : 0)))
        ? Duration.ZERO
        : soon;
  }

  /**
   * Decides an overwrite whose transaction Pravega has forgotten. Returns false if there is none.
   */
  public boolean settle(boolean committed) {
    Entry last = store.last();
    if (last.transaction == null
        || store.status(last.transaction) != Transactions.Status.FORGOTTEN) {
      return false;
    }
    boolean settled =
        store.append(
            List.of(committed ? last.snapshot(last.write, store.look(), 0) : last.release()));
    state(false);
    return settled;
  }

  /**
   * Like {@link #state}, for a reader that polls. A segment store logs each request for a missing
   * segment, so this creates an empty log if the user may write.
   */
  public TableState follow(boolean withTail) {
    TableState now = state(withTail);
    if (store.log.segment().isMissing() && mayCreate) {
      try {
        store.log.segment().create();
      } catch (DeniedException e) {
        mayCreate = false;
      }
    }
    return now;
  }

  /**
   * Deletes a stream with its events, its history, bookmarks and indexes, and its readers' records.
   */
  public static void deleteWithStream(PravegaConnection connection, StreamName stream) {
    try (Bookmarks bookmarks = new Bookmarks(connection);
        HistorySegment log = new HistorySegment(connection, stream)) {
      SideBySide.forEach(
          connection, bookmarks.list(stream), bookmark -> bookmarks.drop(stream, bookmark.name()));
      Indexes.dropAll(connection, stream);
      new StreamAdmin(connection).delete(stream);
      // Delete the log last, because a stream without it would show rows that an overwrite has
      // replaced.
      log.delete();
    }
    Migration.forget(connection, stream);
    ReaderRecords.dropAll(connection, stream);
  }

  @Override
  public void close() {
    store.close();
  }
}
