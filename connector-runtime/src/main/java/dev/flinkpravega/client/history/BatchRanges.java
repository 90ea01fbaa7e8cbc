package dev.flinkpravega.client.history;

import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import dev.flinkpravega.client.stream.Cut;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;

/**
 * The parts of one segment that batch statements and compactions wrote. Their rows are in no order
 * of time, so a reader's watermark has to wait until it has read a whole part.
 */
@Internal
public final class BatchRanges {
  /** Nothing is known. */
  public static final BatchRanges UNKNOWN = new BatchRanges(TreeRangeSet.create(), -1);

  /** There are none, and never will be. */
  public static final BatchRanges NONE = new BatchRanges(TreeRangeSet.create(), Long.MAX_VALUE);

  /** Bounds the time and memory of one look. A reader looks again when it has got that far. */
  private static final int MOST_ENTRIES = 500;

  /** Open at both ends, so that two statements which follow each other stay apart. */
  private final RangeSet<Long> ranges;

  private final long knownUntil;

  private BatchRanges(RangeSet<Long> ranges, long knownUntil) {
    this.ranges = ranges;
    this.knownUntil = knownUntil;
  }

  /**
   * Looks up the parts from an offset on.
   *
   * @param length what the segment had before the state was looked up
   */
  public static BatchRanges of(
      History history, TableState now, long segment, long offset, long length) {
    RangeSet<Long> ranges = TreeRangeSet.create();
    Consumer<Entry> add =
        entry -> {
          Cut from = entry.write.from;
          if (entry.kind != Entry.Kind.CLAIM
              && from != null
              && from.offsetIn(segment) < entry.cut.offsetIn(segment)) {
            ranges.add(Range.open(from.offsetIn(segment), entry.cut.offsetIn(segment)));
          }
        };
    // These two may begin long before their entries, and the last may not be stored yet.
    Stream.of(now.base, now.last).filter(Objects::nonNull).forEach(add);
    List<Entry> page = new ArrayList<>();
    SnapshotLog log = history.store.log;
    log.search(now.last, entry -> entry.cut.offsetIn(segment) <= offset)
        .after
        .ifPresent(
            first ->
                log.read(
                    first.offset,
                    now.last.end,
                    entry -> page.add(entry) && page.size() < MOST_ENTRIES));
    page.forEach(add);
    return new BatchRanges(
        ranges,
        page.size() < MOST_ENTRIES
            ? length
            : Math.min(length, page.get(page.size() - 1).cut.offsetIn(segment)));
  }

  /** Whether it is known which parts there are up to this offset. */
  public boolean covers(long offset) {
    return offset <= knownUntil;
  }

  /** Whether the offset has some of a part before it, and some after. */
  public boolean isInside(long offset) {
    return ranges.contains(offset);
  }

  /** The first offset after this one at which a part begins or ends. */
  public long nextBorder(long offset) {
    return ranges.subRangeSet(Range.greaterThan(offset)).asRanges().stream()
        .findFirst()
        .map(next -> next.lowerEndpoint() > offset ? next.lowerEndpoint() : next.upperEndpoint())
        .orElse(Long.MAX_VALUE);
  }
}
