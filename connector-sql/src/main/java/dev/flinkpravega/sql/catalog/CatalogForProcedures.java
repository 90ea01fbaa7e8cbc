package dev.flinkpravega.sql.catalog;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.sql.catalog.procedure.ProcedureCatalog;
import dev.flinkpravega.sql.catalog.store.LazyConnection;
import dev.flinkpravega.sql.catalog.system.DeadLetterTables;
import dev.flinkpravega.sql.catalog.table.CatalogSettings;
import dev.flinkpravega.sql.catalog.table.Compactions;
import dev.flinkpravega.sql.catalog.table.StoredTable;
import dev.flinkpravega.sql.catalog.table.TableOptions;
import dev.flinkpravega.sql.compaction.Compaction;
import dev.flinkpravega.sql.options.JobSettings;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.exceptions.CatalogException;

/** Looks up tables and their streams for the procedures. */
final class CatalogForProcedures implements ProcedureCatalog {
  private final PravegaCatalog catalog;
  private final CatalogSettings settings;
  private final LazyConnection connection;
  private final JobSettings session;

  CatalogForProcedures(
      PravegaCatalog catalog,
      CatalogSettings settings,
      LazyConnection connection,
      JobSettings session) {
    this.session = session;
    this.catalog = catalog;
    this.settings = settings;
    this.connection = connection;
  }

  @Override
  public PravegaConnection connection() {
    return connection.get();
  }

  @Override
  public CatalogSettings settings() {
    return settings;
  }

  @Override
  public ReadableConfig session() {
    return session.session();
  }

  @Override
  public boolean tableExists(ObjectPath path) {
    return catalog.tableExists(path);
  }

  @Override
  public StreamName streamOf(ObjectPath path) {
    String name = path.getObjectName();
    return catalog.tables(
        path.getDatabaseName(),
        tables ->
            tables
                .find(name)
                .map(table -> table.onlyStream(path))
                .or(() -> DeadLetterTables.stream(tables, name))
                .orElseThrow(() -> new CatalogException("Table '" + path + "' was just dropped.")));
  }

  @Override
  public List<String> tablesOn(StreamName stream) {
    return catalog.tables(
        stream.scope(),
        tables -> {
          List<String> users = tables.store().directory().users(stream.name());
          return (users.isEmpty() ? List.of(stream.name()) : users)
              .stream()
                  .filter(
                      name ->
                          tables
                              .find(name)
                              .flatMap(table -> table.options)
                              .filter(TableOptions::listsItsStreams)
                              .filter(options -> options.rowStreams().equals(Set.of(stream)))
                              .isPresent())
                  .collect(Collectors.toList());
        });
  }

  @Override
  public Compaction compactionOf(ObjectPath path) {
    return catalog.tables(path.getDatabaseName(), tables -> Compactions.of(settings, tables, path));
  }

  @Override
  public StoredTable tableOf(ObjectPath path, String verb) {
    return catalog.tables(
        path.getDatabaseName(), tables -> new StoredTable(settings, tables, path, verb));
  }
}
