package dev.flinkpravega.source.scan;

import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.read.EventRoom;
import dev.flinkpravega.client.read.Gaps;
import dev.flinkpravega.client.read.SegmentFeed;
import dev.flinkpravega.client.read.SegmentStores;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.client.stream.Streams;
import dev.flinkpravega.source.Event;
import dev.flinkpravega.source.split.SegmentSplit;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * Reads splits, and follows each finished segment to its successors in an order that keeps each
 * key's events in sequence. It holds the splits that are being read, are waiting, have ended, or
 * are moving to another reader. It needs no Flink job, has no thread, and never waits for Pravega.
 *
 * <p>Only one thread may use it. A reply from a segment store only puts the split's cursor in a
 * queue for {@link #advance}, so a position is always that of the last event returned. A caller
 * that stops inside that event must tell its {@link SplitCursor}, and must not ask for another
 * event meanwhile.
 */
@Internal
public final class StreamScanner<O extends StreamScanner.Output> implements AutoCloseable {
  private static final int SMALLEST_CHUNK = 4 << 10;
  private static final int LARGEST_CHUNK = 480 << 10;

  /** Where one split's events go. */
  public interface Output {
    /** Returns the split's watermark, which its successors inherit. */
    long watermark();

    /** No more rows will come. The offset is {@link SplitCursor#reached}. */
    void flush(long offset);
  }

  /** The callbacks of the code that uses the scanner. */
  public interface Listener<O> {
    O opened(SegmentSplit split);

    /** Returns the byte ranges to skip in a split that is being opened. */
    default Gaps gapsIn(SegmentSplit split, O output) {
      return Gaps.NONE;
    }

    /** The split has ended or gone to another reader. */
    void closed(String splitId);

    /** Handles truncated events. It must throw or call {@link SegmentFeed#skipTruncated}. */
    void truncated(SegmentId segment, SegmentFeed feed);

    /** Signals that {@link #advance} has work to do. May be called from any thread. */
    void ready();
  }

  /** The result of {@link #advance}. */
  public enum Progress {
    /** {@link #next} has events to give. */
    EVENTS,
    /** Splits have ended, and others may have been opened. */
    SPLITS_CHANGED,
    /** There is nothing to do until {@link Listener#ready} is called. */
    NONE
  }

  private final PravegaConnection connection;
  private final SegmentStores stores;
  private final int bufferBytes;
  private final EventRoom room;
  private final Listener<O> listener;
  private final Map<String, SplitCursor<O>> reading = new ConcurrentHashMap<>();
  private final Map<String, SegmentSplit> resting = new HashMap<>();
  private final List<SegmentSplit> released = new ArrayList<>();
  private final Queue<SplitCursor<O>> ready = new ConcurrentLinkedQueue<>();
  private @Nullable SplitCursor<O> current;

  /** The splits share {@code bufferBytes} for reading ahead, and as much again for large events. */
  public StreamScanner(PravegaConnection connection, int bufferBytes, Listener<O> listener) {
    this.connection = connection;
    this.bufferBytes = bufferBytes;
    this.listener = listener;
    room = new EventRoom(bufferBytes);
    stores = new SegmentStores(connection);
  }

  public void add(SegmentSplit added) {
    String id = added.splitId();
    if (reading.containsKey(id)) {
      throw new IllegalStateException("Split " + id + " is being read already.");
    }
    SegmentSplit split = resting.merge(id, added, SegmentSplit::mergedWith);
    if (split.isReadable()) {
      resting.remove(id);
      O output = listener.opened(split);
      Gaps gaps = listener.gapsIn(split, output);
      // If the split ends inside an event, that event's end offset is not known yet.
      long end = split.endPosition().isInsideEvent() ? Long.MAX_VALUE : split.endOffset();
      reading.put(
          id,
          new SplitCursor<>(
              split,
              output,
              (self, offset) ->
                  stores.read(
                      split.segment(),
                      offset,
                      end,
                      gaps,
                      this::chunkBytes,
                      room,
                      () -> enqueue(self))));
    }
  }

  private int chunkBytes() {
    return Math.max(SMALLEST_CHUNK, Math.min(LARGEST_CHUNK, bufferBytes / (reading.size() + 1)));
  }

  /** May be called from any thread. */
  private void enqueue(SplitCursor<O> cursor) {
    if (!cursor.queued.getAndSet(true)) {
      ready.add(cursor);
    }
    listener.ready();
  }

  /** The next event of the chunk that {@link #advance} found; null when that is used up. */
  public @Nullable Event next() {
    SplitCursor<O> cursor = current;
    if (cursor == null) {
      return null;
    }
    long offset = cursor.feed().offset();
    byte[] payload = cursor.isActive() && !cursor.isPastEnd() ? cursor.feed().next() : null;
    if (payload != null) {
      return new Event(cursor.segment(), offset, payload);
    }
    // A split yields after each chunk, so that all splits advance together.
    current = null;
    if (cursor.feed().isReady() || cursor.isPastEnd()) {
      enqueue(cursor);
    }
    return null;
  }

  /** The split of the event that {@link #next} has just given. */
  public SplitCursor<O> cursor() {
    return Objects.requireNonNull(current);
  }

  /** Whether a split other than the {@link #cursor} has something to do. */
  public boolean isAnotherReady() {
    return ready.stream().anyMatch(cursor -> !cursor.equals(current) && cursor.isActive());
  }

  /** Call it when {@link #next} has given null. */
  public Progress advance() {
    for (SplitCursor<O> cursor = ready.poll(); cursor != null; cursor = ready.poll()) {
      cursor.queued.set(false);
      if (!cursor.isActive()) {
        continue;
      }
      if (!cursor.isPastEnd() && cursor.feed().refill()) {
        current = cursor;
        return Progress.EVENTS;
      }
      if (passEnd(cursor)) {
        return Progress.SPLITS_CHANGED;
      }
    }
    return Progress.NONE;
  }

  /** Handles a cursor that has no bytes to read. Returns whether the set of splits changed. */
  private boolean passEnd(SplitCursor<O> cursor) {
    SegmentFeed.State state =
        cursor.isPastEnd() ? SegmentFeed.State.FINISHED : cursor.feed().state();
    if (state == SegmentFeed.State.TRUNCATED) {
      listener.truncated(cursor.segment(), cursor.feed());
      enqueue(cursor);
    }
    if (state != SegmentFeed.State.FINISHED) {
      return false;
    }
    if (cursor.split().isLast()) {
      add(finish(cursor).endedHere());
      return true;
    }
    if (cursor.successors == null) {
      cursor.successors = new Streams(connection).successors(cursor.segment());
      PravegaConnection.onCompletion(cursor.successors, (found, failure) -> enqueue(cursor));
    }
    if (!cursor.successors.isDone()) {
      return false;
    }
    Map<Long, Set<Long>> successors =
        connection.await("find the successors of segment " + cursor.segment(), cursor.successors);
    SegmentSplit finished = finish(cursor);
    successors.forEach((id, predecessors) -> add(finished.successor(id, predecessors)));
    return true;
  }

  private SegmentSplit finish(SplitCursor<O> cursor) {
    listener.closed(cursor.split().splitId());
    return stop(cursor);
  }

  private SegmentSplit stop(SplitCursor<O> cursor) {
    reading.remove(cursor.split().splitId());
    cursor.output().flush(cursor.reached());
    cursor.close();
    return cursor.position();
  }

  public void pauseOrResume(Collection<String> toPause, Collection<String> toResume) {
    reading.forEach(
        (id, cursor) -> {
          if (toPause.contains(id)) {
            cursor.paused = true;
            cursor.feed().setAside();
          } else if (toResume.contains(id)) {
            cursor.paused = false;
            enqueue(cursor);
          }
        });
  }

  /**
   * Stops reading these segments. Their splits stay in {@link #splits} until they are forgotten.
   */
  public void release(Set<SegmentId> segments) {
    for (SplitCursor<O> cursor : List.copyOf(reading.values())) {
      if (segments.contains(cursor.segment())) {
        released.add(stop(cursor));
      }
    }
    for (SegmentSplit split : List.copyOf(resting.values())) {
      if (segments.contains(split.segment())) {
        resting.remove(split.splitId());
        released.add(split);
      }
    }
  }

  public List<SegmentSplit> released() {
    return released;
  }

  public void forgetReleased() {
    released.forEach(split -> listener.closed(split.splitId()));
    released.clear();
  }

  public Collection<SplitCursor<O>> cursors() {
    return reading.values();
  }

  /** All splits, as they stand. */
  public List<SegmentSplit> splits() {
    List<SegmentSplit> splits = new ArrayList<>(released);
    splits.addAll(resting.values());
    reading.values().forEach(cursor -> splits.add(cursor.position()));
    return splits;
  }

  public boolean isDrained() {
    return reading.isEmpty()
        && released.isEmpty()
        && resting.values().stream().allMatch(SegmentSplit::isAtEnd);
  }

  /** May be called from any thread. */
  public long pendingBytes() {
    return reading.values().stream().mapToLong(SplitCursor::pendingBytes).sum();
  }

  @Override
  public void close() {
    reading.values().forEach(SplitCursor::close);
  }
}
