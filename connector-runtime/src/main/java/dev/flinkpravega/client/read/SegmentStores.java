package dev.flinkpravega.client.read;

import com.google.common.collect.MapMaker;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.stream.SegmentId;
import io.pravega.client.security.auth.DelegationTokenProvider;
import io.pravega.client.security.auth.DelegationTokenProviderFactory;
import io.pravega.shared.security.auth.AccessOperation;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntSupplier;
import org.apache.flink.annotation.Internal;

/** Opens segments for reading, with one access token per stream in use. Thread-safe. */
@Internal
public final class SegmentStores {
  private final PravegaConnection connection;
  private final Map<StreamName, DelegationTokenProvider> tokens =
      new MapMaker().weakValues().makeMap();

  public SegmentStores(PravegaConnection connection) {
    this.connection = connection;
  }

  /**
   * Starts to read a segment's events.
   *
   * @param end the offset to stop at, or {@code Long.MAX_VALUE}
   * @param chunkBytes how much to ask for at a time; a feed holds at most two chunks
   * @param onReply called from any thread when {@link SegmentFeed#refill()} has something to do
   */
  public SegmentFeed read(
      SegmentId segment, long offset, long end, IntSupplier chunkBytes, Runnable onReply) {
    return read(segment, offset, end, Gaps.NONE, chunkBytes, new EventRoom(0), onReply);
  }

  /**
   * Starts to read one of several segments that one thread reads in turns. Each feed needs its own
   * callback.
   */
  public SegmentFeed read(
      SegmentId segment,
      long offset,
      long end,
      Gaps gaps,
      IntSupplier chunkBytes,
      EventRoom room,
      Runnable onReply) {
    return new SegmentFeed(connection, open(segment), room, offset, end, gaps, chunkBytes, onReply);
  }

  /** The offset after a segment's last event; -1 if truncation has removed the whole segment. */
  public CompletableFuture<Long> length(SegmentId segment) {
    SegmentChannel channel = open(segment);
    return channel
        .probe()
        .thenApply(exists -> channel.length())
        .whenComplete((length, failure) -> channel.close());
  }

  SegmentChannel open(SegmentId segment) {
    DelegationTokenProvider token =
        tokens.computeIfAbsent(
            segment.stream(),
            stream ->
                DelegationTokenProviderFactory.create(
                    connection.controller(), stream.scope(), stream.name(), AccessOperation.READ));
    return new SegmentChannel(connection, segment, token);
  }
}
