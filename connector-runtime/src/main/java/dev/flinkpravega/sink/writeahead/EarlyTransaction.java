package dev.flinkpravega.sink.writeahead;

import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.write.EventBatch;
import dev.flinkpravega.client.write.Route;
import dev.flinkpravega.client.write.Transactions;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The transaction that is filled while a log's rows arrive, so that the commit has nothing left to
 * write. It is only an optimization: if it fails, the job goes on and the committer replays the
 * log.
 */
final class EarlyTransaction {
  private static final Logger LOG = LoggerFactory.getLogger(EarlyTransaction.class);

  private final PravegaConnection connection;
  private final Transactions transactions;
  private final CompletableFuture<Transactions.Open> begun;
  private @Nullable UUID whole;
  private boolean failed;

  /** Takes a transaction that may still be beginning, and does not wait for it. */
  EarlyTransaction(
      PravegaConnection connection,
      Transactions transactions,
      CompletableFuture<Transactions.Open> begun) {
    this.connection = connection;
    this.transactions = transactions;
    this.begun = begun;
  }

  void append(List<EventBatch> round) throws InterruptedException {
    if (failed) {
      return;
    }
    try {
      whole = null;
      Transactions.Open transaction = awaitBegin();
      transactions.append(transaction, round);
      whole = transaction.id();
    } catch (PravegaException e) {
      giveUp(e);
    }
  }

  /** Returns the transaction's segments, or null if the transaction has failed. */
  @Nullable Route route() {
    try {
      return failed ? null : awaitBegin().route();
    } catch (PravegaException e) {
      giveUp(e);
      return null;
    }
  }

  private Transactions.Open awaitBegin() {
    return connection.await("begin a transaction", begun);
  }

  private void giveUp(PravegaException cause) {
    if (cause instanceof UnrecoverableException || Thread.currentThread().isInterrupted()) {
      throw cause;
    }
    failed = true;
    PravegaConnection.onCompletion(
        abort(),
        (aborted, failure) ->
            LOG.warn(
                "The transaction has failed, so the commit will replay its rows from the"
                    + " write-ahead log. {}",
                cause.getMessage()));
  }

  /** Returns the transaction's id, or null unless it holds every row that was appended. */
  @Nullable UUID id() {
    return whole;
  }

  /** May be called from any thread. */
  CompletableFuture<Boolean> abort() {
    return begun.thenCompose(open -> transactions.abort(open.id())).exceptionally(failure -> false);
  }
}
