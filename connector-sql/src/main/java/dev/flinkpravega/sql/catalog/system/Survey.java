package dev.flinkpravega.sql.catalog.system;

import com.google.common.base.Suppliers;
import dev.flinkpravega.client.DeniedException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.connection.SideBySide;
import dev.flinkpravega.client.connection.UnreachableException;
import dev.flinkpravega.client.stream.Streams;
import dev.flinkpravega.flink.FlinkInternals;
import dev.flinkpravega.sql.PravegaOptions;
import dev.flinkpravega.sql.catalog.table.CatalogSettings;
import dev.flinkpravega.sql.catalog.table.Databases;
import dev.flinkpravega.sql.catalog.table.LoadedTable;
import dev.flinkpravega.sql.catalog.table.TableOptions;
import dev.flinkpravega.sql.catalog.table.Tables;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.data.RowData;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Visits a catalog's tables for one query, several at a time. A lookup that fails for one table or
 * scope is logged, and its result stays unknown. Only an unreachable server fails the query.
 */
final class Survey implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Survey.class);

  /** Limits each request, so that one stuck stream does not delay all other rows for minutes. */
  private static final Duration TIMEOUT = Duration.ofSeconds(30);

  /**
   * After more unanswered calls than this, the server counts as down and the query fails, because
   * each further table would wait for the timeout too.
   */
  private static final int MOST_UNANSWERED = 8;

  /** Produces the rows about one table. Several threads call it at once. */
  interface Describer {
    /** Returns the rows. {@code table} is empty if the table's definition cannot be read. */
    List<RowData> rowsOf(Tables tables, ObjectPath path, Optional<LoadedTable> table);
  }

  final CatalogSettings settings;
  final PravegaConnection connection;
  private final Deque<AutoCloseable> opened = new ConcurrentLinkedDeque<>();
  private final AtomicInteger unanswered = new AtomicInteger();
  private final Function<String, Optional<List<String>>> streamsOfScope;

  Survey(CatalogSettings settings) {
    this.settings = settings;
    Duration timeout = Collections.min(List.of(TIMEOUT, settings.connection().timeout()));
    connection = PravegaConnection.open(settings.connection().withTimeout(timeout));
    streamsOfScope = once("the streams of scope", new Streams(connection)::list);
  }

  /** Returns the rows about all wanted tables, sorted by database and table. */
  List<RowData> rows(NameFilter wanted, Describer describer) throws InterruptedException {
    Map<ObjectPath, Tables> found =
        new ConcurrentSkipListMap<>(
            Comparator.comparing(ObjectPath::getDatabaseName)
                .thenComparing(ObjectPath::getObjectName));
    SideBySide.run(
        connection,
        databases(wanted),
        database -> {
          Tables tables = closeLater(new Tables(settings, connection, database));
          tables.store().keepDirectory();
          attempt("the tables of database '" + database + "'", tables::names).stream()
              .flatMap(Set::stream)
              .filter(wanted::hasTable)
              .forEach(name -> found.put(new ObjectPath(database, name), tables));
        });
    return SideBySide.map(
            connection, found.entrySet(), one -> rowsOf(one.getValue(), one.getKey(), describer))
        .stream()
        .flatMap(List::stream)
        .collect(Collectors.toList());
  }

  private List<String> databases(NameFilter wanted) {
    Databases all = new Databases(settings, connection);
    if (wanted.databases().isEmpty()) {
      try {
        return all.names();
      } catch (DeniedException e) {
        throw new DeniedException(
            e.getMessage() + " Or name the databases, as in WHERE database_name = 'plant'.", e);
      }
    }
    List<String> existing = new ArrayList<>();
    for (String name : wanted.databases().get()) {
      try {
        if (all.exists(name)) {
          existing.add(name);
        }
      } catch (DeniedException e) {
        LOG.info("Database '{}' is left out. {}", name, e.getMessage());
      }
    }
    return existing;
  }

  private List<RowData> rowsOf(Tables tables, ObjectPath path, Describer describer) {
    Optional<Optional<LoadedTable>> table =
        attempt("the definition of '" + path + "'", () -> tables.find(path.getObjectName()));
    if (table.isEmpty()) {
      return describer.rowsOf(tables, path, Optional.empty());
    }
    // Neither a view nor a table that has just been dropped has a row.
    return table.get().flatMap(one -> one.options).isPresent()
        ? describer.rowsOf(tables, path, table.get())
        : List.of();
  }

  /**
   * Returns the streams that hold a table's rows, sorted, or empty if they are unknown or on
   * another server.
   */
  Optional<List<StreamName>> streamsOf(ObjectPath path, Optional<LoadedTable> table) {
    return table
        .flatMap(one -> one.options)
        .filter(TableOptions::isLocal)
        .flatMap(options -> attempt("the streams of '" + path + "'", () -> streamsOf(options)))
        .flatMap(streams -> streams);
  }

  private Optional<List<StreamName>> streamsOf(TableOptions options) {
    Optional<List<String>> names =
        options.listsItsStreams()
            ? Optional.of(List.of())
            : streamsOfScope.apply(options.value(PravegaOptions.SCOPE.key()).orElseThrow());
    return names.map(all -> List.copyOf(options.rowStreams(scope -> all)));
  }

  /**
   * Runs a lookup, and returns empty if it fails. {@code what} completes the log message "Could not
   * find out …".
   */
  <T> Optional<T> attempt(String what, Supplier<T> lookUp) {
    try {
      return Optional.of(lookUp.get());
    } catch (DeniedException e) {
      LOG.info("Could not find out {}. {}", what, e.getMessage());
    } catch (RuntimeException e) {
      if (connection.isClosed()
          || unanswered.addAndGet(e instanceof UnreachableException ? 1 : 0) > MOST_UNANSWERED) {
        throw e;
      }
      LOG.warn("Could not find out {}. {}", what, e.toString());
    }
    return Optional.empty();
  }

  /** Like {@link #attempt}, but runs the lookup only once for each key and caches the result. */
  <K, T> Function<K, Optional<T>> once(String what, Function<K, T> lookUp) {
    Map<K, Supplier<Optional<T>>> known = new ConcurrentHashMap<>();
    return key ->
        known
            .computeIfAbsent(
                key,
                same ->
                    Suppliers.memoize(
                        () -> attempt(what + " '" + key + "'", () -> lookUp.apply(key))))
            .get();
  }

  <T extends AutoCloseable> T closeLater(T resource) {
    opened.push(resource);
    return resource;
  }

  @Override
  public void close() {
    try (connection) {
      opened.forEach(FlinkInternals::closeQuietly);
    }
  }
}
