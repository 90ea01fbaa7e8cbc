package dev.flinkpravega.sql.catalog.table;

import dev.flinkpravega.client.DeniedException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.connection.SideBySide;
import dev.flinkpravega.client.group.ReaderGroupAdmin;
import dev.flinkpravega.client.stream.StreamAdmin;
import dev.flinkpravega.client.stream.Streams;
import dev.flinkpravega.sink.writeahead.CommitLedger;
import dev.flinkpravega.sql.catalog.store.DatabaseStore;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.catalog.CatalogDatabase;
import org.apache.flink.table.catalog.exceptions.CatalogException;

/** Creates, lists and drops databases. Each database is a Pravega scope. */
@Internal
public final class Databases {
  /** The name prefix of this connector's key-value tables. */
  private static final String OUR_TABLES = "flink-";

  private final CatalogSettings settings;
  private final PravegaConnection connection;
  private final Streams streams;

  public Databases(CatalogSettings settings, PravegaConnection connection) {
    this.settings = settings;
    this.connection = connection;
    streams = new Streams(connection);
  }

  /**
   * Whether Pravega allows the name. Flink looks up any identifier as a database or table, and this
   * check rules out invalid names without a request.
   */
  public static boolean isPravegaName(String name) {
    try {
      StreamName.checkName("stream", name);
      return true;
    } catch (IllegalArgumentException e) {
      return false;
    }
  }

  public List<String> names() {
    return streams.scopes();
  }

  public boolean exists(String name) {
    return isPravegaName(name) && streams.scopeExists(name);
  }

  /**
   * Whether the name refers to the database of system tables. That is {@code sys} in any letter
   * case, unless that exact spelling is the default database, or a scope that the user can see.
   */
  public boolean isSystem(String name) {
    try {
      return name.equalsIgnoreCase("sys")
          && !name.equals(settings.defaultDatabase())
          && !exists(name);
    } catch (DeniedException e) {
      return true;
    }
  }

  /** Creates the scope. Returns false if it already exists. */
  public boolean create(String name) {
    return streams.createScope(name);
  }

  public CatalogDatabase description(String name) {
    try (DatabaseStore store = new DatabaseStore(connection, name)) {
      return store.directory().database();
    }
  }

  /**
   * Sets a database's comment and properties. Returns false, and changes nothing, if its properties
   * are no longer the expected ones.
   */
  public boolean describe(
      String name, CatalogDatabase description, Optional<Map<String, String>> expected) {
    try (DatabaseStore store = new DatabaseStore(connection, name)) {
      return store.change(
          directory -> {
            boolean unchanged =
                expected.map(directory.database().getProperties()::equals).orElse(true);
            if (unchanged) {
              directory.describe(description);
            }
            return unchanged;
          });
    }
  }

  /**
   * Deletes a scope, with its tables if {@code cascade} is set. Returns false if the database is
   * not empty and cannot be emptied. If the scope holds anything that other programs created, this
   * refuses before it deletes anything.
   */
  public boolean drop(String name, boolean cascade) {
    StreamAdmin admin = new StreamAdmin(connection);
    TableStreams behind = new TableStreams(settings, connection, name);
    try (Tables tables = new Tables(settings, connection, name)) {
      if (!cascade
          && !(tables.names().isEmpty() && tables.store().directory().functions().isEmpty())) {
        return false;
      }
      refuseIfAny(
          name,
          behind.list(),
          behind::isOwned,
          "streams that the catalog did not make",
          "Delete them with Pravega's own tools");
      refuseIfAny(
          name,
          admin.keyValueTables(name),
          table -> table.startsWith(OUR_TABLES),
          "key-value tables of other programs",
          "Delete them with Pravega's own tools");
      refuseIfAny(
          name,
          new ReaderGroupAdmin(connection).list(name),
          group -> cascade && ReaderGroupAdmin.isBookmarkHold(group),
          "reader groups",
          "Stop their jobs, or use sys.drop_reader_group");
      if (cascade) {
        // Dropping a table exposes the streams that it only read. The second pass drops those.
        SideBySide.forEach(connection, tables.names(), tables.drops()::drop);
        SideBySide.forEach(connection, tables.names(), tables.drops()::drop);
      }
      if (!tables.names().isEmpty()) {
        return false;
      }
      tables.drops().dropStages();
    }
    SideBySide.forEach(
        connection,
        admin.keyValueTables(name).stream()
            .filter(table -> table.startsWith(OUR_TABLES))
            .collect(Collectors.toList()),
        table -> admin.deleteKeyValueTable(name, table));
    CommitLedger.deleteSpills(connection, name);
    admin.deleteEmptyScope(name);
    return true;
  }

  private void refuseIfAny(
      String database, List<String> names, Predicate<String> ours, String what, String wayOut) {
    String foreign = String.join(", ", SideBySide.filter(connection, names, ours.negate()));
    if (!foreign.isEmpty()) {
      throw new CatalogException(
          String.format(
              "Database '%s' cannot be dropped, and nothing was deleted. Its scope has %s: %s. %s"
                  + " first.",
              database, what, foreign, wayOut));
    }
  }
}
