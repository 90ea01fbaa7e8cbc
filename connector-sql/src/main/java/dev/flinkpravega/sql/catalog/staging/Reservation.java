package dev.flinkpravega.sql.catalog.staging;

import static dev.flinkpravega.sql.PravegaOptions.SINK_STREAM_PATTERN;
import static dev.flinkpravega.sql.PravegaOptions.STREAM_AUTO_CREATE;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.sql.PravegaTableFactory;
import dev.flinkpravega.sql.catalog.store.DatabaseStore;
import dev.flinkpravega.sql.catalog.store.DatabaseStore.Refusal;
import dev.flinkpravega.sql.catalog.store.Definitions;
import dev.flinkpravega.sql.catalog.store.Directory;
import dev.flinkpravega.sql.catalog.store.DirectoryEntry;
import dev.flinkpravega.sql.catalog.store.Refresh;
import dev.flinkpravega.sql.catalog.store.Stage;
import dev.flinkpravega.sql.catalog.store.Stage.Phase;
import dev.flinkpravega.sql.catalog.table.CatalogSettings;
import dev.flinkpravega.sql.catalog.table.Sweeper;
import dev.flinkpravega.sql.catalog.table.TableOptions;
import dev.flinkpravega.sql.catalog.table.TableStreams;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.sink.abilities.SupportsStaging.StagingPurpose;
import org.apache.flink.table.factories.DynamicTableFactory;
import org.apache.flink.table.factories.FactoryUtil;

/**
 * The part of an atomic CREATE or REPLACE TABLE AS that runs in the session. It reserves the name
 * of the stream that the job will fill.
 */
@Internal
public final class Reservation implements AutoCloseable {
  private final String id = UUID.randomUUID().toString();
  private final CatalogSettings settings;
  private final DynamicTableFactory.Context context;
  private final String database;
  private final String table;
  private final DatabaseStore store;
  private final TableStreams streams;
  private final Sweeper sweeper;

  public Reservation(
      CatalogSettings settings, PravegaConnection connection, DynamicTableFactory.Context context) {
    this.settings = settings;
    this.context = context;
    database = context.getObjectIdentifier().getDatabaseName();
    table = context.getObjectIdentifier().getObjectName();
    store = new DatabaseStore(connection, database);
    streams = new TableStreams(settings, connection, database);
    sweeper = new Sweeper(connection, store, database);
  }

  /**
   * Reserves a stream name, or returns empty if IF NOT EXISTS finds the table. Changes no table and
   * creates no stream.
   */
  public Optional<StagingSink.Target> make(StagingPurpose purpose) {
    sweeper.sweep();
    Directory before = store.directory();
    boolean bare = before.isBare(table) && streams.exists(table);
    if (purpose == StagingPurpose.CREATE_TABLE_AS_IF_NOT_EXISTS
        && (bare || before.slot(table).isPresent())) {
      return Optional.empty();
    }
    if (bare) {
      throw new Refusal(
          "'" + table + "' already exists, as a stream without a definition. Choose another name.");
    }
    requireFit(before, purpose);
    ResolvedCatalogTable definition = withDefaults(before);
    TableOptions given = new TableOptions(settings, database, definition);
    given.refuseUnfit(Map.of());
    Optional<String> named =
        given.needsStreamName() ? Optional.of(streamName(before)) : Optional.empty();
    TableOptions unnamed = streams.withWrittenFormat(given, named);
    TableOptions options = unnamed.withNamedStream(named);
    StreamName stream =
        options
            .home()
            .filter(home -> home.scope().equals(database))
            .filter(home -> options.get(SINK_STREAM_PATTERN.key()).isEmpty())
            .orElseThrow(this::elsewhere);
    DirectoryEntry slot =
        new DirectoryEntry(
            id,
            false,
            stream.name(),
            named.isPresent(),
            options.streams(),
            options.isMergedOrPacked());
    byte[] bytes = Definitions.toBytes(definition, unnamed.stored(named));
    StagedStream staged =
        new StagedStream(settings.connection(), stream, options.creation(), table, slot, bytes);
    DynamicTableSink sink = sink(options);
    boolean exists = streams.exists(stream.name());
    store.change(
        directory -> {
          requireFit(directory, purpose);
          requireFree(directory, stream, exists);
          directory.putStage(
              stream.name(), new Stage(id, table, Phase.RESERVED, store.now(stream.name())));
          return id;
        });
    streams.register(options, definition.getResolvedSchema());
    return Optional.of(new StagingSink.Target(staged, sink));
  }

