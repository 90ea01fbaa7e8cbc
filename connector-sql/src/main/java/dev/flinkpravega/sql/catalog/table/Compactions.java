package dev.flinkpravega.sql.catalog.table;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.source.ScanSettings;
import dev.flinkpravega.sql.PravegaOptions;
import dev.flinkpravega.sql.compaction.Compaction;
import dev.flinkpravega.sql.schema.KnownFormat;
import dev.flinkpravega.sql.source.PravegaTableSource;
import java.util.Set;
import java.util.TreeSet;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.catalog.CatalogBaseTable;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.exceptions.CatalogException;
import org.apache.flink.table.factories.FactoryUtil;

/** Creates the {@link Compaction} of a catalog table, or refuses to compact the table. */
@Internal
public final class Compactions {
  private Compactions() {}

  public static Compaction of(CatalogSettings settings, Tables tables, ObjectPath path) {
    StoredTable found = new StoredTable(settings, tables, path, "compact");
    PravegaTableSource source = found.source();
    ScanSettings scan = source.keyedStream("compact");
    StreamName stream = scan.streams().listed().get(0);
    Set<String> readers = new TreeSet<>(Set.of(path.getObjectName()));
    if (stream.scope().equals(path.getDatabaseName())) {
      readers.addAll(tables.store().directory().users(stream.name()));
    }
    for (String reader : readers) {
      if (tables.find(reader).filter(other -> wouldChange(other, keyOf(found.table))).isPresent()) {
        throw refusal(
            path,
            "table '"
                + reader
                + "' reads its stream by another key, or relies on the row before each"
                + " change, so compaction would change its rows. Give that table the same"
                + " PRIMARY KEY and no 'scan.changelog-mode', or drop it.");
      }
    }
    return new Compaction(
        scan,
        source.decoding(),
        source
            .decoding()
            .shape()
            .routingKey(found.options.value(PravegaOptions.SINK_ROUTING_KEY.key()))
            .orElseThrow(),
        source.decoding().shape().merges() ? found.sink().merging() : null);
  }

  /**
   * Whether compaction would change the rows of a table on the stream. A table that shows raw
   * events does not count, because it is expected to change.
   */
  private static boolean wouldChange(LoadedTable other, Set<String> key) {
    TableOptions options = other.options.orElseThrow();
    Set<String> own = keyOf(other.table);
    if (own.isEmpty()) {
      return !KnownFormat.of(options.value(FactoryUtil.FORMAT.key()).orElse("")).isInsertOnly()
          && !options
              .value(PravegaOptions.SCAN_CHANGELOG_AS_ROWS.key())
              .map(Boolean::parseBoolean)
              .orElse(false);
    }
    return !own.equals(key)
        || options
            .value(PravegaOptions.SCAN_CHANGELOG_MODE.key())
            .filter("all"::equalsIgnoreCase)
            .isPresent();
  }

  private static Set<String> keyOf(CatalogBaseTable table) {
    return table
        .getUnresolvedSchema()
        .getPrimaryKey()
        .map(key -> Set.copyOf(key.getColumnNames()))
        .orElse(Set.of());
  }

  private static CatalogException refusal(ObjectPath path, String reason) {
    return new CatalogException("Cannot compact table '" + path + "': " + reason);
  }
}
