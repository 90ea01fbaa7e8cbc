package dev.flinkpravega.sql.maintenance;

import com.google.common.base.Suppliers;
import com.google.common.collect.Maps;
import com.google.common.math.IntMath;
import dev.flinkpravega.client.Causes;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.connection.SideBySide;
import dev.flinkpravega.client.stream.Streams;
import dev.flinkpravega.sql.catalog.store.Directory;
import dev.flinkpravega.sql.catalog.table.CatalogSettings;
import dev.flinkpravega.sql.catalog.table.TableOptions;
import dev.flinkpravega.sql.catalog.table.Tables;
import java.math.RoundingMode;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.apache.flink.api.common.JobInfo;
import org.apache.flink.table.catalog.ObjectPath;

/**
 * Tracks a database's tables, and the streams in its scope that hold their rows. Only one thread
 * changes it.
 */
final class Database implements AutoCloseable {
  private static final Duration DISCOVERY_INTERVAL = Duration.ofSeconds(3);
  private static final Duration LISTING_INTERVAL = Duration.ofSeconds(30);

  // Each second, this many streams have their length checked, or more if one would wait too long.
  private static final int LOOKS_PER_TICK = 100;
  private static final int MOST_TICKS_BETWEEN_LOOKS = 10;

  private final CatalogSettings settings;
  private final PravegaConnection connection;
  private final Tables tables;
  private final String name;
  private final Timer discovery = new Timer();
  private final Timer listing = new Timer();
  private final Map<String, MaintainedTable> defined = new ConcurrentSkipListMap<>();

  /** The definitions that could not be read, and why. */
  private final Map<String, String> unreadable = new ConcurrentHashMap<>();

  private final Map<StreamName, Upkeep> streams = new ConcurrentSkipListMap<>();
  private final Queue<Upkeep> turn = new ArrayDeque<>();
  private Map<String, String> revisions = Map.of();

  Database(CatalogSettings settings, PravegaConnection connection, Tables tables, String name) {
    this.settings = settings;
    this.connection = connection;
    this.tables = tables;
    this.name = name;
  }

  /** Detects tables that were created, altered or dropped, and new streams that match a pattern. */
  void refresh() throws InterruptedException {
    if (!discovery.restartIfOver(DISCOVERY_INTERVAL)) {
      return;
    }
    Directory directory = tables.store().directory();
    Map<String, String> now = new HashMap<>();
    directory
        .names()
        .forEach(table -> now.put(table, directory.slot(table).orElseThrow().definitionId()));
    boolean again =
        listing.restartIfOver(LISTING_INTERVAL)
            && !(unreadable.isEmpty()
                && defined.values().stream().allMatch(table -> table.options.listsItsStreams()));
    if (again || !now.equals(revisions)) {
      defined.keySet().retainAll(now.keySet());
      unreadable.keySet().retainAll(now.keySet());
      load(
          Maps.filterEntries(
                  now,
                  table ->
                      unreadable.containsKey(table.getKey())
                          || !table.getValue().equals(revisions.get(table.getKey())))
              .keySet());
      revisions = now;
      assignStreams(directory);
    }
  }

  private void load(Set<String> names) throws InterruptedException {
    try (Tables snapshot = new Tables(settings, connection, name)) {
      snapshot.store().keepDirectory();
      SideBySide.run(
          connection,
          List.copyOf(names),
          table -> {
            defined.remove(table);
            try {
              snapshot
                  .find(table)
                  .filter(found -> found.options.filter(TableOptions::isLocal).isPresent())
                  .ifPresent(
                      found ->
                          defined.put(
                              table, new MaintainedTable(new ObjectPath(name, table), found)));
              unreadable.remove(table);
            } catch (RuntimeException e) {
              unreadable.put(table, "Could not read the table's definition. " + Causes.text(e));
            }
          });
    }
  }

  /**
   * Decides which streams to maintain. A stream is skipped if any table on it disables maintenance
   * or has an unreadable definition.
   */
  private void assignStreams(Directory directory) {
    Supplier<List<String>> all = Suppliers.memoize(() -> new Streams(connection).list(name));
    Map<StreamName, List<MaintainedTable>> users = new HashMap<>();
    for (MaintainedTable table : defined.values()) {
      table.options.rowStreams(scope -> scope.equals(name) ? all.get() : List.of()).stream()
          .filter(stream -> stream.scope().equals(name))
          .forEach(stream -> users.computeIfAbsent(stream, first -> new ArrayList<>()).add(table));
    }
    users.values().removeIf(on -> on.stream().anyMatch(table -> !table.enabled));
    if (!unreadable.isEmpty()) {
      users
          .keySet()
          .removeIf(
              stream -> directory.users(stream.name()).stream().anyMatch(unreadable::containsKey));
    }
    for (Upkeep known : List.copyOf(streams.values())) {
      if (!known.tables.equals(users.get(known.stream))) {
        streams.remove(known.stream);
        known.close();
      }
    }
    users.forEach(
        (stream, on) ->
            streams.computeIfAbsent(
                stream, same -> new Upkeep(settings, connection, tables, stream, on)));
    turn.removeIf(Upkeep::isClosed);
    Set<Upkeep> waiting = new HashSet<>(turn);
    streams.values().stream().filter(stream -> !waiting.contains(stream)).forEach(turn::add);
  }

  /**
   * Checks the next streams for growth, and starts the snapshots that are due. It does not block.
   */
  void watch(JobInfo job, Executor threads) {
    int looks =
        Math.max(
            LOOKS_PER_TICK, IntMath.divide(turn.size(), MOST_TICKS_BETWEEN_LOOKS, RoundingMode.UP));
    for (int left = Math.min(turn.size(), looks); left > 0; left--) {
      Upkeep next = turn.remove();
      next.watch.look();
      turn.add(next);
    }
    turn.forEach(stream -> stream.watch.takeSnapshotIfDue(job, threads));
  }

  /** Returns the maintained streams. Any thread may iterate over them. */
  Collection<Upkeep> upkeep() {
    return streams.values();
  }

  /** Returns the current errors by table name. Any thread may call this. */
  Map<String, String> errors() {
    Map<String, String> errors = new HashMap<>(unreadable);
    for (Upkeep stream : streams.values()) {
      stream
          .error()
          .ifPresent(
              error ->
                  stream.tables.forEach(
                      table -> errors.putIfAbsent(table.path.getObjectName(), error)));
    }
    return errors;
  }

  @Override
  public void close() {
    streams.values().forEach(Upkeep::close);
  }
}
