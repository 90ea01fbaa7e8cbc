package dev.flinkpravega.client.read;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.stream.SegmentId;
import io.pravega.client.security.auth.DelegationTokenProvider;
import io.pravega.client.security.auth.DelegationTokenProviderFactory;
import io.pravega.shared.security.auth.AccessOperation;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntSupplier;
import org.apache.flink.annotation.Internal;

/** Opens segments for reading, with one access token per stream. Thread-safe. */
@Internal
public final class SegmentStores {
  private final PravegaConnection connection;
  private final Map<StreamName, DelegationTokenProvider> tokens = new ConcurrentHashMap<>();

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
    DelegationTokenProvider token =
        tokens.computeIfAbsent(
            segment.stream(),
            stream ->
                DelegationTokenProviderFactory.create(
                    connection.controller(), stream.scope(), stream.name(), AccessOperation.READ));
    SegmentChannel channel = new SegmentChannel(connection, segment, token);
    return new SegmentFeed(connection, channel, offset, end, chunkBytes, onReply);
  }
}
