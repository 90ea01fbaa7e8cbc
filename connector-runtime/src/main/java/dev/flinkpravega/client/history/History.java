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
 * The way to a stream's log of snapshots. Reading it takes the right to read the stream, and adding
 * to it the right to write the stream. One thread at a time may use it.
 */
@Internal
public final class History implements AutoCloseable {
  /** What {@code sys.settle_commit} takes in place of a log's name. */
  public static final String UNFINISHED = "overwrite";

  /** Of the transactions that no sink begins. */
  public static final Duration LEASE = Duration.ofSeconds(30);

  /** A little longer than a streaming sink waits between its own snapshots. */
  public static final Duration SAMPLING = Duration.ofSeconds(9);

  static final String IN_DOUBT =
      "Cannot tell whether the statement was committed. Look at the table's snapshots or rows before you repeat it. ";

  private static final Logger LOG = LoggerFactory.getLogger(History.class);

  final StreamStore store;

  private boolean mayCreate = true;

  public History(PravegaConnection connection, StreamName stream) {
    store = new StreamStore(connection, stream);
  }

  /** The table as it is now, with its tail. */
  public static TableState stateOf(PravegaConnection connection, StreamName stream) {
    try (History history = new History(connection, stream)) {
      return history.state(true);
    }
  }

  /**
   * A failure of a statement's commit, as its user has to hear it. A refusal knows what became of
   * the statement. After any other failure, this attempt or an earlier one may have committed it.
   */
  public static PravegaException inDoubt(PravegaException failure) {
    String message = String.valueOf(failure.getMessage());
    return failure instanceof UnrecoverableException || message.startsWith(IN_DOUBT)
        ? failure
        : new PravegaException(IN_DOUBT + message, failure);
  }

  /** See {@link TableState#overwrites}. */
  public static long overwritesOf(PravegaConnection connection, StreamName stream) {
    try (History history = new History(connection, stream)) {
      return history.state(false).overwrites;
    }
  }

  /** The table as it is now. If the user may, this finishes what a statement that died has left. */
  public TableState state(boolean withTail) {
    // The head comes first. An expiry in between then shows in the log, or fails the read.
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

  /** The later of the head and the start that the snapshot set. */
  Cut startOf(Optional<Entry> base, Cut head) {
    return base.map(entry -> new CutGeometry(store.connection).later(head, entry.write.start()))
        .orElse(head);
  }

  /** Whether a statement has changed the table between two states, which a compaction does not. */
  public boolean hasStatementBetween(TableState earlier, TableState later) {
    List<Entry> entries = new ArrayList<>();
    // A reader who may not write works out an entry that the log lacks.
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
   * Takes a snapshot of what has been written without one. Returns zero if the log now has all of
   * that, and else how long to wait for a writer that is likely to take its own.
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
    // It holds only if no statement has claimed the stream since before the look.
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
   * As {@link #state}, for a reader that asks again and again. A segment store logs each request
   * for a missing segment, so this makes an empty log if the user may.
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
      // Last, because a stream without its log would show rows that an overwrite has replaced.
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
