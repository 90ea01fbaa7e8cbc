package dev.flinkpravega.sql.catalog;

import static dev.flinkpravega.sql.PravegaOptions.STREAM;

import dev.flinkpravega.client.PravegaConnection;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.sql.catalog.DatabaseStore.Refusal;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.flink.table.catalog.CatalogBaseTable;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.CatalogView;
import org.apache.flink.table.catalog.ResolvedCatalogBaseTable;
import org.apache.flink.table.catalog.exceptions.CatalogException;

/**
 * One database's tables and views, for the time of one statement.
 *
 * <p>The directory changes first and streams follow. A crash in between leaves a table whose stream
 * CREATE TABLE IF NOT EXISTS will make, or a stream that shows as a table and can be dropped again.
 */
final class Tables implements AutoCloseable {
  /** The revision of a stream that has no definition. */
  static final String UNDEFINED = "";

  private final CatalogSettings settings;
  private final String database;
  private final DatabaseStore store;
  private final TableStreams streams;

  Tables(CatalogSettings settings, PravegaConnection connection, String database) {
    this.settings = settings;
    this.database = database;
    store = new DatabaseStore(connection, database);
    streams = new TableStreams(settings, connection, database);
  }

  Set<String> names() {
    Directory directory = store.directory();
    Set<String> names = new TreeSet<>(directory.names());
    streams.list().stream().filter(directory::isBare).forEach(names::add);
    return names;
  }

  List<String> views() {
    Directory directory = store.directory();
    return directory.names().stream()
        .filter(name -> directory.slot(name).orElseThrow().isView())
        .collect(Collectors.toList());
  }

  boolean exists(String name) {
    Directory directory = store.directory();
    return directory.slot(name).isPresent() || (directory.isBare(name) && streams.exists(name));
  }

  Optional<Found> find(String name) {
    String vanished = UNDEFINED;
    while (true) {
      Directory directory = store.directory();
      Optional<Slot> slot = directory.slot(name);
      if (slot.isEmpty()) {
        return directory.isBare(name) && streams.exists(name)
            ? Optional.of(new Found(shown(streams.describe(name), Optional.empty()), UNDEFINED))
            : Optional.empty();
      }
      String id = slot.get().definitionId();
      Optional<CatalogBaseTable> stored = store.definition(slot.get());
      if (stored.isPresent()) {
        return Optional.of(new Found(shown(stored.get(), slot.get().namedStream()), id));
      }
      if (id.equals(vanished)) {
        throw new CatalogException(
            String.format(
                "The definition of '%s' is missing from key-value table '%s/%s'.",
                name, database, DatabaseStore.TABLE));
      }
      vanished = id; // Another session has just altered or dropped the table.
    }
  }

  private CatalogBaseTable shown(CatalogBaseTable stored, Optional<String> namedStream) {
    if (stored instanceof CatalogView) {
      return stored;
    }
    TableOptions options = options(stored).withNamedStream(namedStream);
    return new TableWithCredentials(
        (CatalogTable) stored, settings.withCredentials(options.shown()));
  }

  /** Returns false if the name has a definition. A table may take the name of a bare stream. */
  boolean create(String name, ResolvedCatalogBaseTable<?> definition) {
    Directory before = store.directory();
    if (before.slot(name).isPresent()
        || (definition instanceof CatalogView && before.isBare(name) && streams.exists(name))) {
      return false;
    }
    return put(name, definition, before, Optional::isEmpty);
  }

  /** Makes the stream of a table that is defined, in case its creator is slow or has died. */
  void complete(String name) {
    find(name)
        .filter(found -> !found.revision.equals(UNDEFINED))
        .map(found -> found.table)
        .filter(table -> table instanceof CatalogTable)
        .ifPresent(table -> streams.provideStream(options(table)));
  }

  /** Returns false, and changes nothing, unless the table is still at the given revision. */
  boolean replace(String name, ResolvedCatalogBaseTable<?> definition, String revision) {
    Predicate<Optional<Slot>> unchanged =
        slot -> slot.map(Slot::definitionId).orElse(UNDEFINED).equals(revision);
    Directory before = store.directory();
    return unchanged.test(before.slot(name)) && put(name, definition, before, unchanged);
  }

  private boolean put(
      String name,
      ResolvedCatalogBaseTable<?> definition,
      Directory before,
      Predicate<Optional<Slot>> expected) {
    Optional<Slot> old = before.slot(name);
    Optional<String> oldStream = old.flatMap(Slot::namedStream);
    Optional<TableOptions> options =
        Optional.of(definition)
            .filter(table -> table instanceof CatalogTable)
            .map(table -> options(table).withoutNamedStream(oldStream))
            .map(
                given ->
                    streams.withWrittenFormat(given, streamFor(name, given, oldStream, before)));
    String id = store.add(bytes(definition, options, oldStream));
    Optional<Slot> written;
    try {
      written =
          store.change(
              directory -> {
                if (!expected.test(directory.slot(name))) {
                  return Optional.empty();
                }
                Slot slot = slot(name, id, options, oldStream, directory);
                directory.put(name, slot);
                return Optional.of(slot);
              });
    } catch (Refusal e) {
      store.remove(id);
      throw e;
    }
    if (written.isEmpty()) {
      store.remove(id);
      return false;
    }
    try {
      options
          .map(given -> given.withNamedStream(written.get().namedStream()))
          .ifPresent(named -> streams.provide(named, definition.getResolvedSchema()));
    } catch (RuntimeException e) {
      undo(name, id, old, e);
      throw e;
    }
    old.ifPresent(slot -> store.remove(slot.definitionId()));
    return true;
  }

