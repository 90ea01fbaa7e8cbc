package dev.flinkpravega.client.read;

import com.google.common.collect.Maps;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.SegmentId;
import io.pravega.client.segment.impl.Segment;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.annotation.Internal;

/**
 * Polls a stream's tail. It keeps a channel to each segment, so it asks the controller nothing more
 * until a segment is sealed. Thread-safe.
 */
@Internal
public final class SegmentLengths implements AutoCloseable {
  private final PravegaConnection connection;
  private final SegmentStores stores;
  private final StreamName stream;
  private Map<Segment, SegmentChannel> channels = Map.of();
  private boolean closed;

  public SegmentLengths(PravegaConnection connection, StreamName stream) {
    this.connection = connection;
    this.stream = stream;
    stores = new SegmentStores(connection);
  }

  public CompletableFuture<Cut> cut() {
    return tail().thenApply(lengths -> Cut.of(stream, lengths));
  }

  public CompletableFuture<Map<Segment, Long>> tail() {
    Map<Segment, SegmentChannel> known = known();
    return areOpen(known)
        .thenCompose(
            open -> open ? CompletableFuture.completedFuture(lengths(known)) : ofCurrentSegments());
  }

  private synchronized Map<Segment, SegmentChannel> known() {
    return channels;
  }

  /** Updates the segments' lengths, and returns whether all of them are still open. */
  private static CompletableFuture<Boolean> areOpen(Map<Segment, SegmentChannel> segments) {
    CompletableFuture<Boolean> all = CompletableFuture.completedFuture(!segments.isEmpty());
    for (SegmentChannel channel : segments.values()) {
      all =
          all.thenCombine(
              channel.probe(), (others, exists) -> others && exists && !channel.isSealed());
    }
    return all;
  }

  private static Map<Segment, Long> lengths(Map<Segment, SegmentChannel> segments) {
    return Map.copyOf(Maps.transformValues(segments, SegmentChannel::length));
  }

  private CompletableFuture<Map<Segment, Long>> ofCurrentSegments() {
    return connection
        .requestAsync(
            "find the end of stream '" + stream + "'",
            () -> connection.controller().getCurrentSegments(stream.scope(), stream.name()))
        .thenApply(current -> keepOnly(current.getSegments()))
        .thenCompose(open -> areOpen(open).thenApply(measured -> lengths(open)));
  }

  private synchronized Map<Segment, SegmentChannel> keepOnly(Collection<Segment> segments) {
    Map<Segment, SegmentChannel> before = new HashMap<>(channels);
    channels = new HashMap<>();
    for (Segment segment : closed ? List.<Segment>of() : segments) {
      SegmentChannel known = before.remove(segment);
      channels.put(segment, known == null ? stores.open(SegmentId.of(segment)) : known);
    }
    before.values().forEach(SegmentChannel::close);
    return channels;
  }

  @Override
  public synchronized void close() {
    closed = true;
    keepOnly(List.of());
  }
}
