package dev.flinkpravega.source.read;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.read.SegmentFeed;
import dev.flinkpravega.client.read.SegmentStores;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.client.watermark.PravegaWatermark;
import dev.flinkpravega.source.scan.SplitCursor;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.common.eventtime.Watermark;
import org.jspecify.annotations.Nullable;

/** Gives the segments of one stream the watermarks that Pravega made from its writers' notes. */
final class PravegaWatermarkReader implements AutoCloseable {
  private static final int CHUNK_BYTES = 64 << 10;
  private static final int WATERMARKS_AHEAD = 10_000;

  private final PravegaConnection connection;
  private final SegmentStores stores;
  private final StreamName stream;
  private final CompletableFuture<Optional<SegmentId>> segment;
  private final Deque<PravegaWatermark> watermarks = new ArrayDeque<>();
  private @Nullable SegmentFeed feed;

  PravegaWatermarkReader(PravegaConnection connection, SegmentStores stores, StreamName stream) {
    this.connection = connection;
    this.stores = stores;
    this.stream = stream;
    segment = PravegaWatermark.segmentOf(connection, stream);
  }

  /** Never blocks. */
  <T> void advance(Collection<SplitCursor<SegmentOutput<T>>> cursors) {
    fetch();
    long passedByAll = Long.MAX_VALUE;
    for (SplitCursor<SegmentOutput<T>> cursor : cursors) {
      long time = Long.MIN_VALUE;
      for (PravegaWatermark watermark : watermarks) {
        if (!watermark.isPassedAt(cursor.segment().id(), cursor.feed().offset())) {
          break;
        }
        time = watermark.lowestTime();
      }
      if (time > cursor.output().watermark()) {
        cursor.output().emitWatermark(new Watermark(time));
      }
      passedByAll = Math.min(passedByAll, time);
    }
    // The last one passed stays, for segments that are yet to come.
    while (!watermarks.isEmpty() && watermarks.getFirst().lowestTime() < passedByAll) {
      watermarks.removeFirst();
    }
  }

  private void fetch() {
    if (feed == null && segment.isDone()) {
      feed =
          connection
              .await("find the watermarks of stream '" + stream + "'", segment)
              .map(id -> stores.read(id, 0, Long.MAX_VALUE, () -> CHUNK_BYTES, () -> {}))
              .orElse(null);
    }
    while (feed != null && watermarks.size() < WATERMARKS_AHEAD) {
      if (!feed.refill()) {
        if (feed.state() == SegmentFeed.State.TRUNCATED) {
          feed.skipTruncated();
        }
        return;
      }
      for (byte[] event = feed.next(); event != null; event = feed.next()) {
        watermarks.addLast(PravegaWatermark.parse(stream, event));
      }
    }
  }

  @Override
  public void close() {
    if (feed != null) {
      feed.close();
    }
  }
}
