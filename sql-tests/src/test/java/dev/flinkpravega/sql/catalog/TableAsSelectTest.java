package dev.flinkpravega.sql.catalog;

import static dev.flinkpravega.sql.SqlSession.failureOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamCreation;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.stream.StreamAdmin;
import dev.flinkpravega.sql.RunningJob;
import dev.flinkpravega.sql.catalog.store.DatabaseStore;
import dev.flinkpravega.sql.catalog.store.Stage;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.apache.flink.runtime.util.EnvironmentInformation;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** CREATE TABLE AS, REPLACE TABLE AS and CREATE TABLE LIKE. */
@Tag("every-flink")
@Tag("extended")
class TableAsSelectTest {
  private static final String ATOMIC = "table.rtas-ctas.atomicity-enabled";
  private static final String FAILING =
      "SELECT CAST(CONCAT('x', CAST(id AS STRING)) AS INT) id FROM t";
  private static final String SLOW =
      "CREATE TEMPORARY TABLE slow (id INT) WITH ('connector' = 'datagen', 'rows-per-second' = '20',"
          + " 'number-of-rows' = '100000')";

  @RegisterExtension final CatalogSession session = new CatalogSession();

  @Test
  void replacementThatIsNotAtomicIsRefusedWhileTheTableHasRows() throws Exception {
    tableOfThree();
    session.pravega().createStream("a-b", 1);
    session.pravega().write("a-b", "theirs");

    assertThat(session.failure("CREATE OR REPLACE TABLE t AS SELECT id FROM t WHERE id > 1"))
        .contains("was not replaced", ATOMIC);
    assertThat(session.failure("REPLACE TABLE t AS " + FAILING)).contains("was not replaced");
    assertThat(session.failure("CREATE TABLE IF NOT EXISTS t AS SELECT 1 id"))
        .contains("already has rows");
    assertThat(session.failure("CREATE TABLE a_b AS SELECT 1 id")).contains("already has events");
    assertThat(events("t")).containsExactly(row(1), row(2), row(3));

    session.run("DROP TABLE t", "CREATE TABLE t (other STRING)");
    assertThat(session.pravega().readAll("t")).isEmpty();
    session.run("REPLACE TABLE t AS SELECT 4 id");
    assertThat(session.pravega().readAll("t")).containsExactly(row(4));
  }

  @Test
  void atomicTableFollowsItsDistributedClause() throws Exception {
    assumeTrue(
        !EnvironmentInformation.getVersion().startsWith("1."),
        "Flink 1.20 has no such clause here");
    session.sql().set(ATOMIC, true);
    String digits = "(VALUES 0, 1, 2, 3, 4, 5, 6, 7)";

    session.run(
        "CREATE TABLE t DISTRIBUTED BY (k) INTO 3 BUCKETS AS SELECT k, v FROM "
            + digits
            + " AS a (k), "
            + digits
            + " AS b (v)");

    assertThat(session.pravega().segments("t")).hasSize(3);
    assertThat(session.pravega().readAll("t")).hasSize(64);
    assertThat(
            session.pravega().readBySegment("t").values().stream()
                .flatMap(events -> events.stream().map(event -> event.split(",")[0]).distinct()))
        .as("the keys of each segment")
        .hasSize(8);
    assertThat(session.row("SHOW CREATE TABLE t").toString()).contains("INTO 3 BUCKETS");
  }

  @Test
  void explainShowsThePlanAndMakesNothing() throws Exception {
    assumeTrue(
        !EnvironmentInformation.getVersion().startsWith("1."), "Flink 1.20 cannot explain them");
    tableOfThree();

    for (boolean atomic : List.of(false, true)) {
      session.sql().set(ATOMIC, atomic);
      for (String target :
          List.of(
              "CREATE TABLE u",
              "CREATE TABLE u DISTRIBUTED BY (id) INTO 2 BUCKETS WITH ('format' = 'csv')",
              "CREATE TABLE u WITH ('connector' = 'blackhole')",
              "REPLACE TABLE t")) {
        assertThat(session.row("EXPLAIN " + target + " AS SELECT id FROM t").toString())
            .contains("Sink(table=[p." + session.scope());
      }
    }

    assertThat(session.failure("EXPLAIN CREATE TABLE u WITH ('sink.semantic' = 'x') AS SELECT 1 n"))
        .contains("Invalid value for 'sink.semantic'");
    assertThat(session.tables()).containsExactly("t");
    assertThat(session.pravega().streams()).containsExactly("t");
    assertThat(events("t")).hasSize(3);
  }

  @Test
  void atomicReplacementGivesTheNewRowsOrKeepsTheOld() throws Exception {
    tableOfThree();
    session.sql().set(ATOMIC, true);

    assertThat(session.failure("REPLACE TABLE t AS " + FAILING)).contains("x1");
    assertThat(events("t")).containsExactly(row(1), row(2), row(3));
    awaitStreams("t");

    session.run("CREATE OR REPLACE TABLE t AS SELECT id FROM t WHERE id > 1");
    assertThat(session.pravega().streams()).containsExactly(streamOf("t")).doesNotContain("t");
    assertThat(events("t")).containsExactlyInAnyOrder(row(2), row(3));
    assertThat(session.tables()).containsExactly("t");

    assertThat(session.failure("CREATE TABLE t AS SELECT 1 id")).contains("already exists");
    assertThat(
            session.failure(
                "REPLACE TABLE t WITH ('stream' = '" + streamOf("t") + "') AS SELECT 1 id"))
        .contains("fills a new stream");
    session.run("DROP TABLE t");
    assertThat(session.pravega().streams()).isEmpty();
  }

