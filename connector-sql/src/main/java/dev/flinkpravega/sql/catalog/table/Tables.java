package dev.flinkpravega.sql.catalog.table;

import static dev.flinkpravega.sql.PravegaOptions.SCOPE;
import static dev.flinkpravega.sql.PravegaOptions.STREAM;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.flink.table.FlinkStatement;
import dev.flinkpravega.sql.catalog.store.DatabaseStore;
import dev.flinkpravega.sql.catalog.store.DatabaseStore.Refusal;
import dev.flinkpravega.sql.catalog.store.Definitions;
import dev.flinkpravega.sql.catalog.store.Directory;
import dev.flinkpravega.sql.catalog.store.DirectoryEntry;
import dev.flinkpravega.sql.catalog.store.Refresh;
import dev.flinkpravega.sql.options.CatalogOptions;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.catalog.CatalogBaseTable;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.CatalogView;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.ResolvedCatalogBaseTable;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.catalog.exceptions.CatalogException;

/**
 * One database's tables and views, opened for one statement.
 *
 * <p>The directory is changed first, and then the streams. A crash in between leaves a table whose
 * stream CREATE TABLE IF NOT EXISTS will create, or a stream that is listed as a table and can be
 * dropped again.
 */
@Internal
public final class Tables implements AutoCloseable {
  /** The revision of a stream that has no definition. */
  public static final String UNDEFINED = "";

  private static final int LOOK_UPS = 20;

  private final CatalogSettings settings;
  private final PravegaConnection connection;
  private final String database;
  private final DatabaseStore store;
  private final TableStreams streams;
  private final Sweeper sweeper;

  public Tables(CatalogSettings settings, PravegaConnection connection, String database) {
    this.settings = settings;
    this.connection = connection;
    this.database = database;
    store = new DatabaseStore(connection, database);
    streams = new TableStreams(settings, connection, database);
    sweeper = new Sweeper(connection, store, database);
  }

  public Set<String> names() {
    Directory directory = store.directory();
    Set<String> names = new TreeSet<>(directory.names());
    streams.list().stream().filter(directory::isBare).forEach(names::add);
    return names;
  }

  public List<String> views() {
    Directory directory = store.directory();
    return directory.names().stream()
        .filter(name -> directory.slot(name).orElseThrow().isView())
        .collect(Collectors.toList());
  }

  public boolean exists(String name) {
    Directory directory = store.directory();
    return directory.slot(name).isPresent() || (directory.isBare(name) && streams.exists(name));
  }

  public Optional<LoadedTable> find(String name) {
    for (int attempt = 0; attempt < LOOK_UPS; attempt++) {
      Directory directory = store.directory();
      Optional<DirectoryEntry> slot = directory.slot(name);
      if (slot.isEmpty()) {
        return directory.isBare(name) && streams.exists(name)
            ? Optional.of(found(name, streams.describe(name), slot))
            : Optional.empty();
      }
      // The definition is missing if another session has just altered or dropped the table.
      Optional<CatalogBaseTable> stored = store.definition(slot.get());
      if (stored.isPresent()) {
        return Optional.of(found(name, stored.get(), slot));
      }
    }
    throw new CatalogException(
        String.format(
            "The definition of '%s' is missing from key-value table '%s/%s'.",
            name, database, DatabaseStore.TABLE));
  }

  private LoadedTable found(String name, CatalogBaseTable stored, Optional<DirectoryEntry> slot) {
    String revision = slot.map(DirectoryEntry::definitionId).orElse(UNDEFINED);
    if (stored instanceof CatalogView) {
      return new LoadedTable(
          Views.shown((CatalogView) stored, settings.name()),
          revision,
          Optional.empty(),
          Optional.empty(),
          Set.of());
    }
    Optional<String> named = slot.flatMap(DirectoryEntry::namedStream);
    TableOptions options = options(stored).withNamedStream(named);
    Map<String, String> shown =
        options.shown(slot.map(defined -> settings.fullName(database, name)), named);
    Optional<Refresh> refresh =
        Refresh.in(stored.getOptions())
            .map(how -> how.withQuery(Views.shownQuery(how.query, settings.name())));
    if (options.isLocal() && refresh.filter(Refresh::hasJob).isPresent()) {
      shown.put(CatalogOptions.CONTINUOUS, "true");
    }
    return new LoadedTable(
        new TableWithCredentials((CatalogTable) stored, settings.withCredentials(shown)),
        revision,
        Optional.of(options),
        refresh,
        TableOptions.droppedFields(stored.getOptions()));
  }

  public DatabaseStore store() {
    return store;
  }

  /** Whether the stream that a table writes has events. */
  public boolean holdsRows(String name) {
    return find(name)
        .flatMap(found -> found.options)
        .flatMap(TableOptions::home)
        .filter(streams::holdsEvents)
        .isPresent();
  }

