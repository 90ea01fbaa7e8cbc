package dev.flinkpravega.sql.source;

import dev.flinkpravega.sql.lookup.Share;
import java.util.Optional;
import org.apache.flink.table.connector.source.LookupTableSource;
import org.apache.flink.table.connector.source.abilities.SupportsLookupCustomShuffle;
import org.apache.flink.table.data.RowData;

/**
 * Subclasses of {@link PravegaTableSource} that offer a partitioner for lookup joins. Flink 1.20
 * lacks that interface, so no other class refers to it or to these subclasses, and only Flink 2
 * loads this class.
 */
final class ShuffledSources {
  private ShuffledSources() {}

  static PravegaTableSource of(PravegaTableSource source) {
    if (source instanceof PravegaTableSource.Aggregating) {
      return new WithAggregates(source);
    }
    return source instanceof PravegaTableSource.Filtering
        ? new WithFilters(source)
        : new Plain(source);
  }

  /**
   * Whether the join asks for a custom shuffle. False without the hint, and where the planner has
   * to partition the rows in another way.
   */
  static boolean isAskedFor(LookupTableSource.LookupContext context) {
    return context.preferCustomShuffle();
  }

  private interface Shuffled extends SupportsLookupCustomShuffle {
    @Override
    default Optional<InputDataPartitioner> getPartitioner() {
      return ((PravegaTableSource) this).lookups.nextPartitioner().map(ByShare::new);
    }
  }

  private static final class ByShare implements SupportsLookupCustomShuffle.InputDataPartitioner {
    private static final long serialVersionUID = 1L;

    private final Share.Partitioner shares;

    ByShare(Share.Partitioner shares) {
      this.shares = shares;
    }

    @Override
    public int partition(RowData arguments, int subtasks) {
      return shares.partition(arguments, subtasks);
    }

    /**
     * Returns false so that Flink does not shuffle an updating input. Its planner does not know
     * that this shuffle can reorder a key's changes, so a sink could get an update before the row
     * that it replaces.
     */
    @Override
    public boolean isDeterministic() {
      return false;
    }
  }

  private static final class Plain extends PravegaTableSource implements Shuffled {
    Plain(PravegaTableSource other) {
      super(other);
    }
  }

  private static final class WithFilters extends PravegaTableSource.Filtering implements Shuffled {
    WithFilters(PravegaTableSource other) {
      super(other);
    }
  }

  private static final class WithAggregates extends PravegaTableSource.Aggregating
      implements Shuffled {
    WithAggregates(PravegaTableSource other) {
      super(other);
    }
  }
}
