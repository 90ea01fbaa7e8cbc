package dev.flinkpravega.sink.writeahead;

import dev.flinkpravega.client.UnrecoverableException;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicReference;

/**
 * Makes one log of a batch job's, so that {@link CommitProtocol} commits all rows or none, and once
 * however often writers or the committer run again.
 *
 * <p>The writers' shared transaction may carry that log only if it holds exactly these logs' rows.
 * An attempt that failed or is still running may have put in others, so the ledger counts who
 * joined.
 */
final class BatchCommit {
  private BatchCommit() {}

  static PendingLog gather(Ledger ledger, CommitProtocol.Target target, List<PendingLog> logs) {
    PendingLog first = logs.get(0);
    if (logs.size() != first.writers) {
      throw new UnrecoverableException(
          "Flink gave the committer of stream '"
              + first.attempt.stream
              + "' the rows of "
              + logs.size()
              + " writers out of "
              + first.writers
              + ", so none were committed.");
    }
    // Taking the transaction out of the entry keeps any later attempt from joining it.
    AtomicReference<LedgerEntry> before = new AtomicReference<>();
    ledger.update(
        first.attempt.stream,
        first.attempt.ledgerKey,
        entry -> {
          before.set(entry);
          return entry.withoutShared();
        });
    LedgerEntry taken = Objects.requireNonNull(before.get());
    UUID shared = taken.shared;
    if (shared == null) {
      return PendingLog.whole(logs, null);
    }
    boolean exact =
        taken.sharers == logs.size()
            && logs.stream()
                .allMatch(log -> log.body.events == 0 || shared.equals(log.transaction));
    PendingLog whole = PendingLog.whole(logs, shared);
    // An earlier committer's choice stands, and that cannot be a transaction which was still here.
    if (exact && whole.body.events > 0 && !taken.hasCommitsAfter(0)) {
      return whole;
    }
    target.abort(shared);
    return PendingLog.whole(logs, null);
  }
}
