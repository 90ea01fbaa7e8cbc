package dev.flinkpravega.faults.checker;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Finds each statement of one table among its snapshots, and checks what it did there. */
final class StatementRules {
  static final long MONEY = (long) Table.KEYS * Table.OPENING_BALANCE;

  private final Table table;
  private final List<Request> statements;
  private final List<Snapshot> snapshots;
  private final Consumer<String> violation;

  /** By the number of the snapshot. */
  private final NavigableMap<Integer, Request> authors = new TreeMap<>();

  StatementRules(
      Table table, List<Request> requests, List<Snapshot> snapshots, Consumer<String> violation) {
    this.table = table;
    this.snapshots = snapshots;
    this.violation = violation;
    statements =
        requests.stream().filter(one -> one.action.changesRows()).collect(Collectors.toList());
  }

  void check() {
    for (int number = 1; number < snapshots.size(); number++) {
      checkSnapshot(number);
    }
    for (Request statement : statements) {
      if (statement.succeeded() && !authors.containsValue(statement) && !hadNoRows(statement)) {
        violation.accept(statement + " was acknowledged, and is lost");
      }
    }
    authors.forEach(
        (number, statement) -> {
          if (earliestFor(statement) > number) {
            violation.accept(
                statement
                    + " lies before a statement that had ended when it began, in snapshot "
                    + number);
          }
        });
  }

  /** The last snapshot of a statement that was acknowledged before the request began. */
  int earliestFor(Request request) {
    return authors.descendingMap().entrySet().stream()
        .filter(author -> author.getValue().precedes(request))
        .mapToInt(Map.Entry::getKey)
        .findFirst()
        .orElse(0);
  }

  /** The last snapshot before that of any statement which began after the request had ended. */
  int latestFor(Request request) {
    return authors.entrySet().stream()
        .filter(author -> request.precedes(author.getValue()))
        .mapToInt(author -> author.getKey() - 1)
        .findFirst()
        .orElse(snapshots.size() - 1);
  }

  /** The snapshot of the next statement, or else the last one. */
  int nextStatementAfter(int number) {
    return Optional.ofNullable(authors.higherKey(number)).orElse(snapshots.size() - 1);
  }

  private void checkSnapshot(int number) {
    Rows before = snapshots.get(number - 1).ofStatements;
    Snapshot snapshot = snapshots.get(number);
    Rows after = snapshot.ofStatements;
    if (after.money() != MONEY && after.money() != before.money()) {
      violation.accept(
          "the money is " + after.money() + " in snapshot " + number + ", not " + MONEY);
    }
    Optional<Request> found = authorOf(number);
    if (found.isEmpty()) {
      if (!after.equals(before)) {
        violation.accept(
            String.format(
                "no statement explains snapshot %d (%s): %s",
                number, snapshot.operation, after.against(before)));
      }
      return;
    }
    Request statement = found.get();
    if (authors.containsValue(statement)) {
      violation.accept(statement + " was committed again, in snapshot " + number);
    }
    if (statement.outcome == Outcome.REFUSED) {
      violation.accept(
          statement + " was refused, but is in snapshot " + number + ": " + statement.error);
    }
    if (!explains(statement, number)) {
      violation.accept(
          String.format(
              "snapshot %d is not the whole effect of %s on the one before: %s",
              number, statement, after.against(effect(statement, before))));
    }
    authors.put(number, statement);
  }

  /** A restore runs no job. No two have the same target, so its rows tell which it was. */
  private Optional<Request> authorOf(int number) {
    Snapshot snapshot = snapshots.get(number);
    return statements.stream()
        .filter(statement -> statement.action.operation.equals(snapshot.operation))
        .filter(
            statement ->
                statement.action == Action.RESTORE
                    ? statement.snapshot < number && explains(statement, number)
                    : statement.name().equals(snapshot.job))
        .min(Comparator.comparing(authors::containsValue));
  }

  /**
   * What others insert while an overwrite or a restore runs stands, as if written after it. So such
   * a statement may take effect before the inserts that its snapshot follows.
   */
  private boolean explains(Request statement, int number) {
    boolean overwrites = statement.action == Action.OVERWRITE || statement.action == Action.RESTORE;
    Deque<Request> meanwhile = new ArrayDeque<>();
    for (int start = number - 1; ; start--) {
      Rows rows = effect(statement, snapshots.get(start).ofStatements);
      for (Request insert : meanwhile) {
        rows = effect(insert, rows);
      }
      if (rows.equals(snapshots.get(number).ofStatements)) {
        return true;
      }
      Map.Entry<Integer, Request> last = authors.floorEntry(start);
      if (!overwrites
          || last == null
          || last.getValue().action != Action.INSERT
          || last.getValue().precedes(statement)) {
        return false;
      }
      meanwhile.addFirst(last.getValue());
      start = last.getKey();
    }
  }

  /** A DELETE that finds no row takes no snapshot. */
  private boolean hadNoRows(Request statement) {
    return statement.action == Action.DELETE
        && IntStream.rangeClosed(earliestFor(statement), latestFor(statement))
            .mapToObj(number -> snapshots.get(number).ofStatements)
            .anyMatch(rows -> effect(statement, rows).equals(rows));
  }

  private Rows effect(Request statement, Rows before) {
    List<Change> changes = new ArrayList<>();
    switch (statement.action) {
      case RESTORE:
        return snapshots.get(statement.snapshot).ofStatements;
      case OPEN:
        for (int key = 0; key < Table.KEYS; key++) {
          changes.add(
              new Change(new Row(key, Table.OPENING_BALANCE, statement.mark), false, false));
        }
        break;
      case INSERT:
      case DELETE:
        for (int key : List.of(statement.from, statement.to)) {
          Row row = new Row(key, gain(statement, key), statement.mark);
          changes.add(new Change(row, statement.action == Action.DELETE, false));
        }
        break;
      default:
        for (int key = 0; key < Table.KEYS; key++) {
          int gain = gain(statement, key);
          if (gain != 0 || statement.action == Action.OVERWRITE) {
            for (Row row : before.at(key)) {
              changes.add(new Change(new Row(key, row.n + gain, statement.mark), false, true));
            }
          }
        }
    }
    return before.with(changes, table);
  }

  private static int gain(Request statement, int key) {
    return key == statement.to ? statement.amount : key == statement.from ? -statement.amount : 0;
  }
}
