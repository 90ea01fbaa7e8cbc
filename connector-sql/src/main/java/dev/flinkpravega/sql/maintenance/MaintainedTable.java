package dev.flinkpravega.sql.maintenance;

import dev.flinkpravega.sql.PravegaOptions;
import dev.flinkpravega.sql.catalog.table.LoadedTable;
import dev.flinkpravega.sql.catalog.table.TableOptions;
import dev.flinkpravega.sql.options.HistoryOptions;
import dev.flinkpravega.sql.options.OptionReader;
import java.time.Duration;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.catalog.ObjectPath;

/** The parts of a table's definition that the maintenance job keeps in memory. Immutable. */
final class MaintainedTable {
  final ObjectPath path;
  final String revision;
  final TableOptions options;
  final boolean enabled;
  final Duration retention;

  /** Whether a query gives the same rows if events are repeated or replaced by later ones. */
  final boolean showsLatestRows;

  MaintainedTable(ObjectPath path, LoadedTable table) {
    this.path = path;
    revision = table.revision;
    options = table.options.orElseThrow();
    Configuration config = Configuration.fromMap(options.effective());
    OptionReader reader = new OptionReader(config);
    boolean keyed = table.table.getUnresolvedSchema().getPrimaryKey().isPresent();
    enabled = reader.get(PravegaOptions.MAINTENANCE_ENABLED);
    retention = HistoryOptions.retention(config, keyed);
    showsLatestRows =
        keyed
            && !reader.get(PravegaOptions.SCAN_CHANGELOG_AS_ROWS)
            && options.listsItsStreams()
            && options.rowStreams().size() == 1;
  }
}