  @Test
  void atomicCreationShowsATableOnlyWithAllItsRows() throws Exception {
    tableOfThree();
    session.sql().streaming().checkpointing().set(ATOMIC, true);
    String bounded = "SELECT id FROM t /*+ OPTIONS('scan.bounded.mode' = 'latest') */";

    assertThat(session.failure("CREATE TABLE u AS SELECT id FROM t")).contains("never ends");
    assertThat(session.tables()).containsExactly("t");
    session.run(
        "CREATE TABLE u WITH ('stream.segments' = '2') AS " + bounded,
        "CREATE TABLE IF NOT EXISTS u AS " + bounded,
        "CREATE TABLE nothing AS " + bounded + " WHERE id < 0",
        "CREATE TABLE elsewhere WITH ('connector' = 'blackhole') AS " + bounded);

    assertThat(session.pravega().readAll("u")).containsExactlyInAnyOrder(row(1), row(2), row(3));
    assertThat(session.pravega().segments("u")).hasSize(2);
    assertThat(session.tables()).containsExactly("elsewhere", "nothing", "t", "u");
  }

  @Test
  void jobThatIsStoppedOrOvertakenPublishesNothing() throws Exception {
    tableOfThree();
    session.sql().streaming().checkpointing().set(ATOMIC, true);
    session.run(SLOW);
    String replace = "REPLACE TABLE t AS SELECT id FROM slow";

    RunningJob stopped = session.sql().start(replace).awaitCheckpoint();
    assertThat(session.pravega().streams()).hasSize(2);
    assertThat(session.tables()).containsExactly("slow", "t");
    assertThat(
            failureOf(
                () -> {
                  stopped.stopWithSavepoint();
                  stopped.awaitEnd();
                }))
        .contains("stopped before the query ended");
    awaitStreams("t");
    assertThat(events("t")).containsExactly(row(1), row(2), row(3));

    RunningJob overtaken = session.sql().start(replace).awaitCheckpoint();
    session.run("REPLACE TABLE t AS SELECT 4 id");
    failureOf(overtaken::awaitEnd);
    awaitStreams(streamOf("t"));
    assertThat(events("t")).containsExactly(row(4));
  }

  @Test
  void streamsOfJobsThatDiedStayHiddenAndGoWithALaterStatement() throws Exception {
    leaveBehind("t", Instant.now());
    leaveBehind("u", Instant.now());
    leaveBehind("ancient", Instant.now().minus(Stage.LIFE).minusSeconds(1));
    assertThat(session.tables()).isEmpty();
    assertThat(session.failure("CREATE TABLE x (id INT) WITH ('stream' = 'u')"))
        .contains("unfinished");

    session.sql().set(ATOMIC, true);
    session.run("CREATE TABLE t AS SELECT 4 id");

    assertThat(events("t")).containsExactly(row(4));
    assertThat(session.pravega().streams()).containsExactly(streamOf("t"), "u");
    session.run("USE CATALOG memory", "DROP DATABASE p.`" + session.scope() + "` CASCADE");
    assertThat(session.otherSession().listDatabases()).doesNotContain(session.scope());
  }

  @Test
  void tableMadeLikeAnotherNeverWritesThatOnesStreamUnasked() throws Exception {
    tableOfThree();
    String other = "`" + session.scope() + "-other`";
    session.run(
        "CREATE TABLE backup LIKE t",
        "INSERT INTO backup SELECT * FROM t",
        "CREATE DATABASE " + other,
        "CREATE TABLE " + other + ".t LIKE t",
        "CREATE TABLE named (id INT) WITH ('stream' = 'given')",
        "CREATE TABLE apart WITH ('stream' = 'apart') LIKE named",
        "CREATE TABLE sharing WITH ('stream' = 'given') LIKE named (EXCLUDING OPTIONS)",
        "CREATE TEMPORARY TABLE passing LIKE t");

    assertThat(session.pravega().readAll("t")).hasSize(3);
    assertThat(session.pravega().readAll("backup")).hasSize(3);
    assertThat(session.row("SHOW CREATE TABLE " + other + ".t").toString())
        .contains("'catalog.scope' = '" + session.scope() + "-other'");
    assertThat(session.failure("CREATE TABLE twin LIKE named")).contains("another 'stream'");
    assertThat(session.failure("INSERT INTO passing SELECT * FROM t")).contains("another 'stream'");
    assertThat(session.rows("SELECT * FROM passing")).hasSize(3);
  }

  private void tableOfThree() throws Exception {
    session.run("CREATE TABLE t (id INT)");
    session.pravega().write("t", row(1), row(2), row(3));
  }

  /** What a job manager that was killed leaves. */
  private void leaveBehind(String table, Instant since) {
    try (PravegaConnection connection =
            PravegaConnection.open(
                ConnectionSettings.of(session.pravega().controllerUri().toString()));
        DatabaseStore store = new DatabaseStore(connection, session.scope())) {
      store.change(
          directory -> {
            directory.putStage(table, new Stage("dead", table, Stage.Phase.FILLING, since));
            return table;
          });
      new StreamAdmin(connection)
          .createOwned(StreamName.of(session.scope(), table), StreamCreation.withSegments(1));
      session.pravega().write(table, row(0));
    }
  }

  private void awaitStreams(String... names) {
    await()
        .atMost(Duration.ofSeconds(30))
        .untilAsserted(() -> assertThat(session.pravega().streams()).containsExactly(names));
  }

  private String streamOf(String table) {
    return session
        .row("SHOW CREATE TABLE " + table)
        .toString()
        .replaceAll("(?s).*'catalog.stream' = '([^']*)'.*", "$1");
  }

  private List<String> events(String table) {
    return session.pravega().readAll(streamOf(table));
  }

  private static String row(int id) {
    return "{\"id\":" + id + "}";
  }
}
