package dev.flinkpravega.client.read;

import java.util.Collections;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongConsumer;
import org.apache.flink.annotation.Internal;

/** Ranges of a segment that a feed passes over. Each starts and ends on an event boundary. */
@Internal
public final class Gaps {
  public static final Gaps NONE =
      new Gaps(CompletableFuture.completedFuture(Collections.emptyNavigableMap()), bytes -> {});

  final CompletableFuture<NavigableMap<Long, Long>> ranges;
  final LongConsumer onSkip;

  /**
   * @param ranges their ends by their starts. The feed reads nothing until they are known
   * @param onSkip is told the bytes passed over, on the feed's thread
   */
  public Gaps(CompletableFuture<NavigableMap<Long, Long>> ranges, LongConsumer onSkip) {
    this.ranges = ranges;
    this.onSkip = onSkip;
  }

  /** The same gaps, for a feed that is to read nothing until something else is ready too. */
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
