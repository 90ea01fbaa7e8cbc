package dev.flinkpravega.client.table;

import dev.flinkpravega.client.DeniedException;
import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.Failures;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.internals.TableTokens;
import dev.flinkpravega.client.stream.Streams;
import io.pravega.client.control.impl.Controller;
import io.pravega.client.segment.impl.Segment;
import io.pravega.client.tables.ConditionalTableUpdateException;
import io.pravega.client.tables.Insert;
import io.pravega.client.tables.KeyValueTable;
import io.pravega.client.tables.KeyValueTableClientConfiguration;
import io.pravega.client.tables.Put;
import io.pravega.client.tables.Remove;
import io.pravega.client.tables.TableEntry;
import io.pravega.client.tables.TableKey;
import io.pravega.client.tables.TableModification;
import io.pravega.client.tables.Version;
import io.pravega.client.tables.impl.KeyValueTableFactoryImpl;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletionException;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * A Pravega key-value table that is changed only by compare-and-set. Pravega's keys have a fixed
 * length, so a key is stored as its SHA-256. A caller that needs the key back must store it in the
 * value.
 *
 * <p>A change whose reply was lost is sent again and then fails its own condition. So "false" means
 * "read again and decide", never "nothing happened". A user who lacks the rights gets a {@link
 * DeniedException}. Thread-safe.
 */
@Internal
public final class EntryTable implements AutoCloseable {
  static final int KEY_BYTES = 32;
  private static final int MOST_MOVES = 10;

  private final PravegaConnection connection;
  private final StreamName name;
  private final KeyValueTable table;
  private final EntryIndex index;
  private final Set<Segment> segments;

  EntryTable(PravegaConnection connection, StreamName name) {
    this.connection = connection;
    this.name = name;
    Controller controller = TableTokens.of(connection.controller());
    index = new EntryIndex(connection, controller, name);
    KeyValueTableFactoryImpl factory =
        new KeyValueTableFactoryImpl(name.scope(), controller, connection.pool());
    KeyValueTableClientConfiguration retries =
        KeyValueTableClientConfiguration.builder().retryAttempts(3).build();
    // Read the segments first, so that a table which is created again in between is not mistaken
    // for the open one.
    segments = segments();
    table = connection.call(action("open"), () -> factory.forKeyValueTable(name.name(), retries));
  }

  /**
   * Returns the table's segments, or none if the controller does not list them. Opening the table
   * then reports why.
   */
  private Set<Segment> segments() {
    return connection.request(
        action("look up"),
        () ->
            connection
                .controller()
                .getCurrentSegmentsForKeyValueTable(name.scope(), name.name())
                .handle(
                    (found, failure) -> {
                      if (failure == null) {
                        return Set.copyOf(found.getSegments());
                      } else if (Failures.isNotFound(failure)
                          || Failures.isDenied(failure)
                          || Failures.isInternal(failure)) {
                        return Set.of();
                      }
                      throw new CompletionException(failure);
                    }));
  }

  /**
   * Whether the open table still exists. A table that is deleted and created again gets another
   * segment.
   */
  boolean isCurrent() {
    return !segments.isEmpty() && segments.equals(segments());
  }

  /** Opens the table, after creating it if it is missing. Its scope must exist. */
  public static EntryTable create(PravegaConnection connection, StreamName name) {
    return new EntryTable(connection, new TableGenerations(connection, name).provide());
  }

  /** Opens the table if it exists, and creates nothing. */
  public static Optional<EntryTable> find(PravegaConnection connection, StreamName name) {
    return new TableGenerations(connection, name)
        .find()
        .map(chosen -> new EntryTable(connection, chosen));
  }

  public Optional<Entry> get(String key) {
    return get(hash(key));
  }

  private Optional<Entry> get(TableKey key) {
    return Optional.ofNullable(
            permitted(() -> connection.request(action("read"), () -> table.get(key))))
        .map(Entry::of);
  }

  /** The key's value, for a {@link ConditionalUpdate}. */
  public Versioned<byte[]> read(String key) {
    return versioned(key, get(key));
  }

  private Versioned<byte[]> versioned(String key, Optional<Entry> seen) {
    return new Versioned<>() {
      @Override
      public Optional<byte[]> value() {
        return seen.map(Entry::value);
      }

      @Override
      public Optional<Versioned<byte[]>> set(byte @Nullable [] next) {
        if (next == null) {
          return seen.map(EntryTable.this::remove).orElse(true)
              ? Optional.of(versioned(key, Optional.empty()))
              : Optional.empty();
        }
        return (seen.isPresent() ? replace(seen.get(), next) : insert(key, next))
            .map(written -> versioned(key, Optional.of(written)));
      }
    };
  }

