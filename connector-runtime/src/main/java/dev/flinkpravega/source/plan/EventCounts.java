package dev.flinkpravega.source.plan;

import com.google.common.collect.Maps;
import dev.flinkpravega.arrow.ArrowEvent;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.connection.SideBySide;
import dev.flinkpravega.client.index.IndexRange;
import dev.flinkpravega.client.index.IndexReader;
import dev.flinkpravega.client.index.Indexes;
import dev.flinkpravega.client.read.EventFrames;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.CutGeometry;
import dev.flinkpravega.client.stream.RowOffset;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.source.Event;
import dev.flinkpravega.source.EventRows;
import dev.flinkpravega.source.IndexUse;
import dev.flinkpravega.source.ScanSettings;
import dev.flinkpravega.source.scan.Ranges;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;

/**
 * Counts a stream's events, or the rows of its Arrow events. It uses an index where one covers the
 * stream, and reads the rest. Its methods block.
 */
@Internal
public final class EventCounts {
  /** How many offsets are remembered while events are counted. */
  private static final int MARKS = 1 << 16;

  /** How many reads run concurrently. Each buffers a few MiB. */
  static final int READS_AT_ONCE = 8;

  private final PravegaConnection connection;
  private final SegmentRanges history;
  private final Optional<IndexReader> index;
  private final Function<IndexRange, OptionalLong> indexed;
  private final ToIntFunction<byte[]> countOf;

  /** Counts events. */
  public EventCounts(
      PravegaConnection connection, SegmentRanges history, Optional<IndexReader> index) {
    this(connection, history, index, IndexRange::events, payload -> 1);
  }

  private EventCounts(
      PravegaConnection connection,
      SegmentRanges history,
      Optional<IndexReader> index,
      Function<IndexRange, OptionalLong> indexed,
      ToIntFunction<byte[]> countOf) {
    this.connection = connection;
    this.history = history;
    this.index = index;
    this.indexed = indexed;
    this.countOf = countOf;
  }

  /** Counts rows if the read's format packs them, and otherwise events. */
  static EventCounts of(
      PravegaConnection connection, SegmentRanges history, ScanSettings settings, Indexes indexes) {
    IndexUse use = settings.index();
    if (settings.eventRows() != EventRows.PACKED) {
      return new EventCounts(connection, history, use.forEvents(indexes, history.stream()));
    }
    // An index built with another decoding has correct boundaries, but its row counts may differ.
    Optional<IndexReader> own = use.forRows(indexes, history.stream());
    int limit = connection.settings().maxEventBytes();
    return new EventCounts(
        connection,
        history,
        own.or(() -> use.forEvents(indexes, history.stream())),
        own.isPresent() ? IndexRange::rows : range -> OptionalLong.empty(),
        payload -> rowsOf(payload, limit));
  }

  /**
   * Returns the number of rows in an Arrow event. Any other event counts as one, as in a JSON
   * table.
   */
  private static int rowsOf(byte[] payload, int limit) {
    try {
      return ArrowEvent.isArrow(payload) ? ArrowEvent.parse(payload, limit).rows() : 1;
    } catch (IOException damaged) {
      return 1; // The reader reports the damage if it reads this event.
    }
  }

  /**
   * Counts each backlog that has at most {@code mostUnindexedBytes} outside the index. Ranges that
   * several backlogs share are read once.
   */
  public Map<CutGeometry.Backlog, Long> totals(
      List<CutGeometry.Backlog> backlogs, long mostUnindexedBytes) throws InterruptedException {
    List<CutGeometry.Backlog> chosen =
        backlogs.stream()
            .filter(backlog -> history.segments().containsAll(backlog.starts.keySet()))
            .filter(backlog -> unindexedBytes(backlog.starts) <= mostUnindexedBytes)
            .collect(Collectors.toList());
    // For each segment, the count from each offset at which a backlog starts.
    Map<Long, NavigableMap<Long, Long>> counts = new HashMap<>();
    chosen.forEach(
        backlog ->
            backlog.starts.forEach(
                (segment, start) ->
                    counts.computeIfAbsent(segment, first -> new TreeMap<>()).put(start, 0L)));
    SideBySide.run(
        connection,
        counts.entrySet(),
        READS_AT_ONCE,
        segment -> countFromEach(segment.getKey(), segment.getValue()));
    Map<CutGeometry.Backlog, Long> totals = new HashMap<>();
    chosen.forEach(
        backlog ->
            backlog.starts.forEach(
                (segment, start) ->
                    totals.merge(
                        backlog,
                        Objects.requireNonNull(
                            Objects.requireNonNull(counts.get(segment)).get(start)),
                        Long::sum)));
    chosen.forEach(backlog -> totals.putIfAbsent(backlog, 0L));
    return totals;
  }

  /** Returns how many bytes the index does not cover, which must be read to be counted. */
  public long unindexedBytes() {
    return unindexedBytes(Maps.toMap(history.segments(), history::start));
  }

