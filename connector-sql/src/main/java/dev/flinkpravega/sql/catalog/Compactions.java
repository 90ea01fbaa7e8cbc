package dev.flinkpravega.sql.catalog;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.source.ScanSettings;
import dev.flinkpravega.sql.PravegaOptions;
import dev.flinkpravega.sql.PravegaTableFactory;
import dev.flinkpravega.sql.catalog.store.StoredSchema;
import dev.flinkpravega.sql.compaction.Compaction;
import dev.flinkpravega.sql.schema.KnownFormat;
import dev.flinkpravega.sql.source.PravegaTableSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.catalog.CatalogBaseTable;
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
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.table.types.logical.RowType;

/** Makes the {@link Compaction} of a table in the catalog, or refuses it. */
final class Compactions {
  private Compactions() {}

  static Compaction of(
      CatalogSettings settings, PravegaConnection connection, Tables tables, ObjectPath path) {
    LoadedTable found =
        tables
            .find(path.getObjectName())
            .orElseThrow(() -> refusal(path, "it has just been dropped."));
    TableOptions options =
        found
            .options
            .filter(TableOptions::isLocal)
            .orElseThrow(() -> refusal(path, "it is no table of this catalog's Pravega server."));
    CatalogTable table = (CatalogTable) found.table;
    PravegaTableSource source =
        (PravegaTableSource)
            new PravegaTableFactory()
                .createDynamicTableSource(
                    Rehearsal.contextOf(
                        settings,
                        ObjectIdentifier.of(
                            settings.name(), path.getDatabaseName(), path.getObjectName()),
                        new ResolvedCatalogTable(table, storedPart(table.getUnresolvedSchema())),
                        options));
    ScanSettings scan = source.keyedStream("compact");
    StreamName stream = scan.streams().listed().get(0);
    Set<String> readers = new TreeSet<>(Set.of(path.getObjectName()));
    if (stream.scope().equals(path.getDatabaseName())) {
      readers.addAll(tables.store().directory().users(stream.name()));
    }
    for (String reader : readers) {
      if (tables.find(reader).filter(other -> wouldChange(other, keyOf(table))).isPresent()) {
        throw refusal(
            path,
            "table '"
                + reader
                + "' reads its stream by another key, or trusts the row before each change, and would get other rows. Give it the same PRIMARY KEY and no 'scan.changelog-mode', or drop it.");
      }
    }
    return new Compaction(
        connection,
        scan,
        source.decoding(),
        source
            .decoding()
            .shape()
            .routingKey(options.value(PravegaOptions.SINK_ROUTING_KEY.key()))
            .orElseThrow());
  }

  /** A table that shows the events as they are is not meant to stay the same. */
  private static boolean wouldChange(LoadedTable other, Set<String> key) {
    TableOptions options = other.options.orElseThrow();
    Set<String> own = keyOf(other.table);
    if (own.isEmpty()) {
      return !KnownFormat.of(options.value(FactoryUtil.FORMAT.key()).orElse("")).isInsertOnly()
          && !options
              .value(PravegaOptions.SCAN_CHANGELOG_AS_ROWS.key())
              .map(Boolean::parseBoolean)
              .orElse(false);
    }
    return !own.equals(key)
        || options
            .value(PravegaOptions.SCAN_CHANGELOG_MODE.key())
            .filter("all"::equalsIgnoreCase)
            .isPresent();
  }

  private static Set<String> keyOf(CatalogBaseTable table) {
    return table
        .getUnresolvedSchema()
        .getPrimaryKey()
        .map(key -> Set.copyOf(key.getColumnNames()))
        .orElse(Set.of());
  }

  /** All that decides how an event is decoded. A procedure has no planner to resolve the rest. */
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

  private static CatalogException refusal(ObjectPath path, String reason) {
    return new CatalogException("Cannot compact table '" + path + "': " + reason);
  }
}
