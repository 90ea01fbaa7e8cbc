package dev.flinkpravega.source.plan;

import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.index.IndexRange;
import dev.flinkpravega.client.index.IndexReader;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.source.Event;
import dev.flinkpravega.source.scan.Ranges;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;

/**
 * Counts a stream's events: by an index as far as that goes, and else by reading. Its methods
 * block.
 */
@Internal
public final class EventCounts {
  /** How many offsets are remembered while events are counted. */
  private static final int MARKS = 1 << 16;

  private final PravegaConnection connection;
  private final SegmentRanges history;
  private final Optional<IndexReader> index;

  public EventCounts(
      PravegaConnection connection, SegmentRanges history, Optional<IndexReader> index) {
    this.connection = connection;
    this.history = history;
    this.index = index;
  }

  /** The bytes that only reading can count. */
  public long unindexedBytes() {
    return all()
        .filter(range -> !range.isIndexed())
        .mapToLong(range -> range.end - range.start)
        .sum();
  }

  public long total() {
    return all().mapToLong(this::count).sum();
  }

  private Stream<IndexRange> all() {
    return history.segments().stream()
        .flatMap(segment -> history.cover(index, segment, history.start(segment)).stream());
  }

  private long count(IndexRange range) {
    return range
        .events()
        .orElseGet(
            () -> {
              List<IndexRange> parts = range.parts();
              return parts.isEmpty()
                  ? new Walk(range).events
                  : parts.stream().mapToLong(this::count).sum();
            });
  }

  /**
   * See {@link dev.flinkpravega.source.Position#last}. A segment that has fewer gets the rest from
   * those before it.
   */
  Cut beforeLast(long events) {
    Map<Long, Long> offsets = new HashMap<>();
    Map<Long, Long> lacking = new HashMap<>();
    for (long segment : history.segments().descendingSet()) {
      long wanted =
          history.successorsOf(segment).stream()
              .mapToLong(next -> lacking.getOrDefault(next, 0L))
              .min()
              .orElse(events);
      if (wanted > 0) {
        offsets.put(segment, history.start(segment));
        lacking.put(
            segment,
            goBack(
                history.cover(index, segment, history.start(segment)),
                wanted,
                offset -> offsets.put(segment, offset)));
      }
    }
    return history.cutBefore(
        segment ->
            offsets.containsKey(segment)
                ? OptionalLong.of(offsets.get(segment))
                : OptionalLong.empty());
  }

  /** Returns how many of the events the ranges lack. If none, it has told where the first is. */
  private long goBack(List<IndexRange> ranges, long events, LongConsumer found) {
    long left = events;
    for (int i = ranges.size() - 1; i >= 0 && left > 0; i--) {
      IndexRange range = ranges.get(i);
      if (range.events().orElse(Long.MAX_VALUE) < left) {
        left -= range.events().getAsLong();
        continue;
      }
      List<IndexRange> parts = range.parts();
      if (parts.isEmpty()) {
        Walk walk = new Walk(range);
        if (walk.events >= left) {
          found.accept(walk.offsetOf(walk.events - left));
        }
        left = Math.max(0, left - walk.events);
      } else {
        left = goBack(parts, left, found);
      }
    }
    return left;
  }

  /**
   * One reading of a range. Only a reading from a known boundary can tell a header from a payload.
   */
  private final class Walk {
    private final IndexRange range;
    private final SegmentId segment;
    private final long[] marks = new long[MARKS];
    private long step = 1;
    long events;

    Walk(IndexRange range) {
      this.range = range;
      segment = new SegmentId(history.stream(), range.segment);
      Ranges.read(connection, segment, range.start, range.end, this::note);
    }

    private boolean note(Event event) {
      if (events == step * MARKS) {
        for (int i = 0; i < MARKS / 2; i++) {
          marks[i] = marks[2 * i];
        }
        step *= 2;
      }
      if (events % step == 0) {
        marks[(int) (events / step)] = event.offset();
      }
      events++;
      return true;
    }

    long offsetOf(long number) {
      AtomicLong offset = new AtomicLong(marks[(int) (number / step)]);
      AtomicLong before = new AtomicLong(number % step);
      if (before.get() > 0) {
        Ranges.read(
            connection,
            segment,
            offset.get(),
            range.end,
            event -> {
              offset.set(event.offset());
              return before.getAndDecrement() > 0;
            });
      }
      return offset.get();
    }
  }
}
