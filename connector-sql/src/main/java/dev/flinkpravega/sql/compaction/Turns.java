package dev.flinkpravega.sql.compaction;

import dev.flinkpravega.client.connection.Retries;
import dev.flinkpravega.client.history.CompactionClaim;
import dev.flinkpravega.sql.work.Worker;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Takes and releases one worker's turns under the {@link CompactionClaim}. */
final class Turns implements Copier.Guard, AutoCloseable {
  private final Worker<Leader> worker;
  private @Nullable Retries turn;
  private long rows;
  private long bytes;
  private boolean mayBeAppending;

  Turns(Worker<Leader> worker) {
    this.worker = worker;
  }

  /**
   * Appends within a turn. The turn's clock starts before the lease is renewed, so a pause of this
   * process in between is noticed.
   */
  @Override
  public boolean append(int count, long size, BooleanSupplier append) {
    while (turn == null || turn.isOver()) {
      release();
      Retries clock = new Retries(CompactionClaim.TURN);
      worker.ask(leader -> leader.claim.enter());
      turn = clock;
    }
    mayBeAppending = true;
    boolean stored = append.getAsBoolean();
    mayBeAppending = false;
    rows += stored ? count : 0;
    bytes += stored ? size : 0;
    return stored;
  }

  @Override
  public void release() {
    leave(false);
  }

  private void leave(boolean done) {
    if (turn != null) {
      long copiedRows = rows;
      long copiedBytes = bytes;
      turn = null;
      rows = 0;
      bytes = 0;
      worker.ask(leader -> leader.leave(copiedRows, copiedBytes, done));
    }
  }

  /** Ends the turn. If an append got no answer, this lets the lease expire instead. */
  @Override
  public void close() {
    if (!mayBeAppending) {
      leave(true);
    }
  }
}
