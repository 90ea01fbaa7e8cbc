package dev.flinkpravega.sql.catalog;

import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.sql.catalog.procedure.Procedures;
import dev.flinkpravega.sql.catalog.staging.NonAtomicTableAs;
import dev.flinkpravega.sql.catalog.store.LazyConnection;
import dev.flinkpravega.sql.catalog.store.Refresh;
import dev.flinkpravega.sql.catalog.system.DeadLetterTables;
import dev.flinkpravega.sql.catalog.system.HistoryTables;
import dev.flinkpravega.sql.catalog.system.SysTables;
import dev.flinkpravega.sql.catalog.table.CatalogSettings;
import dev.flinkpravega.sql.catalog.table.Databases;
import dev.flinkpravega.sql.catalog.table.LoadedTable;
import dev.flinkpravega.sql.catalog.table.MaterializedTable;
import dev.flinkpravega.sql.catalog.table.TableOptions;
import dev.flinkpravega.sql.catalog.table.Tables;
import dev.flinkpravega.sql.catalog.table.Views;
import dev.flinkpravega.sql.options.CatalogOptions;
import dev.flinkpravega.sql.options.JobSettings;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.flink.table.catalog.CatalogBaseTable;
import org.apache.flink.table.catalog.CatalogDatabase;
import org.apache.flink.table.catalog.CatalogView;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.ResolvedCatalogBaseTable;
import org.apache.flink.table.catalog.ResolvedCatalogMaterializedTable;
import org.apache.flink.table.catalog.TableChange;
import org.apache.flink.table.catalog.exceptions.CatalogException;
import org.apache.flink.table.catalog.exceptions.DatabaseAlreadyExistException;
import org.apache.flink.table.catalog.exceptions.DatabaseNotEmptyException;
import org.apache.flink.table.catalog.exceptions.DatabaseNotExistException;
import org.apache.flink.table.catalog.exceptions.ProcedureNotExistException;
import org.apache.flink.table.catalog.exceptions.TableAlreadyExistException;
import org.apache.flink.table.catalog.exceptions.TableNotExistException;
import org.apache.flink.table.factories.Factory;
import org.apache.flink.table.procedures.Procedure;

/** Flink's catalog, on top of {@link Databases}, {@link Tables} and the procedures. Thread-safe. */
final class PravegaCatalog extends FunctionsAndStatistics {
  private final CatalogSettings settings;
  private final JobSettings session;
  private final LazyConnection connection;
  private final Procedures procedures;

  /**
   * The revision of each table that this session saw last. Flink builds an ALTER's definition from
   * it but does not pass it, and storing that over a later revision would undo the later change.
   */
  private final Map<ObjectPath, String> seen = new ConcurrentHashMap<>();

  /** The properties of each database that this session saw last, kept for the same reason. */
  private final Map<String, Map<String, String>> seenProperties = new ConcurrentHashMap<>();

  PravegaCatalog(String name, CatalogSettings settings, JobSettings session) {
    super(name);
    this.session = session;
    this.settings = settings;
    connection = new LazyConnection(settings.connection());
    procedures = new Procedures(new CatalogForProcedures(this, settings, connection, session));
  }

  @Override
  public void open() {
    connection.reopen();
  }

  @Override
  public void close() {
    connection.close();
  }

  @Override
  public String getDefaultDatabase() {
    return settings.defaultDatabase();
  }

  @Override
  public List<String> listDatabases() {
    return databases(Databases::names);
  }

  @Override
  public boolean databaseExists(String database) {
    return isSystem(database) || isScope(database);
  }

  private boolean isScope(String database) {
    return databases(all -> !all.isSystem(database) && all.exists(database));
  }

  private boolean isSystem(String database) {
    return databases(all -> all.isSystem(database));
  }

  private boolean mayHaveTables(String database) {
    return Databases.isPravegaName(database) && !isSystem(database);
  }

  @Override
  public CatalogDatabase getDatabase(String database) throws DatabaseNotExistException {
    if (!databaseExists(database)) {
      throw new DatabaseNotExistException(name, database);
    }
    CatalogDatabase description = databases(all -> all.description(database));
    seenProperties.put(database, Map.copyOf(description.getProperties()));
    return description;
  }

  @Override
  public void createDatabase(String database, CatalogDatabase description, boolean ignoreIfExists)
      throws DatabaseAlreadyExistException {
    TableOptions.refuseCredentials(description.getProperties());
    if (databases(all -> all.create(database))) {
      seenProperties.remove(database);
      if (description.getComment() != null || !description.getProperties().isEmpty()) {
        describe(database, description);
      }
    } else if (!ignoreIfExists) {
      throw new DatabaseAlreadyExistException(name, database);
    }
  }

  @Override
  public void alterDatabase(String database, CatalogDatabase description, boolean ignoreIfMissing)
      throws DatabaseNotExistException {
    TableOptions.refuseCredentials(description.getProperties());
    if (isScope(database)) {
      describe(database, description);
    } else if (!ignoreIfMissing) {
      throw new DatabaseNotExistException(name, database);
    }
  }

