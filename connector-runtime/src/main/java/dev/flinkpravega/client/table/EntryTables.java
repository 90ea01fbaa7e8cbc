package dev.flinkpravega.client.table;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.flink.annotation.Internal;

/**
 * Opens the key-value table of a given name in each scope at first use, and keeps it open. Opening
 * takes several requests, so closing this object leaves the tables open for the connection's next
 * user.
 */
@Internal
public final class EntryTables implements AutoCloseable {
  private final PravegaConnection connection;
  private final String name;
  private final Map<String, EntryTable> open = new ConcurrentHashMap<>();

  public EntryTables(PravegaConnection connection, String name) {
    this.connection = connection;
    this.name = name;
  }

  /** Opens the scope's table if it exists, and creates nothing. */
  public Optional<EntryTable> find(String scope) {
    return Optional.ofNullable(
        open.computeIfAbsent(
            scope,
            key ->
                reused(scope).or(() -> EntryTable.find(connection, nameIn(scope))).orElse(null)));
  }

  public EntryTable create(String scope) {
    return open.computeIfAbsent(
        scope, key -> reused(scope).orElseGet(() -> EntryTable.create(connection, nameIn(scope))));
  }

  private Optional<EntryTable> reused(String scope) {
    EntryTable table = idle().remove(nameIn(scope));
    boolean current = false;
    try {
      current = table != null && table.isCurrent();
      return current ? Optional.ofNullable(table) : Optional.empty();
    } finally {
      if (table != null && !current) {
        table.close();
      }
    }
  }

  private StreamName nameIn(String scope) {
    return StreamName.of(scope, name);
  }

  private Map<StreamName, EntryTable> idle() {
    return connection.attachment(Idle.class, Idle::new).tables;
  }

  private static final class Idle {
    final Map<StreamName, EntryTable> tables = new ConcurrentHashMap<>();
  }

  @Override
  public void close() {
    for (String scope : Set.copyOf(open.keySet())) {
      EntryTable table = open.remove(scope);
      if (table != null && idle().putIfAbsent(nameIn(scope), table) != null) {
        table.close();
      }
    }
  }
}
