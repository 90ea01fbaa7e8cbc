package dev.flinkpravega.dist;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.localflink.Flink;
import dev.flinkpravega.localflink.Gateway;
import dev.flinkpravega.localflink.Job;
import dev.flinkpravega.localflink.Session;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * A gateway with the last release's jar works beside one with this jar, on one catalog, or is
 * refused. The cluster has no connector, so each job runs the jar of its gateway.
 */
@Tag("slow")
class EarlierGatewayTest {
  private static final String KEYED = " (id INT PRIMARY KEY NOT ENFORCED, n INT)";

  private static Path earlierJar;
  private static Deployment deployment;
  private static Gateway earlierGateway;

  private final PlainClient pravega = new PlainClient(LocalPravega.shared());
  private Session earlier;
  private Session current;

  @BeforeAll
  static void startCluster() throws IOException {
    earlierJar = Jars.release("0.3.0");
    deployment = new Deployment(Deployment.withoutJar(Flink.fromMaven()));
    earlierGateway = deployment.cluster().startFurtherGateway();
  }

  @AfterAll
  static void stopCluster() {
    if (deployment != null) {
      deployment.close();
    }
  }

  /** Both are in another database, so that they can drop this one. */
  @BeforeEach
  void openSessions() {
    earlier = Deployment.openCatalog(earlierGateway, earlierJar, "elsewhere");
    current = deployment.openCatalog(Jars.connector(), "elsewhere");
    for (Session session : List.of(earlier, current)) {
      session.set("execution.runtime-mode", "batch");
      session.set("table.dml-sync", "true");
    }
  }

  @AfterEach
  void closeSessions() {
    deployment.cluster().jobs().stream().filter(job -> !job.hasEnded()).forEach(Job::cancel);
    earlier.close();
    current.close();
    pravega.close();
  }

