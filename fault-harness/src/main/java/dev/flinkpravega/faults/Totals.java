package dev.flinkpravega.faults;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/** What a run has shown. Rounds that failed add nothing. */
final class Totals {
  private final Map<String, Integer> byKind = new TreeMap<>();
  private final Map<String, Sum> byAssignment = new TreeMap<>();
  private final Map<String, List<Duration>> standstills = new TreeMap<>();
  private final Sum all = new Sum();

  private final List<Schedule> failed = new ArrayList<>();

  void passed(Schedule schedule, List<String> faults, History output, long replays) {
    faults.forEach(kind -> byKind.merge(kind, 1, Integer::sum));
    byAssignment
        .computeIfAbsent(schedule.assignment, name -> new Sum())
        .add(faults, output, replays);
    all.add(faults, output, replays);
  }

  void addStandstills(Map<String, List<Duration>> byKindOfFault) {
    byKindOfFault.forEach(
        (kind, times) ->
            standstills.computeIfAbsent(kind, none -> new ArrayList<>()).addAll(times));
  }

  void failed(Schedule schedule) {
    failed.add(schedule);
  }

  boolean allPassed() {
    return failed.isEmpty();
  }

  String report() {
    List<String> lines = new ArrayList<>();
    byKind.forEach(
        (kind, count) -> lines.add(String.format("%6d  %s%s", count, kind, standstill(kind))));
    byAssignment.forEach((name, sum) -> lines.add(name + ": " + sum));
    lines.add("Every row once and in order: " + all);
    failed.forEach(
        round ->
            lines.add(
                "FAILED; to try again: --rounds 1 --seed "
                    + round.seed
                    + " --repeats "
                    + round.repeats
                    + " --batches "
                    + round.batchFaults.size()
                    + (round.cluster ? " --cluster" : "")));
    return String.join("\n", lines);
  }

  private String standstill(String kind) {
    double[] seconds =
        standstills.getOrDefault(kind, List.of()).stream()
            .mapToDouble(time -> time.toMillis() / 1000.0)
            .sorted()
            .toArray();
    int count = seconds.length;
    return count == 0
        ? ""
        : String.format(
            Locale.ROOT,
            ": rows flowed again after %.1f s (median), %.1f s (worst)",
            (seconds[(count - 1) / 2] + seconds[count / 2]) / 2,
            seconds[count - 1]);
  }

  private static final class Sum {
    int rounds;
    int faults;
    long rows;
    long replays;

    void add(List<String> kinds, History output, long replayed) {
      rounds++;
      faults += kinds.size();
      rows += output.rows();
      replays += replayed;
    }

    @Override
    public String toString() {
      return String.format(
          Locale.ROOT, "%d rounds, %d faults, %,d rows, %d replays", rounds, faults, rows, replays);
    }
  }
}