  private void describe(String database, CatalogDatabase description) {
    Optional<Map<String, String>> base = Optional.ofNullable(seenProperties.remove(database));
    if (!databases(all -> all.describe(database, description, base))) {
      throw overtaken(database);
    }
  }

  private static CatalogException overtaken(Object what) {
    return new CatalogException(
        "Another session changed '"
            + what
            + "' while this statement ran, and this statement changed nothing. Run it again.");
  }

  @Override
  public void dropDatabase(String database, boolean ignoreIfMissing, boolean cascade)
      throws DatabaseNotExistException, DatabaseNotEmptyException {
    if (!isScope(database)) {
      if (!ignoreIfMissing) {
        throw new DatabaseNotExistException(name, database);
      }
    } else if (!databases(all -> all.drop(database, cascade))) {
      throw new DatabaseNotEmptyException(name, database);
    }
  }

  @Override
  public List<String> listTables(String database) throws DatabaseNotExistException {
    return isSystem(database)
        ? SysTables.NAMES
        : list(database, tables -> new ArrayList<>(tables.names()));
  }

  @Override
  public List<String> listViews(String database) throws DatabaseNotExistException {
    return list(database, Tables::views);
  }

  @Override
  public List<String> listMaterializedTables(String database) throws DatabaseNotExistException {
    return list(
        database,
        tables ->
            tables.store().directory().names().stream()
                .filter(table -> tables.find(table).flatMap(found -> found.refresh).isPresent())
                .collect(Collectors.toList()));
  }

  /** Treats the default database as empty until its first table creates it. */
  private List<String> list(String database, Function<Tables, List<String>> names)
      throws DatabaseNotExistException {
    if (isScope(database)) {
      return tables(database, names);
    }
    if (database.equals(getDefaultDatabase()) || isSystem(database)) {
      return List.of();
    }
    throw new DatabaseNotExistException(name, database);
  }

  @Override
  public boolean tableExists(ObjectPath path) {
    return (mayHaveTables(path.getDatabaseName())
            && tables(path.getDatabaseName(), tables -> tables.exists(path.getObjectName())))
        || systemTable(path).isPresent();
  }

  @Override
  public CatalogBaseTable getTable(ObjectPath path) throws TableNotExistException {
    Optional<LoadedTable> found = find(path);
    if (found.isEmpty()) {
      return systemTable(path).orElseThrow(() -> new TableNotExistException(name, path));
    }
    seen.put(path, found.get().revision);
    return found.get().shownToCaller(path);
  }

  @Override
  public CatalogBaseTable getTable(ObjectPath path, long timestamp) throws TableNotExistException {
    LoadedTable found = find(path).orElseThrow(() -> new TableNotExistException(name, path));
    return explained(
        () ->
            HistoryTables.asOf(
                settings,
                connection.get(),
                path,
                found,
                Instant.ofEpochMilli(timestamp),
                session.zone()));
  }

  private Optional<CatalogBaseTable> systemTable(ObjectPath path) {
    String database = path.getDatabaseName();
    String table = path.getObjectName();
    if (isSystem(database)) {
      return SysTables.find(settings, table);
    }
    return Databases.isPravegaName(database) && table.contains("$")
        ? tables(
            database,
            tables ->
                DeadLetterTables.find(settings, tables, database, table)
                    .or(() -> HistoryTables.find(settings, tables, database, table)))
        : Optional.empty();
  }

  private void refuseSystemTable(ObjectPath path) {
    systemTable(path)
        .filter(shown -> find(path).isEmpty())
        .ifPresent(
            shown -> CatalogOptions.refuseSystemTable(path.getObjectName(), shown.getOptions()));
  }

  private Optional<LoadedTable> find(ObjectPath path) {
    return mayHaveTables(path.getDatabaseName())
        ? tables(
            path.getDatabaseName(),
            tables -> {
              Optional<LoadedTable> found = tables.find(path.getObjectName());
              found.ifPresent(table -> noteStatistics(path, tables, table));
              return found;
            })
        : Optional.empty();
  }

  @Override
  public void createTable(ObjectPath path, CatalogBaseTable table, boolean ignoreIfExists)
      throws TableAlreadyExistException, DatabaseNotExistException {
    String database = path.getDatabaseName();
    ResolvedCatalogBaseTable<?> definition = storable(table);
    if (!provideDatabase(database)) {
      throw new DatabaseNotExistException(name, database);
    }
    seen.remove(path);
    boolean settled =
        tables(
            database,
            tables -> {
              boolean created = tables.create(path.getObjectName(), definition);
              if (!created && ignoreIfExists) {
                NonAtomicTableAs.refuseToAppend(path, tables);
                tables.complete(path.getObjectName());
              }
              return created || ignoreIfExists;
            });
    if (!settled) {
      throw new TableAlreadyExistException(name, path);
    }
  }

  @Override
  boolean provideDatabase(String database) {
    if (database.equals(getDefaultDatabase())) {
      databases(all -> all.create(database));
      return true;
    }
    return isScope(database);
  }

  /** Returns a factory only for CREATE and REPLACE TABLE AS: Flink uses it for every connector. */
  @Override
  public Optional<Factory> getFactory() {
    return new TableAsSelect(this, settings, connection).factory();
  }

