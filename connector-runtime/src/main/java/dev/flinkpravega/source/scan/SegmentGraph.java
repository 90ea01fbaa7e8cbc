package dev.flinkpravega.source.scan;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Predicate;
import org.apache.flink.annotation.Internal;

/** Which segments of one stream follow which, from some roots on. */
@Internal
public final class SegmentGraph {
  private final Map<Long, Set<Long>> successors = new HashMap<>();
  private final Map<Long, Set<Long>> predecessors = new HashMap<>();

  /**
   * {@code lookUp} gives each segment's successors with their predecessors, a whole level at once.
   */
  SegmentGraph(Set<Long> roots, Function<Set<Long>, Map<Long, Map<Long, Set<Long>>>> lookUp) {
    Set<Long> level = roots;
    while (!level.isEmpty()) {
      Set<Long> next = new HashSet<>();
      lookUp
          .apply(level)
          .forEach(
              (segment, found) -> {
                successors.put(segment, found.keySet());
                predecessors.putAll(found);
                next.addAll(found.keySet());
              });
      next.removeAll(successors.keySet());
      level = next;
    }
  }

  public Set<Long> successorsOf(long segment) {
    return successors.getOrDefault(segment, Set.of());
  }

  /** Empty for a root that follows no segment of this graph. */
  public Set<Long> predecessorsOf(long segment) {
    return predecessors.getOrDefault(segment, Set.of());
  }

  /**
   * The roots and all that follows them, without going on from segments where {@code stop} holds.
   */
  Set<Long> reachable(Collection<Long> roots, Predicate<Long> stop) {
    Set<Long> seen = new TreeSet<>(roots);
    Deque<Long> open = new ArrayDeque<>(seen);
    while (!open.isEmpty()) {
      long segment = open.remove();
      if (!stop.test(segment)) {
        successorsOf(segment).stream().filter(seen::add).forEach(open::add);
      }
    }
    return seen;
  }

  /** All that follows any of these segments. */
  Set<Long> after(Collection<Long> segments) {
    List<Long> next = new ArrayList<>();
    segments.forEach(segment -> next.addAll(successorsOf(segment)));
    return reachable(next, segment -> false);
  }
}
