package dev.flinkpravega.client.read;

import com.google.common.primitives.Bytes;
import dev.flinkpravega.client.stream.SegmentId;
import java.util.concurrent.CompletableFuture;
import java.util.function.ToIntFunction;
import org.apache.flink.annotation.Internal;

/** Finds a position in a segment whose events are ordered, by binary search. */
@Internal
public final class Bisection implements AutoCloseable {
  private static final int SAMPLE_BYTES = 128 << 10;

  private final SegmentChannel channel;
  private final ToIntFunction<byte[]> earlyEvent;
  private final CompletableFuture<Long> offset;

  /**
   * @param earlyEvent receives bytes from anywhere in the segment, on any thread. It returns the
   *     index in them of an event that begins at or before the wanted position, or -1.
   */
  public Bisection(SegmentStores stores, SegmentId segment, ToIntFunction<byte[]> earlyEvent) {
    this.earlyEvent = earlyEvent;
    channel = stores.open(segment);
    offset = channel.probe().thenCompose(exists -> narrow(0, channel.length()));
  }

  /** Returns the offset of an event at the wanted position or a little before it. */
  public CompletableFuture<Long> offset() {
    return offset;
  }

  private CompletableFuture<Long> narrow(long low, long high) {
    if (high - low <= 2L * SAMPLE_BYTES) {
      channel.close();
      return CompletableFuture.completedFuture(low);
    }
    long middle = (low + high) >>> 1;
    return sample(middle, new byte[0])
        .thenCompose(
            bytes -> {
              int found = earlyEvent.applyAsInt(bytes);
              return found < 0 ? narrow(low, middle) : narrow(middle + found, high);
            });
  }

  /** Reads a sample, in several requests if the store returns fewer bytes than it was asked for. */
  private CompletableFuture<byte[]> sample(long from, byte[] soFar) {
    return channel
        .read(from + soFar.length, SAMPLE_BYTES - soFar.length)
        .thenCompose(
            chunk -> {
              byte[] bytes = Bytes.concat(soFar, chunk.bytes);
              return chunk.bytes.length == 0 || bytes.length == SAMPLE_BYTES
                  ? CompletableFuture.completedFuture(bytes)
                  : sample(from, bytes);
            });
  }

  @Override
  public void close() {
    channel.close();
  }
}
