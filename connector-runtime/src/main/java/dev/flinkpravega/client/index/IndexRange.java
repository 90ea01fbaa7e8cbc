package dev.flinkpravega.client.index;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** The bytes between two event boundaries of a segment, with what an index knows of them. */
@Internal
public final class IndexRange {
  public final long segment;
  public final long start;
  public final long end;

  /** The summary of a range that contains this one; null if the range is not indexed. */
  private final @Nullable Summary summary;

  private final @Nullable PageReader page;

  /** The block's number within the page, or -1 for the whole page. */
  private final int block;

  IndexRange(
      long segment,
      long start,
      long end,
      @Nullable Summary summary,
      @Nullable PageReader page,
      int block) {
    this.segment = segment;
    this.start = start;
    this.end = end;
    this.summary = summary;
    this.page = page;
    this.block = block;
  }

  public static IndexRange unknown(long segment, long start, long end) {
    return new IndexRange(segment, start, end, null, null, -1);
  }

  public boolean isIndexed() {
    return summary != null;
  }

  /** Returns the number of events. Empty if it takes a read or {@link #parts} to find out. */
  public OptionalLong events() {
    return summary != null && summary.start == start && summary.end == end
        ? OptionalLong.of(summary.events)
        : OptionalLong.empty();
  }

  /**
   * Returns the number of rows. Empty where {@link #events} is, and if an event was not decoded.
   */
  public OptionalLong rows() {
    return summary == null || summary.opaque || events().isEmpty()
        ? OptionalLong.empty()
        : OptionalLong.of(summary.rows);
  }

  /** Returns a column's bounds, if they are known for exactly this range's rows. */
  Optional<Bounds> bounds(String column) {
    return summary == null || page == null || rows().isEmpty()
        ? Optional.empty()
        : page.bounds(column, summary);
  }

  /** False only if every event has been decoded, and no row meets the test. */
  public boolean mayHold(RowTest test) {
    return summary == null || page == null || summary.opaque || page.mayHold(test, summary, block);
  }

  /** Returns the range's blocks in order, or an empty list if it cannot be divided. */
  public List<IndexRange> parts() {
    List<IndexRange> parts = new ArrayList<>();
    List<Summary> blocks = page == null || block >= 0 ? List.of() : page.blocks();
    for (int number = 0; number < blocks.size(); number++) {
      Summary one = blocks.get(number);
      if (one.end > start && one.start < end) {
        parts.add(
            new IndexRange(
                segment, Math.max(start, one.start), Math.min(end, one.end), one, page, number));
      }
    }
    return parts;
  }
}
