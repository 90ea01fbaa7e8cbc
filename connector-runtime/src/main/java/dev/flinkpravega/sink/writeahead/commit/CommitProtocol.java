package dev.flinkpravega.sink.writeahead.commit;

import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.table.ConditionalUpdate;
import dev.flinkpravega.client.table.Versioned;
import dev.flinkpravega.client.write.Transactions.Status;
import dev.flinkpravega.sink.writeahead.ledger.CommitProgress;
import dev.flinkpravega.sink.writeahead.ledger.CommitProgress.State;
import dev.flinkpravega.sink.writeahead.ledger.Ledger;
import dev.flinkpravega.sink.writeahead.ledger.LedgerEntry;
import dev.flinkpravega.sink.writeahead.log.PendingLog;
import java.io.IOException;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Commits one write-ahead log to its stream exactly once, however often and from however many tasks
 * it is tried, and wherever a try is interrupted.
 *
 * <p>Two rules ensure that. A transaction is committed only after the ledger has named it for the
 * log. And the ledger names another transaction only once the first is aborted, which is final. If
 * neither the ledger nor Pravega can tell what happened, the commit fails and asks the user to
 * settle it.
 */
final class CommitProtocol {
  /** The stream's side of a commit. */
  interface Target {
    Status status(UUID transaction);

    /** Tries to commit, and returns whether the transaction is now committing or committed. */
    boolean commit(UUID transaction) throws IOException, InterruptedException;

    /** Writes the whole log into a new transaction. */
    UUID replay(PendingLog log) throws IOException, InterruptedException;

    void abort(UUID transaction);

    /** Waits until readers see the transaction. Otherwise Pravega may put a later one first. */
    void awaitVisible(UUID transaction);
  }

  /** The result of committing a log. */
  static final class Outcome {
    /** The attempt's latest transaction, which may still be committing. */
    final @Nullable UUID transaction;

    final boolean alreadyCommitted;

    private Outcome(@Nullable UUID transaction, boolean alreadyCommitted) {
      this.transaction = transaction;
      this.alreadyCommitted = alreadyCommitted;
    }
  }

  private final Ledger ledger;
  private final Target target;
  private final PendingLog log;
  // The transaction that this object replayed the log into. It is reused if the compare-and-set
  // loses to another attempt's change.
  private @Nullable UUID replayed;

  private CommitProtocol(Ledger ledger, Target target, PendingLog log) {
    this.ledger = ledger;
    this.target = target;
    this.log = log;
  }

  /**
   * Commits the log. When this returns, the commit cannot fail, and the log is no longer needed.
   */
  static Outcome commit(Ledger ledger, Target target, PendingLog log)
      throws IOException, InterruptedException {
    CommitProtocol protocol = new CommitProtocol(ledger, target, log);
    Outcome outcome = protocol.run();
    if (protocol.replayed != null && !protocol.replayed.equals(outcome.transaction)) {
      target.abort(protocol.replayed);
    }
    return outcome;
  }

  private Outcome run() throws IOException, InterruptedException {
    Versioned<LedgerEntry> cell = read();
    for (int tries = 0; tries < ConditionalUpdate.MOST_TRIES; tries++) {
      LedgerEntry entry =
          cell.value()
              .orElseGet(() -> LedgerEntry.create(log.attempt.stream, log.attempt.ledgerKey));
      Optional<CommitProgress> recorded = entry.progressOf(log.attempt);
      CommitProgress progress = recorded.orElse(CommitProgress.START);
      if (progress.covers(log.sequence)) {
        return new Outcome(progress.transaction, true);
      }
      UUID choice;
      if (progress.sequence == log.sequence) {
        UUID chosen = progress.transaction;
        if (chosen != null && target.commit(chosen)) {
          if (cell.set(entry.with(log.attempt, progress.at(log.sequence, State.DONE, chosen)))
              .isPresent()) {
            return new Outcome(chosen, false);
          }
          cell = read();
          continue;
        }
        choice = replace(chosen);
      } else if (recorded.isPresent() && progress.state != State.VOUCHED) {
        choice = chooseAfter(progress);
      } else {
        // The ledger has no record of the attempt. A log is replayed only once the writer's own
        // transaction is aborted, so any other known status of that transaction is conclusive.
        Status status = ownStatus();
        if (log.transaction != null
            && (status == Status.COMMITTING || status == Status.COMMITTED)) {
          target.awaitVisible(log.transaction);
          return new Outcome(log.transaction, true);
        } else if (status != Status.OPEN) {
          throw undecided("the commit ledger no longer has its writer's record");
        } else if (cell.value().isEmpty()) {
          // Create the entry first, then read the status again. A compare-and-set on an absent
          // entry would not prove that nothing has happened since the status was read.
          cell = cell.set(entry).orElseGet(this::read);
          continue;
        }
        choice = log.transaction;
      }
      CommitProgress pending = progress.at(log.sequence, State.PENDING, choice);
      cell = cell.set(entry.with(log.attempt, pending)).orElseGet(this::read);
    }
    throw new PravegaException(
        "Could not commit " + log + " in " + ConditionalUpdate.MOST_TRIES + " tries.");
  }

  /** Chooses the log's transaction, when the ledger shows that none has been chosen yet. */
  private @Nullable UUID chooseAfter(CommitProgress previous)
      throws IOException, InterruptedException {
    if (!previous.covers(log.sequence - 1)) {
      throw gapBefore(log);
    }
    if (previous.transaction != null) {
      target.awaitVisible(previous.transaction);
    }
    Status status = ownStatus();
    return status == Status.ABORTED || status == Status.FORGOTTEN ? replay() : log.transaction;
  }

  /** Chooses a transaction again, after the chosen one could not be committed. */
  private @Nullable UUID replace(@Nullable UUID chosen) throws IOException, InterruptedException {
    Status status = chosen == null ? Status.ABORTED : target.status(chosen);
    if (status == Status.FORGOTTEN) {
      throw undecided(
          "its commit was cut off, and Pravega has since forgotten transaction " + chosen);
    }
    if (status != Status.ABORTED) {
      return chosen;
    }
    if (chosen != null && chosen.equals(replayed)) {
      replayed = null;
    }
    return replay();
  }

  private Status ownStatus() {
    return log.transaction == null ? Status.ABORTED : target.status(log.transaction);
  }

  private UUID replay() throws IOException, InterruptedException {
    if (replayed == null) {
      replayed = target.replay(log);
    }
    return replayed;
  }

  private Versioned<LedgerEntry> read() {
    return ledger.read(log.attempt.stream, log.attempt.ledgerKey);
  }

  static UnrecoverableException gapBefore(PendingLog log) {
    return new UnrecoverableException(
        "Cannot commit "
            + log
            + ": the log before it has not been committed and is not in the restored state. Restore from another checkpoint or savepoint.");
  }

  private UnrecoverableException undecided(String reason) {
    return new UnrecoverableException(
        "Cannot tell whether " + log + " was committed: " + reason + ". " + log.howToSettle());
  }
}
