package dev.flinkpravega.sql.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.sql.catalog.store.DatabaseStore;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** {@code sys.tables}. An event such as {@code {"n":1}} takes 15 bytes with its header. */
@Tag("extended")
class SysTablesTest {
  private static final String FIGURES =
      "table_name, segments, size_bytes, unindexed_bytes, uncompacted_bytes";

  @RegisterExtension final CatalogSession session = new CatalogSession();
  @RegisterExtension final GatewaySession gateway = new GatewaySession();

  @Test
  void figuresFollowWritesIndexingAndCompaction() throws Exception {
    session.run(
        "CREATE TABLE plain (n INT) WITH ('scan.index.columns' = 'n', 'stream.segments' = '2')",
        "CREATE TABLE other (n STRING) WITH ('stream' = 'plain')",
        "CREATE TABLE keyed (n INT PRIMARY KEY NOT ENFORCED)",
        "CREATE TABLE packed (n INT PRIMARY KEY NOT ENFORCED) WITH ('format' = 'pravega-arrow')",
        "INSERT INTO packed VALUES (1), (2)");
    write("plain", 1, 2, 3);
    write("keyed", 1, 1, 1, 2);
    long packed = session.pravega().retainedBytes("packed");
    assertThat(rows(FIGURES, "table_name = 'keyed'")).containsExactly("+I[keyed, 1, 60, 60, 60]");

    session.run(
        "CALL sys.index_table('" + session.scope() + ".plain')",
        "CALL sys.compact_table('$/keyed')",
        "CALL sys.scale_stream('$/plain', 3)");
    long compacted = session.pravega().retainedBytes("keyed");
    write("plain", 4);
    write("keyed", 3);

    assertThat(rows(FIGURES, "TRUE"))
        .containsExactlyInAnyOrder(
            "+I[plain, 3, 60, 15, null]",
            "+I[other, 3, 60, 60, null]",
            String.format("+I[keyed, 1, %1$d, %1$d, 15]", compacted + 15),
            String.format("+I[packed, 1, %1$d, %1$d, %1$d]", packed));
    assertThat(
            rows(
                "last_commit_at, last_compaction_at, oldest_snapshot_at, maintenance_error",
                "table_name = 'keyed'"))
        .isEqualTo(
            session.rows(
                "SELECT MAX(committed_at), MAX(committed_at) FILTER (WHERE operation = 'COMPACT'), MIN(committed_at), CAST(NULL AS STRING) FROM `keyed$snapshots`"));
  }

  @Test
  void everyKindOfTableHasARowAndABrokenOneHasNoFigures() throws Exception {
    session.run(
        "CREATE TABLE a1 (n INT)",
        "CREATE TABLE a2 (n INT)",
        "CREATE TABLE listed (n INT PRIMARY KEY NOT ENFORCED) WITH ('scan.streams' = 'a1;a2')",
        "CREATE TABLE matched (n INT) WITH ('scan.stream-pattern' = 'a.')",
        "CREATE TABLE partly (n INT) WITH ('scan.streams' = 'a1;nowhere')",
        "CREATE TABLE sealed (n INT PRIMARY KEY NOT ENFORCED)",
        "CREATE TABLE lost (n INT)",
        "CREATE TABLE damaged (n INT)",
        "CREATE TABLE elsewhere (n INT) WITH ('connector' = 'datagen')",
        "CREATE VIEW seen AS SELECT * FROM a1",
        "CREATE MATERIALIZED TABLE kept (PRIMARY KEY (n) NOT ENFORCED) FRESHNESS = INTERVAL '1' DAY AS SELECT 1 n");
    session.pravega().createStream("bare", 1);
    write("a1", 1);
    write("a2", 2, 3);
    write("sealed", 1);
    session.pravega().seal("sealed");
    session.pravega().delete("lost");
    damageDefinition("damaged");

    assertThat(rows(FIGURES + ", REPLACE(`stream`, database_name, '')", "TRUE"))
        .containsExactlyInAnyOrder(
            "+I[a1, 1, 15, 15, null, /a1]",
            "+I[a2, 1, 30, 30, null, /a2]",
            "+I[listed, 2, 45, 45, null, /a1, /a2]",
            "+I[matched, 2, 45, 45, null, /a1, /a2]",
            "+I[partly, null, null, null, null, /a1, /nowhere]",
            "+I[sealed, 0, 15, 15, null, /sealed]",
            "+I[lost, null, null, null, null, /lost]",
            "+I[damaged, null, null, null, null, null]",
            "+I[elsewhere, null, null, null, null, null]",
            "+I[kept, 1, 0, 0, 0, /kept]",
            "+I[bare, 1, 0, 0, null, /bare]");
  }

