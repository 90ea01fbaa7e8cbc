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
 * The ranges of one segment that batch statements and compactions wrote. Their rows are not ordered
 * by time, so a reader holds its watermark until it has read a whole range.
 */
@Internal
public final class BatchRanges {
  /** The ranges have not been looked up yet. */
  public static final BatchRanges UNKNOWN = new BatchRanges(TreeRangeSet.create(), -1);

  /** The segment has no such ranges, and never will. */
  public static final BatchRanges NONE = new BatchRanges(TreeRangeSet.create(), Long.MAX_VALUE);

  /** Limits the time and memory of one lookup. A reader looks up more when it gets that far. */
  private static final int MOST_ENTRIES = 500;

  /** Each range is open at both ends, so that the ranges of consecutive statements do not merge. */
  private final RangeSet<Long> ranges;

  private final long knownUntil;

  private BatchRanges(RangeSet<Long> ranges, long knownUntil) {
    this.ranges = ranges;
    this.knownUntil = knownUntil;
  }

  /**
   * Looks up the ranges from an offset on.
   *
   * @param length the segment's length, taken before the table's state was looked up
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
    // The ranges of these two may begin long before their entries, and the last entry may not be
    // stored yet.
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

  /** Whether all ranges up to this offset are known. */
  public boolean covers(long offset) {
    return offset <= knownUntil;
  }

  /** Whether the offset lies strictly inside a range. */
  public boolean isInside(long offset) {
    return ranges.contains(offset);
  }

  /** Returns the first offset after this one at which a range begins or ends. */
  public long nextBorder(long offset) {
    return ranges.subRangeSet(Range.greaterThan(offset)).asRanges().stream()
        .findFirst()
        .map(next -> next.lowerEndpoint() > offset ? next.lowerEndpoint() : next.upperEndpoint())
        .orElse(Long.MAX_VALUE);
  }
}
