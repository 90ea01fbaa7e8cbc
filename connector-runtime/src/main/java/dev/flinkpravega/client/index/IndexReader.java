package dev.flinkpravega.client.index;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.SideBySide;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.NavigableMap;
import java.util.Queue;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ConcurrentSkipListMap;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** Answers questions from an index, in the state that it had when it was opened. Thread-safe. */
@Internal
public final class IndexReader {
  private final Indexes store;
  private final StreamName stream;
  private final StreamIndex index;

  IndexReader(Indexes store, StreamName stream, StreamIndex index) {
    this.store = store;
    this.stream = stream;
    this.index = index;
  }

  public StreamIndex index() {
    return index;
  }

  /** Divides the bytes between two offsets into consecutive ranges: pages, and unindexed parts. */
  public List<IndexRange> cover(long segment, long from, long to) {
    List<IndexRange> ranges = new ArrayList<>();
    long reached = from;
    for (Page page : index.pagesOf(segment)) {
      long start = Math.max(reached, page.summary.start);
      long end = Math.min(to, page.summary.end);
      if (start < end) {
        if (reached < start) {
          ranges.add(IndexRange.unknown(segment, reached, start));
        }
        ranges.add(
            new IndexRange(
                segment,
                start,
                end,
                page.summary,
                new PageReader(store, stream, index.columns, page),
                -1));
        reached = end;
      }
    }
    if (reached < to) {
      ranges.add(IndexRange.unknown(segment, reached, to));
    }
    return ranges;
  }

  /**
   * Returns the ranges in which no row meets the test, as a map from start to end offset. Adjacent
   * ranges are joined.
   */
  public NavigableMap<Long, Long> gaps(long segment, long from, long to, RowTest test)
      throws InterruptedException {
    NavigableMap<Long, Long> pieces = new ConcurrentSkipListMap<>();
    // Each page leaves the queue as it is processed, so the shards that it has fetched can be
    // freed.
    Queue<IndexRange> pages = new ConcurrentLinkedQueue<>(cover(segment, from, to));
    SideBySide.run(
        store.connection,
        Collections.nCopies(pages.size(), test),
        4,
        same -> {
          IndexRange page = pages.remove();
          for (IndexRange part : page.mayHold(test) ? page.parts() : List.of(page)) {
            if (!part.mayHold(test)) {
              pieces.put(part.start, part.end);
            }
          }
        });
    NavigableMap<Long, Long> gaps = new TreeMap<>();
    pieces.forEach(
        (start, end) ->
            gaps.put(
                !gaps.isEmpty() && gaps.lastEntry().getValue().equals(start)
                    ? gaps.lastKey()
                    : start,
                end));
    return gaps;
  }

  /**
   * Like {@link #gaps}, but never skips what advances the segment's watermark furthest: its
   * greatest time, and its last block. Windows then fire even if no more events come.
   */
  public NavigableMap<Long, Long> gapsKeepingTime(
      long segment, long from, RowTest test, @Nullable String timeColumn)
      throws InterruptedException {
    List<IndexRange> pages =
        cover(segment, from, index.lastPageOf(segment).map(page -> page.summary.end).orElse(from));
    if (pages.isEmpty()) {
      return new TreeMap<>();
    }
    IndexRange last = pages.get(pages.size() - 1);
    long to = last.parts().stream().mapToLong(block -> block.start).max().orElse(last.start);
    if (timeColumn == null || !index.columns.contains(timeColumn)) {
      return gaps(segment, from, to, test);
    }
    byte[] latest =
        index.pagesOf(segment).stream()
            .map(page -> page.summary.greatest(index.columns.indexOf(timeColumn)))
            .max(Arrays::compareUnsigned)
            .orElseThrow();
    return gaps(
        segment,
        from,
        to,
        RowTest.any(List.of(test, RowTest.between(timeColumn, latest, null, null))));
  }
}
