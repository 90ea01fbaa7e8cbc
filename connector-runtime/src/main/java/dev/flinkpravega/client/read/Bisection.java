package dev.flinkpravega.client.read;

import com.google.common.primitives.Bytes;
import dev.flinkpravega.client.stream.SegmentId;
import java.util.concurrent.CompletableFuture;
import java.util.function.ToIntFunction;
import org.apache.flink.annotation.Internal;

/** Finds a place in a segment whose events are in order, without reading all before it. */
@Internal
public final class Bisection implements AutoCloseable {
  private static final int SAMPLE_BYTES = 128 << 10;

  private final SegmentChannel channel;
  private final ToIntFunction<byte[]> earlyEvent;
  private final CompletableFuture<Long> offset;

  /**
   * @param earlyEvent is given bytes from anywhere in the segment, on any thread. It returns where
   *     in them an event begins that lies at or before the place, or -1.
   */
  public Bisection(SegmentStores stores, SegmentId segment, ToIntFunction<byte[]> earlyEvent) {
    this.earlyEvent = earlyEvent;
    channel = stores.open(segment);
    offset = channel.probe().thenCompose(exists -> narrow(0, channel.length()));
  }

  /** Where an event begins, at the place or a little before it. */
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

  /** A store may give fewer bytes than it is asked for. */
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
