package dev.flinkpravega.sql.catalog.store;

import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.table.EntryTable;
import dev.flinkpravega.client.table.EntryTables;
import java.io.IOException;
import java.time.Instant;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.catalog.CatalogBaseTable;
import org.apache.flink.table.catalog.exceptions.CatalogException;

/**
 * One database's entries in its scope's key-value table: the {@link Directory}, and definitions
 * under random ids. A definition is written before the directory points to it, never changes, and
 * is removed after the directory has let go of it.
 *
 * <p>Opened for one statement, because another session may drop and recreate the scope.
 */
@Internal
public final class DatabaseStore implements AutoCloseable {
  public static final String TABLE = "flink-catalog";
  private static final String DIRECTORY = "directory";
  private static final String STATISTICS = "/statistics";
  private static final int ATTEMPTS = 100;

  private final EntryTables tables;
  private final String scope;

  public DatabaseStore(PravegaConnection connection, String scope) {
    this.tables = new EntryTables(connection, TABLE);
    this.scope = scope;
  }

  /** Creates nothing: a scope that the catalog never wrote to has an empty directory. */
  public Directory directory() {
    return parse(tables.find(scope).flatMap(table -> table.get(DIRECTORY)));
  }

  /**
   * Edits the directory atomically and returns what the edit returned. The edit runs again when
   * another session was faster, so it must do nothing but edit, or throw to change nothing.
   */
  public <T> T change(Function<Directory, T> edit) {
    EntryTable table = tables.create(scope);
    long id = UUID.randomUUID().getLeastSignificantBits();
    Optional<EntryTable.Entry> seen = table.get(DIRECTORY);
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
      Directory directory = parse(seen);
      directory.forgetOldDooms(Instant.now());
      T result = edit.apply(directory);
      directory.record(id);
      byte[] bytes = directory.toBytes();
      if ((seen.isPresent() ? table.replace(seen.get(), bytes) : table.insert(DIRECTORY, bytes))
          .isPresent()) {
        return result;
      }
      seen = table.get(DIRECTORY);
      if (parse(seen).has(id)) {
        return result;
      }
    }
    throw new Refusal(
        "Other sessions keep changing database '" + scope + "'. Run the statement again.");
  }

  /** Returns the new definition's id. */
  public String add(byte[] definition) {
    String id = UUID.randomUUID().toString();
    add(id, definition);
    return id;
  }

  public void add(String id, byte[] definition) {
    // The key is new, so its condition can fail only against this very write, sent twice.
    tables.create(scope).insert(id, definition);
  }

  /** Empty if the table has been altered or dropped since the slot was read. */
  public Optional<CatalogBaseTable> definition(DirectoryEntry slot) {
    Optional<EntryTable.Entry> entry =
        tables.find(scope).flatMap(table -> table.get(slot.definitionId()));
    try {
      return entry.isEmpty()
          ? Optional.empty()
          : Optional.of(Definitions.fromBytes(entry.get().value()));
    } catch (IOException e) {
      throw unreadable(e);
    }
  }

  public void remove(String definitionId) {
    EntryTable table = tables.create(scope);
    table.get(definitionId).ifPresent(table::remove);
    table.get(definitionId + STATISTICS).ifPresent(table::remove);
  }

  /** They come and go with the definition. */
  public Statistics statistics(String definitionId) {
    return statisticsIn(tables.find(scope).flatMap(table -> table.get(definitionId + STATISTICS)));
  }

  /** The change may be applied more than once. */
  public void changeStatistics(String definitionId, UnaryOperator<Statistics> change) {
    EntryTable table = tables.create(scope);
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
      Optional<EntryTable.Entry> seen = table.get(definitionId + STATISTICS);
      byte[] bytes = change.apply(statisticsIn(seen)).toBytes();
      if ((seen.isPresent()
              ? table.replace(seen.get(), bytes)
              : table.insert(definitionId + STATISTICS, bytes))
          .isPresent()) {
        return;
      }
    }
    throw new Refusal("Other sessions keep analyzing the table. Run the statement again.");
  }

  private Statistics statisticsIn(Optional<EntryTable.Entry> entry) {
    try {
      return entry.isEmpty() ? Statistics.UNKNOWN : Statistics.fromBytes(entry.get().value());
    } catch (IOException e) {
      throw unreadable(e);
    }
  }

  private Directory parse(Optional<EntryTable.Entry> entry) {
    try {
      return entry.isEmpty() ? new Directory() : Directory.fromBytes(entry.get().value());
    } catch (IOException e) {
      throw unreadable(e);
    }
  }

  private CatalogException unreadable(IOException cause) {
    return new CatalogException(
        "Cannot read from database '" + scope + "'. " + cause.getMessage(), cause);
  }

  @Override
  public void close() {
    tables.close();
  }

  /** Thrown where it is certain that the directory was not changed. */
  public static final class Refusal extends CatalogException {
    private static final long serialVersionUID = 1L;

    public Refusal(String message) {
      super(message);
    }
  }
}
