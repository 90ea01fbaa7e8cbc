package dev.flinkpravega.source.split;

import dev.flinkpravega.client.stream.SegmentId;
import java.util.Collection;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.SourceEvent;
import org.jspecify.annotations.Nullable;

/**
 * The watermark of the slowest segment in any subtask. No subtask's watermark passes it, so a
 * segment can move to any subtask without its rows being late. A subtask without segments follows
 * it.
 */
@Internal
public final class GlobalWatermark implements SourceEvent {
  /** Holds back every subtask's watermark. */
  public static final GlobalWatermark UNKNOWN = new GlobalWatermark(Long.MIN_VALUE, false);

  private static final long serialVersionUID = 1L;

  private final long watermark;
  private final boolean idle;

  private GlobalWatermark(long watermark, boolean idle) {
    this.watermark = watermark;
    this.idle = idle;
  }

  public static GlobalWatermark of(Collection<SourceEvents.Report> reports) {
    Set<SegmentId> unfinished = new HashSet<>();
    reports.forEach(report -> report.splits.forEach(split -> unfinished.add(split.segment())));
    long lowest = Long.MAX_VALUE;
    long highest = Long.MIN_VALUE;
    boolean allIdle = true;
    for (SourceEvents.Report report : reports) {
      for (SegmentSplit split : report.splits) {
        // A waiting split is represented by its unfinished predecessor. If the split also held back
        // the global watermark, alignment could pause the segment that it waits for.
        if (split.isAtEnd() || waitsForAny(split, unfinished)) {
          continue;
        }
        highest = Math.max(highest, split.watermark());
        if (!report.idle.contains(split.segment())) {
          lowest = Math.min(lowest, split.watermark());
          allIdle = false;
        }
      }
    }
    // If all segments are idle, the highest watermark is used, so that the result does not depend
    // on which went idle last.
    return new GlobalWatermark(allIdle ? highest : lowest, allIdle);
  }

  private static boolean waitsForAny(SegmentSplit split, Set<SegmentId> segments) {
    return split.waitingFor().stream()
        .anyMatch(id -> segments.contains(new SegmentId(split.segment().stream(), id)));
  }

  public long watermark() {
    return watermark;
  }

  /** Whether no segment is active. */
  public boolean isIdle() {
    return idle;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof GlobalWatermark
        && watermark == ((GlobalWatermark) other).watermark
        && idle == ((GlobalWatermark) other).idle;
  }

  @Override
  public int hashCode() {
    return Objects.hash(watermark, idle);
  }
}
