package dev.flinkpravega.benchmarks;

import java.util.Arrays;

/** The values that one figure took. Immutable. */
final class Sample {
  private final double[] sorted;

  Sample(double... values) {
    if (values.length == 0) {
      throw new IllegalArgumentException("Nothing was measured.");
    }
    sorted = values.clone();
    Arrays.sort(sorted);
  }

  Sample with(double value) {
    double[] values = Arrays.copyOf(sorted, sorted.length + 1);
    values[sorted.length] = value;
    return new Sample(values);
  }

  double median() {
    return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
  }

  /** The least value that this percentage of all values does not exceed. */
  double percentile(int percent) {
    return sorted[(int) Math.max(0, (percent * (long) sorted.length + 99) / 100 - 1)];
  }

  int size() {
    return sorted.length;
  }

  double min() {
    return sorted[0];
  }

  double max() {
    return sorted[sorted.length - 1];
  }
}
