package dev.flinkpravega.sql.catalog;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import dev.flinkpravega.flink.table.FlinkStatement;
import dev.flinkpravega.flink.table.TableInternals;
import dev.flinkpravega.sql.catalog.store.DirectoryEntry;
import dev.flinkpravega.sql.catalog.store.Statistics;
import dev.flinkpravega.sql.catalog.store.StoredFunction;
import dev.flinkpravega.sql.catalog.table.Databases;
import dev.flinkpravega.sql.catalog.table.LoadedTable;
import dev.flinkpravega.sql.catalog.table.TableOptions;
import dev.flinkpravega.sql.catalog.table.Tables;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.apache.flink.table.catalog.CatalogFunction;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.exceptions.CatalogException;
import org.apache.flink.table.catalog.exceptions.DatabaseNotExistException;
import org.apache.flink.table.catalog.exceptions.FunctionAlreadyExistException;
import org.apache.flink.table.catalog.exceptions.FunctionNotExistException;
import org.apache.flink.table.catalog.exceptions.TableNotExistException;
import org.apache.flink.table.catalog.stats.CatalogColumnStatistics;
import org.apache.flink.table.catalog.stats.CatalogTableStatistics;
import org.apache.flink.table.resource.ResourceUri;

/** Implements the function and statistics methods of Flink's catalog interface. */
abstract class FunctionsAndStatistics extends RefusingCatalog {

  /**
   * Statistics cached at each table lookup, because the planner asks for them right after, and
   * often.
   */
  private final Map<ObjectPath, Statistics> forPlanner = new ConcurrentHashMap<>();

  private static final Pattern WORD = Pattern.compile("[\\p{L}\\p{N}_$]+");

  /**
   * The function names that each database had when it was last read. The planner looks up each
   * operator of a query, such as {@code +}, as a function, hundreds of times. This cache answers
   * those lookups without a request.
   */
  private final Cache<String, Set<String>> functionNames =
      CacheBuilder.newBuilder().expireAfterWrite(Duration.ofMinutes(1)).build();

  FunctionsAndStatistics(String name) {
    super(name);
  }

  abstract <T> T tables(String database, Function<Tables, T> work);

  /** Returns whether the database exists. Creates it first if it is the default database. */
  abstract boolean provideDatabase(String database);

  @Override
  public List<String> listFunctions(String database) throws DatabaseNotExistException {
    if (!database.equals(getDefaultDatabase()) && !databaseExists(database)) {
      throw new DatabaseNotExistException(name, database);
    }
    return List.copyOf(functions(database).keySet());
  }

  private Map<String, StoredFunction> functions(String database) {
    Map<String, StoredFunction> all =
        Databases.isPravegaName(database)
            ? tables(database, tables -> tables.store().directory().functions())
            : Map.of();
    functionNames.put(database, Set.copyOf(all.keySet()));
    return all;
  }

  private boolean isPlainOperator(ObjectPath path) {
    Set<String> known = functionNames.getIfPresent(path.getDatabaseName());
    return known != null
        && !WORD.matcher(path.getObjectName()).matches()
        && !known.contains(keyOf(path));
  }

  @Override
  public boolean functionExists(ObjectPath path) {
    return functions(path.getDatabaseName()).containsKey(keyOf(path));
  }

  @Override
  public CatalogFunction getFunction(ObjectPath path) throws FunctionNotExistException {
    // The planner also looks up each column name in a query as a function, at every occurrence.
    if (isPlainOperator(path) || FlinkStatement.looksForBareFunction()) {
      throw new FunctionNotExistException(name, path);
    }
    return Optional.ofNullable(functions(path.getDatabaseName()).get(keyOf(path)))
        .orElseThrow(() -> new FunctionNotExistException(name, path));
  }

  @Override
  public void createFunction(ObjectPath path, CatalogFunction function, boolean ignoreIfExists)
      throws FunctionAlreadyExistException, DatabaseNotExistException {
    StoredFunction stored = storable(function);
    if (!provideDatabase(path.getDatabaseName())) {
      throw new DatabaseNotExistException(name, path.getDatabaseName());
    }
    if (!change(path, all -> all.putIfAbsent(keyOf(path), stored) == null) && !ignoreIfExists) {
      throw new FunctionAlreadyExistException(name, path);
    }
  }

