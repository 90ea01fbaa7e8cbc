package dev.flinkpravega.flink.table;

import java.util.Optional;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.connector.source.DynamicTableSource;

/**
 * A source that {@link OptimizerSteps} can tell what a query does with its rows. Each method
 * returns a copy of the source, or empty if the source would not benefit.
 */
@Internal
public interface InformedScan {
  /**
   * Returns a copy that implements {@code SupportsFilterPushDown}. The filters stay in the plan.
   */
  Optional<DynamicTableSource> takingFilters();

  /**
   * Returns a copy that implements {@code SupportsAggregatePushDown}. It may still reject the
   * aggregates.
   */
  Optional<DynamicTableSource> takingAggregates();

  /**
   * Returns a copy for a query that sorts by this field first, and keeps only {@code rows} rows.
   */
  Optional<DynamicTableSource> forFirstRows(int field, boolean descending, long rows);
}