  private void undo(String name, String id, Optional<Slot> old, RuntimeException cause) {
    try {
      store.change(
          directory -> {
            if (directory.slot(name).filter(slot -> slot.definitionId().equals(id)).isPresent()) {
              old.ifPresentOrElse(slot -> directory.put(name, slot), () -> directory.remove(name));
            }
            return id;
          });
      // A rename may have carried the definition off meanwhile.
      if (!store.directory().refersTo(id)) {
        store.remove(id);
      }
    } catch (RuntimeException e) {
      cause.addSuppressed(e);
    }
  }

  private static byte[] bytes(
      ResolvedCatalogBaseTable<?> definition,
      Optional<TableOptions> options,
      Optional<String> oldStream) {
    if (options.isEmpty()) {
      TableOptions.refuseCredentials(definition.getOptions());
      if (((CatalogView) definition).getOriginalQuery().contains("security.auth-token")) {
        throw new CatalogException(
            "The view's query holds 'security.auth-token', and the catalog stores no credentials."
                + " Leave it out, or use CREATE TEMPORARY VIEW.");
      }
      return Definitions.toBytes(definition, definition.getOptions());
    }
    if (options.get().isLocal()) {
      options.get().creation(); // Refuses bad values before anything is written.
    }
    return Definitions.toBytes(definition, options.get().stored(oldStream));
  }

  private static Optional<String> streamFor(
      String name, TableOptions options, Optional<String> oldStream, Directory directory) {
    return options.needsStreamName()
        ? oldStream.or(() -> Optional.of(directory.streamNameFor(name)))
        : Optional.empty();
  }

  private Slot slot(
      String name,
      String id,
      Optional<TableOptions> given,
      Optional<String> oldStream,
      Directory directory) {
    if (given.isEmpty()) {
      return new Slot(id, true, null, false, Set.of());
    }
    Optional<String> named = streamFor(name, given.get(), oldStream, directory);
    TableOptions options = given.get().withNamedStream(named);
    for (String stream : options.streams()) {
      if (directory.isDoomed(stream)) {
        throw new Refusal(
            String.format(
                "Stream '%s/%s' is being deleted. Try again, in %d minutes at the latest.",
                database, stream, Directory.DOOM.toMinutes()));
      }
    }
    if (named.isPresent() && !options.scope().equals(database)) {
      throw new Refusal(
          "A table whose 'scope' is not its database must name its stream. Set 'stream', or leave"
              + " 'scope' out.");
    }
    String home =
        options.home().filter(s -> s.scope().equals(database)).map(StreamName::name).orElse(null);
    // An ALTER that adds other streams leaves the table the name that it was given.
    boolean stillNamed =
        oldStream.isPresent()
            && oldStream.get().equals(home)
            && oldStream.equals(options.get(STREAM.key()));
    return new Slot(id, false, home, named.isPresent() || stillNamed, options.streams());
  }

  /** The stream keeps its name. */
  Renaming rename(String from, String to) {
    if (exists(to) && !to.equals(from)) {
      return Renaming.TAKEN;
    }
    return store.change(
        directory -> {
          Optional<Slot> slot = directory.slot(from);
          if (slot.isEmpty()) {
            return Renaming.UNDEFINED;
          }
          if (directory.slot(to).isPresent()) {
            return Renaming.TAKEN;
          }
          directory.remove(from);
          directory.put(to, slot.get());
          return Renaming.DONE;
        });
  }

  /**
   * Removes a definition, and the stream with it if the catalog made that and no other table of
   * this database names it. Returns false if there was nothing that may be removed.
   */
  boolean drop(String name) {
    boolean ownedStream = streams.isOwned(name);
    if (!ownedStream && store.directory().slot(name).isEmpty()) {
      return false;
    }
    Dropped dropped =
        store.change(
            directory -> {
              Optional<Slot> slot = directory.slot(name);
              directory.remove(name);
              Optional<String> stream =
                  slot.isPresent() ? slot.get().home() : Optional.of(name).filter(s -> ownedStream);
              stream = stream.filter(s -> directory.users(s).isEmpty());
              stream.ifPresent(s -> directory.doom(s, Instant.now()));
              return new Dropped(slot, stream);
            });
    dropped.slot.ifPresent(slot -> store.remove(slot.definitionId()));
    dropped.stream.ifPresent(this::deleteDoomed);
    return dropped.slot.isPresent() || dropped.stream.isPresent();
  }

  private void deleteDoomed(String stream) {
    try {
      streams.deleteIfOwned(stream);
    } finally {
      store.change(
          directory -> {
            directory.undoom(stream);
            return stream;
          });
    }
  }

  private TableOptions options(CatalogBaseTable table) {
    return new TableOptions(settings, database, table.getOptions());
  }

  @Override
  public void close() {
    store.close();
  }

  enum Renaming {
    DONE,
    UNDEFINED,
    TAKEN
  }

  /** A table or view as Flink is shown it, and the revision to name when replacing it. */
  static final class Found {
    final CatalogBaseTable table;
    final String revision;

    private Found(CatalogBaseTable table, String revision) {
      this.table = table;
      this.revision = revision;
    }
  }

  private static final class Dropped {
    final Optional<Slot> slot;
    final Optional<String> stream;

    Dropped(Optional<Slot> slot, Optional<String> stream) {
      this.slot = slot;
      this.stream = stream;
    }
  }
}
