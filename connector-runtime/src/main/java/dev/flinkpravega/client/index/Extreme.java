package dev.flinkpravega.client.index;

import java.io.Serializable;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** Says that a query needs only the least or the greatest values of a column. Immutable. */
@Internal
public final class Extreme implements Serializable {
  private static final long serialVersionUID = 1L;

  /** Tells which {@link OrderKeys} of a column stand for just one value. */
  public interface ExactKeys extends Serializable {
    boolean isExact(byte[] key);
  }

  public final String column;
  private final boolean greatest;
  private final long rows;
  private final boolean wantsNulls;
  private final boolean wantsFirst;
  private final ExactKeys keys;

  private Extreme(
      String column,
      boolean greatest,
      long rows,
      boolean wantsNulls,
      boolean wantsFirst,
      ExactKeys keys) {
    this.column = column;
    this.greatest = greatest;
    this.rows = rows;
    this.wantsNulls = wantsNulls;
    this.wantsFirst = wantsFirst;
    this.keys = keys;
  }

  /**
   * Describes a MIN or MAX.
   *
   * @param wantsFirst whether the first value is needed too. A column may hold NaN, which is the
   *     result only if it comes first
   */
  public static Extreme value(String column, boolean greatest, boolean wantsFirst, ExactKeys keys) {
    return new Extreme(column, greatest, 1, false, wantsFirst, keys);
  }

  /**
   * Describes a sort with a limit whose first key is the column. It holds for any order of ties and
   * NULLs.
   */
  public static Extreme rows(String column, boolean greatest, long rows) {
    return new Extreme(column, greatest, rows, true, false, key -> false);
  }

  public Search search() {
    return new Search();
  }

  /** Uses the bounds of some rows to rule out other rows. One thread uses it. */
  public final class Search {
    private final Comparator<byte[]> bestFirst =
        greatest ? (a, b) -> Arrays.compareUnsigned(b, a) : Arrays::compareUnsigned;

    /** For each of the best keys, a number of further rows that are at least that good. */
    private final NavigableMap<byte[], Long> known = new TreeMap<>(bestFirst);

    private long knownRows;
    private @Nullable Bounds first;
    private @Nullable Bounds leader;

    private Search() {}

    /** Adds the bounds of rows that the query will read unless {@link #excludes} rules them out. */
    public void add(Bounds bounds) {
      if (bounds.values == 0) {
        return;
      }
      first = first == null ? bounds : first;
      if (leader == null || bestFirst.compare(best(bounds), best(leader)) < 0) {
        leader = bounds;
      }
      known.merge(best(bounds), 1L, Long::sum);
      known.merge(greatest ? bounds.least : bounds.greatest, bounds.values - 1, Long::sum);
      knownRows += bounds.values;
      for (Map.Entry<byte[], Long> worst = known.lastEntry();
          known.size() > 1 && knownRows - worst.getValue() >= rows;
          worst = known.lastEntry()) {
        knownRows -= known.pollLastEntry().getValue();
      }
    }

    /** Whether the result is the same without these rows. Their bounds must have been added. */
    @SuppressWarnings("ReferenceEquality") // Other rows may have equal bounds.
    public boolean excludes(Bounds bounds) {
      if ((wantsNulls && bounds.hasNull) || (wantsFirst && bounds == first)) {
        return false;
      }
      if (bounds.values == 0) {
        return true;
      }
      int order = knownRows < rows ? -1 : bestFirst.compare(best(bounds), known.lastKey());
      return order > 0
          || (order == 0 && bounds != Objects.requireNonNull(leader) && keys.isExact(best(bounds)));
    }

    private byte[] best(Bounds bounds) {
      return greatest ? bounds.greatest : bounds.least;
    }
  }
}
