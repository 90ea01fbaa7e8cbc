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

/** The operations that the procedures need from their catalog. */
@Internal
public interface ProcedureCatalog {
  PravegaConnection connection();

  CatalogSettings settings();

  ReadableConfig session();

  boolean tableExists(ObjectPath path);

  /** Returns the stream that holds a table's rows. Refuses a table that has none or several. */
  StreamName streamOf(ObjectPath path);

  /** Returns the tables in the stream's database that keep their rows in that stream only. */
  List<String> tablesOn(StreamName stream);

  Compaction compactionOf(ObjectPath path);

  /** Looks up a table. {@code verb} completes the error message "Cannot … table t". */
  StoredTable tableOf(ObjectPath path, String verb);
}
