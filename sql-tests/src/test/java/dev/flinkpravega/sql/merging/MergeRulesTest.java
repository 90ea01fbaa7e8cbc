package dev.flinkpravega.sql.merging;

import static dev.flinkpravega.sql.SqlSession.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.history.CompactionClaim;
import dev.flinkpravega.client.history.History;
import dev.flinkpravega.client.history.TableState;
import dev.flinkpravega.sql.catalog.CatalogSession;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Where a table with a merge rule could give wrong rows, and what it does instead. */
class MergeRulesTest {
  private static final String KEYED = "(k INT PRIMARY KEY NOT ENFORCED, n TINYINT, s STRING)";
  private static final String SUM =
      "'merge-engine' = 'aggregation', 'fields.n.aggregate-function' = 'sum'";

  @RegisterExtension final CatalogSession session = new CatalogSession();

  private void create(String options) throws Exception {
    session.run("CREATE TABLE t " + KEYED + " WITH (" + options + ")");
  }

  private void add(int key, int amount) {
    session
        .pravega()
        .write("t", 1, any -> "" + key, any -> "{\"k\":" + key + ",\"n\":" + amount + "}");
  }

  private String call(String procedure) {
    return "CALL sys." + procedure.replace("('t'", "('" + session.scope() + ".t'");
  }

  @Test
  void definitionThatCannotBeRightIsRefused() {
    Map<String, String> refusals =
        Map.of(
            "'merge-engine' = 'newest'",
            "is not one of: deduplicate, partial-update",
            "'merge-engine' = 'first-row', 'format' = 'csv'",
            "format 'csv' cannot store that",
            "'merge-engine' = 'first-row', 'sequence.field' = 'n'",
            "only with 'merge-engine' = 'deduplicate'",
            "'sequence.field' = 'x'",
            "not a physical column",
            "'sequence.field' = 'k'",
            "is in the PRIMARY KEY",
            "'fields.n.aggregate-function' = 'sum'",
            "has no effect without",
            "'fields.n.function' = 'sum'",
            "is no option",
            SUM + ", 'fields.s.aggregate-function' = 'sum'",
            "Only numbers have a sum",
            SUM + ", 'fields.s.aggregate-function' = 'avg'",
            "is not one of: sum",
            SUM + ", 'stream.retention.time' = '1 d'",
            "removes old events");
    refusals.forEach(
        (options, reason) ->
            assertThat(session.failure("CREATE TABLE t " + KEYED + " WITH (" + options + ")"))
                .contains(reason));
    assertThat(session.failure("CREATE TABLE t (n INT) WITH (" + SUM + ")"))
        .contains("Declare a PRIMARY KEY");
    assertThat(session.tables()).isEmpty();
  }

  @Test
  void ruleOfAStreamWithEventsStays() throws Exception {
    create("'merge-engine' = 'first-row'");
    session.run("ALTER TABLE t SET (" + SUM + ")");
    add(1, 1);
    assertThat(session.failure("ALTER TABLE t SET ('fields.n.aggregate-function' = 'max')"))
        .contains("changes 'fields.n.aggregate-function'");
    assertThat(
            session.failure("ALTER TABLE t RESET ('merge-engine', 'fields.n.aggregate-function')"))
        .contains("changes 'merge-engine'");
    assertThat(session.failure("CREATE TABLE u " + KEYED + " WITH ('stream' = 't')"))
        .contains("a stream with table 't' but have a different 'merge-engine'");
    String hinted = "t /*+ OPTIONS('fields.n.aggregate-function' = 'min') */";
    assertThat(session.failure("SELECT * FROM " + hinted)).contains("A hint cannot set");
    session.run(
        "CREATE TEMPORARY TABLE t " + KEYED + session.sql().with("t", "merge-engine=aggregation"));
    assertThat(session.failure("SELECT * FROM " + hinted)).contains("A hint cannot set");
    assertThat(session.failure("INSERT INTO " + hinted + " (k) VALUES (1)"))
        .contains("A hint cannot set");
  }

  @Test
  void anotherConnectorsOptionsAreItsOwn() throws Exception {
    session.run(
        "CREATE TABLE other "
            + KEYED
            + " WITH ('connector' = 'paimon', 'merge-engine' = 'aggregation', 'fields.n.aggregate-function' = 'product')");
    assertThat(session.tables()).containsExactly("other");
  }

  @Test
  void readThatWouldMissPartsIsRefused() throws Exception {
    create(SUM);
    assertThat(session.failure("SELECT * FROM t /*+ OPTIONS('scan.last' = '1') */"))
        .contains("one stream from its start");
    assertThat(session.failure("SELECT * FROM t /*+ OPTIONS('scan.on-truncation' = 'skip') */"))
        .contains("none may be passed over");
  }

  @Test
  @Tag("extended")
  void overflowIsAnErrorUntilTheColumnIsWider() throws Exception {
    create(SUM);
    add(1, 100);
    add(1, 100);
    String overflow = "The sum in column 'n' of key '1' overflows";
    assertThat(session.failure(call("compact_table('t')"))).contains(overflow);
    assertThat(failureOf(() -> session.rows("SELECT * FROM t"))).contains(overflow);
    session.sql().streaming();
    assertThat(failureOf(() -> session.rows("SELECT * FROM t"))).contains(overflow);
    session.sql().batch();
    session.run("ALTER TABLE t MODIFY n INT");
    assertThat(session.rows("SELECT n FROM t")).containsExactly("+I[200]");
  }

