package dev.flinkpravega.source.plan;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.source.split.SegmentSplit;
import dev.flinkpravega.source.split.SourceEvents;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.IntStream;

/** Decides which segments should change subtask. Each result maps a segment to its new owner. */
final class SplitMoves {
  private SplitMoves() {}

  /** Brings together the splits of each merged segment whose predecessors are all finished. */
  static Map<SegmentId, Integer> merges(List<SourceEvents.Report> reports) {
    int[] loads = loads(reports);
    Map<SegmentId, SegmentSplit> merged = new HashMap<>();
    Map<SegmentId, Integer> owners = new HashMap<>();
    for (int subtask = 0; subtask < reports.size(); subtask++) {
      for (SegmentSplit split : reports.get(subtask).splits) {
        if (!split.waitingFor().isEmpty()) {
          merged.merge(split.segment(), split, SegmentSplit::mergedWith);
          owners.merge(
              split.segment(), subtask, (one, other) -> loads[other] < loads[one] ? other : one);
        }
      }
    }
    merged.values().stream()
        .filter(split -> !split.isReadable())
        .forEach(split -> owners.remove(split.segment()));
    return owners;
  }

  /** Moves each stream that is spread over several subtasks to the least busy of them. */
  static Map<SegmentId, Integer> gather(List<SourceEvents.Report> reports) {
    Map<StreamName, Set<Integer>> holders = new TreeMap<>();
    Map<StreamName, Set<SegmentId>> segments = new HashMap<>();
    for (int subtask = 0; subtask < reports.size(); subtask++) {
      for (SegmentSplit split : reports.get(subtask).splits) {
        if (!split.isAtEnd()) {
          StreamName stream = split.segment().stream();
          holders.computeIfAbsent(stream, s -> new TreeSet<>()).add(subtask);
          segments.computeIfAbsent(stream, s -> new HashSet<>()).add(split.segment());
        }
      }
    }
    int[] loads = new int[reports.size()];
    Map<SegmentId, Integer> owners = new HashMap<>();
    holders.forEach(
        (stream, subtasks) -> {
          Set<SegmentId> own = segments.getOrDefault(stream, Set.of());
          int owner = Collections.min(subtasks, Comparator.comparingInt(subtask -> loads[subtask]));
          loads[owner] += own.size();
          if (subtasks.size() > 1) {
            own.forEach(segment -> owners.put(segment, owner));
          }
        });
    return owners;
  }

  /** Evens out the number of segments, until no subtask has two more than another. */
  static Map<SegmentId, Integer> balance(List<SourceEvents.Report> reports) {
    int[] loads = loads(reports);
    List<TreeSet<SegmentId>> movable = new ArrayList<>();
    reports.forEach(report -> movable.add(new TreeSet<>(report.lasting)));
    Comparator<Integer> byLoad = Comparator.comparingInt(subtask -> loads[subtask]);
    Map<SegmentId, Integer> owners = new HashMap<>();
    while (true) {
      int to = IntStream.range(0, loads.length).boxed().min(byLoad).orElseThrow();
      Optional<Integer> from =
          IntStream.range(0, loads.length)
              .filter(subtask -> !movable.get(subtask).isEmpty())
              .boxed()
              .max(byLoad);
      if (from.isEmpty() || loads[from.get()] < loads[to] + 2) {
        return owners;
      }
      owners.put(movable.get(from.get()).pollLast(), to);
      loads[from.get()]--;
      loads[to]++;
    }
  }

  private static int[] loads(List<SourceEvents.Report> reports) {
    return reports.stream()
        .mapToInt(report -> (int) report.splits.stream().filter(SegmentSplit::isReadable).count())
        .toArray();
  }
}