  private long unindexedBytes(Map<Long, Long> starts) {
    return starts.entrySet().stream()
        .flatMap(start -> history.cover(index, start.getKey(), start.getValue()).stream())
        .filter(range -> !range.isIndexed())
        .mapToLong(range -> range.end - range.start)
        .sum();
  }

  /** Sets the count from each offset to the segment's end. */
  private void countFromEach(long segment, NavigableMap<Long, Long> counts) {
    long end = history.end(segment);
    long total = 0;
    for (Map.Entry<Long, Long> from : counts.descendingMap().entrySet()) {
      total +=
          index.orElseThrow().cover(segment, from.getKey(), end).stream()
              .mapToLong(this::count)
              .sum();
      from.setValue(total);
      end = Math.min(end, from.getKey());
    }
  }

  private long count(IndexRange range) {
    return indexed
        .apply(range)
        .orElseGet(
            () -> {
              List<IndexRange> parts = range.parts();
              return parts.isEmpty()
                  ? new Walk(range).count
                  : parts.stream().mapToLong(this::count).sum();
            });
  }

  /**
   * Finds the stream cut for {@link dev.flinkpravega.source.Position#last}. If a segment has too
   * few events, the rest come from its predecessors.
   */
  Cut beforeLast(long count) {
    Map<Long, RowOffset> starts = new HashMap<>();
    Map<Long, Long> lacking = new HashMap<>();
    for (long segment : history.segments().descendingSet()) {
      long wanted =
          history.successorsOf(segment).stream()
              .mapToLong(next -> lacking.getOrDefault(next, 0L))
              .min()
              .orElse(count);
      if (wanted > 0) {
        starts.put(segment, RowOffset.of(history.start(segment)));
        lacking.put(
            segment,
            goBack(
                history.cover(index, segment, history.start(segment)),
                wanted,
                start -> starts.put(segment, start)));
      }
    }
    return history.cutBefore(segment -> Optional.ofNullable(starts.get(segment)));
  }

  /**
   * Goes back {@code count} events from the end of the ranges, and returns how many are still
   * missing. If none is, it has passed the position of the first to {@code found}.
   */
  private long goBack(List<IndexRange> ranges, long count, Consumer<RowOffset> found) {
    long left = count;
    for (int i = ranges.size() - 1; i >= 0 && left > 0; i--) {
      IndexRange range = ranges.get(i);
      long known = indexed.apply(range).orElse(Long.MAX_VALUE);
      if (known < left) {
        left -= known;
        continue;
      }
      List<IndexRange> parts = range.parts();
      if (parts.isEmpty()) {
        Walk walk = new Walk(range);
        if (walk.count >= left) {
          found.accept(walk.positionOf(walk.count - left));
        }
        left = Math.max(0, left - walk.count);
      } else {
        left = goBack(parts, left, found);
      }
    }
    return left;
  }

  /**
   * One pass over a range. It must start at a known event boundary, because headers cannot
   * otherwise be told from payloads.
   */
  private final class Walk {
    private final IndexRange range;
    private final SegmentId segment;

    // For every step-th event, its offset and the count before it.
    private final long[] offsets;
    private final long[] countsBefore;
    private long step = 1;
    private long events;
    long count;

    Walk(IndexRange range) {
      this.range = range;
      offsets = new long[(int) Math.min(MARKS, 1 + (range.end - range.start) / EventFrames.HEADER)];
      countsBefore = new long[offsets.length];
      segment = new SegmentId(history.stream(), range.segment);
      Ranges.read(connection, segment, range.start, range.end, this::note);
    }

    private boolean note(Event event) {
      if (events == step * MARKS) {
        for (int i = 0; i < MARKS / 2; i++) {
          offsets[i] = offsets[2 * i];
          countsBefore[i] = countsBefore[2 * i];
        }
        step *= 2;
      }
      if (events % step == 0) {
        offsets[(int) (events / step)] = event.offset();
        countsBefore[(int) (events / step)] = count;
      }
      events++;
      count += countOf.applyAsInt(event.payload());
      return true;
    }

    /**
     * Returns the position with {@code number} events or rows before it. The number must be less
     * than the total count.
     */
    RowOffset positionOf(long number) {
      int mark = (int) ((events - 1) / step);
      while (countsBefore[mark] > number) {
        mark--;
      }
      AtomicReference<RowOffset> position = new AtomicReference<>(RowOffset.of(offsets[mark]));
      AtomicLong left = new AtomicLong(number - countsBefore[mark]);
      if (left.get() > 0) {
        Ranges.read(
            connection,
            segment,
            offsets[mark],
            range.end,
            event -> {
              int own = countOf.applyAsInt(event.payload());
              if (left.get() < own) {
                position.set(RowOffset.of(event.offset(), left.intValue(), own));
              }
              return left.addAndGet(-own) >= 0;
            });
      }
      return Objects.requireNonNull(position.get());
    }
  }
}
