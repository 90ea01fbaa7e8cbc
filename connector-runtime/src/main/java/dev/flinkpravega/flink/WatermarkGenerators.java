package dev.flinkpravega.flink;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.eventtime.WatermarkGenerator;
import org.apache.flink.api.common.eventtime.WatermarkGeneratorSupplier;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.util.clock.RelativeClock;

/** Creates a watermark generator outside Flink's operators. */
@Internal
public final class WatermarkGenerators {
  private WatermarkGenerators() {}

  /** Creates a generator that uses {@code clock} to detect that its input is idle. */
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
