package dev.flinkpravega.client.history;

import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.connection.Retries;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.CutGeometry;
import dev.flinkpravega.client.write.Transactions;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Objects;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.JobInfo;
import org.jspecify.annotations.Nullable;

/**
 * Keeps statements from committing while a compaction appends copies, in turns of a few seconds.
 * The claim's transaction stays empty: it serves as a lease, which Pravega ends if the compaction
 * dies. All workers of the compaction share each turn. One thread uses it.
 */
@Internal
public final class CompactionClaim implements AutoCloseable {
  /** A worker may begin appends for this long after it has asked to enter. */
  public static final Duration TURN = Duration.ofSeconds(2);

  /** The pause between two turns, in which statements can commit. */
  private static final Duration PAUSE = Duration.ofMillis(100);

  private final History history;
  private final StreamStore store;
  private final Transactions transactions;
  private final TableState found;

  /** All snapshots of this compaction have the same author, so that their bytes can be added up. */
  private final Author author;

  private final Queue<CompletableFuture<Boolean>> waiting = new ArrayDeque<>();
  private Retries pause = new Retries(Duration.ZERO);
  private @Nullable UUID transaction;
  private @Nullable Retries turn;
  private long rows;
  private long bytes;
  private int inside;

  /**
   * Creates the claim for compacting the table in the given state. The caller closes the history.
   */
  public CompactionClaim(History history, TableState found, @Nullable JobInfo job) {
    this.history = history;
    author = Author.of(Operation.COMPACT, job);
    this.found = found;
    store = history.store;
    transactions = new Transactions(store.connection, store.stream, History.LEASE);
  }

  /** Completes when the worker may append, with most of the lease still ahead. */
  public CompletableFuture<Boolean> enter() {
    CompletableFuture<Boolean> entered = new CompletableFuture<>();
    waiting.add(entered);
    admit();
    return entered;
  }

  /**
   * Takes a worker out of the turn, once all its appends are answered. The last worker to leave
   * ends the turn.
   *
   * @param allDone whether no worker will append again, so that {@link #startAt} can end the turn
   */
  public CompletableFuture<Boolean> leave(long copiedRows, long copiedBytes, boolean allDone) {
    rows += copiedRows;
    bytes += copiedBytes;
    if (--inside == 0 && !allDone) {
      finish(claim -> written(claim.cut, Write.Start.STAYS));
      pause = new Retries(PAUSE);
      admit();
    }
    return CompletableFuture.completedFuture(true);
  }

  private void admit() {
    if (waiting.isEmpty() || (inside > 0 && Objects.requireNonNull(turn).isOver())) {
      return;
    }
    if (inside == 0) {
      StreamStore.sleep(Math.max(0, TimeUnit.NANOSECONDS.toMillis(pause.nanosLeft())));
      claim();
    }
    for (; !waiting.isEmpty(); inside++) {
      waiting.remove().complete(true);
    }
  }

  /**
   * Claims the stream for a turn. The turn's clock starts before the lease is renewed, so a pause
   * of this process in between is noticed.
   */
  private UUID claim() {
    while (turn == null || turn.isOver()) {
      if (transaction == null) {
        transaction = transactions.beginLasting().id();
        transactions.renewNow(transaction);
      }
      boolean claimed = store.claims().claim(Write.of(author, 0), transaction, this::admits);
      turn = new Retries(TURN);
      if (!claimed || !transactions.renewNow(transaction)) {
        transaction = null;
        turn = null;
      }
    }
    return Objects.requireNonNull(transaction);
  }

  /** Refuses to go on after an overwrite, because copying a replaced row would bring it back. */
  private boolean admits(Entry last, Cut tail) {
    if (last.overwrites != found.overwrites) {
      throw new PravegaException(
          "Stream '" + store.stream + "' was overwritten while it was compacted. Try again.");
    }
    return true;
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
    return new Write(author, rows, bytes, from, start);
  }

  private boolean finish(Function<Entry, Write> written) {
    boolean held = store.claims().finish(Objects.requireNonNull(transaction), written);
    turn = null;
    rows = 0;
    bytes = 0;
    return held;
  }

  /**
   * Aborts the transaction. If a worker may still be appending, this lets the lease expire instead.
   */
  @Override
  public void close() {
    try (transactions) {
      if (transaction != null && inside == 0) {
        store.abort(transaction);
      }
    }
  }
}
