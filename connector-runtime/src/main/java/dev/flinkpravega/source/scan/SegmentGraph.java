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

/** The successors and predecessors of one stream's segments, starting from a set of roots. */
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
   * Returns the roots and all their descendants, without continuing past segments for which {@code
   * stop} is true.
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

  /** Returns all descendants of these segments. */
  Set<Long> after(Collection<Long> segments) {
    List<Long> next = new ArrayList<>();
    segments.forEach(segment -> next.addAll(successorsOf(segment)));
    return reachable(next, segment -> false);
  }
}