  /** Returns the sink that the statement would use, for EXPLAIN. Reserves and creates nothing. */
  public DynamicTableSink sinkToExplain() {
    Directory directory = store.directory();
    TableOptions given = new TableOptions(settings, database, withDefaults(directory));
    given.refuseUnfit(Map.of());
    TableOptions.refuseCredentials(context.getCatalogTable().getOptions());
    Optional<String> named =
        given.needsStreamName() ? Optional.of(streamName(directory)) : Optional.empty();
    return sink(streams.withWrittenFormat(given, named).withNamedStream(named));
  }

  private ResolvedCatalogTable withDefaults(Directory directory) {
    return streams.withDefaults(context.getCatalogTable(), () -> streamName(directory));
  }

  private void requireFit(Directory directory, StagingPurpose purpose) {
    Optional<DirectoryEntry> old = directory.slot(table);
    boolean replaces =
        purpose == StagingPurpose.REPLACE_TABLE_AS
            || purpose == StagingPurpose.CREATE_OR_REPLACE_TABLE_AS;
    if (old.isPresent() && old.get().isView()) {
      throw new Refusal("'" + table + "' is a view. Drop it first, or choose another name.");
    }
    if (old.flatMap(store::definition)
        .flatMap(found -> Refresh.in(found.getOptions()))
        .isPresent()) {
      throw new Refusal(
          "'" + table + "' is a materialized table. Drop it first, or choose another name.");
    }
    if (old.isPresent() && !replaces) {
      throw new Refusal("Table '" + table + "' already exists. Use CREATE OR REPLACE TABLE AS.");
    }
  }

  /**
   * Chooses the stream's name. A replacement never reuses an earlier name, because an older job
   * might still write to it.
   */
  private String streamName(Directory directory) {
    String plain = Directory.plainStreamName(table);
    return directory.slot(table).isEmpty() && isFree(directory, plain) && !streams.exists(plain)
        ? plain
        : Directory.withSuffix(plain, id.substring(0, 8));
  }

  /** A name that an earlier statement for this table reserved and never used is free. */
  private boolean isFree(Directory directory, String stream) {
    return directory.users(stream).isEmpty()
        && !directory.isBeingDeleted(stream)
        && directory
            .stage(stream)
            .map(stage -> stage.phase == Phase.RESERVED && stage.table.equals(table))
            .orElse(true);
  }

  private void requireFree(Directory directory, StreamName stream, boolean exists) {
    if (exists || !isFree(directory, stream.name())) {
      throw new Refusal(
          String.format(
              "An atomic CREATE or REPLACE TABLE AS fills a new stream, and '%s' exists or"
                  + " is reserved by another statement. Leave 'stream' out, or name a new one.",
              stream));
    }
  }

  private Refusal elsewhere() {
    return new Refusal(
        "An atomic CREATE or REPLACE TABLE AS fills one new stream in the table's own database."
            + " Leave out 'controller-uri', 'scope' and the stream's name.");
  }

  private DynamicTableSink sink(TableOptions options) {
    // A job whose hidden stream has been discarded must not create the stream again.
    Map<String, String> all = options.with(STREAM_AUTO_CREATE.key(), "false").effective();
    return new PravegaTableFactory()
        .createDynamicTableSink(
            new FactoryUtil.DefaultDynamicTableContext(
                context.getObjectIdentifier(),
                context.getCatalogTable().copy(settings.withCredentials(all)),
                Map.of(),
                context.getConfiguration(),
                context.getClassLoader(),
                false));
  }

  @Override
  public void close() {
    store.close();
  }
}
