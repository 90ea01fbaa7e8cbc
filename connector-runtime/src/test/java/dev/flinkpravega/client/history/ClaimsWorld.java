package dev.flinkpravega.client.history;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.write.Transactions.Status;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Collectors;

/**
 * A stream of two segments with its log and two transactions. Transaction n adds 2^n to each
 * segment, one segment at a time, so a cut is whole exactly if its two offsets are equal.
 */
final class ClaimsWorld {
  static final StreamName STREAM = StreamName.of("scope", "stream");
  static final Cut EMPTY = cut(0, 0);

  final List<Entry> log = new ArrayList<>(List.of(Entry.beforeFirst(EMPTY, 0, 0, 0)));
  final Status[] transactions = {Status.OPEN, Status.OPEN};
  final long[] segments = new long[2];

  static Cut cut(long first, long second) {
    return new Cut(STREAM, Map.of(0L, first, 1L, second));
  }

  static UUID idOf(int transaction) {
    return new UUID(0, transaction);
  }

  static int numberOf(UUID transaction) {
    return (int) transaction.getLeastSignificantBits();
  }

  ClaimsWorld copy() {
    ClaimsWorld copy = new ClaimsWorld();
    copy.log.clear();
    copy.log.addAll(log);
    System.arraycopy(transactions, 0, copy.transactions, 0, 2);
    System.arraycopy(segments, 0, copy.segments, 0, 2);
    return copy;
  }

  Entry last() {
    return log.get(log.size() - 1);
  }

  boolean commit(int transaction) {
    if (transactions[transaction] == Status.OPEN) {
      transactions[transaction] = Status.COMMITTING;
    }
    return transactions[transaction] != Status.ABORTED;
  }

  boolean abort(int transaction) {
    if (transactions[transaction] == Status.OPEN) {
      transactions[transaction] = Status.ABORTED;
    }
    return true;
  }

  /** What Pravega may do next with a transaction: end its lease, merge a segment, or finish it. */
  Optional<ClaimsWorld> advanced(int transaction) {
    ClaimsWorld next = copy();
    long rows = 1L << transaction;
    if (transactions[transaction] == Status.OPEN) {
      next.abort(transaction);
    } else if (transactions[transaction] != Status.COMMITTING) {
      return Optional.empty();
    } else if ((segments[1] & rows) == 0) {
      next.segments[(segments[0] & rows) == 0 ? 0 : 1] |= rows;
    } else {
      next.transactions[transaction] = Status.COMMITTED;
    }
    return Optional.of(next);
  }

  static String describe(Object answer) {
    if (!(answer instanceof Entry)) {
      return answer.toString();
    }
    Entry entry = (Entry) answer;
    return entry.sequence
        + entry.kind.name().substring(0, 1)
        + entry.write.author.id
        + entry.cut.offsets().values();
  }

  @Override
  public String toString() {
    return log.stream().map(ClaimsWorld::describe).collect(Collectors.joining(" "))
        + Arrays.toString(transactions)
        + Arrays.toString(segments);
  }
}
