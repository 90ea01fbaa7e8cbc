package dev.flinkpravega.client.history;

import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.write.EventAccumulator;
import dev.flinkpravega.client.write.EventBatch;
import dev.flinkpravega.client.write.Packer;
import dev.flinkpravega.client.write.StoredRow;
import dev.flinkpravega.client.write.Transactions;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Writes rows into a transaction, which it begins when the first rows are flushed. One thread uses
 * it.
 */
final class Filling implements EventSink, AutoCloseable {
  /** The bytes that a buffered row counts for, in addition to its own. */
  private static final int ROW_OVERHEAD = 16;

  private final Transactions transactions;
  private final StreamName stream;
  private final Packer packer;
  private final List<StoredRow> held = new ArrayList<>();
  private Transactions.@Nullable Open transaction;
  private long heldBytes;
  private long rows;
  private long bytes;

  Filling(Transactions transactions, StreamName stream, Packer packer) {
    this.transactions = transactions;
    this.stream = stream;
    this.packer = packer;
  }

  @Override
  public void add(StoredRow row) {
    if (row.packing == null && row.length > EventBatch.MAX_EVENT_BYTES) {
      throw new UnrecoverableException(
          "The statement changed nothing in stream '"
              + stream
              + "': it has to write an event of "
              + row.length
              + " bytes, and one in a transaction may have 8 MiB. Write that row with 'sink.semantic' = 'at-least-once'.");
    }
    held.add(row);
    heldBytes += ROW_OVERHEAD + row.length;
    if (heldBytes >= EventAccumulator.ROUND_BYTES) {
      flush();
    }
  }

  /**
   * Writes the buffered rows, and returns the transaction that holds all rows so far. Empty if
   * there are none.
   */
  Optional<NewRows.Filled> flush() {
    if (!held.isEmpty()) {
      if (transaction == null) {
        transaction = transactions.beginLasting();
      }
      transaction.requireTimeLeft();
      List<EventBatch> round = packer.pack(held, transaction.route());
      try {
        transactions.append(transaction, round);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new PravegaException(
            "Interrupted while a statement wrote to stream '" + stream + "'.", e);
      }
      rows += held.size();
      bytes += round.stream().mapToLong(EventBatch::streamBytes).sum();
      held.clear();
      heldBytes = 0;
    }
    return Optional.ofNullable(transaction).map(open -> new NewRows.Filled(open.id(), rows, bytes));
  }

  /** Marks the transaction as committed, so that closing does not abort it. */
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