  /** Returns false if the name is taken. A table may define a stream that has no definition yet. */
  public boolean create(String name, ResolvedCatalogBaseTable<?> definition) {
    Directory before = store.directory();
    if (before.slot(name).isPresent()
        || (definition instanceof CatalogView && before.isBare(name) && streams.exists(name))) {
      return false;
    }
    if (definition instanceof CatalogTable && options(definition).isLocal()) {
      if (definition.getOptions().containsKey(CatalogOptions.WRITES)) {
        Map<String, String> copied = new HashMap<>(definition.getOptions());
        copied.put(SCOPE.key(), options(definition).scope());
        CatalogOptions.refuseInheritedStream(settings.fullName(database, name), copied);
      }
      refuseToMixRows(name, definition, before);
      ResolvedCatalogTable table =
          streams.withDefaults((ResolvedCatalogTable) definition, () -> before.streamNameFor(name));
      return put(name, table, before, Optional.empty(), Set.of());
    }
    return put(name, definition, before, Optional.empty(), Set.of());
  }

  /** Refuses a materialized table or CREATE TABLE AS that would adopt a stream with events. */
  private void refuseToMixRows(String name, CatalogBaseTable definition, Directory directory) {
    TableOptions options = options(definition);
    Supplier<StreamName> stream =
        () ->
            options.home().orElseGet(() -> StreamName.of(database, directory.streamNameFor(name)));
    BooleanSupplier taken = () -> streams.holdsEvents(stream.get());
    if (definition.getOptions().containsKey(Refresh.OPTION)
        ? taken.getAsBoolean()
        : options.needsStreamName() && FlinkStatement.TABLE_AS_SELECT.isRunningAnd(taken)) {
      throw new CatalogException(
          String.format(
              "Table '%s' would get stream '%s', which already has events. Choose another name,"
                  + " or set 'stream'.",
              name, stream.get()));
    }
  }

  /** Creates a defined table's stream if it is missing, in case its creator is slow or has died. */
  public void complete(String name) {
    find(name)
        .filter(found -> !found.revision.equals(UNDEFINED))
        .flatMap(found -> found.options)
        .ifPresent(streams::provideStream);
  }

  /**
   * Replaces a definition. Returns false, and changes nothing, if it is no longer {@code current}.
   *
   * @param set the options that the statement sets
   */
  public boolean replace(
      String name, ResolvedCatalogBaseTable<?> definition, LoadedTable current, Set<String> set) {
    Directory before = store.directory();
    return isAt(Optional.of(current), before.slot(name))
        && put(name, keepingDefaults(definition, current), before, Optional.of(current), set);
  }

  /**
   * Restores a materialized table's defaults. At its first refresh and for CREATE OR ALTER, Flink
   * passes a CREATE statement's options, which lack the defaults and the catalog's own options.
   */
  private ResolvedCatalogBaseTable<?> keepingDefaults(
      ResolvedCatalogBaseTable<?> definition, LoadedTable current) {
    if (current.refresh.isEmpty() || definition.getOptions().containsKey(CatalogOptions.TABLE)) {
      return definition;
    }
    return settings
        .tableDefaults()
        .asIn(current.table.getOptions())
        .applyTo((ResolvedCatalogTable) definition, options(definition), any -> false);
  }

  private static boolean isAt(Optional<LoadedTable> expected, Optional<DirectoryEntry> slot) {
    return slot.map(DirectoryEntry::definitionId)
        .orElse(UNDEFINED)
        .equals(expected.map(found -> found.revision).orElse(UNDEFINED));
  }

