package dev.flinkpravega.benchmarks;

import java.util.Collection;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** Every contender's samples in one scenario. */
final class Results {
  private final Map<String, Map<Metric, Sample>> samples = new LinkedHashMap<>();

  Results(Collection<String> contenders) {
    contenders.forEach(contender -> samples.put(contender, new EnumMap<>(Metric.class)));
  }

  void add(String contender, Map<Metric, Double> figures) {
    Map<Metric, Sample> known = of(contender);
    figures.forEach(
        (metric, value) ->
            known.compute(metric, (m, old) -> old == null ? new Sample(value) : old.with(value)));
  }

  Set<String> contenders() {
    return samples.keySet();
  }

  Map<Metric, Sample> of(String contender) {
    return Objects.requireNonNull(samples.get(contender), contender);
  }

  double median(String contender, Metric metric) {
    return Objects.requireNonNull(of(contender).get(metric), metric.label).median();
  }
}