  @Test
  @Tag("extended")
  void compactedTableIsReadWithoutAFoldAndKeepsItsDeletions() throws Exception {
    create("'sequence.field' = 'n', 'stream.segments' = '2'");
    List.of(5, 3).forEach(version -> List.of(1, 2, 3).forEach(key -> add(key, version)));
    session.run(
        "DELETE FROM t WHERE k = 1",
        call("compact_table('t')"),
        call("expire_history('t', '0 s')"));
    assertThat(session.rows("SELECT k, n FROM t"))
        .containsExactlyInAnyOrder("+I[2, 5]", "+I[3, 5]");
    add(1, 4);
    add(2, 6);
    assertThat(session.rows("SELECT k, n FROM t"))
        .containsExactlyInAnyOrder("+I[2, 6]", "+I[3, 5]");
  }

  /** From the cut on, key 1's parts alone would give 100 and then overflow. */
  @Test
  @Tag("extended")
  void partsBeforeTheirKeysCopyGiveNoRowOfTheirOwn() throws Exception {
    create(SUM);
    add(1, -100);
    ConnectionSettings settings =
        ConnectionSettings.of(session.pravega().controllerUri().toString());
    try (PravegaConnection connection = PravegaConnection.open(settings);
        History history = new History(connection, StreamName.of(session.scope(), "t"))) {
      TableState found = history.state(true);
      add(1, 100);
      add(2, 5);
      add(1, 101);
      session.pravega().write("t", "{\"k\":1,\"n\":101,\"__whole\":true}");
      try (CompactionClaim claim = new CompactionClaim(history, found, null)) {
        claim.startAt(found.tail());
      }
    }
    List<String> rows = List.of("+I[1, 101]", "+I[2, 5]");
    assertThat(session.rows("SELECT k, n FROM t")).containsExactlyInAnyOrderElementsOf(rows);
    session.sql().streaming();
    assertThat(session.rows("SELECT k, n FROM t /*+ OPTIONS('scan.bounded.mode' = 'latest') */"))
        .containsExactlyInAnyOrderElementsOf(rows);
    assertThat(
            session.rows(
                "SELECT k, n FROM (SELECT *, PROCTIME() AS seen FROM (VALUES (1), (2)) AS v (id)) JOIN t FOR SYSTEM_TIME AS OF seen ON id = k"))
        .containsExactlyInAnyOrderElementsOf(rows);
  }

  @Test
  void compactionLosesNoFieldWithoutAColumn() throws Exception {
    create(SUM);
    session.pravega().write("t", "{\"k\":1,\"n\":1}", "{\"k\":1,\"n\":1,\"city\":\"Oslo\"}");
    assertThat(session.failure(call("compact_table('t')"))).contains("would lose field 'city'");
    assertThat(session.pravega().readAll("t")).hasSize(2);
  }

  @Test
  @Tag("extended")
  void partsInOtherKeysSegmentsFailABatchReadUntilTheTableIsMended() throws Exception {
    create(SUM + ", 'stream.segments' = '2'");
    session.pravega().write("t", 20, i -> "other" + i, any -> "{\"k\":1,\"n\":1}");
    assertThat(failureOf(() -> session.rows("SELECT * FROM t"))).contains("routed by another key");
    assertThat(session.failure(call("compact_table('t')"))).contains("routed by another key");
    session.run("INSERT OVERWRITE t SELECT * FROM t /*+ OPTIONS('scan.parallelism' = '1') */");
    assertThat(session.rows("SELECT k, n FROM t")).containsExactly("+I[1, 20]");
  }

  @Test
  @Tag("extended")
  void temporalJoinSeesEachMergedVersion() throws Exception {
    session.sql().streaming();
    session.run(
        "CREATE TABLE t (k INT PRIMARY KEY NOT ENFORCED, n INT, ms BIGINT, ts AS TO_TIMESTAMP_LTZ(ms, 3), WATERMARK FOR ts AS ts)"
            + " WITH ('scan.bounded.mode' = 'latest', "
            + SUM
            + ")",
        "CREATE TABLE asks (k INT, ms BIGINT, ts AS TO_TIMESTAMP_LTZ(ms, 3), WATERMARK FOR ts AS ts) WITH ('scan.bounded.mode' = 'latest')");
    session.pravega().write("t", "{\"k\":1,\"n\":1,\"ms\":10}", "{\"k\":1,\"n\":2,\"ms\":20}");
    session.pravega().write("asks", "{\"k\":1,\"ms\":15}", "{\"k\":1,\"ms\":25}");
    assertThat(
            session.rows(
                "SELECT a.ms, n FROM asks a JOIN t FOR SYSTEM_TIME AS OF a.ts ON a.k = t.k"))
        .containsExactly("+I[15, 1]", "+I[25, 3]");
  }
}
