package dev.flinkpravega.source.scan;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.RowOffset;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.source.split.SegmentSplit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Turns a start and an end in one stream into splits, in groups that belong on one subtask.
 *
 * <p>Segments that merge anywhere in the backlog share a group. Their reader then passes through
 * any number of scaling epochs on its own and in order, with no checkpoint to wait for.
 */
final class ReadPlan {
  private final StreamName stream;
  private final SegmentGraph graph;
  private final Map<Long, RowOffset> start = new TreeMap<>();
  private final Map<Long, RowOffset> end = new TreeMap<>();

  private ReadPlan(Cut from, @Nullable Cut until, SegmentGraph graph) {
    this.stream = from.stream();
    this.graph = graph;
    start.putAll(from.positions());
    from.offsets()
        .forEach(
            (segment, offset) -> {
              if (offset == Cut.SEALED) {
                start.remove(segment);
                graph
                    .successorsOf(segment)
                    .forEach(next -> start.putIfAbsent(next, RowOffset.START));
              }
            });
    if (until != null) {
      until
          .positions()
          .forEach((id, at) -> end.put(id, at.offset() == Cut.SEALED ? RowOffset.NO_END : at));
    }
  }

  /**
   * Returns the groups of splits. The graph must have the segments of both stream cuts as roots.
   * {@code sealed} tells whether the stream is sealed, in which case a cut omits final segments
   * that were read to their end.
   */
  static List<List<SegmentSplit>> groups(
      Cut from, @Nullable Cut until, SegmentGraph graph, BooleanSupplier sealed) {
    return new ReadPlan(from, until, graph).plan(sealed);
  }

  /**
   * Like {@link #groups}, but returns each segment as a separate range that waits for no
   * predecessor.
   */
  static NavigableMap<Long, SegmentSplit> ranges(
      Cut from, @Nullable Cut until, SegmentGraph graph, BooleanSupplier sealed) {
    ReadPlan plan = new ReadPlan(from, until, graph);
    NavigableMap<Long, SegmentSplit> ranges = new TreeMap<>();
    for (long id : plan.toRead(sealed)) {
      ranges.put(
          id,
          SegmentSplit.range(
              new SegmentId(from.stream(), id),
              plan.start.getOrDefault(id, RowOffset.START),
              plan.end.getOrDefault(id, RowOffset.NO_END)));
    }
    return ranges;
  }

  private Set<Long> toRead(BooleanSupplier sealed) {
    checkDisjoint(start, "start");
    checkDisjoint(end, "end");
    closeEnd();
    Set<Long> toRead = graph.reachable(start.keySet(), end::containsKey);
    for (long segment : toRead) {
      if (!end.isEmpty()
          && !end.containsKey(segment)
          && graph.successorsOf(segment).isEmpty()
          && !sealed.getAsBoolean()) {
        throw refusal("The read would never finish, as its end does not cover segment " + segment);
      }
    }

    return toRead;
  }

  private List<List<SegmentSplit>> plan(BooleanSupplier sealed) {
    Set<Long> unread = graph.reachable(start.keySet(), segment -> false);
    Set<Long> toRead = toRead(sealed);
    Map<Long, Long> leaders = connect(toRead);
    Map<Long, List<SegmentSplit>> groups = new TreeMap<>();
    for (long segment : toRead) {
      Set<Long> waitingFor = new TreeSet<>(graph.predecessorsOf(segment));
      // Predecessors that were finished before the start will create no split for this segment.
      boolean someFinished = waitingFor.retainAll(unread);
      if (someFinished || (waitingFor.isEmpty() && start.containsKey(segment))) {
        groups
            .computeIfAbsent(leaderOf(leaders, segment), leader -> new ArrayList<>())
            .add(
                new SegmentSplit(
                    new SegmentId(stream, segment),
                    start.getOrDefault(segment, RowOffset.START),
                    waitingFor,
                    end));
      }
    }
    return new ArrayList<>(groups.values());
  }

  /** Checks that a cut names a segment together with its predecessors only at offset 0. */
  private void checkDisjoint(Map<Long, RowOffset> cut, String which) {
    for (long segment : graph.after(cut.keySet())) {
      if (!cut.getOrDefault(segment, RowOffset.START).equals(RowOffset.START)) {
        throw refusal(
            "The " + which + " holds both segment " + segment + " and an earlier segment");
      }
    }
  }

  /**
   * Completes an end that lies in the middle of a merge. If the end omits the merged segment, that
   * segment ends at offset 0.
   */
  private void closeEnd() {
    Set<Long> beyond = graph.after(end.keySet());
    start.forEach(
        (segment, position) -> {
          boolean unread = position.equals(RowOffset.START);
          boolean waits = unread && graph.after(start.keySet()).contains(segment);
          if (beyond.contains(segment)
              ? !waits && !(unread && end.containsKey(segment))
              : position.compareTo(end.getOrDefault(segment, RowOffset.NO_END)) > 0) {
            throw refusal("The start lies after the end, in segment " + segment);
          }
        });
    graph
        .reachable(start.keySet(), segment -> end.containsKey(segment) || beyond.contains(segment))
        .stream()
        .filter(beyond::contains)
        .forEach(segment -> end.put(segment, RowOffset.START));
  }

  /**
   * Groups the segments by union-find, joining each segment that has something to read with its
   * predecessors.
   */
  private Map<Long, Long> connect(Set<Long> segments) {
    Map<Long, Long> leaders = new HashMap<>();
    for (long segment : segments) {
      if (!RowOffset.START.equals(end.get(segment))) {
        for (long parent : graph.predecessorsOf(segment)) {
          long own = leaderOf(leaders, segment);
          long other = leaderOf(leaders, parent);
          if (segments.contains(parent) && own != other) {
            leaders.put(Math.max(own, other), Math.min(own, other));
          }
        }
      }
    }
    return leaders;
  }

  private static long leaderOf(Map<Long, Long> leaders, long segment) {
    long leader = segment;
    for (Long next = leaders.get(leader); next != null; next = leaders.get(leader)) {
      leader = next;
    }
    return leader;
  }

  private UnrecoverableException refusal(String problem) {
    return new UnrecoverableException(
        problem
            + " of stream '"
            + stream
            + "'. Check the stream cuts, bookmarks or timestamps that the"
            + " read starts and ends at.");
  }
}