  public List<Entry> list() {
    return permitted(
            () ->
                new Streams(connection)
                    .all(
                        action("list"),
                        () -> table.iterator().maxIterationSize(100).all().entries()))
        .stream()
        .flatMap(page -> page.getItems().stream())
        .filter(
            entry ->
                !entry
                    .getKey()
                    .getPrimaryKey()
                    .equals(hash(TableGenerations.CHOICE).getPrimaryKey()))
        .map(Entry::of)
        .collect(Collectors.toList());
  }

  /** Adds an entry, unless the key has one. */
  public Optional<Entry> insert(String key, byte[] value) {
    return change(() -> new Insert(hash(key), ByteBuffer.wrap(value)))
        .map(version -> new Entry(hash(key), version.orElseThrow(), value));
  }

  /**
   * Like {@link #insert}, but also succeeds if the key already has this value, as after a lost
   * reply.
   */
  public boolean insertOnce(String key, byte[] value) {
    return insert(key, value).isPresent()
        || get(key).filter(entry -> Arrays.equals(entry.value, value)).isPresent();
  }

  /** Replaces an entry, unless it has changed since it was read. */
  public Optional<Entry> replace(Entry seen, byte[] value) {
    return change(seen, version -> new Put(seen.key, ByteBuffer.wrap(value), version))
        .map(version -> new Entry(seen.key, version.orElseThrow(), value));
  }

  /** Removes an entry, unless it has changed since it was read. */
  public boolean remove(Entry seen) {
    return change(seen, version -> new Remove(seen.key, version)).isPresent();
  }

  /**
   * Changes an entry, and retries with its new version if Pravega's table compaction has only moved
   * it.
   */
  private Optional<Optional<Version>> change(
      Entry seen, Function<Version, TableModification> change) {
    Version version = seen.version;
    for (int moves = 0; moves < MOST_MOVES; moves++) {
      Version expected = version;
      Optional<Optional<Version>> outcome = change(() -> change.apply(expected));
      if (outcome.isPresent()) {
        return outcome;
      }
      // Read the index first and the entry second. If the entry is still unchanged, the indexed
      // version belongs to the same write.
      Optional<Version> indexed = index.versionOf(seen.key);
      if (indexed.isEmpty() || get(seen.key).filter(seen::isSameWrite).isEmpty()) {
        return Optional.empty();
      }
      version = indexed.get();
    }
    throw new PravegaException(
        String.format(
            "Could not %s at %s: Pravega keeps refusing to change an entry that nobody else has"
                + " changed. See the segment store's log.",
            action("write"), connection.settings()));
  }

  /**
   * Returns empty if the condition failed, and otherwise the new version. A removal has no version.
   */
  private Optional<Optional<Version>> change(Supplier<TableModification> change) {
    return permitted(
        () ->
            connection.request(
                action("write"),
                () ->
                    table
                        .update(change.get())
                        .handle(
                            (version, failure) -> {
                              if (failure == null) {
                                return Optional.of(Optional.ofNullable(version));
                              }
                              if (Failures.has(failure, ConditionalTableUpdateException.class)) {
                                return Optional.empty();
                              }
                              throw new CompletionException(failure);
                            })));
  }

  /**
   * Explains a denied request. A segment store checks a separate permission, which Pravega keeps
   * under the name of the table's segments.
   */
  private <T> T permitted(Supplier<T> request) {
    try {
      return request.get();
    } catch (DeniedException e) {
      throw new DeniedException(
          String.format(
              "Could not use key-value table '%1$s' at %2$s: permission denied. Grant this user READ_UPDATE"
                  + " on that table, and on a stream named '%1$s_kvtable'.",
              name, connection.settings()),
          e);
    }
  }

  private String action(String verb) {
    return verb + " key-value table '" + name + "'";
  }

  private static TableKey hash(String key) {
    try {
      MessageDigest digest = MessageDigest.getInstance("SHA-256");
      return new TableKey(ByteBuffer.wrap(digest.digest(key.getBytes(StandardCharsets.UTF_8))));
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("Every JDK has SHA-256.", e);
    }
  }

  @Override
  public void close() {
    table.close();
  }

  /** A value as it was when it was read or written. */
  public static final class Entry {
    private final TableKey key;
    private final Version version;
    private final byte[] value;

    private Entry(TableKey key, Version version, byte[] value) {
      this.key = key;
      this.version = version;
      this.value = value;
    }

    private static Entry of(TableEntry entry) {
      byte[] value = new byte[entry.getValue().remaining()];
      entry.getValue().duplicate().get(value);
      return new Entry(entry.getKey(), entry.getVersion(), value);
    }

    private boolean isSameWrite(Entry other) {
      return version.equals(other.version) && Arrays.equals(value, other.value);
    }

    public byte[] value() {
      return value.clone();
    }
  }
}
