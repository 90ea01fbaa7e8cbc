package dev.flinkpravega.source.split;

import dev.flinkpravega.client.stream.RowOffset;
import dev.flinkpravega.client.stream.SegmentId;
import java.io.Serializable;
import java.util.Collection;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;

/**
 * The unread part of one segment, which also stands for all its successors.
 *
 * <p>A reader that finishes a segment creates a split for each successor, which waits for the
 * successor's other predecessors. Those create splits of their own, and the segment may be read
 * once all have been {@linkplain #mergedWith merged}. That keeps each key's order across scaling.
 *
 * <p>A split may also be one {@linkplain #range range} of a segment's bytes, with an id of its own.
 */
@Internal
public final class SegmentSplit implements PravegaSplit, Serializable {
  private static final long serialVersionUID = 1L;

  private final SegmentId segment;
  private final long rangeStart;
  private final RowOffset position;
  private final TreeSet<Long> waitingFor;
  private final TreeMap<Long, RowOffset> end;
  private final long watermark;
  private final long recordsEmitted;

  /**
   * @param end positions at which a bounded read stops, by segment id; the successors of those
   *     segments are not read
   */
  public SegmentSplit(
      SegmentId segment, RowOffset position, Set<Long> waitingFor, Map<Long, RowOffset> end) {
    this(segment, 0, position, waitingFor, trim(end, segment), Long.MIN_VALUE, 0);
  }

  private SegmentSplit(
      SegmentId segment,
      long rangeStart,
      RowOffset position,
      Set<Long> waitingFor,
      Map<Long, RowOffset> end,
      long watermark,
      long recordsEmitted) {
    this.segment = segment;
    this.rangeStart = rangeStart;
    this.position = position;
    this.waitingFor = new TreeSet<>(waitingFor);
    this.end = new TreeMap<>(end);
    this.watermark = watermark;
    this.recordsEmitted = recordsEmitted;
  }

  /** The events between two offsets, and nothing after them. Ranges must not overlap. */
  public static SegmentSplit range(SegmentId segment, long start, long end) {
    return range(segment, RowOffset.of(start), RowOffset.of(end));
  }

  /**
   * Returns a split for the rows between two positions. No two ranges may start in the same event.
   */
  public static SegmentSplit range(SegmentId segment, RowOffset start, RowOffset end) {
    return new SegmentSplit(segment, start, Set.of(), Map.of(segment.id(), end))
        .inRangeFrom(start.offset());
  }

  SegmentSplit inRangeFrom(long start) {
    return new SegmentSplit(segment, start, position, waitingFor, end, watermark, recordsEmitted);
  }

  /** Distinguishes the splits of one segment. It is 0 for a split that covers the whole segment. */
  long rangeStart() {
    return rangeStart;
  }

  private static Map<Long, RowOffset> trim(Map<Long, RowOffset> end, SegmentId segment) {
    RowOffset own = end.get(segment.id());
    return own == null ? end : Map.of(segment.id(), own);
  }

  public SegmentId segment() {
    return segment;
  }

  public RowOffset position() {
    return position;
  }

  /** Returns the offset of the first event that has rows left. */
  public long offset() {
    return position.offset();
  }

  /** The predecessors that are not known to be finished. */
  public Set<Long> waitingFor() {
    return Collections.unmodifiableSet(waitingFor);
  }

  Map<Long, RowOffset> end() {
    return end;
  }

  public RowOffset endPosition() {
    return end.getOrDefault(segment.id(), RowOffset.NO_END);
  }

  /** Returns the offset up to which events are read completely. */
  public long endOffset() {
    return endPosition().offset();
  }

  /** Whether the read stops in this segment. */
  public boolean isLast() {
    return end.containsKey(segment.id());
  }

  /** Whether nothing is left to read. Such a split is kept only to record the position. */
  public boolean isAtEnd() {
    return position.compareTo(endPosition()) >= 0;
  }

  public boolean isReadable() {
    return waitingFor.isEmpty() && !isAtEnd();
  }

  /**
   * Returns the split's watermark. It moves with the split between subtasks, but is not
   * checkpointed, because a restored job may define its watermarks differently.
   */
  public long watermark() {
    return watermark;
  }

  /** The reader's count towards a limit, which one of its splits carries through a checkpoint. */
  public long recordsEmitted() {
    return recordsEmitted;
  }

  public SegmentSplit at(RowOffset newPosition, long newWatermark) {
    return new SegmentSplit(segment, rangeStart, newPosition, waitingFor, end, newWatermark, 0);
  }

  public SegmentSplit withRecordsEmitted(long records) {
    return new SegmentSplit(segment, rangeStart, position, waitingFor, end, watermark, records);
  }

  /**
   * Returns a split that ends at its current position, for a last segment that was sealed or
   * removed before its end offset.
   */
  public SegmentSplit endedHere() {
    return new SegmentSplit(segment, position, waitingFor, Map.of(segment.id(), position))
        .inRangeFrom(rangeStart);
  }

  /** Returns the split for one successor, once this segment is finished. */
  public SegmentSplit successor(long id, Set<Long> predecessors) {
    Set<Long> others = new TreeSet<>(predecessors);
    others.remove(segment.id());
    return new SegmentSplit(new SegmentId(segment.stream(), id), RowOffset.START, others, end)
        .at(RowOffset.START, watermark);
  }

  /** Merges the splits that two predecessors created for the same segment. */
  public SegmentSplit mergedWith(SegmentSplit other) {
    if (!splitId().equals(other.splitId())) {
      throw new IllegalArgumentException("Split " + other + " is not part of " + this + ".");
    }
    TreeSet<Long> stillWaiting = new TreeSet<>(waitingFor);
    stillWaiting.retainAll(other.waitingFor);
    return new SegmentSplit(
        segment,
        rangeStart,
        RowOffset.max(position, other.position),
        stillWaiting,
        end,
        Math.min(watermark, other.watermark),
        0);
  }

  /**
   * Returns one position for each segment: the earliest that any of its splits has not read yet.
   */
  public static Map<SegmentId, RowOffset> positionsOf(Collection<SegmentSplit> splits) {
    return splits.stream()
        .collect(Collectors.toMap(SegmentSplit::splitId, split -> split, SegmentSplit::mergedWith))
        .values()
        .stream()
        .collect(Collectors.toMap(SegmentSplit::segment, SegmentSplit::position, RowOffset::min));
  }

  @Override
  public String splitId() {
    return segment + (rangeStart == 0 ? "" : "+" + rangeStart);
  }

  @Override
  public String toString() {
    return segment
        + "@"
        + position
        + (waitingFor.isEmpty() ? "" : " after " + waitingFor)
        + (end.isEmpty() ? "" : " until " + end);
  }
}
