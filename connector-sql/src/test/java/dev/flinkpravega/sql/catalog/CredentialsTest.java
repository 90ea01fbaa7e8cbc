package dev.flinkpravega.sql.catalog;

import static dev.flinkpravega.sql.SqlSession.failureOf;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.EntryTable;
import dev.flinkpravega.client.PravegaConnection;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.sql.SqlSession;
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

  private void enter(String token) throws Exception {
    sql.run(
        String.format(
            "CREATE CATALOG p WITH ('type' = 'pravega', 'controller-uri' = '%s', 'default-database' = '%s',"
                + " 'security.trust-store' = '%s', 'security.auth-type' = 'Basic', 'security.auth-token' = '%s')",
            server.controllerUri(), pravega.scope(), server.security().certificate(), token));
    sql.run("USE CATALOG p");
  }

  private static String storedEntries() {
    ConnectionSettings settings =
        ConnectionSettings.of(server.controllerUri().toString())
            .withTrustStore(server.security().certificate().toString())
            .withCredentials("Basic", server.security().adminToken());
    try (PravegaConnection connection = PravegaConnection.open(settings);
        EntryTable table =
            EntryTable.create(connection, StreamName.of(pravega.scope(), DatabaseStore.TABLE))) {
      return table.list().stream()
          .map(entry -> new String(entry.value(), UTF_8))
          .collect(Collectors.joining());
    }
  }
}
