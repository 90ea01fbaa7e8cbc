package dev.flinkpravega.sql.catalog;

import static dev.flinkpravega.sql.SqlSession.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.bookmark.Bookmarks;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.sql.Gate;
import dev.flinkpravega.sql.RunningJob;
import java.util.List;
import org.apache.flink.runtime.util.EnvironmentInformation;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.ResourceLock;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** INSERT OVERWRITE, TRUNCATE TABLE, UPDATE and DELETE, alone and beside other jobs. */
@Tag("every-flink")
@Tag("extended")
@ResourceLock(Gate.LOCK)
class RowChangesTest {
  private static final String KEYED =
      "CREATE TABLE t (k INT PRIMARY KEY NOT ENFORCED, n INT) DISTRIBUTED BY (k) INTO 2 BUCKETS";

  @RegisterExtension final CatalogSession session = new CatalogSession();

  private void create(String statement) throws Exception {
    session.run(statement);
    write(1, 10);
    write(2, 20);
  }

  private void write(int key, int value) {
    session.pravega().write("t", List.of(event(key, value)), event -> Integer.toString(key));
  }

  private static String event(int key, int value) {
    return "{\"k\":" + key + ",\"n\":" + value + "}";
  }

  private List<String> table() {
    return session.rows("SELECT k, n FROM t");
  }

  /** The job has been submitted, and will not commit before {@link Gate#open}. */
  private RunningJob held(String statement) {
    Gate.close(session.sql());
    return session.sql().start(statement);
  }

  @Test
  void overwriteReadsItsOwnTableAndKeepsWhatOthersWriteMeanwhileOnce() throws Exception {
    create("CREATE TABLE t (k INT, n INT) WITH ('sink.semantic' = 'best-effort')");
    RunningJob job = held("INSERT OVERWRITE t SELECT k, gate(n) + 1 FROM t");
    write(3, 30);
    Gate.open();
    job.awaitEnd();

    assertThat(session.pravega().readAll("t"))
        .containsExactlyInAnyOrder(event(1, 11), event(2, 21), event(3, 30));
  }

  @Test
  void failedOrCancelledStatementLeavesTheTableAsItWas() throws Exception {
    create(KEYED);
    assertThat(session.failure("INSERT OVERWRITE t SELECT k, 100 / (n - 20) FROM t"))
        .contains("by zero");
    assertThat(session.failure("UPDATE t SET n = 100 / (n - 20)")).contains("by zero");
    held("DELETE FROM t WHERE k = 1 OR gate(n) > 0").cancel();

    assertThat(session.pravega().readAll("t"))
        .containsExactlyInAnyOrder(event(1, 10), event(2, 20));
  }

  @Test
  void overwriteWithNoRowsEmptiesTheTable() throws Exception {
    create(KEYED);
    session.run("INSERT OVERWRITE t SELECT * FROM t WHERE n < 0");
    assertThat(table()).isEmpty();
    session.run(
        "CREATE TABLE log (n INT)",
        "INSERT INTO log VALUES (1)",
        "INSERT OVERWRITE log SELECT * FROM log WHERE n < 0");
    assertThat(session.pravega().readAll("log")).isEmpty();
  }

  @Test
  void laterOfTwoOverlappingStatementsChangesNothing() throws Exception {
    create(KEYED);
    session.sql().set("parallelism.default", 1);
    for (String other :
        List.of("UPDATE t SET n = 11 WHERE k = 1", "INSERT OVERWRITE t VALUES (1, 11), (2, 20)")) {
      RunningJob job =
          held("INSERT OVERWRITE t SELECT k, gate(n) FROM (VALUES (7, 70), (8, 80)) AS v(k, n)");
      session.run(other);
      Gate.open();
      assertThat(failureOf(job::awaitEnd)).contains("changed nothing", "Run it again");
      assertThat(table()).containsExactlyInAnyOrder("+I[1, 11]", "+I[2, 20]");
    }
  }

  @Test
  void updateCommitsBesideAWriterOfOtherKeysAndNeverHidesAChangeOfItsOwn() throws Exception {
    create(KEYED);
    RunningJob job = held("UPDATE t SET n = gate(n) + 1 WHERE k = 1");
    write(2, 25);
    Gate.open();
    job.awaitEnd();
    assertThat(table()).containsExactlyInAnyOrder("+I[1, 11]", "+I[2, 25]");

    job = held("UPDATE t SET n = gate(n) + 1");
    write(2, 99);
    Gate.open();
    assertThat(failureOf(job::awaitEnd)).contains("changed nothing", "key '2'");
    assertThat(table()).containsExactlyInAnyOrder("+I[1, 11]", "+I[2, 99]");
  }

