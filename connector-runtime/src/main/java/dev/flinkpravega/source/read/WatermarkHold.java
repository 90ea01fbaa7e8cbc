package dev.flinkpravega.source.read;

import dev.flinkpravega.client.Causes;
import dev.flinkpravega.client.history.BatchRanges;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.source.split.SegmentSplit;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/**
 * Holds back one segment's watermark while the reader is, or may be, among a batch statement's
 * rows, which are not ordered by time. It runs on the task's thread.
 */
final class WatermarkHold {
  private final @Nullable BatchFinder finder;
  private final SegmentId segment;
  private final CompletableFuture<BatchRanges> first;
  private BatchRanges known = BatchRanges.UNKNOWN;
  private long position;
  private long nextBorder = Long.MAX_VALUE;

  private long offered = Long.MIN_VALUE;
  private long allowed = Long.MIN_VALUE;

  // The lookup in progress, and the watermark that waits for it.
  private @Nullable CompletableFuture<BatchRanges> look;
  private long positionAtLook;
  private long offeredAtLook = Long.MIN_VALUE;

  /** Without a finder it holds nothing back. */
  WatermarkHold(@Nullable BatchFinder finder, SegmentSplit split) {
    this.finder = finder;
    segment = split.segment();
    position = split.offset();
    positionAtLook = position;
    first =
        finder == null ? CompletableFuture.completedFuture(BatchRanges.NONE) : finder.first(split);
    look = first;
  }

  /**
   * Completes after the first lookup. The segment is read only then, so that a backlog's watermarks
   * never have to wait.
   */
  CompletableFuture<?> ready() {
    return first;
  }

  /** Whether an event at this offset is the first of a statement, or the first after one. */
  boolean isAtBorder(long offset) {
    takeAnswer();
    return offset >= nextBorder;
  }

  /** Records that all events before the offset have been emitted. */
  void moveTo(long offset) {
    position = offset;
    if (offset >= nextBorder) {
      nextBorder = known.nextBorder(offset);
    }
  }

  /** Records that rows of the event at this offset are being emitted. */
  void enter(long offset) {
    position = offset + 1;
  }

  void offer(long watermark) {
    offered = Math.max(offered, watermark);
  }

  /** The greatest watermark so far that is known not to lie among a statement's rows. */
  long allowed() {
    takeAnswer();
    if (offered > allowed && !known.isInside(position)) {
      if (known.covers(position)) {
        allowed = offered;
      } else if (look == null && finder != null) {
        positionAtLook = position;
        offeredAtLook = offered;
        look = finder.next(segment, position - 1, position);
      }
    }
    return allowed;
  }

  private void takeAnswer() {
    if (look != null && look.isDone()) {
      known = answerOf(look);
      look = null;
      nextBorder = known.nextBorder(position);
      if (known.covers(positionAtLook) && !known.isInside(positionAtLook)) {
        allowed = Math.max(allowed, offeredAtLook);
      }
    }
  }

  private static BatchRanges answerOf(CompletableFuture<BatchRanges> done) {
    try {
      return done.join();
    } catch (CompletionException e) {
      Causes.rethrow(Causes.unwrap(e));
      throw e;
    }
  }

  /** Whether a watermark is held back. */
  boolean isHolding() {
    return offered > allowed;
  }

  /**
   * Releases the watermark unless it is known to lie among a statement's rows. The segment is
   * ending or moving, so there is no time for another lookup.
   */
  void giveUp() {
    if (!known.isInside(position)) {
      allowed = offered;
    }
  }
}
