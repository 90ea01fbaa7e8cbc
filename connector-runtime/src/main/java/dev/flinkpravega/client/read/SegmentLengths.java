package dev.flinkpravega.client.read;

import com.google.common.collect.Maps;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.stream.SegmentId;
import io.pravega.client.segment.impl.Segment;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.annotation.Internal;

/**
 * Finds a stream's tail again and again. It keeps its way to each segment, so a look costs the
 * controller one call however many segments there are. Thread-safe.
 */
@Internal
public final class SegmentLengths {
  private final PravegaConnection connection;
  private final SegmentStores stores;
  private final StreamName stream;
  private Map<Segment, SegmentChannel> channels = Map.of();

  public SegmentLengths(PravegaConnection connection, StreamName stream) {
    this.connection = connection;
    this.stream = stream;
    stores = new SegmentStores(connection);
  }

  public CompletableFuture<Map<Segment, Long>> tail() {
    return connection
        .requestAsync(
            "find the end of stream '" + stream + "'",
            () -> connection.controller().getCurrentSegments(stream.scope(), stream.name()))
        .thenApply(current -> keepOnly(current.getSegments()))
        .thenCompose(
            open ->
                CompletableFuture.allOf(
                        open.values().stream()
                            .map(SegmentChannel::probe)
                            .toArray(CompletableFuture<?>[]::new))
                    .thenApply(
                        done -> Map.copyOf(Maps.transformValues(open, SegmentChannel::length))));
  }

  private synchronized Map<Segment, SegmentChannel> keepOnly(Collection<Segment> segments) {
    Map<Segment, SegmentChannel> before = new HashMap<>(channels);
    channels = new HashMap<>();
    for (Segment segment : segments) {
      SegmentChannel known = before.remove(segment);
      channels.put(segment, known == null ? stores.open(SegmentId.of(segment)) : known);
    }
    before.values().forEach(SegmentChannel::close);
    return channels;
  }
}
