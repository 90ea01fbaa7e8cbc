package dev.flinkpravega.source.scan;

import dev.flinkpravega.client.read.SegmentFeed;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.source.split.SegmentSplit;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** A split that is being read. All but {@link #queued} belongs to the scanner's thread. */
@Internal
public final class SplitCursor<O extends StreamScanner.Output> {
  private final SegmentSplit split;
  private final O output;
  private final SegmentFeed feed;

  /** Whether it is in the queue of splits that have something to do. */
  final AtomicBoolean queued = new AtomicBoolean();

  boolean paused;
  boolean closed;

  /** Set once the segment is read to its seal. */
  @Nullable CompletableFuture<Map<Long, Set<Long>>> successors;

  private long offsetAtCheckpoint;
  private boolean longBacklog;

  /** {@code open} starts the feed, and may keep this cursor for the feed's callback. */
  SplitCursor(SegmentSplit split, O output, Function<SplitCursor<O>, SegmentFeed> open) {
    this.split = split;
    this.output = output;
    offsetAtCheckpoint = split.offset();
    feed = open.apply(this);
  }

  public SegmentId segment() {
    return split.segment();
  }

  public O output() {
    return output;
  }

  public SegmentFeed feed() {
    return feed;
  }

  SegmentSplit split() {
    return split;
  }

  SegmentSplit position() {
    return split.at(feed.offset(), output.watermark());
  }

  public void noteCheckpoint() {
    long readInInterval = feed.offset() - offsetAtCheckpoint;
    longBacklog = readInInterval > 0 && feed.pendingBytes() > 3 * readInInterval;
    offsetAtCheckpoint = feed.offset();
  }

  /**
   * Whether moving it to another subtask pays. A sealed segment may have to come back to merge, and
   * each move waits for a checkpoint, so it needs several checkpoint intervals of reading left.
   */
  public boolean isLasting() {
    return (feed.isOpen() && !split.isLast()) || longBacklog;
  }

  void close() {
    closed = true;
    feed.close();
  }
}
