package dev.flinkpravega.faults;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/** What a run has shown. Rounds that promise no order stand apart; failed ones add nothing. */
final class Totals {
  private final Map<Kind, Integer> byKind = new EnumMap<>(Kind.class);
  private final Map<String, Sum> byAssignment = new TreeMap<>();
  private final Sum ordered = new Sum();
  private final Sum unordered = new Sum();
  private final List<Schedule> failed = new ArrayList<>();

  void passed(Schedule schedule, List<Kind> faults, History output, long replays) {
    if (!schedule.ordered) {
      unordered.add(faults, output, replays);
      return;
    }
    faults.forEach(kind -> byKind.merge(kind, 1, Integer::sum));
    byAssignment
        .computeIfAbsent(schedule.assignment, name -> new Sum())
        .add(faults, output, replays);
    ordered.add(faults, output, replays);
  }

  void failed(Schedule schedule) {
    failed.add(schedule);
  }

  boolean allPassed() {
    return failed.isEmpty();
  }

  String report() {
    List<String> lines = new ArrayList<>();
    for (Kind kind : Kind.values()) {
      lines.add(String.format("%6d  %s", byKind.getOrDefault(kind, 0), kind));
    }
    byAssignment.forEach((name, sum) -> lines.add(name + ": " + sum));
    lines.add("Every row once and in order: " + ordered);
    if (unordered.rounds > 0) {
      lines.add(
          "Besides, unaligned with several readers, every row once and "
              + (unordered.outOfOrder + " out of order: " + unordered));
    }
    failed.forEach(
        round ->
            lines.add(
                "FAILED; to try again: --rounds 1 --seed "
                    + round.seed
                    + " --repeats "
                    + round.repeats));
    return String.join("\n", lines);
  }

  private static final class Sum {
    int rounds;
    int faults;
    long rows;
    long replays;
    long outOfOrder;

    void add(List<Kind> kinds, History output, long replayed) {
      rounds++;
      faults += kinds.size();
      rows += output.rows();
      replays += replayed;
      outOfOrder += output.outOfOrder();
    }

    @Override
    public String toString() {
      return String.format(
          Locale.ROOT, "%d rounds, %d faults, %,d rows, %d replays", rounds, faults, rows, replays);
    }
  }
}
