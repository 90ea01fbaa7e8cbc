package dev.flinkpravega.benchmarks;

import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Runs one scenario's contenders in turns, so that the machine's drift falls on all alike. */
final class Contest {
  /** Rates vary by a quarter, so one below this share of another's is no longer its rival. */
  private static final double OUTPACED = 0.7;

  private final String scenario;
  private final int warmUps;
  private final int repeats;
  private final Predicate<String> admitted;
  private final @Nullable Profiler profiler;
  private final Report report;
  private final Map<String, Callable<Map<Metric, Double>>> contenders = new LinkedHashMap<>();
  private final List<Target> targets = new ArrayList<>();
  private final List<List<String>> narrowed = new ArrayList<>();

  Contest(
      String scenario,
      int warmUps,
      int repeats,
      Predicate<String> admitted,
      @Nullable Profiler profiler,
      Report report) {
    this.scenario = scenario;
    this.warmUps = warmUps;
    this.repeats = repeats;
    this.admitted = admitted;
    this.profiler = profiler;
    this.report = report;
  }

  /** False for a contender that this run leaves out, which then needs no data. */
  boolean admits(String contender) {
    return admitted.test(contender);
  }

  void enter(String contender, Callable<Map<Metric, Double>> measurement) {
    if (admits(contender)) {
      contenders.put(contender, measurement);
    }
  }

  /** Only the fastest of these matters, so those far behind stop after one measured round. */
  void narrow(List<String> peers) {
    narrowed.add(peers);
  }

  void expect(Target target) {
    targets.add(target);
  }

  void run(String description) throws Exception {
    run(description, 1);
  }

  /** With a multiple of the usual rounds, for measurements that are short and vary much. */
  void run(String description, int multiple) throws Exception {
    requireContenders();
    Results results = new Results(contenders.keySet());
    List<String> order = new ArrayList<>(contenders.keySet());
    for (int round = -warmUps * multiple; round < repeats * multiple; round++) {
      for (String contender : order) {
        Map<Metric, Double> figures = measure(contender, round < 0 ? "warm-up" : "#" + (round + 1));
        if (round >= 0) {
          results.add(contender, figures);
        }
      }
      if (round == 0) {
        narrowed.forEach(peers -> order.removeAll(outpaced(peers, results)));
      }
      Collections.rotate(order, 1);
    }
    conclude(description, results);
  }

  /**
   * One round and no warm-up, for work that takes minutes. The contenders take turns at each part,
   * and a contender's figure is the sum of its parts.
   */
  void runInParts(
      String description,
      Metric metric,
      List<String> parts,
      Map<String, ToDoubleFunction<String>> workers)
      throws Exception {
    Map<String, Map<String, Double>> figures = new LinkedHashMap<>();
    workers.forEach(
        (name, work) -> {
          enter(name, () -> Map.of(metric, parts.stream().mapToDouble(work).sum()));
          figures.put(name, new LinkedHashMap<>());
        });
    requireContenders();
    List<String> order = new ArrayList<>(workers.keySet());
    for (String part : parts) {
      for (String name : order) {
        double value = Objects.requireNonNull(workers.get(name)).applyAsDouble(part);
        System.err.printf(
            "%s %s, %s: %s %s%n", scenario, part, name, Metric.format(value), metric.label);
        Objects.requireNonNull(figures.get(name)).put(part, value);
      }
      Collections.rotate(order, 1);
    }
    Results results = new Results(workers.keySet());
    figures.forEach(
        (name, each) ->
            results.add(name, Map.of(metric, each.values().stream().mapToDouble(v -> v).sum())));
    conclude(description, results);
    report.addDetails(metric, figures);
  }

  /** For figures that a scenario has sampled by itself. */
  void report(String description, Results results) throws Exception {
    conclude(description, results);
  }

  private void requireContenders() {
    if (contenders.isEmpty()) {
      throw new IllegalStateException("--only matches no contender of " + scenario + ".");
    }
  }

  private void conclude(String description, Results results) throws Exception {
    targets.removeIf(target -> !target.isMeasured(results));
    report.add(scenario, description, results, targets);
    for (String contender : contenders.keySet()) {
      boolean missed =
          targets.stream().anyMatch(aim -> aim.contender.equals(contender) && !aim.isMet(results));
      if (profiler != null && profiler.wants(missed)) {
        profiler.record(scenario + "-" + contender, () -> measure(contender, "profiled"));
      }
    }
  }

  private List<String> outpaced(List<String> peers, Results results) {
    List<String> entered = peers.stream().filter(this::admits).collect(Collectors.toList());
    double best =
        entered.stream().mapToDouble(peer -> results.median(peer, Metric.RATE)).max().orElse(0);
    return entered.stream()
        .filter(peer -> results.median(peer, Metric.RATE) < OUTPACED * best)
        .collect(Collectors.toList());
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
