package dev.flinkpravega.faults.checker;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Applies all rules to a history, which is the requests of all clients. */
public final class Checker {
  /** Fewer acknowledged statements that change rows prove nothing. */
  static final int FEWEST_STATEMENTS = 12;

  private static final List<Action> LAST_READS =
      List.of(
          Action.LIST_SNAPSHOTS,
          Action.LIST_CHANGES,
          Action.READ_STREAM,
          Action.READ_MIRROR,
          Action.STREAMING_WRITE);

  private Checker() {}

  /** Empty if the history is right, and has enough in it to show that. */
  public static List<String> violations(List<Request> history) {
    List<String> violations = new ArrayList<>();
    for (Table table : Table.values()) {
      violations.addAll(violations(table, history));
    }
    Set<Action> lacking = lacking(history);
    if (!lacking.isEmpty()) {
      violations.add("Too few were acknowledged to prove anything: " + lacking);
    }
    return violations;
  }

  /** What has yet to be acknowledged before the history proves anything. */
  public static Set<Action> lacking(List<Request> history) {
    Set<Action> lacking = EnumSet.noneOf(Action.class);
    Arrays.stream(Action.values()).filter(Action::isRepeated).forEach(lacking::add);
    List<Action> done =
        history.stream()
            .filter(Request::succeeded)
            .map(request -> request.action)
            .collect(Collectors.toList());
    done.forEach(lacking::remove);
    if (done.stream().filter(one -> one.isRepeated() && one.changesRows()).count()
        < FEWEST_STATEMENTS) {
      lacking.addAll(List.of(Action.INSERT, Action.UPDATE));
    }
    return lacking;
  }

  /** Whether the events of a table and of its mirror give the same rows. */
  public static boolean isMirrored(Table table, List<String> events, List<String> ofMirror) {
    return Rows.NONE
        .with(StreamRules.changesOf(events), table)
        .equals(StreamRules.mirrored(table, ofMirror));
  }

  static List<String> violations(Table table, List<Request> history) {
    List<String> violations = new ArrayList<>();
    check(
        table,
        history.stream().filter(request -> request.table == table).collect(Collectors.toList()),
        text -> violations.add("In " + table + ", " + text));
    return violations;
  }

  private static void check(Table table, List<Request> requests, Consumer<String> violation) {
    Optional<Action> missing =
        LAST_READS.stream().filter(action -> last(requests, action).isEmpty()).findFirst();
    if (missing.isPresent()) {
      violation.accept("nothing can be checked without an answer to " + missing.get());
      return;
    }
    List<String> listed = last(requests, Action.LIST_SNAPSHOTS).orElseThrow();
    if (!IntStream.range(0, listed.size()).allMatch(i -> listed.get(i).startsWith((i + 1) + ","))) {
      violation.accept("the snapshots are not numbered 1, 2, 3 and so on: " + listed);
      return;
    }
    List<Snapshot> snapshots =
        Snapshot.all(table, listed, last(requests, Action.LIST_CHANGES).orElseThrow());
    StatementRules statements = new StatementRules(table, requests, snapshots, violation);
    statements.check();
    new ReadRules(table, snapshots, statements, violation).check(requests, listed);
    StreamRules streams = new StreamRules(table, snapshots, violation);
    streams.checkWriter(last(requests, Action.STREAMING_WRITE).orElseThrow());
    streams.checkStream(last(requests, Action.READ_STREAM).orElseThrow());
    streams.checkMirror(last(requests, Action.READ_MIRROR).orElseThrow());
    checkColumns(requests, violation);
  }

  /** Columns are added at the end, so each description must be the start of the last one. */
  private static void checkColumns(List<Request> requests, Consumer<String> violation) {
    Map<String, Request> alters =
        requests.stream()
            .filter(request -> request.action == Action.ALTER)
            .collect(Collectors.toMap(Request::column, request -> request));
    List<String> all = added(last(requests, Action.DESCRIBE).orElse(List.of()));
    alters.forEach(
        (column, alter) -> {
          if (alter.outcome != Outcome.UNKNOWN && alter.succeeded() != all.contains(column)) {
            violation.accept(
                alter
                    + (alter.succeeded()
                        ? " was acknowledged, and is lost"
                        : " was refused, but added its column"));
          }
        });
    for (Request read : requests) {
      if (read.action == Action.DESCRIBE && read.succeeded()) {
        List<String> columns = added(read.rows);
        boolean possible =
            columns.equals(all.subList(0, Math.min(all.size(), columns.size())))
                && alters.keySet().containsAll(columns)
                && alters.values().stream()
                    .allMatch(
                        alter ->
                            columns.contains(alter.column())
                                ? !read.precedes(alter)
                                : !alter.precedes(read));
        if (!possible) {
          violation.accept(
              read + " gave the columns " + columns + ", which the table had not then");
        }
      }
    }
  }

  private static List<String> added(List<String> description) {
    return description.stream()
        .map(row -> row.split(",", 2)[0])
        .filter(column -> column.matches("c\\d+"))
        .collect(Collectors.toList());
  }

  private static Optional<List<String>> last(List<Request> requests, Action action) {
    return requests.stream()
        .filter(request -> request.action == action && request.succeeded())
        .max(Comparator.comparingLong(request -> request.began))
        .map(request -> request.rows);
  }
}
