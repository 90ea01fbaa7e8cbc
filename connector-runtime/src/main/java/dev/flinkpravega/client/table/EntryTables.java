package dev.flinkpravega.client.table;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.flink.annotation.Internal;

/** The key-value table of one name in each scope, opened at first use and then kept open. */
@Internal
public final class EntryTables implements AutoCloseable {
  private final PravegaConnection connection;
  private final String name;
  private final Map<String, EntryTable> open = new ConcurrentHashMap<>();

  public EntryTables(PravegaConnection connection, String name) {
    this.connection = connection;
    this.name = name;
  }

  /** Creates nothing. */
  public Optional<EntryTable> find(String scope) {
    return Optional.ofNullable(
        open.computeIfAbsent(
            scope, key -> EntryTable.find(connection, StreamName.of(scope, name)).orElse(null)));
  }

  public EntryTable create(String scope) {
    return open.computeIfAbsent(
        scope, key -> EntryTable.create(connection, StreamName.of(scope, name)));
  }

  @Override
  public void close() {
    open.values().forEach(EntryTable::close);
  }
}
