package dev.flinkpravega.client.history;

import dev.flinkpravega.client.DeniedException;
import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.connection.Retries;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.CutGeometry;
import dev.flinkpravega.client.stream.StreamAdmin;
import dev.flinkpravega.client.stream.Streams;
import dev.flinkpravega.client.write.Transactions;
import dev.flinkpravega.client.write.Transactions.Status;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** A real stream and its log, as {@link Claims} sees them. One thread at a time uses it. */
final class StreamStore implements Claims.Store, AutoCloseable {
  /**
   * How long a claim's owner gets to end it. A claim needs only a few requests, and aborting a slow
   * one only makes its owner write again.
   */
  private static final Duration GRACE = Duration.ofSeconds(5);

  /** The owner of a claim whose timestamp is older than this gets no grace period. */
  private static final Duration ABANDONED = Duration.ofMinutes(10);

  private static final long SHORTEST_PAUSE_MILLIS = 10;
  private static final long LONGEST_PAUSE_MILLIS = 200;
  private static final int PAUSES_PER_MILLISECOND = 5;

  final PravegaConnection connection;
  final StreamName stream;
  final Streams streams;
  final SnapshotLog log;

  private final Transactions transactions;
  private final StoreClock clock;
  private @Nullable Long incarnation;

  /** A migration that found nothing, cached for the current piece of work. */
  private @Nullable Migration migration;

  private Retries deadline;
  private int pauses;
  private long awaited = Entry.NONE;
  private Retries grace = new Retries(GRACE);

  StreamStore(PravegaConnection connection, StreamName stream) {
    this.connection = connection;
    this.stream = stream;
    streams = new Streams(connection);
    log = new SnapshotLog(connection, stream);
    transactions = new Transactions(connection, stream, History.LEASE);
    clock =
        connection.attachment(
            StoreClock.class, () -> new StoreClock(connection, System::currentTimeMillis));
    deadline = connection.retries();
  }

  /** Returns the claim protocol for one piece of work, and starts that work's deadline. */
  Claims claims() {
    deadline = connection.retries();
    pauses = 0;
    migration = null;
    return new Claims(this);
  }

  Cut head() {
    Cut head = streams.head(stream);
    if (incarnation == null) {
      incarnation = streams.incarnation(head);
    }
    return head;
  }

  long incarnation() {
    if (incarnation == null) {
      head();
    }
    return Objects.requireNonNull(incarnation);
  }

  /**
   * Returns the log's last entry, and ignores those of an earlier stream of the same name. The log
   * stays behind when Pravega's own tools delete a stream.
   */
  @Override
  public Entry last() {
    while (true) {
      Optional<Entry> last = log.last().filter(entry -> entry.incarnation >= incarnation());
      if (last.isPresent()) {
        return last.get();
      }
      Migration old = migration == null ? new Migration(this) : migration;
      Entry none = Entry.beforeFirst(head(), incarnation(), old.overwrites(), log.length());
      List<Entry> first = old.entriesAfter(none);
      migration = first.isEmpty() ? old : null;
      try {
        if (first.isEmpty() || append(first)) {
          return first.isEmpty() ? none : first.get(first.size() - 1);
        }
      } catch (DeniedException e) {
        return first.get(first.size() - 1);
      }
    }
  }

  @Override
  public boolean append(List<Entry> entries) {
    return log.append(entries);
  }

  @Override
  public Look look() {
    return look(correction());
  }

  @Override
  public Look lookAsReader() {
    return look(clock.knownCorrection());
  }

  private Look look(long correction) {
    Cut head = head();
    Cut tail = streams.tail(stream);
    return new Look(head, tail, clock.local() + correction);
  }

  /** Returns the current time by the clock that the log's entries use. */
  long now() {
    return correction() + clock.local();
  }

  /** Returns the milliseconds to add to this machine's time; see {@link StoreClock}. */
  long correction() {
    return clock.correction(log.segment()::storeTime);
  }

  @Override
  public boolean hasEventsBetween(Cut earlier, Cut later) {
    return new CutGeometry(connection).hasEventsBetween(earlier, later);
  }

  @Override
  public Status status(UUID transaction) {
    return transactions.status(transaction);
  }

  @Override
  public boolean commit(UUID transaction) {
    return transactions.commit(transaction);
  }

  @Override
  public void abort(UUID transaction) {
    connection.await("abort a transaction", transactions.abort(transaction));
  }

  /**
   * Decides from the stream whether an overwrite was committed. For a write that replaces no rows,
   * false is always safe: the next snapshot covers its events.
   */
  @Override
  public boolean wasCommitted(Entry claim) {
    if (!claim.write.replaces()) {
      return false;
    }
    CutGeometry geometry = new CutGeometry(connection);
    if (geometry.isAtOrBefore(claim.write.start(), head())) {
      return true;
    }
    if (geometry.bytesAfter(claim.cut).orElse(Long.MAX_VALUE) < Math.max(1, claim.write.bytes)) {
      return false;
    }
    throw new UnrecoverableException(
        String.format(
            "An overwrite of stream '%1$s' was cut off, and Pravega no longer knows whether its rows were committed. To see what came after its start, read from stream cut %2$s with a Pravega client. Then run CALL sys.settle_commit('%1$s', '%3$s', TRUE) to remove the older rows, or with FALSE to keep them.",
            stream, claim.write.start().asText(), History.UNFINISHED));
  }

  /**
   * Waits for a statement during the grace period, but for a compaction until its lease ends. A
   * compaction appends outside its transaction, so an abort would not stop it.
   */
  @Override
  public boolean awaitsOwner(Entry claim) {
    if (claim.offset != awaited) {
      awaited = claim.offset;
      grace = new Retries(GRACE);
    }
    return claim.write.author.operation == Operation.COMPACT
        || (!grace.isOver() && now() - claim.time < ABANDONED.toMillis());
  }

  @Override
  public void pause() {
    if (deadline.isOver()) {
      throw new PravegaException(
          "Stream '"
              + stream
              + "' has been busy with a commit for longer than 'connection.timeout'. If it stays so, see the controller's log.");
    }
    sleep(
        Math.min(LONGEST_PAUSE_MILLIS, SHORTEST_PAUSE_MILLIS + pauses++ / PAUSES_PER_MILLISECOND));
  }

  static void sleep(long millis) {
    try {
      Thread.sleep(millis);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new PravegaException("Interrupted while another statement was committing.", e);
    }
  }

  /**
   * Truncates the stream, with retries. Pravega refuses a truncation while another is under way,
   * and one at a stream cut before the head.
   */
  void truncate(Cut cut) {
    Retries wait = new Retries(Retries.limitAtFirstContact(connection.settings().timeout()));
    for (boolean done = false; !done; ) {
      try {
        // Truncate even if the head is at the cut, because the head moves before the segments are
        // truncated.
        new StreamAdmin(connection).truncate(cut);
        done = true;
      } catch (UnrecoverableException e) {
        throw e;
      } catch (PravegaException e) {
        done = new CutGeometry(connection).isAtOrBefore(cut, head());
        if (!done && wait.isOver()) {
          throw e;
        }
        sleep(wait.nextPauseMillis());
      }
    }
  }

  boolean isSealed() {
    return connection.await("look up stream '" + stream + "'", streams.isSealed(stream));
  }

  @Override
  public void close() {
    transactions.close();
    log.close();
  }
}
