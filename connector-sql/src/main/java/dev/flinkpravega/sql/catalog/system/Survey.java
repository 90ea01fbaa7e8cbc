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
 * One query's walk over a catalog's tables, several at a time. What cannot be found out about one
 * table or scope is logged and left unknown; only a server that is out of reach fails the query.
 */
final class Survey implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Survey.class);

  /** A stream that is stuck must not hold up the rows of all others for minutes. */
  private static final Duration TIMEOUT = Duration.ofSeconds(30);

  /** With more calls unanswered, the fault is the server's, and each further table would wait. */
  private static final int MOST_UNANSWERED = 8;

  /** Gives the rows about one table. Several threads call it. */
  interface Describer {
    /** The table is empty if its definition cannot be read. */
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

  /** By database and table. */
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

  /** The streams that hold a table's rows, sorted. Empty unless they are on this server. */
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

  /** Empty if the look-up fails. {@code what} completes "Could not find out …". */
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

  /** As {@link #attempt}, once for each key, however many tables ask. */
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
