package dev.flinkpravega.client.stream;

import dev.flinkpravega.client.StreamName;
import io.pravega.client.segment.impl.Segment;
import io.pravega.client.stream.StreamCut;
import io.pravega.client.stream.impl.StreamCutImpl;
import java.io.Serializable;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.SortedMap;
import java.util.TreeMap;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * A stream cut: a position in one stream, as byte offsets by segment id. After it lie these
 * segments from their offsets on, and all their successors. A cut without segments is the end of a
 * sealed stream.
 *
 * <p>This is more general than Pravega's {@code StreamCut}, whose segments must not overlap. A cut
 * taken in the middle of a merge holds the merged segment at offset 0 beside its unfinished
 * predecessors. A cut may also lie {@linkplain RowOffset inside events}. Pravega gets only its
 * offsets, which then point to the starts of those events.
 */
@Internal
public final class Cut implements Serializable {
  /** The offset of a segment that has been read to its seal. */
  public static final long SEALED = -1;

  private static final long serialVersionUID = 1L;

  private final StreamName stream;
  private final TreeMap<Long, Long> offsets;
  private final TreeMap<Long, Long> packedRows;

  public Cut(StreamName stream, Map<Long, Long> offsets) {
    this(stream, offsets, Map.of());
  }

  private Cut(StreamName stream, Map<Long, Long> offsets, Map<Long, Long> packedRows) {
    this.stream = stream;
    this.offsets = new TreeMap<>(offsets);
    this.packedRows = new TreeMap<>(packedRows);
  }

  public static Cut at(StreamName stream, Map<Long, RowOffset> positions) {
    return new Cut(stream, RowOffset.offsetsOf(positions), RowOffset.packedRowsOf(positions));
  }

  /** Parses the result of {@code StreamCut.asText()}. */
  public static Cut parse(String text) {
    try {
      StreamCutImpl cut = (StreamCutImpl) StreamCutImpl.from(text);
      return of(
          StreamName.of(cut.getStream().getScope(), cut.getStream().getStreamName()),
          cut.getPositions());
    } catch (Exception e) { // The client throws IOException without declaring it.
      throw new IllegalArgumentException(
          "'"
              + text
              + "' is not a stream cut. Expected the base64 text that StreamCut.asText() or"
              + " sys.describe_stream gives, which begins with 'H4sI'. For 'earliest' or 'latest',"
              + " set 'scan.startup.mode' or 'scan.bounded.mode' instead.");
    }
  }

  public static Cut of(StreamName stream, Map<Segment, Long> positions) {
    Map<Long, Long> offsets = new HashMap<>();
    positions.forEach((segment, offset) -> offsets.put(segment.getSegmentId(), offset));
    return new Cut(stream, offsets);
  }

  public StreamName stream() {
    return stream;
  }

  public SortedMap<Long, Long> offsets() {
    return Collections.unmodifiableSortedMap(offsets);
  }

  /** The offsets, each with its row. */
  public Map<Long, RowOffset> positions() {
    return RowOffset.unpack(offsets, packedRows);
  }

  public boolean isInsideEvents() {
    return !packedRows.isEmpty();
  }

  /** Counts the rows before this cut in the events that it lies inside. */
  public long rowsAfterOffsets() {
    return positions().values().stream().mapToLong(RowOffset::row).sum();
  }

  /**
   * Whether any event or scaling lies before this cut. The high half of a segment id is its epoch.
   */
  public boolean isPastOrigin() {
    return isInsideEvents()
        || offsets.entrySet().stream()
            .anyMatch(at -> at.getValue() != 0 || at.getKey() >>> Integer.SIZE != 0);
  }

  /**
   * Returns how many bytes of a segment lie before this cut, which must have been the stream's
   * tail. That is {@code Long.MAX_VALUE} for a segment that was sealed by then, and 0 for one
   * created later.
   */
  public long offsetIn(long segment) {
    boolean existed =
        offsets.isEmpty() || segment >>> Integer.SIZE <= offsets.lastKey() >>> Integer.SIZE;
    return offsets.getOrDefault(segment, existed ? Long.MAX_VALUE : 0);
  }

  /** The bytes between two tails, with event headers; empty if the stream scaled in between. */
  public OptionalLong bytesUntil(Cut later) {
    return hasSegmentsOf(later)
        ? OptionalLong.of(
            offsets.keySet().stream().mapToLong(id -> later.offsetIn(id) - offsetIn(id)).sum())
        : OptionalLong.empty();
  }

  /** Whether the two can be compared by their offsets alone. */
  boolean hasSegmentsOf(Cut other) {
    return offsets.keySet().equals(other.offsets.keySet())
        && !offsets.containsValue(SEALED)
        && !other.offsets.containsValue(SEALED);
  }

  public String asText() {
    return toPravega().asText();
  }

  public StreamCut toPravega() {
    Map<Segment, Long> positions = new HashMap<>();
    offsets.forEach((id, offset) -> positions.put(new SegmentId(stream, id).toPravega(), offset));
    return new StreamCutImpl(stream.toPravega(), positions);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Cut
        && stream.equals(((Cut) other).stream)
        && offsets.equals(((Cut) other).offsets)
        && packedRows.equals(((Cut) other).packedRows);
  }

  @Override
  public int hashCode() {
    return Objects.hash(stream, offsets, packedRows);
  }

  @Override
  public String toString() {
    return stream + " " + new TreeMap<>(positions());
  }
}
