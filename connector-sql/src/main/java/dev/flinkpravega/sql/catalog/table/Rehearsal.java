package dev.flinkpravega.sql.catalog.table;

import static dev.flinkpravega.sql.PravegaOptions.SCAN_STREAMS;
import static dev.flinkpravega.sql.PravegaOptions.SCAN_STREAM_PATTERN;
import static dev.flinkpravega.sql.PravegaOptions.SINK_STREAM;
import static dev.flinkpravega.sql.PravegaOptions.SINK_STREAM_PATTERN;
import static dev.flinkpravega.sql.PravegaOptions.STREAM;
import static dev.flinkpravega.sql.options.OptionReader.refusal;
import static org.apache.flink.table.factories.FactoryUtil.FORMAT;

import dev.flinkpravega.sql.PravegaTableFactory;
import dev.flinkpravega.sql.options.CatalogOptions;
import dev.flinkpravega.sql.options.OptionReader;
import dev.flinkpravega.sql.source.PravegaTableSource;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.catalog.ObjectIdentifier;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.factories.DeserializationFormatFactory;
import org.apache.flink.table.factories.DynamicTableFactory;
import org.apache.flink.table.factories.Factory;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.table.factories.SerializationFormatFactory;

/**
 * Validates a definition by creating its source and sink and discarding them. A table that no
 * statement could use is thus refused when it is defined, with the error that using it would give.
 * It does no I/O.
 */
@Internal
public final class Rehearsal {
  private Rehearsal() {}

  /** Validates a table. The options must name its stream. */
  static void run(
      CatalogSettings settings,
      ObjectIdentifier name,
      ResolvedCatalogTable table,
      TableOptions options) {
    if (!options.isPravega()) {
      return;
    }
    DynamicTableFactory.Context context = contextOf(settings, name, table, options);
    PravegaTableFactory factory = new PravegaTableFactory();
    if (isRead(settings, options)) {
      PravegaTableSource source = (PravegaTableSource) factory.createDynamicTableSource(context);
      refuseUnknownMetadata(table, source.listReadableMetadata().keySet());
      source.decoding().checkColumns();
    }
    if (writes(options)
        && (has(settings, SerializationFormatFactory.class, options) || !reads(options))) {
      factory.createDynamicTableSink(context);
    }
  }

  /** Returns false for a table that is only meant to be written. */
  static boolean isRead(CatalogSettings settings, TableOptions options) {
    return !writes(options)
        || (reads(options)
            && (has(settings, DeserializationFormatFactory.class, options)
                || !has(settings, SerializationFormatFactory.class, options)));
  }

  private static boolean reads(TableOptions options) {
    Map<String, String> all = CatalogOptions.resolve(options.effective());
    return Stream.of(STREAM, SCAN_STREAMS, SCAN_STREAM_PATTERN, SINK_STREAM_PATTERN)
        .anyMatch(option -> all.containsKey(option.key()));
  }

  private static boolean writes(TableOptions options) {
    Map<String, String> all = CatalogOptions.resolve(options.effective());
    return all.containsKey(SINK_STREAM.key())
        || all.containsKey(SINK_STREAM_PATTERN.key())
        || OptionReader.items(all.getOrDefault(STREAM.key(), "")).size() == 1;
  }

  private static boolean has(
      CatalogSettings settings, Class<? extends Factory> kind, TableOptions options) {
    return find(settings, kind, options.get(FORMAT.key()).orElse("")).isPresent();
  }

  /** Builds the context that a table factory needs, outside any job. */
  public static DynamicTableFactory.Context contextOf(
      CatalogSettings settings,
      ObjectIdentifier name,
      ResolvedCatalogTable table,
      TableOptions options) {
    return new FactoryUtil.DefaultDynamicTableContext(
        name,
        table.copy(settings.withCredentials(CatalogOptions.resolve(options.effective()))),
        Map.of(),
        new Configuration(),
        settings.classLoader(),
        false);
  }

  /** Returns the format's factory, or empty if the session has no format of this name. */
  static Optional<Factory> format(CatalogSettings settings, String format) {
    return find(settings, DeserializationFormatFactory.class, format)
        .or(() -> find(settings, SerializationFormatFactory.class, format));
  }

  private static Optional<Factory> find(
      CatalogSettings settings, Class<? extends Factory> kind, String format) {
    try {
      return Optional.of(FactoryUtil.discoverFactory(settings.classLoader(), kind, format));
    } catch (ValidationException missing) {
      return Optional.empty();
    }
  }

  private static void refuseUnknownMetadata(ResolvedCatalogTable table, Set<String> known) {
    for (Column column : table.getResolvedSchema().getColumns()) {
      if (column instanceof Column.MetadataColumn) {
        String key = ((Column.MetadataColumn) column).getMetadataKey().orElse(column.getName());
        if (!known.contains(key)) {
          throw refusal(
              "Column `%s` asks for metadata '%s'. The table has: %s.",
              column.getName(), key, String.join(", ", known));
        }
      }
    }
  }
}
