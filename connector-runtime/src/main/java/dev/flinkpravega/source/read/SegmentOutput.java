package dev.flinkpravega.source.read;

import dev.flinkpravega.flink.WatermarkGenerators;
import dev.flinkpravega.source.scan.StreamScanner;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.flink.api.common.eventtime.TimestampAssigner;
import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.common.eventtime.WatermarkGenerator;
import org.apache.flink.api.common.eventtime.WatermarkOutput;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.connector.source.SourceOutput;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.util.clock.RelativeClock;
import org.jspecify.annotations.Nullable;

/**
 * Emits one segment's records and runs its watermark generator.
 *
 * <p>Flink can run a generator per split, but does not expose its watermark, and its idle timer
 * also runs while a split merely waits for its turn. Here the timer runs only at the segment's
 * tail.
 */
final class SegmentOutput<T> implements WatermarkOutput, StreamScanner.Output {
  private final TimestampAssigner<T> timestamps;
  private final WatermarkGenerator<T> generator;
  private final WatermarkHold hold;
  private final IdleClock idleClock = new IdleClock();
  private @Nullable SourceOutput<T> output;
  private long watermark;
  private boolean generatorIdle;
  private boolean idle;
  private boolean activeSinceTick;

  SegmentOutput(
      WatermarkStrategy<T> strategy,
      TimestampAssigner<T> timestamps,
      MetricGroup metrics,
      long watermark,
      WatermarkHold hold) {
    this.hold = hold;
    this.timestamps = timestamps;
    this.watermark = watermark;
    generator = WatermarkGenerators.create(strategy, metrics, idleClock);
  }

  boolean isBound() {
    return output != null;
  }

  void bind(SourceOutput<T> splitOutput) {
    output = splitOutput;
  }

  /** Passes on the watermark that came with the split. */
  void announce() {
    if (watermark != Long.MIN_VALUE) {
      output().emitWatermark(new Watermark(watermark));
    }
  }

  CompletableFuture<?> ready() {
    return hold.ready();
  }

  /** Announces that the next records come from the event at this offset. */
  void beginEvent(long offset) {
    // Emits the watermark at a statement's boundary, because a periodic tick may never fall between
    // two statements' rows.
    if (hold.isAtBorder(offset)) {
      hold.moveTo(offset);
      generator.onPeriodicEmit(this);
      release();
    }
    hold.enter(offset);
  }

  /**
   * Records that rows have been emitted up to this offset, which comes from {@code
   * SplitCursor.reached}.
   */
  void reach(long offset) {
    hold.moveTo(offset);
    release();
  }

  private void release() {
    long allowed = hold.allowed();
    if (allowed > watermark) {
      watermark = allowed;
      output().emitWatermark(new Watermark(allowed));
    }
  }

  /** Returns the record's timestamp. */
  long collect(T record) {
    if (idle) {
      markActive();
    }
    activeSinceTick = true;
    long timestamp = timestamps.extractTimestamp(record, TimestampAssigner.NO_TIMESTAMP);
    output().collect(record, timestamp);
    generator.onEvent(record, timestamp, this);
    return timestamp;
  }

  /**
   * Like {@link #collect}, but only advances the watermark. The record carries the time of skipped
   * rows.
   */
  void passOver(T record) {
    if (idle) {
      markActive();
    }
    activeSinceTick = true;
    generator.onEvent(
        record, timestamps.extractTimestamp(record, TimestampAssigner.NO_TIMESTAMP), this);
  }

  void tick(long elapsedNanos, boolean caughtUp) {
    if (caughtUp && !activeSinceTick) {
      idleClock.nanos += elapsedNanos;
    }
    activeSinceTick = false;
    generator.onPeriodicEmit(this);
    setIdle(generatorIdle && caughtUp && !hold.isHolding());
  }

  /**
   * Makes the generator emit its pending watermark, before the segment ends or moves to another
   * subtask.
   */
  @Override
  public void flush(long offset) {
    if (output != null) {
      hold.moveTo(offset);
      generator.onPeriodicEmit(this);
      hold.giveUp();
      release();
    }
  }

  @Override
  public long watermark() {
    return watermark;
  }

  boolean isIdle() {
    return idle;
  }

  @Override
  public void emitWatermark(Watermark next) {
    markActive();
    if (next.getTimestamp() > watermark) {
      hold.offer(next.getTimestamp());
      release();
    }
  }

  @Override
  public void markIdle() {
    generatorIdle = true;
  }

  @Override
  public void markActive() {
    generatorIdle = false;
    setIdle(false);
  }

  private void setIdle(boolean now) {
    if (now != idle) {
      idle = now;
      if (now) {
        output().markIdle();
      } else {
        output().markActive();
      }
    }
  }

  private SourceOutput<T> output() {
    return Objects.requireNonNull(output, "A segment was read before it had an output.");
  }

  private static final class IdleClock implements RelativeClock {
    // Flink's idle timer treats zero as "not started".
    long nanos = 1;

    @Override
    public long relativeTimeMillis() {
      return TimeUnit.NANOSECONDS.toMillis(nanos);
    }

    @Override
    public long relativeTimeNanos() {
      return nanos;
    }
  }
}
