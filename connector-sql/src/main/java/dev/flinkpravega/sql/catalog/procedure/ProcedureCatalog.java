package dev.flinkpravega.sql.catalog.procedure;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.sql.catalog.table.CatalogSettings;
import dev.flinkpravega.sql.catalog.table.StoredTable;
import dev.flinkpravega.sql.compaction.Compaction;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.catalog.ObjectPath;

/** What the procedures need of their catalog. */
@Internal
public interface ProcedureCatalog {
  PravegaConnection connection();

  CatalogSettings settings();

  ReadableConfig session();

  boolean tableExists(ObjectPath path);

  /** The stream that holds a table's rows. Refuses a table that has none or several. */
  StreamName streamOf(ObjectPath path);

  /** The tables of a stream's own database whose rows are in that stream alone. */
  List<String> tablesOn(StreamName stream);

  Compaction compactionOf(ObjectPath path);

  /** The verb completes "Cannot … table t", for a refusal. */
  StoredTable tableOf(ObjectPath path, String verb);
}
