package dev.flinkpravega.sql.catalog.table;

import dev.flinkpravega.sql.options.OptionsWithCredentials;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.TableDistribution;
import org.jspecify.annotations.Nullable;

/** A table whose credentials survive the copy that Flink makes to apply an OPTIONS hint. */
@Internal
public final class TableWithCredentials implements CatalogTable {
  private final CatalogTable table;
  private final OptionsWithCredentials options;

  public TableWithCredentials(CatalogTable table, OptionsWithCredentials options) {
    this.table = table;
    this.options = options;
  }

  @Override
  public Map<String, String> getOptions() {
    return options;
  }

  @Override
  public CatalogTable copy(Map<String, String> newOptions) {
    // Options that already carry credentials come from the catalog, not from a hint.
    return new TableWithCredentials(
        table,
        newOptions instanceof OptionsWithCredentials
            ? (OptionsWithCredentials) newOptions
            : options.with(newOptions));
  }

  @Override
  public CatalogTable copy() {
    return this;
  }

  @Override
  public Schema getUnresolvedSchema() {
    return table.getUnresolvedSchema();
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
  public Optional<TableDistribution> getDistribution() {
    return table.getDistribution();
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

  // The planner compares tables to find scans that it can share.
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof TableWithCredentials
        && table.equals(((TableWithCredentials) other).table)
        && options.equals(((TableWithCredentials) other).options);
  }

  @Override
  public int hashCode() {
    return 31 * table.hashCode() + options.hashCode();
  }
}
