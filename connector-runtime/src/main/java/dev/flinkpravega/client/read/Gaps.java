package dev.flinkpravega.client.read;

import java.util.Collections;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongConsumer;
import org.apache.flink.annotation.Internal;

/** The ranges of a segment that a feed skips. Each starts and ends on an event boundary. */
@Internal
public final class Gaps {
  public static final Gaps NONE =
      new Gaps(CompletableFuture.completedFuture(Collections.emptyNavigableMap()), bytes -> {});

  final CompletableFuture<NavigableMap<Long, Long>> ranges;
  final LongConsumer onSkip;

  /**
   * @param ranges a map from start to end offset. The feed reads nothing until it is known
   * @param onSkip receives the number of skipped bytes, on the feed's thread
   */
  public Gaps(CompletableFuture<NavigableMap<Long, Long>> ranges, LongConsumer onSkip) {
    this.ranges = ranges;
    this.onSkip = onSkip;
  }

  /** Returns the same gaps, but the feed reads nothing until {@code ready} has completed too. */
  public Gaps after(CompletableFuture<?> ready) {
    return ready.isDone() && !ready.isCompletedExceptionally()
        ? this
        : new Gaps(ready.thenCompose(done -> ranges), onSkip);
  }

  /** The first offset from this one on that is in no gap. */
  long resumeAt(long offset) {
    Map.Entry<Long, Long> gap = ranges.join().floorEntry(offset);
    return gap == null ? offset : Math.max(offset, gap.getValue());
  }

  long nextAfter(long offset) {
    return Objects.requireNonNullElse(ranges.join().higherKey(offset), Long.MAX_VALUE);
  }
}
