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
 * Stores one database in its scope's key-value table: the {@link Directory}, and definitions under
 * random ids. A definition is written before the directory refers to it, never changes, and is
 * removed once the directory no longer refers to it.
 *
 * <p>Open a store for each statement, because another session may drop and recreate the scope.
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

  /**
   * Reads the directory, which is empty if the catalog never wrote to this scope. Creates nothing.
   */
  public Directory directory() {
    Directory known = kept;
    if (known == null) {
      known = find(DIRECTORY).map(this::directoryIn).orElseGet(Directory::new);
      kept = keepsDirectory ? known : null;
    }
    return known;
  }

  /**
   * Caches the directory, for a caller that reads many tables and changes none. The directory is
   * read again only if one of its definitions turns out to be missing.
   */
  public void keepDirectory() {
    keepsDirectory = true;
  }

  /**
   * Edits the directory atomically, and returns the edit's result. The edit runs again if another
   * session changed the directory first, so it must have no side effects. It may throw to change
   * nothing. This method is synchronized because most tries of concurrent threads would fail.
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
   * Returns the current time for the directory's records about a stream. It uses Pravega's clock,
   * because a gateway with a wrong clock could otherwise assign a stream to a new table while
   * another gateway is still deleting it.
   */
  public Instant now(String stream) {
    return History.timeAt(connection, StreamName.of(scope, stream));
  }

  /** Stores a definition, and returns its new id. */
  public String add(byte[] definition) {
    String id = UUID.randomUUID().toString();
    add(id, definition);
    return id;
  }

  public void add(String id, byte[] definition) {
    // The key is new, so the insert can only conflict with a resent copy of itself.
    tables.create(scope).insert(id, definition);
  }

  /**
   * Reads a definition. Returns empty if the table was altered or dropped after its slot was read.
   */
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

  /** Reads a definition's statistics, which are removed together with the definition. */
  public Statistics statistics(String definitionId) {
    return find(definitionId + STATISTICS).map(this::statisticsIn).orElse(Statistics.UNKNOWN);
  }

  /** Updates the statistics by compare-and-set, so {@code change} may be called more than once. */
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
