package dev.flinkpravega.sink.writeahead;

import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.UnaryOperator;

/** The record of which logs have been committed. It changes only by compare-and-set. */
interface Ledger {
  /** Far more than any honest race takes. */
  int MAX_TRIES = 100;

  /** All writers of a batch job change one entry as they start, so the losers wait a little. */
  int PAUSE_MILLIS_PER_TRY = 10;

  /** A ledger key's entry as it was read. A change that reports failure may yet have been made. */
  interface Cell {
    Optional<LedgerEntry> entry();

    /** Empty if the entry has changed since. */
    Optional<Cell> set(LedgerEntry next);
  }

  Cell read(StreamName stream, String ledgerKey);

  /** Changes an entry, after making it if need be. The change may be applied more than once. */
  default LedgerEntry update(
      StreamName stream, String ledgerKey, UnaryOperator<LedgerEntry> change) {
    for (int tries = 0; tries < MAX_TRIES; tries++) {
      Cell cell = read(stream, ledgerKey);
      LedgerEntry next =
          change.apply(cell.entry().orElseGet(() -> LedgerEntry.create(stream, ledgerKey)));
      if (cell.set(next).isPresent()) {
        return next;
      }
      long longest = TimeUnit.MILLISECONDS.toNanos(PAUSE_MILLIS_PER_TRY) * (tries + 1);
      LockSupport.parkNanos(ThreadLocalRandom.current().nextLong(longest));
    }
    throw new PravegaException("The commit ledger's entry " + ledgerKey + " keeps changing.");
  }
}
