package dev.flinkpravega.client;

import io.pravega.shared.watermarks.Watermark;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.annotation.Internal;

/** One of Pravega's watermarks: how far the writers had got when they had noted certain times. */
@Internal
public final class TimeMark {
  private final long lowestTime;
  private final long highestTime;
  private final Cut cut;

  private TimeMark(long lowestTime, long highestTime, Cut cut) {
    this.lowestTime = lowestTime;
    this.highestTime = highestTime;
    this.cut = cut;
  }

  /** The segment whose events are a stream's watermarks; empty if there is none. */
  public static CompletableFuture<Optional<SegmentId>> segmentOf(
      PravegaConnection connection, StreamName stream) {
    StreamName marks = stream.markStream();
    return connection
        .requestAsync(
            "find the watermarks of stream '" + stream + "'",
            () -> connection.controller().getSegmentsAtTime(marks.toPravega(), 0))
        .thenApply(
            head ->
                head.keySet().stream().findAny().map(s -> new SegmentId(marks, s.getSegmentId())));
  }

  public static TimeMark parse(StreamName stream, byte[] event) {
    Watermark mark = Watermark.fromByteBuf(ByteBuffer.wrap(event));
    Map<Long, Long> offsets = new HashMap<>();
    // A writer gives -1 for a segment that it has not written to.
    mark.getStreamCut().forEach((s, offset) -> offsets.put(s.getSegmentId(), Math.max(0, offset)));
    return new TimeMark(
        mark.getLowerTimeBound(), mark.getUpperTimeBound(), new Cut(stream, offsets));
  }

  /** Every active writer had noted at least this time. */
  public long lowestTime() {
    return lowestTime;
  }

  /** No writer had noted a later time. */
  public long highestTime() {
    return highestTime;
  }

  public Cut cut() {
    return cut;
  }

  /** Whether a position surely lies at or after this mark, for the keys of its segment. */
  public boolean isPassedAt(long segment, long offset) {
    SortedMap<Long, Long> offsets = cut.offsets();
    Long marked = offsets.get(segment);
    return marked != null ? offset >= marked : !offsets.isEmpty() && segment > offsets.lastKey();
  }
}
