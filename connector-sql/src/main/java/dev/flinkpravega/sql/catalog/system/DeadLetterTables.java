package dev.flinkpravega.sql.catalog.system;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.sql.PravegaOptions;
import dev.flinkpravega.sql.catalog.table.CatalogSettings;
import dev.flinkpravega.sql.catalog.table.LoadedTable;
import dev.flinkpravega.sql.catalog.table.TableOptions;
import dev.flinkpravega.sql.catalog.table.TableWithCredentials;
import dev.flinkpravega.sql.catalog.table.Tables;
import dev.flinkpravega.sql.options.CatalogOptions;
import dev.flinkpravega.sql.schema.KnownFormat;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.catalog.CatalogBaseTable;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.factories.FactoryUtil;

/**
 * The read-only tables {@code name$dead_letters}. They show the dead-letter stream of table {@code
 * name}, or stream {@code name} itself if that has no definition.
 */
@Internal
public final class DeadLetterTables {
  private static final String SUFFIX = "$dead_letters";

  private DeadLetterTables() {}

  public static boolean isNamed(String name) {
    return name.toLowerCase(Locale.ROOT).endsWith(SUFFIX);
  }

  public static Optional<CatalogBaseTable> find(
      CatalogSettings settings, Tables tables, String database, String name) {
    return stream(tables, name).map(stream -> of(settings, database, stream));
  }

  /** Returns the stream behind a {@code $dead_letters} table, or empty for any other name. */
  public static Optional<StreamName> stream(Tables tables, String name) {
    if (!isNamed(name)) {
      return Optional.empty();
    }
    Optional<LoadedTable> owner = tables.find(name.substring(0, name.length() - SUFFIX.length()));
    return owner
        .flatMap(found -> found.options)
        .flatMap(
            options ->
                owner.get().revision.equals(Tables.UNDEFINED)
                    ? options.home()
                    : options.deadLetters());
  }

  /**
   * Defines the table. An event gets a dead letter each time it is read, so the primary key is the
   * event's position.
   */
  private static CatalogBaseTable of(CatalogSettings settings, String database, StreamName stream) {
    CatalogTable table =
        CatalogTable.newBuilder()
            .schema(
                Schema.newBuilder()
                    .column("scope", DataTypes.STRING().notNull())
                    .column("stream", DataTypes.STRING().notNull())
                    .column("segment", DataTypes.BIGINT().notNull())
                    .column("offset", DataTypes.BIGINT().notNull())
                    .column("error", DataTypes.STRING())
                    .column("payload", DataTypes.BYTES())
                    .primaryKey("scope", "stream", "segment", "offset")
                    .build())
            .options(
                Map.of(
                    PravegaOptions.SCAN_STREAMS.key(),
                    stream.toString(),
                    FactoryUtil.FORMAT.key(),
                    KnownFormat.JSON.identifier()))
            .build();
    Map<String, String> options = new TableOptions(settings, database, table).effective();
    options.put(CatalogOptions.DEAD_LETTERS, stream.toString());
    return new TableWithCredentials(table, settings.withCredentials(options));
  }
}
