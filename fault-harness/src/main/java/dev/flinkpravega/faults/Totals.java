package dev.flinkpravega.faults;

import dev.flinkpravega.faults.checker.Outcome;
import dev.flinkpravega.faults.checker.Request;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What runs have shown. Rounds that failed add nothing. It is a list of facts, each a line of
 * fields between tabs, so that runs are added up by putting their lines together.
 */
final class Totals {
  private static final String HEADING = "totals\t1";

  private final List<String> facts = new ArrayList<>();

  /** Reads a file of earlier runs, and makes it if it is missing. */
  static Totals open(Path file) {
    Totals earlier = new Totals();
    try {
      if (!Files.exists(file) || Files.size(file) == 0) {
        Files.write(file, List.of(HEADING));
      }
      earlier.facts.addAll(Files.readAllLines(file));
    } catch (IOException e) {
      throw new UncheckedIOException("Could not use " + file + " for the totals", e);
    }
    if (!earlier.facts.get(0).equals(HEADING)) {
      throw new IllegalArgumentException(file + " holds no totals. Name another file.");
    }
    return earlier;
  }

  void appendTo(Path file) {
    try {
      Files.write(file, facts, StandardOpenOption.APPEND);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  Totals plus(Totals other) {
    Totals sum = new Totals();
    sum.facts.addAll(facts);
    sum.facts.addAll(other.facts);
    return sum;
  }

  void ran(String description) {
    add("run", description);
  }

  void passed(Schedule schedule, List<String> faults, History output, long replays) {
    faults.forEach(kind -> add("fault", kind));
    add("round", schedule.assignment, faults.size(), output.rows(), replays);
  }

  void addStandstills(Map<String, List<Duration>> byKindOfFault) {
    byKindOfFault.forEach(
        (kind, times) -> times.forEach(time -> add("standstill", kind, time.toMillis())));
  }

  void addRequests(List<Request> history) {
    for (Request request : history) {
      if (request.action.isRepeated()) {
        add("request", request.action, request.outcome);
      }
    }
  }

  void failed(Schedule schedule) {
    add("failed", schedule.seed);
  }

  boolean allPassed() {
    return all("failed").findAny().isEmpty();
  }

  String report() {
    List<String> lines = new ArrayList<>();
    all("run").forEach(run -> lines.add(run[1]));
    grouped("fault")
        .forEach(
            (kind, faults) ->
                lines.add(String.format("%6d  %s%s", faults.size(), kind, standstill(kind))));
    grouped("round").forEach((name, rounds) -> lines.add(name + ": " + sum(rounds)));
    lines.add("Every row once and in order: " + sum(all("round").collect(Collectors.toList())));
    grouped("request")
        .forEach((action, asked) -> lines.add("Clients' " + action + ": " + outcomes(asked)));
    all("failed")
        .forEach(
            round ->
                lines.add(
                    "FAILED; to try again, give the same arguments but --rounds 1 --seed "
                        + round[1]));
    return String.join("\n", lines);
  }

  private void add(Object... fields) {
    facts.add(
        Stream.of(fields)
            .map(field -> field.toString().replaceAll("\\s", " "))
            .collect(Collectors.joining("\t")));
  }

  private Stream<String[]> all(String type) {
    return facts.stream().map(fact -> fact.split("\t", -1)).filter(fact -> fact[0].equals(type));
  }

  private Map<String, List<String[]>> grouped(String type) {
    return all(type)
        .collect(Collectors.groupingBy(fact -> fact[1], TreeMap::new, Collectors.toList()));
  }

  private String standstill(String kind) {
    double[] seconds =
        all("standstill")
            .filter(fact -> fact[1].equals(kind))
            .mapToDouble(fact -> Long.parseLong(fact[2]) / 1000.0)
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

  private static String outcomes(List<String[]> requests) {
    return Stream.of(Outcome.values())
        .map(
            outcome ->
                requests.stream().filter(fact -> fact[2].equals(outcome.name())).count()
                    + " "
                    + outcome.name().toLowerCase(Locale.ROOT))
        .collect(Collectors.joining(", "));
  }

  private static String sum(List<String[]> rounds) {
    return String.format(
        Locale.ROOT,
        "%d rounds, %d faults, %,d rows, %d replays",
        rounds.size(),
        sum(rounds, 2),
        sum(rounds, 3),
        sum(rounds, 4));
  }

  private static long sum(List<String[]> facts, int field) {
    return facts.stream().mapToLong(fact -> Long.parseLong(fact[field])).sum();
  }
}
