package dev.flinkpravega.source.read;

import dev.flinkpravega.source.EventTime;
import dev.flinkpravega.source.ScanSettings;
import dev.flinkpravega.source.split.GlobalWatermark;
import dev.flinkpravega.source.split.SegmentSplit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.flink.api.common.eventtime.TimestampAssigner;
import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceOutput;
import org.apache.flink.metrics.MetricGroup;
import org.jspecify.annotations.Nullable;

/**
 * A reader's outputs: one per segment, and one for the {@link GlobalWatermark}. Flink gives the
 * subtask the lowest of their watermarks. Outputs may be used only while Flink polls, so changes
 * wait for {@link #apply}.
 */
final class SplitOutputs<T> {
  private static final String GLOBAL_ID = "global-watermark";

  private final WatermarkStrategy<T> strategy;
  private final TimestampAssigner<T> timestamps;
  private final MetricGroup metrics;
  private final boolean ownWatermarks;
  private final boolean discovers;
  private final Map<String, SegmentOutput<T>> open = new HashMap<>();
  private final Set<String> unwanted = new HashSet<>();
  private @Nullable SourceOutput<T> globalOutput;
  private @Nullable GlobalWatermark globalWatermark = GlobalWatermark.UNKNOWN;
  private long globalEmitted = Long.MIN_VALUE;
  private boolean globalIdle;
  private boolean finalCheckpoints;

  SplitOutputs(EventTime<T> eventTime, ScanSettings settings, MetricGroup metrics) {
    discovers = settings.discovers();
    finalCheckpoints = settings.end() != null;
    this.strategy = eventTime.strategy();
    this.ownWatermarks = eventTime.isEnabled();
    this.metrics = metrics;
    timestamps = strategy.createTimestampAssigner(() -> metrics);
  }

  SegmentOutput<T> open(SegmentSplit split, WatermarkHold hold) {
    SegmentOutput<T> output =
        new SegmentOutput<>(strategy, timestamps, metrics, split.watermark(), hold);
    open.put(split.splitId(), output);
    return output;
  }

  void close(String splitId) {
    open.remove(splitId);
    unwanted.add(splitId);
  }

  /**
   * Releases the split's output unless the split is opened. Flink creates an output for each split
   * that it assigns, and an unused one would hold the watermark back.
   */
  void discardUnlessOpened(String splitId) {
    unwanted.add(splitId);
  }

  /** Null when no segment will come from another subtask, so that no global watermark is needed. */
  void setGlobalWatermark(@Nullable GlobalWatermark latest) {
    globalWatermark = latest;
  }

  /** No more segments will come. */
  void noteEnding() {
    finalCheckpoints = true;
    globalWatermark = null;
  }

  /**
   * Applies the pending changes. It creates new outputs before it releases old ones, so that the
   * watermark cannot jump in between.
   */
  void apply(ReaderOutput<T> reader) {
    if (globalOutput == null && ownWatermarks) {
      globalOutput = reader.createOutputForSplit(GLOBAL_ID);
    }
    List<SegmentOutput<T>> added = new ArrayList<>();
    open.forEach(
        (id, output) -> {
          if (!output.isBound()) {
            output.bind(reader.createOutputForSplit(id));
            added.add(output);
          }
        });
    added.forEach(SegmentOutput::announce);
    for (String id : unwanted) {
      if (!open.containsKey(id)) {
        reader.createOutputForSplit(id); // Flink fails on releasing one that it does not know.
        reader.releaseOutputForSplit(id);
      }
    }
    unwanted.clear();
    if (globalOutput != null) {
      applyGlobalWatermark(globalOutput);
    } else {
      idleIfEmpty(reader);
    }
  }

  /**
   * Marks a subtask without segments as idle, through an output that is released at once. This
   * replaces the global watermark when Flink runs the generators, because Flink would run one for
   * that output too, and it would never advance.
   */
  private void idleIfEmpty(ReaderOutput<T> reader) {
    boolean empty = globalWatermark == null && open.isEmpty() && !finalCheckpoints;
    if (empty && !globalIdle) {
      reader.createOutputForSplit(GLOBAL_ID).markIdle();
      reader.releaseOutputForSplit(GLOBAL_ID);
      reader.markIdle();
    }
    globalIdle = empty;
  }

  /**
   * Marks the global output as active before an idle segment emits a record. Otherwise the
   * watermark could run ahead of segments that become active a moment later.
   */
  void wakeGlobalOutput() {
    if (globalWatermark != null && globalOutput != null) {
      setGlobalIdle(globalOutput, false);
    }
  }

  private void applyGlobalWatermark(SourceOutput<T> output) {
    if (globalWatermark != null && globalWatermark.watermark() > globalEmitted) {
      globalEmitted = globalWatermark.watermark();
      globalIdle = false;
      output.emitWatermark(new Watermark(globalEmitted));
    }
    // A subtask that is about to end must not go idle first. The other subtasks would advance the
    // watermark past rows that its operators still hold, such as a local window aggregate.
    boolean aboutToEnd = open.isEmpty() && (finalCheckpoints || !discovers);
    setGlobalIdle(
        output,
        globalWatermark == null
            ? !aboutToEnd
            : globalWatermark.isIdle() && open.values().stream().allMatch(SegmentOutput::isIdle));
  }

  private void setGlobalIdle(SourceOutput<T> output, boolean idle) {
    if (idle != globalIdle) {
      globalIdle = idle;
      if (idle) {
        output.markIdle();
      } else {
        output.markActive();
      }
    }
  }
}
