package dev.flinkpravega.sql.catalog.table;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.sql.PravegaTableFactory;
import dev.flinkpravega.sql.catalog.store.StoredSchema;
import dev.flinkpravega.sql.index.TableIndex;
import dev.flinkpravega.sql.options.HistoryOptions;
import dev.flinkpravega.sql.sink.PravegaTableSink;
import dev.flinkpravega.sql.source.PravegaTableSource;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.catalog.ObjectIdentifier;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.catalog.UniqueConstraint;
import org.apache.flink.table.catalog.WatermarkSpec;
import org.apache.flink.table.catalog.exceptions.CatalogException;
import org.apache.flink.table.expressions.FieldReferenceExpression;
import org.apache.flink.table.factories.DynamicTableFactory;
import org.apache.flink.table.types.logical.RowType;

/** A catalog table whose source and sink can be created without a planner, for the procedures. */
@Internal
public final class StoredTable {
  public final CatalogTable table;
  public final TableOptions options;
  public final boolean materialized;

  private final CatalogSettings settings;
  private final DynamicTableFactory.Context context;

  /** Looks up the table. {@code verb} completes the error message "Cannot … table t". */
  public StoredTable(CatalogSettings settings, Tables tables, ObjectPath path, String verb) {
    LoadedTable found =
        tables
            .find(path.getObjectName())
            .filter(one -> one.options.filter(TableOptions::isLocal).isPresent())
            .orElseThrow(
                () ->
                    new CatalogException(
                        "Cannot "
                            + verb
                            + " table '"
                            + path
                            + "': it is not a table on this catalog's Pravega server."));
    this.settings = settings;
    options = found.options.orElseThrow();
    table = (CatalogTable) found.table;
    materialized = found.refresh.isPresent();
    context =
        Rehearsal.contextOf(
            settings,
            ObjectIdentifier.of(settings.name(), path.getDatabaseName(), path.getObjectName()),
            new ResolvedCatalogTable(table, storedPart(table.getUnresolvedSchema())),
            options);
  }

  public PravegaTableSource source() {
    return (PravegaTableSource) new PravegaTableFactory().createDynamicTableSource(context);
  }

  /** Returns the table's index, or empty unless queries on the table read that stream. */
  public Optional<TableIndex> indexOf(StreamName stream) {
    return Optional.of(this)
        .filter(same -> Rehearsal.isRead(settings, options))
        .map(StoredTable::source)
        .filter(source -> source.settings().streams().contains(stream))
        .map(PravegaTableSource::index);
  }

  public PravegaTableSink sink() {
    return (PravegaTableSink) new PravegaTableFactory().createDynamicTableSink(context);
  }

  public Duration retention() {
    return HistoryOptions.retention(
        Configuration.fromMap(context.getCatalogTable().getOptions()),
        table.getUnresolvedSchema().getPrimaryKey().isPresent());
  }

  /**
   * Returns the part of the schema that decides how an event is decoded. A procedure has no planner
   * to resolve the rest.
   */
  @SuppressWarnings("deprecation") // Flink 1.20 has no other constructor.
  private static ResolvedSchema storedPart(Schema schema) {
    RowType row = StoredSchema.physicalRow(schema);
    List<Column> columns =
        row.getFields().stream()
            .map(field -> Column.physical(field.getName(), DataTypes.of(field.getType())))
            .collect(Collectors.toList());
    List<WatermarkSpec> times = new ArrayList<>();
    for (Schema.UnresolvedWatermarkSpec watermark : schema.getWatermarkSpecs()) {
      int field = row.getFieldIndex(watermark.getColumnName());
      if (field >= 0) {
        times.add(
            WatermarkSpec.of(
                watermark.getColumnName(),
                new FieldReferenceExpression(
                    watermark.getColumnName(), columns.get(field).getDataType(), 0, field)));
      }
    }
    return new ResolvedSchema(
        columns,
        times,
        schema
            .getPrimaryKey()
            .map(key -> UniqueConstraint.primaryKey(key.getConstraintName(), key.getColumnNames()))
            .orElse(null));
  }
}
