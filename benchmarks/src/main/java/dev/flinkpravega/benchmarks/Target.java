package dev.flinkpravega.benchmarks;

import java.util.Collections;
import java.util.Comparator;
import java.util.List;

/** A bound on a contender's median, or on its ratio to a peer's median. */
final class Target {
  final String contender;
  private final Metric metric;
  private final boolean lowerBound;
  private final double bound;
  private final List<String> peers;

  private Target(
      String contender, Metric metric, boolean lowerBound, double bound, List<String> peers) {
    this.contender = contender;
    this.metric = metric;
    this.lowerBound = lowerBound;
    this.bound = bound;
    this.peers = peers;
  }

  static Target atLeast(String contender, Metric metric, double bound) {
    return new Target(contender, metric, true, bound, List.of());
  }

  static Target atMost(String contender, Metric metric, double bound) {
    return new Target(contender, metric, false, bound, List.of());
  }

  /** Makes the bound a multiple of this contender's median. */
  Target times(String other) {
    return timesBestOf(List.of(other));
  }

  /** Makes the bound a multiple of the median that is hardest to beat. */
  Target timesBestOf(List<String> others) {
    return new Target(contender, metric, lowerBound, bound, others);
  }

  /** False if a contender that it needs was left out of the run. */
  boolean isMeasured(Results results) {
    return results.contenders().contains(contender) && results.contenders().containsAll(peers);
  }

  private String bestPeer(Results results) {
    Comparator<String> byMedian = Comparator.comparingDouble(peer -> results.median(peer, metric));
    return Collections.max(peers, lowerBound ? byMedian : byMedian.reversed());
  }

  double measured(Results results) {
    double own = results.median(contender, metric);
    return peers.isEmpty() ? own : own / results.median(bestPeer(results), metric);
  }

  boolean isMet(Results results) {
    return lowerBound ? measured(results) >= bound : measured(results) <= bound;
  }

  /** Contender, target, measured value and verdict. */
  List<String> cells(Results results) {
    String times = peers.isEmpty() ? "" : " ×";
    String limit = (lowerBound ? "≥ " : "≤ ") + Metric.format(bound) + times;
    return List.of(
        contender,
        metric.label
            + " "
            + limit
            + (peers.isEmpty() ? "" : " " + bestPeer(results))
            + (peers.size() > 1 ? " (the best of " + peers.size() + ")" : ""),
        Metric.format(measured(results)) + times,
        isMet(results) ? "met" : "**missed**");
  }
}
