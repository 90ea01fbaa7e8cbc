package dev.flinkpravega.source.scan;

import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.read.SegmentFeed;
import dev.flinkpravega.client.stream.RowOffset;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.source.split.SegmentSplit;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiFunction;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * A split that is being read. Only the scanner's thread uses its fields, except for {@link
 * #queued}.
 */
@Internal
public final class SplitCursor<O extends StreamScanner.Output> {
  private final SegmentSplit split;
  private final O output;
  private final BiFunction<SplitCursor<O>, Long, SegmentFeed> open;
  private final RowOffset end;
  private SegmentFeed feed;

  /** Where the split started, or last stopped inside an event. */
  private RowOffset stop;

  /** Whether the feed has returned the event at {@link #stop}, and that event has rows left. */
  private boolean inEvent;

  /** The remaining rows' share of that event's bytes. */
  private long bytesLeftInEvent;

  /** Whether it is in the queue of splits that have something to do. */
  final AtomicBoolean queued = new AtomicBoolean();

  boolean paused;
  boolean closed;

  /** Set once the segment is read to its seal. */
  @Nullable CompletableFuture<Map<Long, Set<Long>>> successors;

  private long offsetAtCheckpoint;
  private boolean longBacklog;

  /** {@code open} starts a feed at an offset, and may keep this cursor for the feed's callback. */
  SplitCursor(SegmentSplit split, O output, BiFunction<SplitCursor<O>, Long, SegmentFeed> open) {
    this.split = split;
    this.output = output;
    offsetAtCheckpoint = split.offset();
    this.open = open;
    stop = split.position();
    end = split.endPosition();
    feed = open.apply(this, split.offset());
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

  /** Whether it is neither paused nor closed. */
  public boolean isActive() {
    return !paused && !closed;
  }

  /** Whether the feed has passed the event that the split ends in. */
  boolean isPastEnd() {
    return offset() > end.offset();
  }

  /** Whether the split includes all rows of the event at this offset. */
  public boolean givesWhole(long offset) {
    return !isIn(stop, offset) && !isIn(end, offset);
  }

  private static boolean isIn(RowOffset position, long event) {
    return position.isInsideEvent() && position.offset() == event;
  }

  /** Returns the first row to emit from the event at this offset, which has {@code rows} rows. */
  public int firstRow(long offset, int rows) {
    return rowIn(stop, offset, rows, 0);
  }

  /** Returns the row after the last one to emit from the event at this offset. */
  public int endRow(long offset, int rows) {
    return rowIn(end, offset, rows, rows);
  }

  private int rowIn(RowOffset position, long offset, int rows, int otherwise) {
    if (!isIn(position, offset) || rows == 0) {
      return otherwise;
    }
    if (rows != position.rows()) {
      throw new UnrecoverableException(
          String.format(
              "This read starts or ends after %d of the %d rows of the event at offset %d"
                  + " of segment %s, but its format makes %d of that event, so it cannot tell "
                  + "which rows are meant. Use the format and options of the table that gave "
                  + "the savepoint or bookmark. Or use a bookmark's stream_cut from CALL "
                  + "sys.bookmarks, which lies before the whole event.",
              position.row(), position.rows(), offset, segment(), rows));
    }
    return position.row();
  }

  /**
   * Records that the last event, at this offset, has been emitted only up to {@code row},
   * exclusive.
   */
  public void stopInside(long offset, int row, int rows) {
    stop = RowOffset.of(offset, row, rows);
    inEvent = true;
    bytesLeftInEvent = (feed.offset() - offset) * (rows - row) / rows;
  }

  /** Records that the last event has no rows left to emit. */
  public void finishEvent() {
    inEvent = false;
    bytesLeftInEvent = 0;
  }

  /**
   * Makes the feed return the event again after {@link #stopInside}. Keeping the event instead
   * would hold one in memory for each paused split.
   */
  public void putEventBack() {
    if (!closed) {
      // Opens a new feed, because the old one may have a read waiting at the tail.
      feed.close();
      feed = open.apply(this, stop.offset());
      finishEvent();
    }
  }

  /** Returns the offset of the first event that has rows left. */
  public long offset() {
    return inEvent ? stop.offset() : feed.offset();
  }

  /** Like {@link #offset}, but one higher if some rows of that event have been emitted. */
  public long reached() {
    return offset() + (rowOffset().isInsideEvent() && !isPastEnd() ? 1 : 0);
  }

  private RowOffset rowOffset() {
    return RowOffset.min(offset() == stop.offset() ? stop : RowOffset.of(offset()), end);
  }

  SegmentSplit position() {
    return split.at(rowOffset(), output.watermark());
  }

  /** Whether every row that is known to be in the segment has been emitted. */
  public boolean isCaughtUp() {
    return !inEvent && feed.isCaughtUp();
  }

  /** Returns the unread bytes. Another thread may call this, and then gets an approximate value. */
  long pendingBytes() {
    SegmentFeed current = feed;
    return bytesLeftInEvent
        + Math.min(current.pendingBytes(), Math.max(0, end.offset() - current.offset()));
  }

  public void noteCheckpoint() {
    long read = feed.offset() - bytesLeftInEvent;
    long readInInterval = read - offsetAtCheckpoint;
    longBacklog = readInInterval > 0 && pendingBytes() > 3 * readInInterval;
    offsetAtCheckpoint = read;
  }

  /**
   * Whether the split is worth moving to another subtask. A sealed segment may have to move back
   * for a merge, and each move waits for a checkpoint, so it must have several checkpoint intervals
   * of reading left.
   */
  public boolean isLasting() {
    return (feed.isOpen() && !split.isLast()) || longBacklog;
  }

  void close() {
    closed = true;
    feed.close();
  }
}
