package dev.flinkpravega.flink.table;

import java.util.Optional;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.connector.source.DynamicTableSource;

/**
 * A source that {@link OptimizerSteps} tell what a query does with its rows. Each method gives a
 * copy, or nothing where the source would not gain.
 */
@Internal
public interface InformedScan {
  /** A copy that is {@code SupportsFilterPushDown}. The filters stay in the plan. */
  Optional<DynamicTableSource> takingFilters();

  /** A copy that is {@code SupportsAggregatePushDown}, and may still refuse the aggregates. */
  Optional<DynamicTableSource> takingAggregates();

  /** A copy for a query that sorts by this field first, and keeps only so many rows. */
  Optional<DynamicTableSource> forFirstRows(int field, boolean descending, long rows);
}
