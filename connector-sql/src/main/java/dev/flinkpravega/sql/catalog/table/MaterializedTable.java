package dev.flinkpravega.sql.catalog.table;

import dev.flinkpravega.sql.catalog.store.Refresh;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.catalog.CatalogBaseTable;
import org.apache.flink.table.catalog.CatalogMaterializedTable;
import org.apache.flink.table.catalog.CatalogMaterializedTable.LogicalRefreshMode;
import org.apache.flink.table.catalog.CatalogMaterializedTable.RefreshMode;
import org.apache.flink.table.catalog.CatalogMaterializedTable.RefreshStatus;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.IntervalFreshness;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.ResolvedCatalogMaterializedTable;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.catalog.TableChange;
import org.apache.flink.table.catalog.TableDistribution;
import org.apache.flink.table.catalog.exceptions.CatalogException;
import org.jspecify.annotations.Nullable;

/**
 * Presents a table and its {@link Refresh} to Flink as a materialized table. Flink's own builder is
 * not used, because it differs between versions.
 */
@Internal
public final class MaterializedTable implements CatalogMaterializedTable {
  private final CatalogTable table;
  private final Refresh refresh;

  MaterializedTable(CatalogTable table, Refresh refresh) {
    this.table = table;
    this.refresh = refresh;
  }

  /**
   * Converts a materialized table to the plain table that is stored. {@code storable} converts the
   * query to its stored form.
   */
  @SuppressWarnings("deprecation") // Flink 1.20 has no other way to get the duration.
  public static ResolvedCatalogTable stored(
      ResolvedCatalogMaterializedTable given, UnaryOperator<String> storable) {
    Map<String, String> options = new HashMap<>(given.getOptions());
    options.put(
        Refresh.OPTION,
        new Refresh(
                storable.apply(given.getDefinitionQuery()),
                given.getFreshness(),
                given.getLogicalRefreshMode(),
                given.getRefreshMode(),
                given.getRefreshStatus(),
                given.getRefreshHandlerDescription(),
                given.getSerializedRefreshHandler())
            .toText());
    return given.toResolvedCatalogTable().copy(options);
  }

  /** Allows only SUSPEND and RESUME, which change the refresh status and the refresh handler. */
  public static void requireOnlyNewStatus(ObjectPath path, List<TableChange> changes) {
    List<TableChange> rest = new ArrayList<>(changes);
    rest.removeIf(change -> change instanceof TableChange.ModifyRefreshHandler);
    if (rest.size() != 1 || !(rest.get(0) instanceof TableChange.ModifyRefreshStatus)) {
      throw new CatalogException(
          refusalOfChange(path).getMessage() + " If the table is now suspended, RESUME it.");
    }
  }

  /**
   * Returns the error for any other change, after which Flink would start the job afresh and leave
   * the old job's rows in the table.
   */
  static CatalogException refusalOfChange(ObjectPath path) {
    return new CatalogException(
        "Materialized table '"
            + path
            + "' was not changed, because Flink would start its continuous job again without its state, and mix the new job's rows with the old ones. For a computed column, create a view of the table. For any other change, create a new materialized table.");
  }

  @Override
  public Map<String, String> getOptions() {
    return table.getOptions();
  }

  @Override
  public Schema getUnresolvedSchema() {
    return table.getUnresolvedSchema();
  }

  @Override
  public String getComment() {
    return table.getComment();
  }

  @Override
  public Optional<String> getDescription() {
    return table.getDescription();
  }

  @Override
  public Optional<String> getDetailedDescription() {
    return table.getDetailedDescription();
  }

  @Override
  public Optional<TableDistribution> getDistribution() {
    return table.getDistribution();
  }

  @Override
  public boolean isPartitioned() {
    return table.isPartitioned();
  }

  @Override
  public List<String> getPartitionKeys() {
    return table.getPartitionKeys();
  }

  @Override
  public Optional<Long> getSnapshot() {
    return Optional.empty();
  }

  @Override
  public String getDefinitionQuery() {
    return refresh.query;
  }

  /** Implements a method of Flink 2.3's interface. */
  public String getOriginalQuery() {
    return refresh.query;
  }

  /** Implements a method of Flink 2.3's interface. */
  public String getExpandedQuery() {
    return refresh.query;
  }

  /**
   * Returns the freshness in the largest whole unit. It uses factory methods, because the class of
   * the units differs between Flink versions.
   */
  @Override
  public IntervalFreshness getDefinitionFreshness() {
    Duration time = refresh.freshness;
    if (time.toSecondsPart() != 0) {
      return IntervalFreshness.ofSecond(Long.toString(time.toSeconds()));
    } else if (time.toMinutesPart() != 0) {
      return IntervalFreshness.ofMinute(Long.toString(time.toMinutes()));
    }
    return time.toHoursPart() != 0
        ? IntervalFreshness.ofHour(Long.toString(time.toHours()))
        : IntervalFreshness.ofDay(Long.toString(time.toDays()));
  }

  @Override
  public LogicalRefreshMode getLogicalRefreshMode() {
    return refresh.logicalMode;
  }

  @Override
  public RefreshMode getRefreshMode() {
    return refresh.mode;
  }

  @Override
  public RefreshStatus getRefreshStatus() {
    return refresh.status;
  }

  @Override
  public Optional<String> getRefreshHandlerDescription() {
    return refresh.handlerDescription;
  }

  @Override
  public byte @Nullable [] getSerializedRefreshHandler() {
    return refresh.handler;
  }

  @Override
  public CatalogBaseTable copy() {
    return this;
  }

  @Override
  public CatalogMaterializedTable copy(Map<String, String> options) {
    return new MaterializedTable(table.copy(options), refresh);
  }

  @Override
  public CatalogMaterializedTable copy(
      RefreshStatus status, @Nullable String description, byte[] handler) {
    return new MaterializedTable(
        table,
        new Refresh(
            refresh.query,
            refresh.freshness,
            refresh.logicalMode,
            refresh.mode,
            status,
            Optional.ofNullable(description),
            handler));
  }
}
