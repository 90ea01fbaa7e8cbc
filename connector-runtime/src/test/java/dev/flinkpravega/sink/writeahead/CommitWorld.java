package dev.flinkpravega.sink.writeahead;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.write.Transactions.Status;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** A model of what Pravega keeps for one attempt: its ledger entry, transactions and stream. */
final class CommitWorld {
  static final WriterAttempt ATTEMPT =
      new WriterAttempt(StreamName.of("scope", "stream"), "slot", 7, 1);
  static final LedgerEntry REGISTERED =
      LedgerEntry.create(ATTEMPT.stream, ATTEMPT.ledgerKey, ATTEMPT.generation).withNewAttempt("");

  @Nullable LedgerEntry entry = REGISTERED;
  int version;
  // By transaction number: how it stands, and which log it holds.
  final List<Status> statuses = new ArrayList<>();
  final List<Long> contents = new ArrayList<>();
  // The logs whose commit was accepted, and those that readers see, in that order.
  final List<Long> accepted = new ArrayList<>();
  final List<Long> stream = new ArrayList<>();
  // Whether something was lost that entitles a committer to ask the operator.
  boolean amnesia;

  CommitWorld copy() {
    CommitWorld copy = new CommitWorld();
    copy.entry = entry;
    copy.version = version;
    copy.statuses.addAll(statuses);
    copy.contents.addAll(contents);
    copy.accepted.addAll(accepted);
    copy.stream.addAll(stream);
    copy.amnesia = amnesia;
    return copy;
  }

  UUID fill(long log) {
    statuses.add(Status.OPEN);
    contents.add(log);
    return new UUID(0, statuses.size() - 1);
  }

  Status status(UUID transaction) {
    return statuses.get(numberOf(transaction));
  }

  boolean commit(UUID transaction) {
    if (status(transaction) == Status.OPEN) {
      statuses.set(numberOf(transaction), Status.COMMITTING);
      accepted.add(contents.get(numberOf(transaction)));
    }
    return status(transaction) == Status.COMMITTING || status(transaction) == Status.COMMITTED;
  }

  void abort(UUID transaction) {
    if (status(transaction) == Status.OPEN) {
      statuses.set(numberOf(transaction), Status.ABORTED);
    }
  }

  void reveal(int number) {
    statuses.set(number, Status.COMMITTED);
    stream.add(contents.get(number));
  }

  /** As Pravega does a day after a transaction has ended. */
  void forget() {
    statuses.replaceAll(s -> s == Status.ABORTED || s == Status.COMMITTED ? Status.FORGOTTEN : s);
    amnesia = true;
  }

  /** A read finds an entry's version, or -1 if there is none. */
  int visibleVersion() {
    return entry == null ? -1 : version;
  }

  void store(@Nullable LedgerEntry next) {
    entry = next;
    version++;
  }

  private static int numberOf(UUID transaction) {
    return (int) transaction.getLeastSignificantBits();
  }

  static String describe(@Nullable LedgerEntry entry) {
    return entry == null
        ? "none"
        : entry
            .progressOf(ATTEMPT)
            .map(
                p ->
                    p.sequence
                        + " "
                        + p.stage
                        + " "
                        + (p.transaction == null ? -1 : numberOf(p.transaction)))
            .orElse("unknown");
  }

  @Override
  public String toString() {
    return "ledger "
        + describe(entry)
        + " v"
        + version
        + ", transactions "
        + statuses
        + " of logs "
        + contents
        + ", stream "
        + stream
        + (amnesia ? ", amnesia" : "");
  }
}
