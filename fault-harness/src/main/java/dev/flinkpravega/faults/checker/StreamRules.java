package dev.flinkpravega.faults.checker;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Checks one table's streaming writer, its stream and its mirror, after all writing has ended. */
final class StreamRules {
  private final Table table;
  private final List<Snapshot> snapshots;
  private final Consumer<String> violation;
  private final Map<Integer, List<List<Row>>> versions;

  StreamRules(Table table, List<Snapshot> snapshots, Consumer<String> violation) {
    this.table = table;
    this.snapshots = snapshots;
    this.violation = violation;
    versions =
        versionsOf(
            snapshots.stream().flatMap(one -> one.changes.stream()).collect(Collectors.toList()));
  }

  /** The rows that each key has had. A compaction's copy adds none. */
  private Map<Integer, List<List<Row>>> versionsOf(List<Change> changes) {
    Map<Integer, List<List<Row>>> all = new HashMap<>();
    for (Change change : changes) {
      List<List<Row>> own =
          all.computeIfAbsent(change.row.key, key -> new ArrayList<>(List.of(List.of())));
      List<Row> before = own.get(own.size() - 1);
      List<Row> after = change.applyTo(before, table);
      if (!after.equals(before)) {
        own.add(after);
      }
    }
    return all;
  }

  /** Each of the writer's rows must be there once, in its key's order. */
  void checkWriter(List<String> counts) {
    Map<Integer, Integer> expected = new TreeMap<>();
    for (String count : counts) {
      String[] fields = count.split(",", -1);
      expected.put(Integer.valueOf(fields[0]), Integer.valueOf(fields[1]));
    }
    Map<Integer, Integer> newest = new TreeMap<>();
    Map<Integer, List<Row>> current = new HashMap<>();
    for (Snapshot snapshot : snapshots) {
      for (Change change : snapshot.changes) {
        int key = change.row.key;
        if (change.row.isStreamed()) {
          int last = newest.getOrDefault(key, 0);
          List<Row> before = current.getOrDefault(key, List.of());
          List<Row> after = change.applyTo(before, table);
          current.put(key, after);
          if (isNumbered(change) && change.row.n == last + 1) {
            newest.put(key, last + 1);
          } else if (!after.equals(before) && !isOfRestore(change, last, snapshot)) {
            violation.accept("the streaming writer's row " + last + " is followed by " + change);
            return;
          }
        }
      }
    }
    if (!newest.equals(expected)) {
      violation.accept("the streaming writer's keys have " + newest + " rows, not " + expected);
    }
  }

  private static boolean isNumbered(Change change) {
    return !change.deletes && !change.whole && change.row.n == change.row.mark;
  }

  /** A restore takes keys back, and then repeats a row that the writer wrote meanwhile. */
  private boolean isOfRestore(Change change, int last, Snapshot snapshot) {
    boolean restores = snapshot.operation.equals(Action.RESTORE.operation);
    return table == Table.ACCOUNTS
        && (isNumbered(change)
            ? change.row.n == last || (restores && change.row.n < last)
            : restores && change.deletes);
  }

  /** The stream alone must take each key through the rows that the snapshots give it. */
  void checkStream(List<String> events) {
    Map<Integer, List<List<Row>>> found = versionsOf(changesOf(events));
    Set<Integer> keys = new TreeSet<>(found.keySet());
    keys.addAll(versions.keySet());
    keys.removeIf(key -> found.getOrDefault(key, List.of()).equals(versions.get(key)));
    if (!keys.isEmpty()) {
      violation.accept("the stream and the snapshots give other rows to keys " + keys);
    }
  }

  void checkMirror(List<String> events) {
    Rows expected = snapshots.get(snapshots.size() - 1).rows;
    Rows mirrored = mirrored(table, events);
    if (!mirrored.equals(expected)) {
      violation.accept("the mirror differs: " + mirrored.against(expected));
    }
    Set<Row> known =
        versions.values().stream()
            .flatMap(List::stream)
            .flatMap(List::stream)
            .collect(Collectors.toSet());
    changesOf(events).stream()
        .filter(change -> !change.deletes && !known.contains(change.row))
        .findFirst()
        .ifPresent(
            change -> violation.accept("the mirror had " + change + ", and the table never"));
  }

  /** A mirror has no merge rule. */
  static Rows mirrored(Table table, List<String> events) {
    return Rows.NONE.with(changesOf(events), table == Table.TOTALS ? Table.ACCOUNTS : table);
  }

  static List<Change> changesOf(List<String> events) {
    return events.stream().map(Change::ofJson).collect(Collectors.toList());
  }
}