  @Test
  void eachChangesCompactsAndExpiresWhatTheOtherWrote() {
    run(earlier, "CREATE TABLE #.t" + KEYED + " WITH ('stream.segments' = '2')");
    run(earlier, "INSERT INTO #.t VALUES (1, 1), (2, 2), (3, 3)");
    run(current, "UPDATE #.t SET n = 10 WHERE id = 1");
    run(current, "CALL sys.compact_table('#.t')");
    run(earlier, "DELETE FROM #.t WHERE id = 2");
    assertThat(run(earlier, "SELECT * FROM #.t /*+ OPTIONS('scan.snapshot-id' = '2') */"))
        .containsExactlyInAnyOrder("1,10", "2,2", "3,3");
    run(earlier, "CALL sys.compact_table('#.t')");
    run(earlier, "CALL sys.expire_history('#.t', '0 s')");

    assertThat(pravega.readAll("t")).hasSize(2);
    assertThat(run(current, "SELECT * FROM #.t")).containsExactlyInAnyOrder("1,10", "3,3");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "'merge-engine' = 'first-row'                                               | merge-engine                   | 1,1",
        "'sequence.field' = 'n'                                                     | sequence.field                 | 1,3",
        "'format' = 'pravega-arrow', 'json.timestamp-format.standard' = 'ISO-8601' | json.timestamp-format.standard | 1,2"
      })
  void databaseIsRefusedWhileATableIsMergedOrPacked(String options, String option, String row) {
    run(earlier, "CREATE TABLE #.plain" + KEYED);
    run(current, "CREATE TABLE #.t" + KEYED + " WITH (" + options + ")");
    List<String> events = List.of(event(1, 1), event(1, 3), event(1, 2));
    pravega.write("t", events, any -> "1");

    SoftAssertions statements = new SoftAssertions();
    for (String statement :
        List.of(
            "SELECT * FROM #.t",
            "SELECT * FROM #.`t$changes`",
            "INSERT INTO #.t VALUES (1, 4)",
            "UPDATE #.t SET n = 4",
            "TRUNCATE TABLE #.t",
            "CALL sys.compact_table('#.t')",
            "CALL sys.restore_table('#.t', 1)",
            "CALL sys.expire_history('#.t', '0 s')",
            "CALL sys.index_table('#.t')",
            "CREATE TABLE #.twin" + KEYED + " WITH ('stream' = 't')",
            "ALTER TABLE #.t RESET ('" + option + "')",
            "DROP DATABASE # CASCADE")) {
      statements
          .assertThat(refusal(earlier, statement))
          .as(statement)
          .contains("catalog directory has format version 4");
    }
    statements.assertAll();

    assertThat(pravega.readAll("t")).isEqualTo(events);
    assertThat(run(current, "SELECT * FROM #.t")).containsExactly(row);
    run(current, "DROP TABLE #.t");
    assertThat(run(earlier, "SHOW TABLES FROM #")).containsExactly("plain");
  }

  @Test
  void newIndexIsNeitherUsedNorChanged() {
    run(current, "CREATE TABLE #.t" + KEYED + " WITH ('scan.index.columns' = 'id')");
    pravega.write("t", event(1, 1), event(1, 2), event(1, 3));
    run(current, "CALL sys.index_table('#.t')");
    pravega.write("t", event(2, 4));

    assertThat(run(earlier, "SELECT * FROM #.t WHERE id IN (1, 2)"))
        .containsExactlyInAnyOrder("1,3", "2,4");
    String refusal = "index record has format version 2";
    assertThat(refusal(earlier, "CALL sys.index_table('#.t')")).contains(refusal);
    assertThat(refusal(earlier, "CALL sys.drop_index('#.t')")).contains(refusal);

    // These two fail half way, at the index. This version finishes them.
    run(earlier, "CALL sys.compact_table('#.t')");
    assertThat(refusal(earlier, "CALL sys.expire_history('#.t', '0 s')")).contains(refusal);
    assertThat(run(current, "SELECT * FROM #.t WHERE id IN (1, 2)"))
        .containsExactlyInAnyOrder("1,3", "2,4");
    run(current, "CALL sys.expire_history('#.t', '0 s')");
    assertThat(pravega.readAll("t")).hasSize(2);

    assertThat(refusal(earlier, "DROP TABLE #.t")).contains(refusal);
    assertThat(pravega.readAll("t")).hasSize(2);
    run(current, "DROP TABLE #.t");
    assertThat(pravega.streams()).isEmpty();
  }

  @Test
  void maintenanceAndARecordedReaderGoOnBesideIt() {
    String options = " (id INT, n INT) WITH ('scan.index.enabled' = 'false')";
    run(earlier, "CREATE TABLE #.origin" + options);
    run(earlier, "CREATE TABLE #.target" + options);
    current.set("execution.runtime-mode", "streaming");
    current.set("table.dml-sync", "false");
    Job copy = current.submit(named("INSERT INTO #.target SELECT * FROM #.origin"));
    Job maintenance = current.submit("CALL sys.maintain('" + pravega.scope() + "')");
    pravega.write("origin", event(1, 1));

    // The maintenance job takes that snapshot.
    Deployment.await()
        .until(
            () ->
                run(earlier, "SELECT job_id FROM #.`origin$snapshots`").contains(maintenance.id()));
    run(earlier, "INSERT INTO #.origin VALUES (2, 2)");
    run(earlier, "CALL sys.expire_history('#.origin', '0 s')");
    run(earlier, "CALL sys.prune_commit_ledger('#.target', '1 d')");
    assertThat(run(earlier, "CALL sys.reader_groups('" + pravega.scope() + "')")).hasSize(1);
    assertThat(refusal(earlier, "DROP DATABASE # CASCADE")).contains("nothing was deleted");
    assertThat(
            run(
                current,
                "SELECT job_id FROM sys.readers WHERE database_name = '" + pravega.scope() + "'"))
        .containsExactly(copy.id());

    pravega.write("origin", event(3, 3));
    pravega.seal("origin");
    copy.awaitStatus("FINISHED", Deployment.PATIENCE);
    assertThat(pravega.readAll("target")).containsExactly(event(1, 1), event(2, 2), event(3, 3));
    assertThat(maintenance.status()).isEqualTo("RUNNING");
    maintenance.cancel();
    Deployment.await().until(() -> pravega.readerGroups().isEmpty());
    run(earlier, "DROP DATABASE # CASCADE");
    assertThat(run(current, "SHOW DATABASES")).doesNotContain(pravega.scope());
  }

  private List<String> run(Session session, String statement) {
    return session.execute(named(statement));
  }

  /** The statement with the database's name for each {@code #}. */
  private String named(String statement) {
    return statement.replace("#", "`" + pravega.scope() + "`");
  }

  /** The messages of the statement's failure. */
  private String refusal(Session session, String statement) {
    Throwable failure = catchThrowable(() -> run(session, statement));
    return failure == null
        ? "It was not refused."
        : failure
            .getMessage()
            .lines()
            .filter(line -> !line.startsWith("\t"))
            .collect(Collectors.joining("\n"));
  }

  private static String event(int id, int n) {
    return "{\"id\":" + id + ",\"n\":" + n + "}";
  }
}