  @Test
  void streamingReaderGetsTheDifferencesThatEachStatementMakes() throws Exception {
    create(KEYED);
    session.sql().streaming().checkpointing().restarts(Integer.MAX_VALUE);
    RunningJob reader = session.sql().start("SELECT k, n FROM t");
    reader.take(2);
    session.sql().batch();

    session.run("UPDATE t SET n = n + 1 WHERE k = 1");
    assertThat(reader.takeUntil(rows -> rows.contains("+U[1, 11]"))).hasSizeLessThan(3);
    session.run("DELETE FROM t WHERE n = 20");
    assertThat(reader.take(1)).containsExactly("-D[2, 20]");

    int events = session.pravega().readAll("t").size();
    session.run("INSERT OVERWRITE t VALUES (1, 11), (3, 30)");
    assertThat(reader.take(1)).containsExactly("+I[3, 30]");
    assertThat(session.pravega().readAll("t"))
        .as("an unchanged row writes nothing")
        .hasSize(events + 1);
    session.run("TRUNCATE TABLE t");
    assertThat(reader.take(2)).containsExactlyInAnyOrder("-D[1, 11]", "-D[3, 30]");

    session.run("CALL sys.expire_history('$/t', '0 s')");
    assertThat(session.pravega().readAll("t")).isEmpty();
  }

  @Test
  void streamingReaderOfATableWithoutAKeyFailsAtAnOverwrite() throws Exception {
    create("CREATE TABLE t (k INT, n INT) WITH ('history.retention' = '1 h')");
    session.sql().streaming().checkpointing().restarts(Integer.MAX_VALUE);
    RunningJob reader = session.sql().start("SELECT k, n FROM t");
    reader.take(2);

    session.sql().batch();
    session.run("INSERT OVERWRITE t VALUES (3, 30)");

    assertThat(failureOf(reader::awaitEnd)).contains("INSERT OVERWRITE", "'scan.on-truncation'");
    assertThat(table()).containsExactly("+I[3, 30]");
    assertThat(session.rows("SELECT * FROM t /*+ OPTIONS('scan.last' = '5') */"))
        .containsExactly("+I[3, 30]");
    assertThat(session.pravega().readAll("t")).hasSize(3);
  }

  @Test
  void overwriteLeavesAnotherWritersChangesAndNeverPutsRowsOutOfOrder() throws Exception {
    create(KEYED);
    RunningJob job = held("INSERT OVERWRITE t SELECT k, gate(n) + 1 FROM t");
    write(2, 99);
    write(3, 30);
    Gate.open();
    job.awaitEnd();
    assertThat(table()).containsExactlyInAnyOrder("+I[1, 11]", "+I[2, 99]", "+I[3, 30]");

    session.run("DROP TABLE t");
    create("CREATE TABLE t (k INT, n INT) DISTRIBUTED BY (k) INTO 1 BUCKETS");
    job = held("INSERT OVERWRITE t SELECT k, gate(n) + 1 FROM t");
    write(2, 99);
    Gate.open();
    assertThat(failureOf(job::awaitEnd)).contains("changed nothing", "Stop the writer");
    assertThat(session.pravega().readAll("t"))
        .containsExactly(event(1, 10), event(2, 20), event(2, 99));
  }

  @Test
  void overwriteReplacesEventsThatNoChangeCouldUndo() throws Exception {
    session.run(KEYED);
    session.pravega().write("t", 20, i -> "theirs" + i, i -> event(i, i));
    session.run("TRUNCATE TABLE t");
    assertThat(session.pravega().readAll("t")).as("routed by another key").isEmpty();

    write(1, 10);
    session.pravega().write("t", "rubbish");
    session.run(
        "INSERT OVERWRITE t SELECT * FROM t /*+ OPTIONS('scan.on-decode-error' = 'skip') */");
    assertThat(session.pravega().readAll("t")).singleElement().asString().contains("\"n\":10");
  }

