package dev.flinkpravega.sql.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.table.EntryTables;
import dev.flinkpravega.sql.catalog.store.DatabaseStore;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Version 0.3.0 reads a database's directory up to version 3, and refuses the database beyond. */
class DirectoryVersionTest {
  @RegisterExtension final CatalogSession session = new CatalogSession();

  @ParameterizedTest
  @ValueSource(
      strings = {
        "'merge-engine' = 'first-row'",
        "'sequence.field' = 'n'",
        "'format' = 'pravega-arrow'"
      })
  void versionIsFourForAsLongAsATableIsMergedOrPacked(String option) throws Exception {
    String columns = " (k INT PRIMARY KEY NOT ENFORCED, n INT)";
    session.run("CREATE TABLE plain" + columns);
    assertThat(version()).isOne();

    session.run("CREATE TABLE t" + columns + " WITH (" + option + ")");
    assertThat(version()).isEqualTo(4);
    session.run("ALTER TABLE t RENAME TO renamed");
    assertThat(version()).isEqualTo(4);
    session.run("DROP TABLE renamed");
    assertThat(version()).isOne();

    session.run("ALTER TABLE plain SET (" + option + ")");
    assertThat(version()).isEqualTo(4);
  }

  @Test
  void versionIsFourAfterAnAtomicCreateTableAsWithADefaultFormat() throws Exception {
    session.option("table-default.format", "pravega-arrow");
    session.sql().set("table.rtas-ctas.atomicity-enabled", true);
    session.run("CREATE TABLE t AS SELECT 1 AS n");
    assertThat(version()).isEqualTo(4);
  }

  private int version() {
    try (PravegaConnection connection =
            PravegaConnection.open(
                ConnectionSettings.of(session.pravega().controllerUri().toString()));
        EntryTables tables = new EntryTables(connection, DatabaseStore.TABLE)) {
      return tables.find(session.scope()).orElseThrow().read("directory").value().orElseThrow()[0];
    }
  }
}
