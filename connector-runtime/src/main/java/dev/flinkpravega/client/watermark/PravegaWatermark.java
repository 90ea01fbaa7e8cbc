package dev.flinkpravega.client.watermark;

import dev.flinkpravega.client.DeniedException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.Failures;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.read.EventFrames;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.SegmentId;
import io.pravega.shared.watermarks.Watermark;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Predicate;
import org.apache.flink.annotation.Internal;

/**
 * A Pravega watermark: the stream cut that the writers had reached when they reported certain
 * times.
 */
@Internal
public final class PravegaWatermark {
  private static final byte[] PREAMBLE = {0, 0, 1, 0};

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
        .exceptionally(
            failure -> {
              if (Failures.has(failure, DeniedException.class)) {
                throw new DeniedException(
                    String.format(
                        "Could not read the watermarks of stream '%s': permission denied. Pravega keeps them in"
                            + " stream '%s'; grant this user READ on that too.",
                        stream, watermarks),
                    null);
              }
              throw new CompletionException(failure);
            })
        .thenApply(
            head ->
                head.keySet().stream()
                    .findAny()
                    .map(s -> new SegmentId(watermarks, s.getSegmentId())));
  }

  public static PravegaWatermark parse(StreamName stream, byte[] event) {
    Watermark watermark = Watermark.fromByteBuf(ByteBuffer.wrap(event));
    Map<Long, Long> offsets = new HashMap<>();
    // A writer reports -1 for a segment that it has not written to.
    watermark
        .getStreamCut()
        .forEach((s, offset) -> offsets.put(s.getSegmentId(), Math.max(0, offset)));
    return new PravegaWatermark(
        watermark.getLowerTimeBound(), watermark.getUpperTimeBound(), new Cut(stream, offsets));
  }

  /**
   * Finds the first whole watermark in bytes from anywhere in the watermark segment. Returns its
   * index if it meets the condition, and otherwise -1.
   */
  public static int findIn(byte[] bytes, StreamName stream, Predicate<PravegaWatermark> condition) {
    ByteBuffer buffer = ByteBuffer.wrap(bytes);
    for (int at = 0, body = EventFrames.HEADER;
        body + PREAMBLE.length + Integer.BYTES <= bytes.length;
        at++, body++) {
      // Match an event's header, then the serializer's preamble, then the length of the rest.
      long length = buffer.getLong(at);
      int afterPreamble = body + PREAMBLE.length;
      if (length > 0
          && length <= bytes.length - body
          && Arrays.equals(bytes, body, afterPreamble, PREAMBLE, 0, PREAMBLE.length)
          && buffer.getInt(afterPreamble) == length - PREAMBLE.length - Integer.BYTES) {
        return condition.test(parse(stream, Arrays.copyOfRange(bytes, body, body + (int) length)))
            ? at
            : -1;
      }
    }
    return -1;
  }

  /** Every active writer had reported at least this time. */
  public long lowestTime() {
    return lowestTime;
  }

  /** No writer had reported a later time. */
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

  /**
   * Whether the cut alone cannot tell if the segment comes before or after it. A writer that has
   * had no events for some keys keeps reporting their old segment, together with newer segments for
   * other keys.
   */
  public boolean leavesOpen(long segment) {
    SortedMap<Long, Long> offsets = cut.offsets();
    return !offsets.isEmpty()
        && !offsets.containsKey(segment)
        && offsets.firstKey() < segment
        && segment < offsets.lastKey();
  }
}
