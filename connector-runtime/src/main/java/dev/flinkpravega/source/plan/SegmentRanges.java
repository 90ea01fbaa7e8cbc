package dev.flinkpravega.source.plan;

import com.google.common.collect.Maps;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.connection.SideBySide;
import dev.flinkpravega.client.index.IndexRange;
import dev.flinkpravega.client.index.IndexReader;
import dev.flinkpravega.client.read.SegmentStores;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.RowOffset;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.source.scan.Ranges;
import dev.flinkpravega.source.scan.SegmentGraph;
import dev.flinkpravega.source.split.SegmentSplit;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.LongFunction;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * The segments between two stream cuts of one stream, each with its start and end offset. The
 * constructor blocks.
 */
@Internal
public final class SegmentRanges {
  private final StreamName stream;
  private final SegmentGraph graph;
  private final NavigableMap<Long, SegmentSplit> ranges;
  private final Map<Long, Long> ends = new HashMap<>();

  /** If {@code until} is null, the ranges extend to the tail. */
  public SegmentRanges(PravegaConnection connection, Cut from, @Nullable Cut until) {
    stream = from.stream();
    graph = Ranges.graph(connection, from, until);
    ranges = Ranges.bySegment(connection, from, until, graph);
    SegmentStores stores = new SegmentStores(connection);
    ranges.forEach((id, range) -> ends.put(id, range.endOffset()));
    ends.putAll(
        SideBySide.toMap(
            connection,
            Maps.filterValues(ends, end -> end == Long.MAX_VALUE).keySet(),
            id ->
                connection.await(
                    "measure stream '" + stream + "'", stores.length(range(id).segment()))));
    ends.replaceAll((id, end) -> Math.max(start(id), end));
  }

  public StreamName stream() {
    return stream;
  }

  /** Returns the segment ids, each after its predecessors. */
  public NavigableSet<Long> segments() {
    return ranges.navigableKeySet();
  }

  /**
   * Returns the range that a read between the cuts requests from the segment. Its end may be open.
   */
  SegmentSplit range(long segment) {
    return Objects.requireNonNull(ranges.get(segment));
  }

  public long start(long segment) {
    return range(segment).offset();
  }

  public long end(long segment) {
    return Objects.requireNonNull(ends.get(segment));
  }

  public long bytes() {
    return segments().stream().mapToLong(segment -> end(segment) - start(segment)).sum();
  }

  /** Returns the part of the segment that lies between the cuts, with a fixed end. */
  public SegmentSplit whole(long segment) {
    return SegmentSplit.range(new SegmentId(stream, segment), start(segment), end(segment));
  }

  /** The segments, in sets that no scaling connects. A routing key's events are all in one. */
  public Collection<List<SegmentSplit>> lines() {
    Map<Long, Set<Long>> lineOf = new HashMap<>();
    for (long segment : segments()) {
      Set<Long> line = new TreeSet<>(Set.of(segment));
      graph
          .predecessorsOf(segment)
          .forEach(parent -> line.addAll(lineOf.getOrDefault(parent, Set.of())));
      line.forEach(member -> lineOf.put(member, line));
    }
    return lineOf.values().stream()
        .distinct()
        .map(line -> line.stream().map(this::whole).collect(Collectors.toList()))
        .collect(Collectors.toList());
  }

  List<Long> successorsOf(long segment) {
    return graph.successorsOf(segment).stream()
        .filter(ranges::containsKey)
        .collect(Collectors.toList());
  }

  /**
   * Divides a segment, from an offset on, into the ranges that the index covers and those that it
   * does not.
   */
  List<IndexRange> cover(Optional<IndexReader> index, long segment, long from) {
    long end = end(segment);
    return index
        .map(reader -> reader.cover(segment, from, end))
        .orElseGet(() -> from < end ? List.of(IndexRange.unknown(segment, from, end)) : List.of());
  }

  /** Returns the latest cut that is not past the wanted position of any segment that has one. */
  Cut cutBefore(LongFunction<Optional<RowOffset>> wanted) {
    Set<Long> unread = new HashSet<>();
    Map<Long, RowOffset> offsets = new HashMap<>();
    for (long segment : segments()) {
      Set<Long> parents = graph.predecessorsOf(segment);
      if (!Collections.disjoint(parents, unread)) {
        unread.add(segment);
        // Only some predecessors are finished, so the cut names this segment too, as a reader's
        // position does during a merge.
        if (!unread.containsAll(parents)) {
          offsets.put(segment, range(segment).position());
        }
        continue;
      }
      Optional<RowOffset> offset = wanted.apply(segment);
      if (offset.isPresent()) {
        unread.add(segment);
      }
      if (offset.isPresent() || successorsOf(segment).isEmpty()) {
        offsets.put(segment, offset.orElse(RowOffset.of(end(segment))));
      }
    }
    return Cut.at(stream, offsets);
  }
}