  @Test
  void savepointAtTheTailRestoresAfterATruncationOnlyIfItMaySkip() throws Exception {
    create("CREATE TABLE t (k INT, n INT)");
    session.run("CREATE TABLE u (k INT, n INT)");
    session.sql().streaming().checkpointing();
    RunningJob job = session.sql().start("INSERT INTO u SELECT * FROM t");
    job.awaitThat("the rows are copied", () -> session.pravega().readAll("u").size() == 2);
    String savepoint = job.stopWithSavepoint();
    session.sql().batch();
    session.run("TRUNCATE TABLE t");
    write(3, 30);

    session.sql().streaming().restoreFrom(savepoint);
    assertThat(session.failure("INSERT INTO u SELECT * FROM t")).contains("TRUNCATE TABLE");
    session
        .sql()
        .start("INSERT INTO u SELECT * FROM t /*+ OPTIONS('scan.on-truncation' = 'skip') */")
        .awaitThat("the new row is copied", () -> session.pravega().readAll("u").size() == 3);
  }

  @Test
  void nothingThatABookmarkHoldsIsRemoved() throws Exception {
    create("CREATE TABLE t (k INT, n INT)");
    RunningJob job = held("INSERT OVERWRITE t SELECT k, gate(n) FROM t");
    StreamName stream = StreamName.of(session.scope(), "t");
    try (PravegaConnection connection =
            PravegaConnection.open(
                ConnectionSettings.of(session.pravega().controllerUri().toString()));
        Bookmarks bookmarks = new Bookmarks(connection)) {
      Cut head = Cut.parse(session.pravega().headCut("t"));
      bookmarks.save("audit", head, 0);
      bookmarks.holdRetention("audit", head);
    }
    Gate.open();

    String refusal = "Bookmark 'audit' holds events of stream '" + stream + "'";
    assertThat(failureOf(job::awaitEnd)).contains(refusal);
    assertThat(session.failure("TRUNCATE TABLE t")).contains(refusal);
    assertThat(session.failure("INSERT OVERWRITE t VALUES (3, 30)")).contains(refusal);
    assertThat(session.pravega().readAll("t")).containsExactly(event(1, 10), event(2, 20));
  }

  @ParameterizedTest
  @ValueSource(strings = {"csv", "debezium-json"})
  void columnsThatAreNotStoredStayOutOfTheEvents(String format) throws Exception {
    session.run(
        "CREATE TABLE t (twice AS n * 2, `offset` BIGINT METADATA VIRTUAL, n INT, k STRING, s STRING, PRIMARY KEY (k) NOT ENFORCED) WITH ('format' = '"
            + format
            + "')",
        "INSERT INTO t VALUES (1, 'a', 'x'), (2, 'b', 'y'), (3, 'c', 'z')",
        "UPDATE t SET s = 'w', n = twice WHERE twice = 4");
    String delete = "DELETE FROM t WHERE `offset` >= 0 AND n IN (SELECT MIN(n) FROM t)";
    if (EnvironmentInformation.getVersion().equals("1.20.1")) {
      String option = "table.optimizer.reuse-sub-plan-enabled";
      assertThat(session.failure(delete)).contains(option);
      session.sql().set(option, "false");
    }
    session.run(delete);

    assertThat(session.rows("SELECT k, n, s FROM t"))
        .containsExactlyInAnyOrder("+I[b, 4, w]", "+I[c, 3, z]");
  }

  @Test
  void statementThatCouldNotBeRightIsRefusedWithTheWayOut() throws Exception {
    create(KEYED);
    session.run(
        "CREATE TABLE log (k INT, n INT)",
        "CREATE TABLE two (k INT) WITH ('scan.streams' = 't;log', 'sink.stream' = 't')",
        "CREATE TABLE part (k INT) WITH ('stream' = 't', 'scan.bounded.bookmark' = 'b')");

    assertThat(session.failure("UPDATE t SET k = 3"))
        .contains("key column `k`", "INSERT and DELETE");
    assertThat(session.failure("DELETE FROM log WHERE k = 1"))
        .contains("no PRIMARY KEY", "INSERT OVERWRITE");
    assertThat(session.failure("TRUNCATE TABLE two")).contains("the table reads others");
    assertThat(session.failure("INSERT OVERWRITE part VALUES (1)")).contains("whole stream");
    session.sql().streaming();
    assertThat(session.failure("INSERT OVERWRITE t VALUES (3, 30)")).contains("'batch'");
    session.sql().batch();
    session.pravega().seal("t");
    assertThat(session.failure("TRUNCATE TABLE t")).contains("sealed");
    assertThat(session.pravega().readAll("t")).hasSize(2);
  }
}