  @Test
  @Tag("every-flink")
  void filtersReachTheScanAndChangeNoAnswer() throws Exception {
    session.run("CREATE TABLE a (n INT)", "CREATE TABLE bb (n INT)", "CREATE TABLE c (n INT)");
    String some = query("table_name", "table_name IN ('a', 'bb', 'none')");

    assertThat(session.rows("EXPLAIN " + some).get(0))
        .containsPattern("filter=\\[[^\\]]*database_name[^\\]]*table_name");
    assertThat(session.rows(some)).containsExactlyInAnyOrder("+I[a]", "+I[bb]");
    session.sql().streaming();
    assertThat(
            session.rows(
                query("table_name", "table_name = 'c'")
                    + " UNION ALL "
                    + query(
                        "table_name", "(table_name = 'a' OR segments = 1) AND table_name <> 'c'")))
        .containsExactlyInAnyOrder("+I[a]", "+I[bb]", "+I[c]");
  }

  @Test
  void gatewayJoinsThemAndRefusesToChangeThem() throws Exception {
    gateway.run(
        "CREATE TABLE s (n INT)",
        "CALL sys.create_bookmark('" + gateway.scope() + "/s', 'mark')",
        "CREATE VIEW health AS SELECT t.table_name, size_bytes, bookmark, bytes_behind FROM sys.`tables` t JOIN sys.readers r ON t.database_name = r.database_name AND t.table_name = r.table_name WHERE t.database_name = '"
            + gateway.scope()
            + "'");
    gateway.pravega().write("s", "{\"n\":1}");

    assertThat(gateway.rows("SELECT table_name, size_bytes, bookmark, bytes_behind FROM health"))
        .containsExactly("+I[s, 15, mark, 15]");
    assertThat(gateway.rows("SHOW TABLES IN sys")).containsExactly("+I[readers]", "+I[tables]");
    for (String change :
        List.of(
            "DROP TABLE sys.readers",
            "ALTER TABLE sys.readers RENAME TO x",
            "INSERT INTO sys.readers SELECT * FROM sys.readers")) {
      assertThat(gateway.failure(change)).contains("cannot be changed");
    }
    assertThat(gateway.failure("CREATE TABLE sys.mine (n INT)")).contains("does not exist");
  }

  /** Its spelling is one that no other test uses, since all share the server. */
  @Test
  void scopeNamedSysStaysAnOrdinaryDatabase() throws Exception {
    session.run("CREATE DATABASE sYs");
    try {
      session.run("DROP TABLE IF EXISTS sYs.readers", "CREATE TABLE sYs.readers AS SELECT 7 n");

      assertThat(session.rows("SELECT * FROM sYs.readers")).containsExactly("+I[7]");
      assertThat(
              session.rows(
                  "SELECT table_name, size_bytes FROM SYS.`tables` WHERE database_name = 'sYs'"))
          .containsExactly("+I[readers, 15]");
    } finally {
      session.run("DROP DATABASE sYs CASCADE");
    }
  }

  private void damageDefinition(String name) {
    try (PravegaConnection connection =
            PravegaConnection.open(
                ConnectionSettings.of(session.pravega().controllerUri().toString()));
        DatabaseStore store = new DatabaseStore(connection, session.scope())) {
      String id = store.directory().slot(name).orElseThrow().definitionId();
      store.remove(id);
      store.add(id, "no definition".getBytes(UTF_8));
    }
  }

  private List<String> rows(String columns, String condition) {
    return session.rows(query(columns, condition));
  }

  private String query(String columns, String condition) {
    return String.format(
        "SELECT %s FROM sys.`tables` WHERE database_name = '%s' AND %s",
        columns, session.scope(), condition);
  }

  private void write(String stream, int... numbers) {
    session
        .pravega()
        .write(stream, numbers.length, i -> "" + numbers[i], i -> "{\"n\":" + numbers[i] + "}");
  }
}
