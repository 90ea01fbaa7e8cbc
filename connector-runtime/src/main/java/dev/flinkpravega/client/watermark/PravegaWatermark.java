package dev.flinkpravega.client.watermark;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.SegmentId;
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
public final class PravegaWatermark {
  private final long lowestTime;
  private final long highestTime;
  private final Cut cut;

  private PravegaWatermark(long lowestTime, long highestTime, Cut cut) {
    this.lowestTime = lowestTime;
    this.highestTime = highestTime;
    this.cut = cut;
  }

  /** The segment whose events are a stream's watermarks; empty if there is none. */
  public static CompletableFuture<Optional<SegmentId>> segmentOf(
      PravegaConnection connection, StreamName stream) {
    StreamName watermarks = stream.watermarkStream();
    return connection
        .requestAsync(
            "find the watermarks of stream '" + stream + "'",
            () -> connection.controller().getSegmentsAtTime(watermarks.toPravega(), 0))
        .thenApply(
            head ->
                head.keySet().stream()
                    .findAny()
                    .map(s -> new SegmentId(watermarks, s.getSegmentId())));
  }

  public static PravegaWatermark parse(StreamName stream, byte[] event) {
    Watermark watermark = Watermark.fromByteBuf(ByteBuffer.wrap(event));
    Map<Long, Long> offsets = new HashMap<>();
    // A writer gives -1 for a segment that it has not written to.
    watermark
        .getStreamCut()
        .forEach((s, offset) -> offsets.put(s.getSegmentId(), Math.max(0, offset)));
    return new PravegaWatermark(
        watermark.getLowerTimeBound(), watermark.getUpperTimeBound(), new Cut(stream, offsets));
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

  /** Whether a position surely lies at or after this watermark, for the keys of its segment. */
  public boolean isPassedAt(long segment, long offset) {
    SortedMap<Long, Long> offsets = cut.offsets();
    Long offsetThen = offsets.get(segment);
    return offsetThen != null
        ? offset >= offsetThen
        : !offsets.isEmpty() && segment > offsets.lastKey();
  }
}
