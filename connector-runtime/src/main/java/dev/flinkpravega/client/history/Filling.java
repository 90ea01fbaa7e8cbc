package dev.flinkpravega.client.history;

import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.read.EventFrames;
import dev.flinkpravega.client.write.EventAccumulator;
import dev.flinkpravega.client.write.EventBatch;
import dev.flinkpravega.client.write.Transactions;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Puts events into a transaction, which it begins for the first. One thread uses it. */
final class Filling implements EventSink, AutoCloseable {
  private static final int BATCH_BYTES = 64 << 10;

  private final Transactions transactions;
  private final StreamName stream;
  private Transactions.@Nullable Open transaction;
  private EventBatch batch = new EventBatch(BATCH_BYTES);
  private long rows;
  private long bytes;

  Filling(Transactions transactions, StreamName stream) {
    this.transactions = transactions;
    this.stream = stream;
  }

  @Override
  public void add(double hash, byte[] event) {
    if (event.length > EventBatch.MAX_EVENT_BYTES) {
      throw new UnrecoverableException(
          "The statement changed nothing in stream '"
              + stream
              + "': it has to write an event of "
              + event.length
              + " bytes, and one in a transaction may have 8 MiB. Write that row with 'sink.semantic' = 'at-least-once'.");
    }
    batch.add(hash, event);
    rows++;
    bytes += EventFrames.HEADER + event.length;
    if (batch.size() >= EventAccumulator.ROUND_BYTES) {
      flush();
    }
  }

  /** Returns when the transaction holds all events so far; empty if there are none. */
  Optional<NewRows.Filled> flush() {
    if (batch.count() > 0) {
      if (transaction == null) {
        transaction = transactions.beginLasting();
      }
      transaction.requireTimeLeft();
      try {
        transactions.append(transaction, List.of(batch));
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new PravegaException(
            "Interrupted while a statement wrote to stream '" + stream + "'.", e);
      }
      batch = new EventBatch(BATCH_BYTES);
    }
    return Optional.ofNullable(transaction).map(open -> new NewRows.Filled(open.id(), rows, bytes));
  }

  /** The transaction has been committed. */
  void keep() {
    transaction = null;
  }

  /** Aborts the transaction, unless it is kept. Does not wait. */
  @Override
  public void close() {
    if (transaction != null) {
      var unused = transactions.abort(transaction.id());
    }
  }
}
