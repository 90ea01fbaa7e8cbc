package dev.flinkpravega.source.read;

import dev.flinkpravega.client.SegmentFeed;
import dev.flinkpravega.source.split.SegmentSplit;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A segment that is being read. All but {@link #queued} belongs to the task's thread. */
final class Cursor<T> {
  final SegmentSplit split;
  final SegmentOutput<T> output;
  final SegmentFeed feed;

  /** Whether it is in the queue of segments that have something to do. */
  final AtomicBoolean queued = new AtomicBoolean();

  boolean paused;
  boolean closed;

  /** Set once the segment is read to its seal. */
  @Nullable CompletableFuture<Map<Long, Set<Long>>> successors;

  private long offsetAtCheckpoint;
  private boolean longBacklog;

  /** {@code open} starts the feed, and may keep this cursor for the feed's callback. */
  Cursor(SegmentSplit split, SegmentOutput<T> output, Function<Cursor<T>, SegmentFeed> open) {
    this.split = split;
    this.output = output;
    offsetAtCheckpoint = split.offset();
    feed = open.apply(this);
  }

  SegmentSplit position() {
    return split.at(feed.offset(), output.watermark());
  }

  void noteCheckpoint() {
    long readInInterval = feed.offset() - offsetAtCheckpoint;
    longBacklog = readInInterval > 0 && feed.pendingBytes() > 3 * readInInterval;
    offsetAtCheckpoint = feed.offset();
  }

  /**
   * Whether moving it to another subtask pays. A sealed segment may have to come back to merge, and
   * each move waits for a checkpoint, so it needs several checkpoint intervals of reading left.
   */
  boolean isLasting() {
    return (feed.isOpen() && !split.isLast()) || longBacklog;
  }

  void close() {
    closed = true;
    feed.close();
  }
}
