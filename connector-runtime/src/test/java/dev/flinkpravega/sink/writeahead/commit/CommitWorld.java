package dev.flinkpravega.sink.writeahead.commit;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.write.Transactions.Status;
import dev.flinkpravega.sink.writeahead.ledger.LedgerEntry;
import dev.flinkpravega.sink.writeahead.log.WriterAttempt;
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

  static final long GONE = -1;

  enum Reply {
    HAS_IT,
    SEALED,
    GONE
  }

  @Nullable LedgerEntry entry = REGISTERED;
  int version;
  // By transaction number: how it stands, and which log it holds.
  final List<Status> statuses = new ArrayList<>();
  final List<Long> contents = new ArrayList<>();
  // The logs whose commit was accepted, and those that readers see, in that order.
  final List<Long> accepted = new ArrayList<>();
  final List<Long> stream = new ArrayList<>();
  // For numbered commits: each segment's last number, or GONE. Only the last segment is open.
  final List<Long> segments = new ArrayList<>(List.of(0L));
  int tries;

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
    copy.segments.clear();
    copy.segments.addAll(segments);
    copy.tries = tries;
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

  /** A segment takes a number only once, together with its rows. */
  Reply append(int segment, long number, long log) {
    if (segments.get(segment) == GONE) {
      return Reply.GONE;
    } else if (segments.get(segment) < number) {
      if (segment < segments.size() - 1) {
        return Reply.SEALED;
      }
      segments.set(segment, number);
      accepted.add(log);
      stream.add(log);
    }
    return Reply.HAS_IT;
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
                        + p.state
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
        + ", segments "
        + segments
        + " after "
        + tries
        + " tries, stream "
        + stream
        + (amnesia ? ", amnesia" : "");
  }
}
