package dev.flinkpravega.source;

import dev.flinkpravega.flink.HostTask;
import java.io.Serializable;
import java.time.Duration;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.eventtime.WatermarkAlignmentParams;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.configuration.PipelineOptions;
import org.jspecify.annotations.Nullable;

/** Where a source's watermarks come from. */
@Internal
public final class EventTime<T> implements Serializable {
  private static final long serialVersionUID = 1L;

  private final @Nullable WatermarkStrategy<T> strategy;
  private final boolean fromPravega;
  private final @Nullable Duration interval;

  EventTime(
      @Nullable WatermarkStrategy<T> strategy, boolean fromPravega, @Nullable Duration interval) {
    this.strategy = strategy;
    this.fromPravega = fromPravega;
    this.interval = interval;
  }

  /** False if watermarks are left to Flink, or there are none. */
  public boolean isEnabled() {
    return strategy != null || fromPravega;
  }

  /** The strategy to run for each segment; one that does nothing if none was given. */
  public WatermarkStrategy<T> strategy() {
    return strategy == null ? WatermarkStrategy.noWatermarks() : strategy;
  }

  /** Whether watermarks come from the times that writers report to Pravega. */
  public boolean isFromPravega() {
    return fromPravega;
  }

  /** How often periodic generators are called. Zero means never. */
  public Duration interval() {
    return interval == null ? PipelineOptions.AUTO_WATERMARK_INTERVAL.defaultValue() : interval;
  }

  /**
   * Returns a copy that uses the job's watermark interval unless one was set, and any strategy that
   * was passed to {@code fromSource}.
   */
  EventTime<T> in(HostTask task) throws ReflectiveOperationException {
    return new EventTime<>(
        task.<T>takeWatermarkStrategy().orElse(strategy),
        fromPravega,
        interval != null
            ? interval
            : Duration.ofMillis(task.executionConfig().getAutoWatermarkInterval()));
  }

  boolean isAligned() {
    return strategy().getAlignmentParameters().isEnabled();
  }

  /**
   * Returns the strategy for Flink to run. It has only the alignment settings, because the readers
   * generate timestamps and watermarks.
   */
  WatermarkStrategy<T> remainder() {
    WatermarkAlignmentParams alignment = strategy().getAlignmentParameters();
    WatermarkStrategy<T> none = WatermarkStrategy.noWatermarks();
    return isAligned()
        ? none.withWatermarkAlignment(
            alignment.getWatermarkGroup(),
            Duration.ofMillis(alignment.getMaxAllowedWatermarkDrift()),
            Duration.ofMillis(alignment.getUpdateInterval()))
        : none;
  }
}
