package dev.flinkpravega.source.read;

import dev.flinkpravega.source.EventTime;
import dev.flinkpravega.source.ScanSettings;
import dev.flinkpravega.source.split.Floor;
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
 * A reader's outputs: one per segment, and one for the {@link Floor}. Flink gives the subtask the
 * lowest of their watermarks. Outputs can be touched only while Flink polls, so changes wait for
 * {@link #apply}.
 */
final class Outputs<T> {
  private static final String FLOOR_ID = "watermark-floor";

  private final WatermarkStrategy<T> strategy;
  private final TimestampAssigner<T> timestamps;
  private final MetricGroup metrics;
  private final boolean ownWatermarks;
  private final boolean discovers;
  private final Map<String, SegmentOutput<T>> open = new HashMap<>();
  private final Set<String> unwanted = new HashSet<>();
  private @Nullable SourceOutput<T> floorOutput;
  private @Nullable Floor floor = Floor.UNKNOWN;
  private long floorEmitted = Long.MIN_VALUE;
  private boolean floorIdle;
  private boolean ending;

  Outputs(EventTime<T> eventTime, ScanSettings settings, MetricGroup metrics) {
    discovers = settings.discovers();
    ending = settings.end() != null;
    this.strategy = eventTime.strategy();
    this.ownWatermarks = eventTime.isEnabled();
    this.metrics = metrics;
    timestamps = strategy.createTimestampAssigner(() -> metrics);
  }

  SegmentOutput<T> open(SegmentSplit split) {
    SegmentOutput<T> output = new SegmentOutput<>(strategy, timestamps, metrics, split.watermark());
    open.put(split.splitId(), output);
    return output;
  }

  void close(String splitId) {
    open.remove(splitId);
    unwanted.add(splitId);
  }

  /**
   * Flink makes an output for each split that it hands over. Left alone, it would hold time back.
   */
  void discardUnlessOpened(String splitId) {
    unwanted.add(splitId);
  }

  /** Null when no segment will come from another subtask, so that no floor is needed. */
  void setFloor(@Nullable Floor newFloor) {
    floor = newFloor;
  }

  /** No more segments will come. */
  void noteEnding() {
    ending = true;
    floor = null;
  }

  /** New outputs come first and old ones go last, so that time cannot jump in between. */
  void apply(ReaderOutput<T> reader) {
    if (floorOutput == null && ownWatermarks) {
      floorOutput = reader.createOutputForSplit(FLOOR_ID);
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
    if (floorOutput != null) {
      applyFloor(floorOutput);
    } else {
      idleIfEmpty(reader);
    }
  }

  /**
   * When Flink runs the generators, it would run one for the floor as well, which would never move.
   * A subtask without segments then goes idle instead, through an output that lasts for an instant.
   */
  private void idleIfEmpty(ReaderOutput<T> reader) {
    boolean empty = floor == null && open.isEmpty() && !ending;
    if (empty && !floorIdle) {
      reader.createOutputForSplit(FLOOR_ID).markIdle();
      reader.releaseOutputForSplit(FLOOR_ID);
      reader.markIdle();
    }
    floorIdle = empty;
  }

  /** Before an idle segment's record: it must not race ahead of those that wake a moment later. */
  void wakeFloor() {
    if (floor != null && floorOutput != null) {
      setFloorIdle(floorOutput, false);
    }
  }

  private void applyFloor(SourceOutput<T> output) {
    if (floor != null && floor.watermark() > floorEmitted) {
      floorEmitted = floor.watermark();
      floorIdle = false;
      output.emitWatermark(new Watermark(floorEmitted));
    }
    // A subtask that is about to end must not go idle first. The others would move time on, past
    // rows that its operators still hold, as the local half of a window does.
    boolean aboutToEnd = open.isEmpty() && (ending || !discovers);
    setFloorIdle(
        output,
        floor == null
            ? !aboutToEnd
            : floor.isIdle() && open.values().stream().allMatch(SegmentOutput::isIdle));
  }

  private void setFloorIdle(SourceOutput<T> output, boolean idle) {
    if (idle != floorIdle) {
      floorIdle = idle;
      if (idle) {
        output.markIdle();
      } else {
        output.markActive();
      }
    }
  }
}