  @Override
  public void alterTable(ObjectPath path, CatalogBaseTable table, boolean ignoreIfMissing)
      throws TableNotExistException {
    alterTable(path, table, List.of(), ignoreIfMissing);
  }

  @Override
  public void alterTable(
      ObjectPath path, CatalogBaseTable table, List<TableChange> changes, boolean ignoreIfMissing)
      throws TableNotExistException {
    refuseSystemTable(path);
    Set<String> set =
        changes.stream()
            .filter(change -> change instanceof TableChange.SetOption)
            .map(change -> ((TableChange.SetOption) change).getKey())
            .collect(Collectors.toSet());
    ResolvedCatalogBaseTable<?> definition = storable(table);
    Optional<LoadedTable> current = find(path);
    if (current.isEmpty()) {
      if (!ignoreIfMissing) {
        throw new TableNotExistException(name, path);
      }
      return;
    }
    if (current.get().shown().getTableKind() != table.getTableKind()) {
      throw new CatalogException(
          "ALTER cannot convert between a table, a view and a materialized table.");
    }
    if (current.get().hasJob()) {
      MaterializedTable.requireOnlyNewStatus(path, changes);
    }
    String base = Optional.ofNullable(seen.remove(path)).orElse(current.get().revision);
    if (!base.equals(current.get().revision)
        || !tables(
            path.getDatabaseName(),
            all -> all.replace(path.getObjectName(), definition, current.get(), set))) {
      throw overtaken(path);
    }
  }

  @Override
  public void renameTable(ObjectPath path, String newName, boolean ignoreIfMissing)
      throws TableNotExistException, TableAlreadyExistException {
    refuseSystemTable(path);
    String database = path.getDatabaseName();
    if (tableExists(path)) {
      Tables.Renaming outcome = tables(database, all -> all.rename(path.getObjectName(), newName));
      if (outcome == Tables.Renaming.TAKEN) {
        throw new TableAlreadyExistException(name, new ObjectPath(database, newName));
      }
      if (outcome == Tables.Renaming.DONE) {
        seen.remove(path);
        return;
      }
      if (tableExists(path)) {
        throw new CatalogException(
            String.format(
                "'%s' is a stream without a definition, and Pravega cannot rename a stream. Use"
                    + " CREATE TABLE `%s` LIKE `%s`.",
                path, newName, path.getObjectName()));
      }
    }
    if (!ignoreIfMissing) {
      throw new TableNotExistException(name, path);
    }
  }

  @Override
  public void dropTable(ObjectPath path, boolean ignoreIfMissing) throws TableNotExistException {
    refuseSystemTable(path);
    NonAtomicTableAs.refuseToDrop(
        path,
        () -> tables(path.getDatabaseName(), tables -> tables.holdsRows(path.getObjectName())));
    seen.remove(path);
    boolean dropped =
        Databases.isPravegaName(path.getDatabaseName())
            && tables(path.getDatabaseName(), tables -> tables.drops().drop(path.getObjectName()));
    if (dropped || ignoreIfMissing) {
      return;
    }
    if (tableExists(path)) {
      throw new CatalogException(
          "'"
              + path
              + "' is a stream that the catalog did not make, so it will not delete it."
              + " There is no definition to drop. Delete it with Pravega's own tools.");
    }
    throw new TableNotExistException(name, path);
  }

  @Override
  public List<String> listProcedures(String database) {
    return procedures.names(database);
  }

  @Override
  public Procedure getProcedure(ObjectPath path) throws ProcedureNotExistException {
    return procedures.find(path).orElseThrow(() -> new ProcedureNotExistException(name, path));
  }

  private ResolvedCatalogBaseTable<?> storable(CatalogBaseTable table) {
    if (!(table instanceof CatalogView) && table.getOptions().containsKey(Refresh.OPTION)) {
      throw new CatalogException(
          "Option '" + Refresh.OPTION + "' is reserved for the catalog. Leave it out.");
    }
    if (table instanceof ResolvedCatalogMaterializedTable) {
      return MaterializedTable.stored(
          (ResolvedCatalogMaterializedTable) table,
          query -> Views.storedQuery(query, name, this::tableExists));
    }
    if (!(table instanceof ResolvedCatalogBaseTable)) {
      throw unsupported("unresolved definitions. Create the table through a TableEnvironment");
    }
    return (ResolvedCatalogBaseTable<?>) table;
  }

  private <T> T databases(Function<Databases, T> work) {
    return explained(() -> work.apply(new Databases(settings, connection.get())));
  }

  @Override
  <T> T tables(String database, Function<Tables, T> work) {
    return explained(
        () -> {
          try (Tables tables = new Tables(settings, connection.get(), database)) {
            return work.apply(tables);
          }
        });
  }

  /** Rethrows failures without a cause, because the SQL client shows only the innermost cause. */
  static <T> T explained(Supplier<T> work) {
    try {
      return work.get();
    } catch (PravegaException | IllegalArgumentException e) {
      CatalogException plain = new CatalogException(e.getMessage());
      plain.addSuppressed(e);
      throw plain;
    }
  }
}
