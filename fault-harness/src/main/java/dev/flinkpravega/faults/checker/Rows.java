package dev.flinkpravega.faults.checker;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;

/** The rows of a table at one moment. Immutable. */
final class Rows {
  static final Rows NONE = new Rows(Map.of());

  private static final int MOST_SHOWN = 6;

  private final Map<Integer, List<Row>> byKey;

  private Rows(Map<Integer, List<Row>> byKey) {
    this.byKey = byKey;
  }

  /** A query's result. A key that it gives twice has two rows here, whatever the table. */
  static Rows of(List<String> result) {
    return NONE.with(
        result.stream()
            .map(row -> new Change(Row.of(row.split(",", -1), 0), false, false))
            .collect(Collectors.toList()),
        Table.JOURNAL);
  }

  Rows with(List<Change> changes, Table table) {
    Map<Integer, List<Row>> next = new TreeMap<>(byKey);
    for (Change change : changes) {
      next.put(change.row.key, change.applyTo(next.getOrDefault(change.row.key, List.of()), table));
    }
    next.values().removeIf(List::isEmpty);
    return new Rows(next);
  }

  List<Row> at(int key) {
    return byKey.getOrDefault(key, List.of());
  }

  Set<Integer> keys() {
    return byKey.keySet();
  }

  Rows only(IntPredicate keys) {
    Map<Integer, List<Row>> kept = new TreeMap<>(byKey);
    kept.keySet().removeIf(key -> !keys.test(key));
    return new Rows(kept);
  }

  /** Without the streaming writer's. */
  Rows ofStatements() {
    return only(key -> key >= 0);
  }

  long money() {
    return byKey.values().stream()
        .flatMap(List::stream)
        .filter(row -> !row.isStreamed())
        .mapToLong(row -> row.n)
        .sum();
  }

  /** For a message: some rows that only one of the two has. */
  String against(Rows expected) {
    return "it has " + without(expected) + " in place of " + expected.without(this);
  }

  private List<Row> without(Rows other) {
    List<Row> left = new ArrayList<>();
    for (int key : new TreeSet<>(keys())) {
      List<Row> own = new ArrayList<>(at(key));
      other.at(key).forEach(own::remove);
      left.addAll(own);
    }
    return left.subList(Math.max(0, left.size() - MOST_SHOWN), left.size());
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Rows && byKey.equals(((Rows) other).byKey);
  }

  @Override
  public int hashCode() {
    return byKey.hashCode();
  }
}
