package dev.flinkpravega.sql.catalog;

import static dev.flinkpravega.sql.SqlSession.failureOf;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.DeniedException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.readers.ReaderRecords;
import dev.flinkpravega.client.table.EntryTable;
import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.sql.RunningJob;
import dev.flinkpravega.sql.SqlSession;
import dev.flinkpravega.sql.catalog.store.DatabaseStore;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.flink.table.api.PlanReference;
import org.apache.flink.table.catalog.Catalog;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Against a server that demands TLS and a password. */
@Tag("extended")
class CredentialsTest {
  private static LocalPravega server;
  private static PlainClient pravega;

  @RegisterExtension final SqlSession sql = new SqlSession();

  @BeforeAll
  static void start() {
    server = LocalPravega.builder().secured().start();
    pravega = new PlainClient(server);
  }

  @AfterAll
  static void stop() {
    pravega.close();
    server.close();
  }

  @AfterEach
  void closeCatalog() {
    sql.tables().getCatalog("p").ifPresent(Catalog::close);
  }

  @Test
  void tablesUseTheCatalogsCredentialsAndShowThemNowhere() throws Exception {
    String token = server.security().adminToken();
    enter(token);
    sql.run("CREATE TABLE source (n INT) WITH ('scan.bounded.mode' = 'latest')");
    sql.run("CREATE TABLE target (n INT)");
    sql.run("ALTER TABLE target SET ('sink.parallelism' = '1')");
    pravega.write("source", "{\"n\":1}");
    String copy =
        "INSERT INTO target /*+ OPTIONS('sink.parallelism' = '2') */ SELECT n FROM source /*+ OPTIONS('scan.parallelism' = '1') */";
    String plan = sql.tables().compilePlanSql(copy).asJsonString();

    sql.run(copy);
    sql.tables().executePlan(PlanReference.fromJsonString(plan)).await();

    assertThat(pravega.readAll("target")).containsExactly("{\"n\":1}", "{\"n\":1}");
    assertThat(
            List.of(
                plan,
                sql.rows("SHOW CREATE TABLE target").get(0),
                sql.rows("EXPLAIN JSON_EXECUTION_PLAN " + copy).get(0),
                storedEntries()))
        .allSatisfy(
            text -> assertThat(text).contains("target").doesNotContain(token, "auth-token"));
  }

  @Test
  @Tag("every-flink")
  void materializedTableKeepsTheCatalogsCredentialsUnderHints() throws Exception {
    sql.batch();
    enter(server.security().adminToken());
    // Outside the gateway this stores the table, and starts no refresh.
    sql.run("CREATE MATERIALIZED TABLE m FRESHNESS = INTERVAL '1' DAY AS SELECT 1 n");

    sql.run("INSERT INTO m /*+ OPTIONS('sink.parallelism' = '1') */ VALUES (1)");

    assertThat(sql.rows("SELECT n FROM m /*+ OPTIONS('scan.parallelism' = '1') */"))
        .containsExactly("+I[1]");
  }

  @Test
  void tokenFileServesCatalogJobsAndHintsAndCanBeRenewed(@TempDir Path folder) throws Exception {
    String token = server.security().adminToken();
    Path file = Files.writeString(folder.resolve("token"), token + "\n");
    sql.batch().set("table.rtas-ctas.atomicity-enabled", true);
    enter("security.auth-token-file", file.toString());
    String hinted = "SELECT n FROM filed /*+ OPTIONS('security.auth-type' = 'Basic', %s) */";

    sql.run("CREATE TABLE filed AS SELECT 1 n");

    assertThat(sql.rows(String.format(hinted, "'security.auth-token-file' = '" + file + "'")))
        .containsExactly("+I[1]");
    assertThat(failureOf(() -> sql.rows(String.format(hinted, "'security.auth-token' = 'x'"))))
        .contains("prints a hint", "'security.auth-token-file'");
    Files.writeString(file, server.security().readerToken());
    assertThat(failureOf(() -> sql.run("DROP TABLE filed"))).contains("permission denied");
  }

  @Test
  void staleChangeIsToldFromAMovedEntryAndALackOfRightsFromOtherFailures() {
    StreamName name = StreamName.of(pravega.scope(), "kv");
    try (PravegaConnection admin = connect(server.security().adminToken());
        PravegaConnection reader = connect(server.security().readerToken());
        EntryTable table = EntryTable.create(admin, name)) {
      EntryTable.Entry stale = table.insert("k", new byte[] {1}).orElseThrow();
      assertThat(table.replace(stale, new byte[] {2})).isPresent();
      assertThat(table.replace(stale, new byte[] {3})).isEmpty();
      assertThatThrownBy(() -> EntryTable.create(reader, name)).isInstanceOf(DeniedException.class);
    }
  }

