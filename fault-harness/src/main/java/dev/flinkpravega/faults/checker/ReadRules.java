package dev.flinkpravega.faults.checker;

import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.function.Consumer;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the snapshot that each read of one table gave, and checks that it could have. */
final class ReadRules {
  private final Table table;
  private final List<Snapshot> snapshots;
  private final StatementRules statements;
  private final Consumer<String> violation;

  /** The earliest snapshot that each read can have seen. */
  private final Map<Request, Integer> seen = new LinkedHashMap<>();

  /** The streaming writer's answer, which comes after those of all statements. */
  private @Nullable Request writer;

  ReadRules(
      Table table,
      List<Snapshot> snapshots,
      StatementRules statements,
      Consumer<String> violation) {
    this.table = table;
    this.snapshots = snapshots;
    this.statements = statements;
    this.violation = violation;
  }

  void check(List<Request> requests, List<String> allSnapshots) {
    requests.stream()
        .filter(Request::succeeded)
        .sorted(Comparator.comparingLong(read -> read.began))
        .forEachOrdered(read -> check(read, allSnapshots));
  }

  private void check(Request read, List<String> allSnapshots) {
    if (read.action == Action.STREAMING_WRITE) {
      writer = read;
    } else if (read.action == Action.LIST_SNAPSHOTS) {
      int count = read.rows.size();
      boolean fits =
          count <= allSnapshots.size() && read.rows.equals(allSnapshots.subList(0, count));
      place(read, number -> fits && number == count, "");
    } else if (read.action == Action.TIME_TRAVEL) {
      Rows expected = snapshots.get(Math.min(read.snapshot, snapshots.size() - 1)).rows;
      Rows rows = Rows.of(read.rows);
      if (!rows.equals(expected)) {
        violation.accept(
            read + " is not snapshot " + read.snapshot + ": " + rows.against(expected));
      }
    } else if (read.action == Action.SCAN || read.action == Action.LOOKUP) {
      Rows rows = Rows.of(read.rows);
      if (rows.money() != StatementRules.MONEY) {
        violation.accept(
            "the money is " + rows.money() + " in " + read + ", not " + StatementRules.MONEY);
      }
      IntPredicate asked = key -> read.action == Action.SCAN || key < Table.KEYS;
      Rows ofStatements = rows.ofStatements();
      Rows last = snapshots.get(snapshots.size() - 1).rows.only(asked);
      if (writer != null && writer.precedes(read) && !rows.equals(last)) {
        violation.accept(read + " is stale, after all writing had ended: " + rows.against(last));
        return;
      }
      place(
          read,
          number ->
              ofStatements.equals(snapshots.get(number).ofStatements.only(asked))
                  && hasStreamedRowsOf(number, rows),
          ": " + rows.against(snapshots.get(statements.earliestFor(read)).rows.only(asked)));
    }
  }

  private void place(Request read, IntPredicate matches, String difference) {
    int earliest = statements.earliestFor(read);
    for (Map.Entry<Request, Integer> other : seen.entrySet()) {
      if (other.getKey().precedes(read)) {
        earliest = Math.max(earliest, other.getValue());
      }
    }
    int latest = statements.latestFor(read);
    OptionalInt found = IntStream.rangeClosed(earliest, latest).filter(matches).findFirst();
    if (found.isPresent()) {
      seen.put(read, found.getAsInt());
      return;
    }
    OptionalInt other = IntStream.range(0, snapshots.size()).filter(matches).max();
    if (other.isEmpty()) {
      violation.accept(read + " equals no snapshot" + difference);
    } else if (other.getAsInt() < earliest) {
      violation.accept(
          String.format(
              "%s is stale: it gave snapshot %d, but began after %d was acknowledged or read",
              read, other.getAsInt(), earliest));
    } else {
      violation.accept(
          read + " gave a statement that began after it, in snapshot " + other.getAsInt());
    }
  }

  /**
   * A streaming job's rows come one by one, so each of its keys may be as at any moment from this
   * snapshot to that of the next statement.
   */
  private boolean hasStreamedRowsOf(int number, Rows rows) {
    Rows start = snapshots.get(number).rows;
    return Stream.concat(rows.keys().stream(), start.keys().stream())
        .filter(key -> key < 0)
        .allMatch(key -> reaches(number, key, rows.at(key)));
  }

  private boolean reaches(int number, int key, List<Row> wanted) {
    List<Row> rows = snapshots.get(number).rows.at(key);
    for (Snapshot next : snapshots.subList(number + 1, statements.nextStatementAfter(number) + 1)) {
      for (Change change : next.changes) {
        if (change.row.key == key && !rows.equals(wanted)) {
          rows = change.applyTo(rows, table);
        }
      }
    }
    return rows.equals(wanted);
  }
}
