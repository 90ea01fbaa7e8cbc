package dev.flinkpravega.sql.catalog.table;

import static dev.flinkpravega.sql.PravegaOptions.STREAM;
import static org.apache.flink.table.factories.FactoryUtil.FORMAT;

import dev.flinkpravega.client.StreamCreation;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.history.History;
import dev.flinkpravega.client.stream.CutGeometry;
import dev.flinkpravega.client.stream.StreamAdmin;
import dev.flinkpravega.client.stream.Streams;
import dev.flinkpravega.sql.options.Buckets;
import dev.flinkpravega.sql.registry.RegisteredSchema;
import dev.flinkpravega.sql.registry.RegistryGroup;
import dev.flinkpravega.sql.registry.RegistryOptions;
import dev.flinkpravega.sql.registry.SchemaFormat;
import dev.flinkpravega.sql.schema.KnownFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.ObjectIdentifier;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.RowType;

/** The streams and registry groups behind one database's tables. */
@Internal
public final class TableStreams {
  private static final String WRITTEN_FORMAT =
      RegistryOptions.PREFIX + RegistryOptions.FORMAT.key();

  private final CatalogSettings settings;
  private final PravegaConnection connection;
  private final String scope;
  private final Streams streams;
  private final StreamAdmin admin;
  private final CutGeometry geometry;

  public TableStreams(CatalogSettings settings, PravegaConnection connection, String scope) {
    this.settings = settings;
    this.connection = connection;
    this.scope = scope;
    streams = new Streams(connection);
    admin = new StreamAdmin(connection);
    geometry = new CutGeometry(connection);
  }

  List<String> list() {
    return streams.list(scope);
  }

  public boolean exists(String stream) {
    return Databases.isPravegaName(stream) && streams.exists(StreamName.of(scope, stream));
  }

  boolean isOwned(String stream) {
    return exists(stream) && admin.isOwned(StreamName.of(scope, stream));
  }

  /** Returns the table that is shown for a stream without a definition. */
  CatalogTable describe(String stream) {
    Optional<RegisteredSchema> registered =
        settings.registryGroup(StreamName.of(scope, stream)).flatMap(RegistryGroup::latest);
    CatalogTable.Builder raw =
        CatalogTable.newBuilder()
            .schema(Schema.newBuilder().column("payload", DataTypes.BYTES()).build())
            .options(Map.of(STREAM.key(), stream, FORMAT.key(), KnownFormat.RAW.identifier()));
    if (registered.isEmpty()) {
      return raw.build();
    }
    DataType columns;
    try {
      columns = registered.get().rowType();
    } catch (IllegalArgumentException e) {
      return raw.comment("The registry's schema is not used. " + e.getMessage()).build();
    }
    return CatalogTable.newBuilder()
        .schema(Schema.newBuilder().fromRowDataType(columns).build())
        .options(
            Map.of(
                STREAM.key(),
                stream,
                FORMAT.key(),
                RegistryOptions.FORMAT_NAME,
                WRITTEN_FORMAT,
                registered.get().format().orElseThrow().toString()))
        .build();
  }

  /**
   * Returns a new table with the catalog's defaults applied.
   *
   * @param name gives the name of its stream, if the catalog is to choose one
   */
  public ResolvedCatalogTable withDefaults(ResolvedCatalogTable table, Supplier<String> name) {
    return settings
        .tableDefaults()
        .applyTo(
            table,
            new TableOptions(settings, scope, table),
            given ->
                given.needsStreamName()
                    ? exists(name.get())
                    : given.home().filter(streams::exists).isPresent());
  }

  /**
   * Decides whether a registry table writes Avro or JSON. An existing registry group's format takes
   * precedence over the catalog's.
   */
  public TableOptions withWrittenFormat(TableOptions options, Optional<String> namedStream) {
    TableOptions named = options.withNamedStream(namedStream);
    if (!named.usesStreamGroup() || options.get(WRITTEN_FORMAT).isPresent()) {
      return options;
    }
    SchemaFormat format =
        named
            .home()
            .flatMap(settings::registryGroup)
            .flatMap(RegistryGroup::latest)
            .flatMap(RegisteredSchema::format)
            .orElse(settings.serializationFormat());
    return options.with(WRITTEN_FORMAT, format.toString());
  }

