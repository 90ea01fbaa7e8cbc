package dev.flinkpravega.sql.catalog.table;

import static org.apache.flink.table.factories.FactoryUtil.FORMAT;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.flink.table.CatalogCaller;
import dev.flinkpravega.sql.catalog.store.Refresh;
import dev.flinkpravega.sql.catalog.store.StoredSchema;
import dev.flinkpravega.sql.schema.KnownFormat;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.catalog.CatalogBaseTable;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.catalog.exceptions.CatalogException;
import org.apache.flink.table.types.logical.RowType;

/** A table or view as the catalog returns it to Flink, with what is needed to alter it. */
@Internal
public final class LoadedTable {
  public final CatalogBaseTable table;
  public final String revision;

  /** The table's options, including the stream name that the catalog chose. Empty for a view. */
  public final Optional<TableOptions> options;

  /** Present for a materialized table. {@link #table} is then the underlying plain table. */
  public final Optional<Refresh> refresh;

  private final Set<String> droppedFields;

  LoadedTable(
      CatalogBaseTable table,
      String revision,
      Optional<TableOptions> options,
      Optional<Refresh> refresh,
      Set<String> droppedFields) {
    this.refresh = refresh;
    this.table = table;
    this.revision = revision;
    this.options = options;
    this.droppedFields = droppedFields;
  }

  public CatalogBaseTable shown() {
    return refresh
        .<CatalogBaseTable>map(how -> new MaterializedTable((CatalogTable) table, how))
        .orElse(table);
  }

  /**
   * Returns the table in the form that the running statement needs. A query on a materialized table
   * gets the underlying plain table, because Flink's own conversion drops the catalog's credentials
   * when there is a hint, and parts of its planner do not convert at all.
   */
  public CatalogBaseTable shownToCaller(ObjectPath path) {
    if (refresh.isEmpty()) {
      return table;
    }
    CatalogCaller.Purpose purpose = CatalogCaller.purposeOfLookUp();
    if (purpose == CatalogCaller.Purpose.ROWS) {
      return table;
    }
    if (purpose == CatalogCaller.Purpose.CHANGE) {
      throw new CatalogException(
          "'"
              + path
              + "' is a materialized table, so its rows and columns come from its query. Change the tables that the query reads, or use ALTER MATERIALIZED TABLE.");
    }
    if (hasJob() && CatalogCaller.isAlteringMaterializedTable()) {
      throw MaterializedTable.refusalOfChange(path);
    }
    return shown();
  }

  /** Returns the stream that holds the table's rows. Refuses a table that has none or several. */
  public StreamName onlyStream(ObjectPath path) {
    TableOptions local =
        options
            .filter(TableOptions::isLocal)
            .orElseThrow(
                () ->
                    new CatalogException(
                        "'"
                            + path
                            + "' has no stream on this catalog's Pravega server. Name a"
                            + " table that has one. A procedure also accepts"
                            + " 'scope/stream'."));
    Set<StreamName> streams = new TreeSet<>(local.rowStreams());
    if (!local.listsItsStreams() || streams.size() != 1) {
      throw new CatalogException(
          String.format(
              "Table '%s' has %s, but this operation needs exactly one stream. Use a"
                  + " table on one of them. A procedure also accepts 'scope/stream'.",
              path,
              local.listsItsStreams()
                  ? "the streams " + streams
                  : "all streams that match a pattern"));
    }
    return streams.iterator().next();
  }

  /** Whether it is a materialized table that a continuous job has begun to fill. */
  public boolean hasJob() {
    return refresh.filter(Refresh::hasJob).isPresent();
  }

  /** Returns false for a stream without a definition that is shown as raw bytes. */
  boolean describesEvents() {
    return !(revision.equals(Tables.UNDEFINED)
        && KnownFormat.RAW.identifier().equals(table.getOptions().get(FORMAT.key())));
  }

  boolean hasFieldsOf(ResolvedSchema schema) {
    RowType other = (RowType) schema.toPhysicalRowDataType().getLogicalType();
    return StoredSchema.physicalRow(table.getUnresolvedSchema())
        .getFields()
        .equals(other.getFields());
  }

  /** See {@link Alteration#requireSafe}. */
  Set<String> requireSafe(String name, ResolvedSchema schema, TableOptions next) {
    return new Alteration(
            table.getUnresolvedSchema(),
            options.orElseThrow().withBuckets(),
            schema,
            next.withBuckets())
        .requireSafe(name, droppedFields);
  }
}
