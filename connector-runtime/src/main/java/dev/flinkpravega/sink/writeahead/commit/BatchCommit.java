package dev.flinkpravega.sink.writeahead.commit;

import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.history.History;
import dev.flinkpravega.client.history.NewRows;
import dev.flinkpravega.client.history.Rewrite;
import dev.flinkpravega.client.history.RewriteCommit;
import dev.flinkpravega.sink.writeahead.ledger.Ledger;
import dev.flinkpravega.sink.writeahead.ledger.LedgerEntry;
import dev.flinkpravega.sink.writeahead.log.PendingLog;
import dev.flinkpravega.sink.writeahead.spill.Spills;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.sink2.Committer.CommitRequest;

/**
 * Commits all logs of a batch job as one log. {@link CommitProtocol} thus commits all rows or none,
 * and only once, however often the writers or the committer restart.
 *
 * <p>The writers' shared transaction may be committed only if it holds exactly these logs' rows. An
 * attempt that failed or is still running may have added other rows, so the ledger counts the
 * attempts that joined the transaction.
 */
@Internal
public final class BatchCommit implements Commit {
  private interface Delivery {
    void deliver(CommitSession session, PendingLog whole) throws IOException, InterruptedException;
  }

  private final Delivery delivery;

  private BatchCommit(Delivery delivery) {
    this.delivery = delivery;
  }

  public static Commit toOneStream() {
    return new BatchCommit(
        (session, whole) -> {
          if (whole.body.events > 0) {
            try (StreamTarget target =
                session.statementTarget(whole.attempt.stream, whole.body.events)) {
              session.counted(
                  !CommitProtocol.commit(session.ledger, target, whole).alreadyCommitted);
            }
          }
        });
  }

  /** Returns the commit for a job whose rows name their streams. */
  public static Commit toManyStreams() {
    return new BatchCommit(
        (session, whole) -> {
          try (BatchToStreams job = new BatchToStreams(session.connection, session.ledger, whole)) {
            session.counted(job.run(session::statementTarget));
          }
        });
  }

  /** Returns the commit for a statement that replaces rows, such as INSERT OVERWRITE or UPDATE. */
  public static Commit replacing(Rewrite statement) {
    return new BatchCommit(
        (session, whole) -> {
          NewRows rows = new LoggedRows(session.connection, whole);
          try {
            session.counted(
                RewriteCommit.run(session.connection, statement, session.job, rows, session.lease));
          } catch (UnrecoverableException e) {
            session.spillsOf(whole).ifPresent(Spills::clear);
            throw e;
          }
        });
  }

  @Override
  public void run(CommitSession session, List<CommitRequest<PendingLog>> requests)
      throws IOException, InterruptedException {
    List<PendingLog> logs =
        requests.stream().map(CommitRequest::getCommittable).collect(Collectors.toList());
    try {
      PendingLog whole = gather(session.ledger, session.targetOf(logs.get(0)), logs);
      delivery.deliver(session, whole);
      session.noteTime(whole);
      session.spillsOf(whole).ifPresent(Spills::clear);
    } catch (PravegaException e) {
      throw History.inDoubt(e);
    }
  }

  private static PendingLog gather(
      Ledger ledger, CommitProtocol.Target target, List<PendingLog> logs) {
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
    // If an earlier committer has chosen a transaction, its choice stands. It cannot have chosen
    // the shared one, which was still in the entry, so aborting that is safe.
    if (exact && whole.body.events > 0 && !taken.hasCommitsAfter(0)) {
      return whole;
    }
    target.abort(shared);
    return PendingLog.whole(logs, null);
  }
}
