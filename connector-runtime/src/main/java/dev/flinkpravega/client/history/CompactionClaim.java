package dev.flinkpravega.client.history;

import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.connection.Retries;
import dev.flinkpravega.client.read.EventFrames;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.CutGeometry;
import dev.flinkpravega.client.write.Transactions;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * Keeps statements from committing while a compaction appends copies, a few seconds at a time. The
 * claim's transaction stays empty: it is a lease, which Pravega's clock ends if the compaction
 * dies. One thread uses it.
 */
@Internal
public final class CompactionClaim implements AutoCloseable {
  private static final Duration TURN = Duration.ofSeconds(2);
  private static final long YIELD_MILLIS = 100;

  private final History history;
  private final StreamStore store;
  private final Transactions transactions;
  private final TableState found;
  private @Nullable UUID transaction;
  private @Nullable Retries turn;
  private long rows;
  private long bytes;
  private boolean mayBeAppending;

  /** For a compaction of the table in this state. The caller closes the history. */
  public CompactionClaim(History history, TableState found) {
    this.history = history;
    this.found = found;
    store = history.store;
    transactions = new Transactions(store.connection, store.stream, History.LEASE);
  }

  /** Runs one append of these events of that many rows, with most of the lease still ahead. */
  public boolean append(List<byte[]> events, int count, BooleanSupplier append) {
    if (turn != null && turn.isOver()) {
      release();
      StreamStore.sleep(YIELD_MILLIS);
    }
    claim();
    mayBeAppending = true;
    boolean stored = append.getAsBoolean();
    mayBeAppending = false;
    if (stored) {
      rows += count;
      bytes += events.stream().mapToLong(event -> EventFrames.HEADER + event.length).sum();
    }
    return stored;
  }

  /** The turn's clock starts before the lease is renewed, so a pause in between is noticed. */
  private UUID claim() {
    while (turn == null || turn.isOver()) {
      if (transaction == null) {
        transaction = transactions.beginLasting().id();
        transactions.renewNow(transaction);
      }
      boolean claimed =
          store
              .claims()
              .claim(Write.of(Author.of(Operation.COMPACT, null), 0), transaction, this::admits);
      turn = new Retries(TURN);
      if (!claimed || !transactions.renewNow(transaction)) {
        transaction = null;
        turn = null;
      }
    }
    return Objects.requireNonNull(transaction);
  }

  /** A copy of a row that has been replaced would bring that row back. */
  private boolean admits(Entry last, Cut tail) {
    if (last.overwrites != found.overwrites) {
      throw new PravegaException(
          "Stream '" + store.stream + "' was overwritten while it was compacted. Try again.");
    }
    return true;
  }

  /** Lets statements commit until the next append. */
  public void release() {
    if (turn != null) {
      finish(claim -> written(claim.cut, Write.Start.STAYS));
    }
  }

  /** Lets new readers start at the cut, once every row before it has a copy or a later event. */
  public void startAt(Cut cut) {
    CutGeometry geometry = new CutGeometry(store.connection);
    do {
      claim();
    } while (!finish(
        claim ->
            // Another compaction may have begun later and ended earlier.
            geometry.isAtOrBefore(history.startOf(history.baseOf(claim), found.head), cut)
                ? written(cut, Write.Start.MOVES)
                : written(claim.cut, Write.Start.STAYS)));
  }

  private Write written(Cut from, Write.Start start) {
    return new Write(Author.of(Operation.COMPACT, null), rows, bytes, from, start);
  }

  private boolean finish(Function<Entry, Write> written) {
    boolean held = store.claims().finish(Objects.requireNonNull(transaction), written);
    turn = null;
    rows = 0;
    bytes = 0;
    return held;
  }

  /** After an append without an answer, the lease is left to run out. */
  @Override
  public void close() {
    try (transactions) {
      if (transaction != null && !mayBeAppending) {
        store.abort(transaction);
      }
    }
  }
}
