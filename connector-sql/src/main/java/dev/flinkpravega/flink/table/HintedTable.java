package dev.flinkpravega.flink.table;

import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.catalog.CatalogBaseTable;
import org.apache.flink.table.catalog.CatalogView;
import org.apache.flink.table.catalog.ObjectIdentifier;

/**
 * A table with one more option, as the answer to {@code FOR SYSTEM_TIME AS OF}.
 *
 * <p>Flink's planner treats two scans of the same table as equal, whatever their options, so a
 * query that reads a table at two times would read one version twice. Only a hint keeps the scans
 * apart, and only a view can carry one. Flink expects a table here, so this class reports itself as
 * one, but is then planned as a view.
 */
@Internal
public final class HintedTable implements CatalogView {
  private final Schema schema;
  private final String query;

  public HintedTable(ObjectIdentifier table, Schema tableSchema, String option, long value) {
    schema = Schema.newBuilder().fromColumns(tableSchema.getColumns()).build();
    query =
        String.format(
            Locale.ROOT,
            "SELECT %s FROM %s /*+ OPTIONS('%s' = '%d') */",
            schema.getColumns().stream()
                .map(column -> TableInternals.escapeIdentifier(column.getName()))
                .collect(Collectors.joining(", ")),
            table.asSerializableString(),
            option,
            value);
  }

  @Override
  public TableKind getTableKind() {
    return TableKind.TABLE;
  }

  @Override
  public Schema getUnresolvedSchema() {
    return schema;
  }

  @Override
  public String getOriginalQuery() {
    return query;
  }

  @Override
  public String getExpandedQuery() {
    return query;
  }

  @Override
  public Map<String, String> getOptions() {
    return Map.of();
  }

  @Override
  public String getComment() {
    return "";
  }

  @Override
  public CatalogBaseTable copy() {
    return this;
  }

  @Override
  public Optional<String> getDescription() {
    return Optional.empty();
  }

  @Override
  public Optional<String> getDetailedDescription() {
    return Optional.empty();
  }
}
