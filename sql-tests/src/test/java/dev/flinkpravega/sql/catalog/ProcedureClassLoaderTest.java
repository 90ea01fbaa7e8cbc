package dev.flinkpravega.sql.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.sql.catalog.procedure.IndexProcedures;
import dev.flinkpravega.sql.catalog.procedure.TableProcedures;
import org.apache.flink.table.catalog.Catalog;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.procedure.ProcedureContext;
import org.apache.flink.types.Row;
import org.apache.flink.util.TemporaryClassLoaderContext;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** After ADD JAR, a gateway calls procedures on a thread whose class loader lacks the connector. */
class ProcedureClassLoaderTest {
  @RegisterExtension final CatalogSession session = new CatalogSession();

  @Test
  void compactionAndIndexingGoByTheSessionsClassLoader() throws Exception {
    session.run(
        "CREATE TABLE t (k INT PRIMARY KEY NOT ENFORCED, n INT) WITH ('scan.index.columns' = 'k')");
    session.pravega().write("t", 3, any -> "1", n -> "{\"k\":1,\"n\":" + n + "}");
    Catalog catalog = session.sql().tables().getCatalog("p").orElseThrow();
    var index = (IndexProcedures.Extend) catalog.getProcedure(new ObjectPath("sys", "index_table"));
    var compact =
        (TableProcedures.Compact) catalog.getProcedure(new ObjectPath("sys", "compact_table"));
    ProcedureContext context = session.sql()::execution;
    String table = session.scope() + ".t";

    Row indexed;
    try (TemporaryClassLoaderContext bare =
        TemporaryClassLoaderContext.of(ClassLoader.getPlatformClassLoader())) {
      indexed = index.call(context, table)[0];
      compact.call(context, table);
    }

    assertThat(indexed.getField(1)).as("the rows that are covered").isEqualTo(3L);
    assertThat(session.pravega().readAll("t")).as("three changes and a copy").hasSize(4);
  }
}
