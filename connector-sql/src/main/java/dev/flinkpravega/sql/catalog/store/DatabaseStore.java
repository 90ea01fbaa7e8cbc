package dev.flinkpravega.sql.catalog.store;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.history.History;
import dev.flinkpravega.client.table.ConditionalUpdate;
import dev.flinkpravega.client.table.EntryTable;
import dev.flinkpravega.client.table.EntryTables;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.catalog.CatalogBaseTable;
import org.apache.flink.table.catalog.exceptions.CatalogException;
import org.apache.flink.util.function.FunctionWithException;
import org.jspecify.annotations.Nullable;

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

  private final PravegaConnection connection;
  private final EntryTables tables;
  private final String scope;
  private boolean keepsDirectory;
  private volatile @Nullable Directory kept;

  public DatabaseStore(PravegaConnection connection, String scope) {
    this.connection = connection;
    this.tables = new EntryTables(connection, TABLE);
    this.scope = scope;
  }

  /** Creates nothing: a scope that the catalog never wrote to has an empty directory. */
  public Directory directory() {
    Directory known = kept;
    if (known == null) {
      known = find(DIRECTORY).map(this::directoryIn).orElseGet(Directory::new);
      kept = keepsDirectory ? known : null;
    }
    return known;
  }

  /**
   * For a look at many tables that changes none: reads the directory again only if it proves old.
   */
  public void keepDirectory() {
    keepsDirectory = true;
  }

  /**
   * Edits the directory atomically and returns what the edit returned. The edit runs again when
   * another session was faster, so it must do nothing but edit, or throw to change nothing. This
   * object's threads take turns, or most of their tries would fail.
   */
  public synchronized <T> T change(Function<Directory, T> edit) {
    EntryTable table = tables.create(scope);
    long id = UUID.randomUUID().getLeastSignificantBits();
    List<T> results = new ArrayList<>();
    ConditionalUpdate.run(
        () -> table.read(DIRECTORY).as(this::directoryIn, Directory::toBytes),
        stored -> {
          Directory directory = stored.orElseGet(Directory::new);
          if (directory.has(id)) {
            return ConditionalUpdate.none();
          }
          directory.forgetOldDeletions(this::now);
          results.add(edit.apply(directory));
          directory.record(id);
          return ConditionalUpdate.set(directory);
        },
        () ->
            new Refusal(
                "Other sessions keep changing database '" + scope + "'. Run the statement again."));
    return results.get(results.size() - 1);
  }

  /**
   * The time for what the directory records about a stream. It is Pravega's, because a gateway with
   * a wrong clock would otherwise give a new table a stream that another is still deleting.
   */
  public Instant now(String stream) {
    return History.timeAt(connection, StreamName.of(scope, stream));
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
    Optional<byte[]> stored = find(slot.definitionId());
    if (stored.isEmpty()) {
      kept = null;
    }
    return stored.map(bytes -> parse(bytes, Definitions::fromBytes));
  }

  public void remove(String definitionId) {
    EntryTable table = tables.create(scope);
    table.get(definitionId).ifPresent(table::remove);
    table.get(definitionId + STATISTICS).ifPresent(table::remove);
  }

  /** They come and go with the definition. */
  public Statistics statistics(String definitionId) {
    return find(definitionId + STATISTICS).map(this::statisticsIn).orElse(Statistics.UNKNOWN);
  }

  /** The change may be applied more than once. */
  public void changeStatistics(String definitionId, UnaryOperator<Statistics> change) {
    EntryTable table = tables.create(scope);
    ConditionalUpdate.run(
        () -> table.read(definitionId + STATISTICS).as(this::statisticsIn, Statistics::toBytes),
        stored -> ConditionalUpdate.set(change.apply(stored.orElse(Statistics.UNKNOWN))),
        () -> new Refusal("Other sessions keep analyzing the table. Run the statement again."));
  }

  private Optional<byte[]> find(String key) {
    return tables.find(scope).flatMap(table -> table.read(key).value());
  }

  private Statistics statisticsIn(byte[] bytes) {
    return parse(bytes, Statistics::fromBytes);
  }

  private Directory directoryIn(byte[] bytes) {
    return parse(bytes, Directory::fromBytes);
  }

  private <T> T parse(byte[] bytes, FunctionWithException<byte[], T, IOException> format) {
    try {
      return format.apply(bytes);
    } catch (IOException e) {
      throw new CatalogException("Cannot read from database '" + scope + "'. " + e.getMessage(), e);
    }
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
