package dev.flinkpravega.source.read;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.read.Bisection;
import dev.flinkpravega.client.read.SegmentFeed;
import dev.flinkpravega.client.read.SegmentStores;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.client.stream.Streams;
import dev.flinkpravega.client.watermark.PravegaWatermark;
import dev.flinkpravega.source.scan.SplitCursor;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.apache.flink.api.common.eventtime.Watermark;
import org.jspecify.annotations.Nullable;

/**
 * Emits, for the segments of one stream, the watermarks that Pravega computed from the times that
 * writers reported.
 */
final class PravegaWatermarkReader implements AutoCloseable {
  private static final int CHUNK_BYTES = 64 << 10;
  // Limits the read-ahead. It counts segment positions, since one watermark may have thousands.
  private static final int POSITIONS_AHEAD = 50_000;

  private final PravegaConnection connection;
  private final SegmentStores stores;
  private final StreamName stream;
  private final CompletableFuture<Optional<SegmentId>> segment;
  private final Deque<PravegaWatermark> watermarks = new ArrayDeque<>();
  private final Map<SegmentId, Question> questions = new HashMap<>();
  private int positions;
  private @Nullable Bisection start;
  private @Nullable SegmentFeed feed;

  PravegaWatermarkReader(PravegaConnection connection, SegmentStores stores, StreamName stream) {
    this.connection = connection;
    this.stores = stores;
    this.stream = stream;
    segment = PravegaWatermark.segmentOf(connection, stream);
  }

  /** Never blocks. */
  <T> void advance(Collection<SplitCursor<SegmentOutput<T>>> cursors) {
    if (feed == null) {
      open(cursors);
    }
    fetch();
    Map<SegmentId, Question> asked = new HashMap<>(questions);
    questions.clear();
    long passedByAll = Long.MAX_VALUE;
    for (SplitCursor<SegmentOutput<T>> cursor : cursors) {
      long time = timeAt(cursor.segment(), cursor.offset(), asked.get(cursor.segment()));
      if (time > cursor.output().watermark()) {
        cursor.output().emitWatermark(new Watermark(time));
      }
      passedByAll = Math.min(passedByAll, time);
    }
    // The last watermark that all have passed is kept, for segments that are opened later.
    while (!watermarks.isEmpty() && watermarks.getFirst().lowestTime() < passedByAll) {
      positions -= weight(watermarks.removeFirst());
    }
  }

  /**
   * Returns the time that the segment has reached at this offset. If a watermark does not show
   * whether the segment lies before or after it, the segment lies after it if it has no successors.
   * Pravega is asked for those only after the watermark has been read, so that a scaling in between
   * cannot give a wrong answer.
   */
  private long timeAt(SegmentId id, long offset, @Nullable Question earlier) {
    long time = Long.MIN_VALUE;
    long timeIfLast = Long.MIN_VALUE;
    for (PravegaWatermark watermark : watermarks) {
      if (watermark.isPassedAt(id.id(), offset)) {
        time = watermark.lowestTime();
      } else if (watermark.leavesOpen(id.id())) {
        timeIfLast = watermark.lowestTime();
      } else {
        break;
      }
    }
    if (timeIfLast <= time) {
      return time;
    }
    boolean last =
        earlier != null
            && earlier.successors.isDone()
            && connection.await("follow segment " + id, earlier.successors).isEmpty();
    questions.put(
        id,
        earlier == null || (last && earlier.time < timeIfLast)
            ? new Question(timeIfLast, new Streams(connection).successors(id))
            : earlier);
    return last && earlier != null ? Math.max(time, earlier.time) : time;
  }

  /**
   * Starts reading near the last watermark that all cursors have passed, so that a long history
   * before it is not read.
   */
  private <T> void open(Collection<SplitCursor<SegmentOutput<T>>> cursors) {
    String action = "find the watermarks of stream '" + stream + "'";
    SegmentId id = segment.isDone() ? connection.await(action, segment).orElse(null) : null;
    if (id != null && start == null) {
      Map<Long, Long> offsets = new HashMap<>();
      cursors.forEach(cursor -> offsets.merge(cursor.segment().id(), cursor.offset(), Math::min));
      Predicate<PravegaWatermark> passed =
          watermark ->
              offsets.entrySet().stream()
                  .allMatch(at -> watermark.isPassedAt(at.getKey(), at.getValue()));
      start = new Bisection(stores, id, bytes -> PravegaWatermark.findIn(bytes, stream, passed));
    } else if (id != null && start != null && start.offset().isDone()) {
      feed =
          stores.read(
              id,
              connection.await(action, start.offset()),
              Long.MAX_VALUE,
              () -> CHUNK_BYTES,
              () -> {});
    }
  }

  private void fetch() {
    while (feed != null && positions < POSITIONS_AHEAD) {
      if (!feed.refill()) {
        if (feed.state() == SegmentFeed.State.TRUNCATED) {
          feed.skipTruncated();
        }
        return;
      }
      for (byte[] event = feed.next(); event != null; event = feed.next()) {
        watermarks.addLast(PravegaWatermark.parse(stream, event));
        positions += weight(watermarks.getLast());
      }
    }
  }

  private static int weight(PravegaWatermark watermark) {
    return 1 + watermark.cut().offsets().size();
  }

  @Override
  public void close() {
    if (start != null) {
      start.close();
    }
    if (feed != null) {
      feed.close();
    }
  }

  /** A lookup of a segment's successors. If it has none, the segment has passed {@code time}. */
  private static final class Question {
    final long time;
    final CompletableFuture<Map<Long, Set<Long>>> successors;

    Question(long time, CompletableFuture<Map<Long, Set<Long>>> successors) {
      this.time = time;
      this.successors = successors;
    }
  }
}
