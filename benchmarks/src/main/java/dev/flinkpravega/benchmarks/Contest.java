package dev.flinkpravega.benchmarks;

import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/** Runs one scenario's contenders in turns, so that the machine's drift falls on all alike. */
final class Contest {
  private final String scenario;
  private final int warmUps;
  private final int repeats;
  private final @Nullable Profiler profiler;
  private final Report report;
  private final Map<String, Callable<Map<Metric, Double>>> contenders = new LinkedHashMap<>();
  private final List<Target> targets = new ArrayList<>();

  Contest(String scenario, int warmUps, int repeats, @Nullable Profiler profiler, Report report) {
    this.scenario = scenario;
    this.warmUps = warmUps;
    this.repeats = repeats;
    this.profiler = profiler;
    this.report = report;
  }

  void enter(String contender, Callable<Map<Metric, Double>> measurement) {
    contenders.put(contender, measurement);
  }

  void expect(Target target) {
    targets.add(target);
  }

  void run(String description) throws Exception {
    run(description, 1);
  }

  /** With a multiple of the usual rounds, for measurements that are short and vary much. */
  void run(String description, int multiple) throws Exception {
    Results results = new Results(contenders.keySet());
    List<String> order = new ArrayList<>(contenders.keySet());
    for (int round = -warmUps * multiple; round < repeats * multiple; round++) {
      for (String contender : order) {
        Map<Metric, Double> figures = measure(contender, round < 0 ? "warm-up" : "#" + (round + 1));
        if (round >= 0) {
          results.add(contender, figures);
        }
      }
      Collections.rotate(order, 1);
    }
    report.add(scenario, description, results, targets);
    for (String contender : order) {
      boolean missed =
          targets.stream().anyMatch(aim -> aim.contender.equals(contender) && !aim.isMet(results));
      if (profiler != null && profiler.wants(missed)) {
        profiler.record(scenario + "-" + contender, () -> measure(contender, "profiled"));
      }
    }
  }

  private Map<Metric, Double> measure(String contender, String round) throws Exception {
    long start = System.nanoTime();
    Map<Metric, Double> figures =
        new EnumMap<>(Objects.requireNonNull(contenders.get(contender)).call());
    StringBuilder line = new StringBuilder();
    figures.forEach(
        (metric, value) -> line.append("; " + Metric.format(value) + " " + metric.label));
    System.err.printf(
        "%s %s, %s: %.1f s%s%n",
        scenario, round, contender, (System.nanoTime() - start) / 1e9, line);
    return figures;
  }
}
