package dev.flinkpravega.client.index;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;

/**
 * Chooses the blocks that a query can skip if it needs only counts and extreme values. An index
 * rounds values, so the blocks that may hold an extreme value are read. Immutable.
 */
@Internal
public final class BlockChoice implements Serializable {
  private static final long serialVersionUID = 1L;

  /** A range of a segment that need not be read. */
  public static final class Spared {
    public final long end;

    /** The number of rows, followed by the number of non-NULL values in each counted column. */
    public final long[] counts;

    Spared(long end, long[] counts) {
      this.end = end;
      this.counts = counts;
    }
  }

  private final String[] counted;
  private final Extreme[] extremes;

  public BlockChoice(List<String> counted, List<Extreme> extremes) {
    this.counted = counted.toArray(new String[0]);
    this.extremes = extremes.toArray(new Extreme[0]);
  }

  /**
   * Returns the ranges to skip, by start offset, with adjacent ones joined. Everything else between
   * the two offsets must be read.
   */
  public NavigableMap<Long, Spared> spared(IndexReader index, long segment, long from, long to) {
    NavigableMap<Long, Spared> pieces = new TreeMap<>();
    List<IndexRange> pages = spare(index.cover(segment, from, to), pieces);
    spare(
        pages.stream().flatMap(page -> page.parts().stream()).collect(Collectors.toList()), pieces);
    NavigableMap<Long, Spared> joined = new TreeMap<>();
    pieces.forEach(
        (start, piece) -> {
          if (joined.isEmpty() || joined.lastEntry().getValue().end != start) {
            joined.put(start, piece);
            return;
          }
          long[] counts = joined.lastEntry().getValue().counts;
          for (int i = 0; i < counts.length; i++) {
            counts[i] += piece.counts[i];
          }
          joined.put(joined.lastKey(), new Spared(piece.end, counts));
        });
    return joined;
  }

  /** Adds the ranges that can be skipped to the map, and returns the others. */
  private List<IndexRange> spare(List<IndexRange> ranges, NavigableMap<Long, Spared> spared) {
    boolean[] needed = new boolean[ranges.size()];
    for (Extreme extreme : extremes) {
      Extreme.Search search = extreme.search();
      List<Optional<Bounds>> bounds =
          ranges.stream().map(range -> range.bounds(extreme.column)).collect(Collectors.toList());
      bounds.forEach(one -> one.ifPresent(search::add));
      for (int i = 0; i < needed.length; i++) {
        needed[i] |= bounds.get(i).filter(search::excludes).isEmpty();
      }
    }
    List<IndexRange> left = new ArrayList<>();
    for (int i = 0; i < needed.length; i++) {
      IndexRange range = ranges.get(i);
      Optional<long[]> counts = needed[i] ? Optional.empty() : countsOf(range);
      counts.ifPresentOrElse(
          known -> spared.put(range.start, new Spared(range.end, known)), () -> left.add(range));
    }
    return left;
  }

  /**
   * Returns the range's counts if they are known. An index records only whether a block has NULLs,
   * not how many.
   */
  private Optional<long[]> countsOf(IndexRange range) {
    if (range.rows().isEmpty()) {
      return Optional.empty();
    }
    long[] counts = new long[1 + counted.length];
    counts[0] = range.rows().getAsLong();
    for (int i = 0; i < counted.length; i++) {
      Optional<Bounds> bounds =
          range.bounds(counted[i]).filter(known -> !known.hasNull || known.values == 0);
      if (bounds.isEmpty()) {
        return Optional.empty();
      }
      counts[1 + i] = bounds.get().values;
    }
    return Optional.of(counts);
  }
}
