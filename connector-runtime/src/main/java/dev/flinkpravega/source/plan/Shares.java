package dev.flinkpravega.source.plan;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.connection.SideBySide;
import dev.flinkpravega.client.index.IndexRange;
import dev.flinkpravega.client.index.IndexReader;
import dev.flinkpravega.client.index.Indexes;
import dev.flinkpravega.client.stream.RowOffset;
import dev.flinkpravega.source.IndexUse;
import dev.flinkpravega.source.split.SegmentSplit;
import dev.flinkpravega.source.split.StreamState;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Divides a bounded read whose order does not matter into a roughly equal number of bytes for each
 * subtask. It blocks.
 */
final class Shares {
  /** More pieces than subtasks, so that the small ones can even out the large. */
  private static final int PIECES_EACH = 4;

  private Shares() {}

  static List<List<SegmentSplit>> of(
      PravegaConnection connection, IndexUse use, List<StreamState> states, int subtasks)
      throws InterruptedException {
    try (Indexes indexes = new Indexes(connection)) {
      Set<StreamName> indexed =
          Set.copyOf(
              use.enabled
                  ? indexes.mayHave(
                      states.stream().map(StreamState::stream).collect(Collectors.toList()))
                  : List.of());
      Map<StreamName, List<Segment>> found = new ConcurrentHashMap<>();
      SideBySide.run(
          connection,
          states,
          state ->
              found.put(
                  state.stream(),
                  segmentsOf(
                      connection,
                      indexes,
                      indexed.contains(state.stream()) ? use : IndexUse.NONE,
                      state)));
      List<Segment> segments = new ArrayList<>();
      states.forEach(state -> segments.addAll(Objects.requireNonNull(found.get(state.stream()))));
      long pieceBytes =
          1 + segments.stream().mapToLong(Segment::weight).sum() / ((long) PIECES_EACH * subtasks);
      List<Map.Entry<SegmentSplit, Long>> pieces = new ArrayList<>();
      segments.forEach(segment -> segment.cut(pieceBytes, pieces));
      return deal(pieces, subtasks);
    }
  }

  private static List<Segment> segmentsOf(
      PravegaConnection connection, Indexes indexes, IndexUse use, StreamState state)
      throws InterruptedException {
    SegmentRanges history =
        new SegmentRanges(connection, Objects.requireNonNull(state.position()), state.end());
    Optional<IndexReader> forRows =
        use.filter == null ? Optional.empty() : use.forSkipping(indexes, state.stream());
    Optional<IndexReader> index = forRows.or(() -> use.forEvents(indexes, state.stream()));
    List<Segment> segments = new ArrayList<>();
    for (long id : history.segments()) {
      NavigableMap<Long, Long> gaps =
          forRows.isEmpty()
              ? new TreeMap<>()
              : forRows
                  .get()
                  .gaps(id, history.start(id), history.end(id), Objects.requireNonNull(use.filter));
      segments.add(new Segment(history, id, index, gaps));
    }
    return segments;
  }

  /** Assigns the pieces, largest first, each to the subtask with the fewest bytes so far. */
  private static List<List<SegmentSplit>> deal(
      List<Map.Entry<SegmentSplit, Long>> pieces, int subtasks) {
    pieces.sort(Map.Entry.<SegmentSplit, Long>comparingByValue().reversed());
    long[] loads = new long[subtasks];
    Map<Integer, List<SegmentSplit>> shares = new TreeMap<>();
    for (Map.Entry<SegmentSplit, Long> piece : pieces) {
      int lightest =
          IntStream.range(0, subtasks)
              .boxed()
              .min(Comparator.comparingLong(i -> loads[i]))
              .orElseThrow();
      loads[lightest] += piece.getValue();
      shares.computeIfAbsent(lightest, first -> new ArrayList<>()).add(piece.getKey());
    }
    return new ArrayList<>(shares.values());
  }

  private static final class Segment {
    private final SegmentSplit whole;
    private final long end;
    private final List<IndexRange> cover;
    private final NavigableMap<Long, Long> gaps;

    Segment(
        SegmentRanges history,
        long id,
        Optional<IndexReader> index,
        NavigableMap<Long, Long> gaps) {
      whole = history.range(id);
      end = history.end(id);
      cover = history.cover(index, id, whole.offset());
      this.gaps = gaps;
    }

    long weight() {
      return weight(whole.offset(), end);
    }

    /** The bytes that will be read. */
    private long weight(long from, long to) {
      long bytes = to - from;
      for (Map.Entry<Long, Long> gap :
          gaps.subMap(Objects.requireNonNullElse(gaps.floorKey(from), from), to).entrySet()) {
        bytes -= Math.max(0, Math.min(to, gap.getValue()) - Math.max(from, gap.getKey()));
      }
      return bytes;
    }

    void cut(long pieceBytes, List<Map.Entry<SegmentSplit, Long>> pieces) {
      RowOffset start = whole.position();
      long gathered = 0;
      for (IndexRange page : cover) {
        List<IndexRange> blocks =
            gathered + weight(page.start, page.end) > pieceBytes ? page.parts() : List.of();
        for (IndexRange part : blocks.isEmpty() ? List.of(page) : blocks) {
          gathered += weight(part.start, part.end);
          if (gathered >= pieceBytes && part.end < end) {
            RowOffset next = RowOffset.of(part.end);
            pieces.add(Map.entry(SegmentSplit.range(whole.segment(), start, next), gathered));
            start = next;
            gathered = 0;
          }
        }
      }
      // The last piece is added even if it seems empty, so that its reader detects a truncated
      // segment.
      pieces.add(
          Map.entry(SegmentSplit.range(whole.segment(), start, whole.endPosition()), gathered));
    }
  }
}
