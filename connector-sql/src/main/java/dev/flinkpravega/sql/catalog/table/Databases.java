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

/** Databases, which are scopes. */
@Internal
public final class Databases {
  /** How the names of this connector's key-value tables begin. */
  private static final String OUR_TABLES = "flink-";

  private final CatalogSettings settings;
  private final PravegaConnection connection;
  private final Streams streams;

  public Databases(CatalogSettings settings, PravegaConnection connection) {
    this.settings = settings;
    this.connection = connection;
    streams = new Streams(connection);
  }

  /** Flink looks up any identifier as a database or table; most need no request to answer. */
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
   * Whether the name stands for the database of system tables: {@code sys} in any letter case,
   * unless that very spelling is an ordinary database which the user can see.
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

  /** Returns false if the scope was there. */
  public boolean create(String name) {
    return streams.createScope(name);
  }

  public CatalogDatabase description(String name) {
    try (DatabaseStore store = new DatabaseStore(connection, name)) {
      return store.directory().database();
    }
  }

  /** Returns false, and changes nothing, if the properties are no longer the expected ones. */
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
   * Deletes a scope, with its tables if {@code cascade} is set. Returns false if it has tables and
   * may not. Whatever others have made in the scope is a reason to refuse before anything is lost.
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
        // The second round finds streams that the first round's tables hid, and did not write.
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
