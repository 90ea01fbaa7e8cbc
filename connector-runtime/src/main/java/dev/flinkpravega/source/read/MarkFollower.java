package dev.flinkpravega.source.read;

import dev.flinkpravega.client.PravegaConnection;
import dev.flinkpravega.client.SegmentFeed;
import dev.flinkpravega.client.SegmentId;
import dev.flinkpravega.client.SegmentStores;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.TimeMark;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.common.eventtime.Watermark;
import org.jspecify.annotations.Nullable;

/** Gives the segments of one stream the watermarks that Pravega made from its writers' notes. */
final class MarkFollower implements AutoCloseable {
  private static final int CHUNK_BYTES = 64 << 10;
  private static final int MARKS_AHEAD = 10_000;

  private final PravegaConnection connection;
  private final SegmentStores stores;
  private final StreamName stream;
  private final CompletableFuture<Optional<SegmentId>> segment;
  private final Deque<TimeMark> marks = new ArrayDeque<>();
  private @Nullable SegmentFeed feed;

  MarkFollower(PravegaConnection connection, SegmentStores stores, StreamName stream) {
    this.connection = connection;
    this.stores = stores;
    this.stream = stream;
    segment = TimeMark.segmentOf(connection, stream);
  }

  /** Never blocks. */
  <T> void advance(Collection<Cursor<T>> cursors) {
    fetch();
    long passedByAll = Long.MAX_VALUE;
    for (Cursor<T> cursor : cursors) {
      long time = Long.MIN_VALUE;
      for (TimeMark mark : marks) {
        if (!mark.isPassedAt(cursor.split.segment().id(), cursor.feed.offset())) {
          break;
        }
        time = mark.lowestTime();
      }
      if (time > cursor.output.watermark()) {
        cursor.output.emitWatermark(new Watermark(time));
      }
      passedByAll = Math.min(passedByAll, time);
    }
    // The last one passed stays, for segments that are yet to come.
    while (!marks.isEmpty() && marks.getFirst().lowestTime() < passedByAll) {
      marks.removeFirst();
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
    while (feed != null && marks.size() < MARKS_AHEAD) {
      if (!feed.refill()) {
        if (feed.state() == SegmentFeed.State.TRUNCATED) {
          feed.skipTruncated();
        }
        return;
      }
      for (byte[] event = feed.next(); event != null; event = feed.next()) {
        marks.addLast(TimeMark.parse(stream, event));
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