  @Test
  void hintThatNamesAnotherServerTakesNoCredentialsAlong() throws Exception {
    enter(server.security().adminToken());
    sql.run("CREATE TABLE hinted (n INT)");
    // The same server, by an address that is not the catalog's.
    String elsewhere = server.controllerUri().toString().replace("tls://", "ssl://");

    assertThat(
            failureOf(
                () ->
                    sql.rows(
                        "SELECT * FROM hinted /*+ OPTIONS('controller-uri' = '"
                            + elsewhere
                            + "') */")))
        .contains("authentication failed");
  }

  @Test
  void userWhoMayOnlyReadIsToldWhatPravegaAsksFor() throws Exception {
    enter(server.security().adminToken());
    sql.run("CREATE TABLE kept (n INT)");
    closeCatalog();
    sql.batch();
    enter(server.security().readerToken());

    assertThat(failureOf(() -> sql.run("DROP TABLE kept")))
        .contains("permission denied", "READ_UPDATE");
    assertThat(pravega.streams()).contains("kept");
  }

  @Test
  void sysTablesShowWhatTheUserMayReadAndNoCredentials() throws Exception {
    String token = server.security().adminToken();
    enter(token);
    sql.run("CREATE TABLE watched (n INT)");
    sql.run("CREATE TABLE sizes (size_bytes BIGINT)");
    pravega.write("watched", "{\"n\":1}");
    String query = "SELECT size_bytes FROM sys.`tables` WHERE table_name = 'watched'";
    String plan = sql.tables().compilePlanSql("INSERT INTO sizes " + query).asJsonString();
    sql.tables().executePlan(PlanReference.fromJsonString(plan)).await();

    assertThat(pravega.readAll("sizes")).containsExactly("{\"size_bytes\":15}");
    assertThat(
            List.of(
                plan,
                sql.rows("SHOW CREATE TABLE sys.`tables`").get(0),
                sql.rows("EXPLAIN JSON_EXECUTION_PLAN " + query).get(0)))
        .allSatisfy(
            text -> assertThat(text).contains("size_bytes").doesNotContain(token, "auth-token"));

    closeCatalog();
    sql.batch();
    enter(server.security().readerToken());
    sql.run("USE sys");
    assertThat(sql.rows(query)).as("the tables of a catalog that it may not open").isEmpty();
  }

  @Test
  void userWhoMayOnlyReadRunsAJobThatLeavesNoRecord() throws Exception {
    pravega.createStream("only-read", 1);
    pravega.write("only-read", "{\"n\":1}");
    sql.checkpointing();
    RunningJob reader = read(server.security().readerToken());
    assertThat(reader.take(1)).containsExactly("+I[1]");
    // It began later, so the first job has tried to write by the time that this one has.
    RunningJob admin = read(server.security().adminToken());

    try (PravegaConnection connection = connect(server.security().adminToken());
        ReaderRecords records = new ReaderRecords(connection)) {
      reader.awaitThat("the second job shows", () -> !records.list(pravega.scope()).isEmpty());
      pravega.write("only-read", "{\"n\":2}");
      assertThat(reader.take(1)).containsExactly("+I[2]");
      assertThat(records.list(pravega.scope()))
          .extracting(record -> record.jobId)
          .containsExactly(admin.id().toString());
    }
  }

  private RunningJob read(String token) throws Exception {
    sql.run("DROP TEMPORARY TABLE IF EXISTS t");
    sql.run(
        String.format(
            "CREATE TEMPORARY TABLE t (n INT) WITH ('connector' = 'pravega', 'format' = 'json',"
                + " 'controller-uri' = '%s', 'stream' = '%s/only-read', 'scan.assignment' = 'segments',"
                + " 'security.trust-store' = '%s', 'security.auth-type' = 'Basic', 'security.auth-token' = '%s')",
            server.controllerUri(), pravega.scope(), server.security().certificate(), token));
    return sql.start("SELECT n FROM t");
  }

  private void enter(String token) throws Exception {
    enter("security.auth-token", token);
  }

  private void enter(String option, String value) throws Exception {
    sql.run(
        String.format(
            "CREATE CATALOG p WITH ('type' = 'pravega', 'controller-uri' = '%s', 'default-database' = '%s',"
                + " 'security.trust-store' = '%s', 'security.auth-type' = 'Basic', '%s' = '%s')",
            server.controllerUri(),
            pravega.scope(),
            server.security().certificate(),
            option,
            value));
    sql.run("USE CATALOG p");
  }

  private static PravegaConnection connect(String token) {
    return PravegaConnection.open(
        ConnectionSettings.of(server.controllerUri().toString())
            .withTrustStore(server.security().certificate().toString())
            .withCredentials("Basic", token));
  }

  private static String storedEntries() {
    try (PravegaConnection connection = connect(server.security().adminToken());
        EntryTable table =
            EntryTable.create(connection, StreamName.of(pravega.scope(), DatabaseStore.TABLE))) {
      return table.list().stream()
          .map(entry -> new String(entry.value(), UTF_8))
          .collect(Collectors.joining());
    }
  }
}
