package dev.flinkpravega.flink;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.eventtime.WatermarkGenerator;
import org.apache.flink.api.common.eventtime.WatermarkGeneratorSupplier;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.util.clock.RelativeClock;

/** Makes a watermark generator outside of Flink's operators, which otherwise do that. */
@Internal
public final class WatermarkGenerators {
  private WatermarkGenerators() {}

  /** The clock is the one by which the generator tells that its input is idle. */
  public static <T> WatermarkGenerator<T> create(
      WatermarkStrategy<T> strategy, MetricGroup metrics, RelativeClock clock) {
    return strategy.createWatermarkGenerator(
        new WatermarkGeneratorSupplier.Context() {
          @Override
          public MetricGroup getMetricGroup() {
            return metrics;
          }

          @Override
          public RelativeClock getInputActivityClock() {
            return clock;
          }
        });
  }
}
