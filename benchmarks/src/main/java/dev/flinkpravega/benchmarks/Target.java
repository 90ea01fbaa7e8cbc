package dev.flinkpravega.benchmarks;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A bound on a contender's median, or on its ratio to a peer's median. */
final class Target {
  final String contender;
  private final Metric metric;
  private final boolean lowerBound;
  private final double bound;
  private final @Nullable String peer;

  private Target(
      String contender, Metric metric, boolean lowerBound, double bound, @Nullable String peer) {
    this.contender = contender;
    this.metric = metric;
    this.lowerBound = lowerBound;
    this.bound = bound;
    this.peer = peer;
  }

  static Target atLeast(String contender, Metric metric, double bound) {
    return new Target(contender, metric, true, bound, null);
  }

  static Target atMost(String contender, Metric metric, double bound) {
    return new Target(contender, metric, false, bound, null);
  }

  /** Makes the bound a multiple of this contender's median. */
  Target times(String other) {
    return new Target(contender, metric, lowerBound, bound, other);
  }

  double measured(Results results) {
    double own = results.median(contender, metric);
    return peer == null ? own : own / results.median(peer, metric);
  }

  boolean isMet(Results results) {
    return lowerBound ? measured(results) >= bound : measured(results) <= bound;
  }

  /** Contender, target, measured value and verdict. */
  List<String> cells(Results results) {
    String times = peer == null ? "" : " ×";
    String limit = (lowerBound ? "≥ " : "≤ ") + Metric.format(bound) + times;
    return List.of(
        contender,
        metric.label + " " + limit + (peer == null ? "" : " " + peer),
        Metric.format(measured(results)) + times,
        isMet(results) ? "met" : "**missed**");
  }
}