  private boolean put(
      String name,
      ResolvedCatalogBaseTable<?> definition,
      Directory before,
      Optional<LoadedTable> current,
      Set<String> set) {
    Optional<DirectoryEntry> old = before.slot(name);
    Optional<String> oldStream = old.flatMap(DirectoryEntry::namedStream);
    Optional<TableOptions> options =
        Optional.of(definition)
            .filter(table -> table instanceof CatalogTable)
            .map(table -> options(table).keeping(oldStream))
            .map(
                given ->
                    streams.withWrittenFormat(given, streamFor(name, given, oldStream, before)));
    Runnable changeStream =
        options
            .map(given -> given.withNamedStream(streamFor(name, given, oldStream, before)))
            .map(
                named ->
                    streams.vet(
                        name,
                        (ResolvedCatalogTable) definition,
                        named,
                        current.flatMap(found -> found.options),
                        set))
            .orElse(() -> {});
    options.ifPresent(
        given ->
            SharedRules.require(
                name,
                definition,
                given.withNamedStream(streamFor(name, given, oldStream, before)),
                before,
                this::find));
    String id =
        store.add(
            options.isPresent()
                ? tableBytes(name, definition, options.get(), oldStream, current)
                : Views.toBytes(definition, settings.name(), this::existsInCatalog));
    Optional<DirectoryEntry> written;
    try {
      written =
          store.change(
              directory -> {
                if (!isAt(current, directory.slot(name))) {
                  return Optional.empty();
                }
                directory.abandonStagesOf(name); // Frees a name that was reserved and never used.
                DirectoryEntry slot = slot(name, id, options, oldStream, directory);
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
    ResolvedSchema schema = definition.getResolvedSchema();
    boolean newFields =
        options.filter(TableOptions::isLocal).isPresent()
            && current.filter(found -> !found.hasFieldsOf(schema)).isPresent();
    try {
      options
          .map(given -> given.withNamedStream(written.get().namedStream()))
          .ifPresent(named -> streams.provide(named, schema, newFields));
      changeStream.run();
    } catch (RuntimeException e) {
      undo(name, id, old, e);
      throw e;
    }
    old.ifPresent(slot -> store.remove(slot.definitionId()));
    sweeper.sweep();
    return true;
  }

  private void undo(String name, String id, Optional<DirectoryEntry> old, RuntimeException cause) {
    try {
      store.change(
          directory -> {
            if (directory.slot(name).filter(slot -> slot.definitionId().equals(id)).isPresent()) {
              old.ifPresentOrElse(slot -> directory.put(name, slot), () -> directory.remove(name));
            }
            return id;
          });
      // A concurrent rename may have moved the definition to another name.
      if (!store.directory().refersTo(id)) {
        store.remove(id);
      }
    } catch (RuntimeException e) {
      cause.addSuppressed(e);
    }
  }

  private boolean existsInCatalog(ObjectPath path) {
    try (Tables tables = new Tables(settings, connection, path.getDatabaseName())) {
      return new Databases(settings, connection).isSystem(path.getDatabaseName())
          || tables.exists(path.getObjectName());
    }
  }

  /** Serializes a table. Refuses bad values, and changes that would misread existing events. */
  private byte[] tableBytes(
      String name,
      ResolvedCatalogBaseTable<?> definition,
      TableOptions options,
      Optional<String> oldStream,
      Optional<LoadedTable> current) {
    options.refuseUnfit(current.map(found -> found.table.getOptions()).orElse(Map.of()));
    TableOptions named = options.needsStreamName() ? options.withNamedStream(oldStream) : options;
    Set<String> dropped =
        current
            .filter(LoadedTable::describesEvents)
            .filter(found -> streams.keepsEvents(found.options.orElseThrow(), named))
            .map(found -> found.requireSafe(name, definition.getResolvedSchema(), named))
            .orElse(Set.of());
    Map<String, String> stored = options.stored(oldStream, dropped);
    Optional.ofNullable(definition.getOptions().get(Refresh.OPTION))
        .ifPresent(refresh -> stored.put(Refresh.OPTION, refresh));
    return Definitions.toBytes(definition, stored);
  }

  private static Optional<String> streamFor(
      String name, TableOptions options, Optional<String> oldStream, Directory directory) {
    return options.needsStreamName()
        ? oldStream.or(() -> Optional.of(directory.streamNameFor(name)))
        : Optional.empty();
  }

  private DirectoryEntry slot(
      String name,
      String id,
      Optional<TableOptions> given,
      Optional<String> oldStream,
      Directory directory) {
    if (given.isEmpty()) {
      return new DirectoryEntry(id, true, null, false, Set.of(), false);
    }
    Optional<String> named = streamFor(name, given.get(), oldStream, directory);
    TableOptions options = given.get().withNamedStream(named);
    for (String stream : options.streams()) {
      if (directory.isBeingDeleted(stream)) {
        throw new Refusal(
            String.format(
                "Stream '%s/%s' is being deleted. Try again, in %d minutes at the latest.",
                database, stream, Directory.LONGEST_DELETION.toMinutes()));
      }
      if (directory.isHidden(stream)) {
        throw new Refusal(
            String.format(
                "Stream '%s/%s' belongs to an unfinished CREATE or REPLACE TABLE AS. Name another.",
                database, stream));
      }
    }
    if (named.isPresent() && !options.scope().equals(database)) {
      throw new Refusal(
          "A table whose 'scope' is not its database must name its stream. Set 'stream', or leave"
              + " 'scope' out.");
    }
    String home =
        options.home().filter(s -> s.scope().equals(database)).map(StreamName::name).orElse(null);
    // If an ALTER adds other streams, the table keeps the stream that the catalog named.
    boolean stillNamed =
        oldStream.isPresent()
            && oldStream.get().equals(home)
            && oldStream.equals(options.get(STREAM.key()));
    return new DirectoryEntry(
        id,
        false,
        home,
        named.isPresent() || stillNamed,
        options.streams(),
        options.isMergedOrPacked());
  }

  /** Renames a table or view. A table's stream keeps its name. */
  public Renaming rename(String from, String to) {
    if (exists(to) && !to.equals(from)) {
      return Renaming.TAKEN;
    }
    return store.change(
        directory -> {
          Optional<DirectoryEntry> slot = directory.slot(from);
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

  public Drops drops() {
    return new Drops(store, streams, sweeper, database);
  }

  private TableOptions options(CatalogBaseTable table) {
    return new TableOptions(settings, database, (CatalogTable) table);
  }

  @Override
  public void close() {
    store.close();
  }

  public enum Renaming {
    DONE,
    UNDEFINED,
    TAKEN
  }
}
