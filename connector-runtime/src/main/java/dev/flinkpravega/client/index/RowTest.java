package dev.flinkpravega.client.index;

import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** A condition that every wanted row meets, in a form that summaries can rule out. Immutable. */
@Internal
public abstract class RowTest implements Serializable {
  private static final long serialVersionUID = 1L;

  /** Whether a range may have a value of this hash in a column. */
  interface Values {
    boolean mayHave(int column, int hash);
  }

  private RowTest() {}

  /** False only if no decoded row of the range meets the condition. */
  abstract boolean mayHold(Summary summary, List<String> columns, Values values);

  /** False only if no row within these bounds meets the condition. Columns may be missing. */
  public boolean mayHold(Map<String, Bounds> known) {
    List<String> columns = List.copyOf(known.keySet());
    Summary summary = new Summary(0, columns.size());
    known.forEach(
        (name, bounds) -> {
          summary.widen(columns.indexOf(name), bounds.least, bounds.greatest);
          if (bounds.hasNull) {
            summary.addNull(columns.indexOf(name));
          }
        });
    return mayHold(summary, columns, (column, hash) -> true);
  }

  /** The columns that the condition is about. */
  public abstract Set<String> columns();

  public static RowTest all(List<RowTest> parts) {
    return new Junction(parts, false);
  }

  public static RowTest any(List<RowTest> parts) {
    return new Junction(parts, true);
  }

  public static RowTest isNull(String column) {
    return new IsNull(column);
  }

  /**
   * Tests for a range of values. The bounds are inclusive {@link OrderKeys}, and null means
   * unbounded.
   *
   * @param identity the identity of the only value that meets the condition, if there is just one
   */
  public static RowTest between(
      String column, byte @Nullable [] low, byte @Nullable [] high, byte @Nullable [] identity) {
    return new Between(
        column,
        low == null ? OrderKeys.least() : low,
        high == null ? OrderKeys.greatest() : high,
        identity == null ? null : OrderKeys.hashOf(identity));
  }

  private static final class Junction extends RowTest {
    private static final long serialVersionUID = 1L;
    private final RowTest[] parts;
    private final boolean any;

    Junction(List<RowTest> parts, boolean any) {
      this.parts = parts.toArray(new RowTest[0]);
      this.any = any;
    }

    @Override
    boolean mayHold(Summary summary, List<String> columns, Values values) {
      for (RowTest part : parts) {
        if (part.mayHold(summary, columns, values) == any) {
          return any;
        }
      }
      return !any;
    }

    @Override
    public Set<String> columns() {
      return Arrays.stream(parts)
          .flatMap(part -> part.columns().stream())
          .collect(Collectors.toSet());
    }
  }

  private static final class IsNull extends RowTest {
    private static final long serialVersionUID = 1L;
    private final String name;

    IsNull(String name) {
      this.name = name;
    }

    @Override
    boolean mayHold(Summary summary, List<String> columns, Values values) {
      return !columns.contains(name) || summary.hasNull(columns.indexOf(name));
    }

    @Override
    public Set<String> columns() {
      return Set.of(name);
    }
  }

  private static final class Between extends RowTest {
    private static final long serialVersionUID = 1L;
    private final String name;
    private final byte[] low;
    private final byte[] high;
    private final @Nullable Integer hash;

    Between(String name, byte[] low, byte[] high, @Nullable Integer hash) {
      this.name = name;
      this.low = low;
      this.high = high;
      this.hash = hash;
    }

    @Override
    boolean mayHold(Summary summary, List<String> columns, Values values) {
      int column = columns.indexOf(name);
      return column < 0
          || (summary.mayHaveBetween(column, low, high)
              && (hash == null || values.mayHave(column, hash)));
    }

    @Override
    public Set<String> columns() {
      return Set.of(name);
    }
  }
}