  /**
   * Refuses a definition that cannot work. Returns the action that applies an ALTER to the stream.
   *
   * @param set the options that an ALTER sets
   */
  Runnable vet(
      String name,
      ResolvedCatalogTable table,
      TableOptions options,
      Optional<TableOptions> before,
      Set<String> set) {
    if (before.isEmpty() && options.isPravega()) {
      Buckets.refusePartitions(table.getPartitionKeys());
    }
    // A definition that was stored with bad options can lose them one by one.
    if (before.filter(options::hasFewerThan).isEmpty() && table.getPartitionKeys().isEmpty()) {
      Rehearsal.run(settings, ObjectIdentifier.of(settings.name(), scope, name), table, options);
    }
    StreamOptions wanted = new StreamOptions(connection);
    if (before.isPresent()) {
      return wanted.changeFor(before.get(), options, set);
    }
    wanted.requireMet(options);
    return () -> {};
  }

  /**
   * Creates the table's stream if it is missing, and registers the schema if the stream or its
   * registry group is new. New fields are registered too, unless another program created the
   * stream, and so owns its group.
   */
  void provide(TableOptions options, ResolvedSchema schema, boolean newFields) {
    if (options.usesStreamGroup()) {
      StreamName home = options.home().orElseThrow();
      if (!streams.exists(home)
          || (newFields && admin.isOwned(home))
          || settings.registryGroup(home).orElseThrow().latest().isEmpty()) {
        register(options, schema);
      }
    }
    provideStream(options);
  }

  public void register(TableOptions options, ResolvedSchema schema) {
    if (options.usesStreamGroup()) {
      Map<String, String> format =
          Map.of(RegistryOptions.FORMAT.key(), options.get(WRITTEN_FORMAT).orElseThrow());
      settings
          .registryGroup(options.home().orElseThrow())
          .orElseThrow()
          .register(
              Configuration.fromMap(format).get(RegistryOptions.FORMAT),
              (RowType) schema.toPhysicalRowDataType().getLogicalType());
    }
  }

  boolean holdsEvents(StreamName stream) {
    return streams.exists(stream) && geometry.bytesAfter(streams.head(stream)).orElse(1) > 0;
  }

  /**
   * Whether a table keeps existing events across a change of its options. Returns true if unknown.
   */
  boolean keepsEvents(TableOptions before, TableOptions after) {
    if (!before.listsItsStreams() || !after.listsItsStreams()) {
      return before.isPravega() && after.isPravega();
    }
    return before.rowStreams().stream()
        .filter(after.rowStreams()::contains)
        .anyMatch(this::holdsEvents);
  }

  void provideStream(TableOptions options) {
    // The catalog never owns a dead-letter stream, so dead letters survive DROP TABLE.
    options
        .deadLetters()
        .filter(stream -> !streams.exists(stream))
        .ifPresent(stream -> streams.create(stream, StreamCreation.withSegments(1)));
    Optional<StreamName> missing = options.home().filter(home -> !streams.exists(home));
    if (missing.isPresent() && missing.get().scope().equals(scope)) {
      admin.createOwned(missing.get(), options.creation());
    } else if (missing.isPresent()) {
      // The other scope's directory does not list this table, so a DROP there must not delete it.
      streams.create(missing.get(), options.creation());
    }
  }

  /**
   * Deletes a stream if the catalog created it. The registry group stays, because other streams may
   * hold events that need its schemas.
   */
  void deleteIfOwned(String stream) {
    if (isOwned(stream)) {
      History.deleteWithStream(connection, StreamName.of(scope, stream));
    }
  }
}