  @Override
  public void alterFunction(ObjectPath path, CatalogFunction function, boolean ignoreIfMissing)
      throws FunctionNotExistException {
    StoredFunction stored = storable(function);
    if (!(functionExists(path) && change(path, all -> all.replace(keyOf(path), stored) != null))
        && !ignoreIfMissing) {
      throw new FunctionNotExistException(name, path);
    }
  }

  @Override
  public void dropFunction(ObjectPath path, boolean ignoreIfMissing)
      throws FunctionNotExistException {
    if (!(functionExists(path) && change(path, all -> all.remove(keyOf(path)) != null))
        && !ignoreIfMissing) {
      throw new FunctionNotExistException(name, path);
    }
  }

  private boolean change(ObjectPath path, Predicate<Map<String, StoredFunction>> edit) {
    functionNames.invalidate(path.getDatabaseName());
    return tables(
        path.getDatabaseName(),
        tables -> tables.store().change(directory -> edit.test(directory.functions())));
  }

  private static String keyOf(ObjectPath function) {
    return function.getObjectName().toLowerCase(Locale.ROOT);
  }

  private static StoredFunction storable(CatalogFunction function) {
    Map<String, String> options = TableInternals.optionsOf(function);
    TableOptions.refuseCredentials(options);
    if (function.getFunctionResources().stream()
        .map(ResourceUri::getUri)
        .anyMatch(TableOptions::isSecretAddress)) {
      throw new CatalogException(
          "The URI of the function's jar seems to contain a credential, and the catalog"
              + " stores none. Set the credential in the configuration of Flink's file system,"
              + " or use CREATE TEMPORARY FUNCTION.");
    }
    return new StoredFunction(
        function.getClassName(),
        function.getFunctionLanguage(),
        function.getFunctionResources(),
        options);
  }

  /**
   * Caches a table's statistics for the planner. Call it for each table that is returned to Flink.
   */
  final void noteStatistics(ObjectPath path, Tables tables, LoadedTable found) {
    Statistics known =
        found.revision.equals(Tables.UNDEFINED)
            ? Statistics.UNKNOWN
            : tables.store().statistics(found.revision);
    forPlanner.compute(
        path, (same, old) -> known.equals(Statistics.UNKNOWN) ? null : known.withoutRanges());
  }

  @Override
  public CatalogTableStatistics getTableStatistics(ObjectPath path) throws TableNotExistException {
    return statistics(path).table.copy();
  }

  @Override
  public CatalogColumnStatistics getTableColumnStatistics(ObjectPath path)
      throws TableNotExistException {
    return statistics(path).columns.copy();
  }

  private Statistics statistics(ObjectPath path) throws TableNotExistException {
    if (FlinkStatement.PLANNING.mayBeRunning()) {
      return forPlanner.getOrDefault(path, Statistics.UNKNOWN);
    }
    if (!tableExists(path)) {
      throw new TableNotExistException(name, path);
    }
    return tables(
        path.getDatabaseName(),
        tables ->
            definitionOf(path, tables).map(tables.store()::statistics).orElse(Statistics.UNKNOWN));
  }

  @Override
  public void alterTableStatistics(
      ObjectPath path, CatalogTableStatistics table, boolean ignoreIfMissing)
      throws TableNotExistException {
    alterStatistics(path, old -> new Statistics(table, old.columns), ignoreIfMissing);
  }

  @Override
  public void alterTableColumnStatistics(
      ObjectPath path, CatalogColumnStatistics columns, boolean ignoreIfMissing)
      throws TableNotExistException {
    alterStatistics(path, old -> new Statistics(old.table, columns), ignoreIfMissing);
  }

  private void alterStatistics(
      ObjectPath path, UnaryOperator<Statistics> change, boolean ignoreIfMissing)
      throws TableNotExistException {
    if (tableExists(path)) {
      tables(
          path.getDatabaseName(),
          tables -> {
            String id =
                definitionOf(path, tables)
                    .orElseThrow(
                        () ->
                            unsupported(
                                "statistics of '"
                                    + path
                                    + "', which has no definition. Give it one with CREATE TABLE"));
            tables.store().changeStatistics(id, change);
            return id;
          });
    } else if (!ignoreIfMissing) {
      throw new TableNotExistException(name, path);
    }
  }

  private static Optional<String> definitionOf(ObjectPath path, Tables tables) {
    return tables.store().directory().slot(path.getObjectName()).map(DirectoryEntry::definitionId);
  }
}
