package dev.flinkpravega.sql;

import static dev.flinkpravega.sql.SqlSession.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.local.PlainClient;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Streaming queries whose changes do not go by the key of the table that they fill. */
@Tag("extended")
@Tag("every-flink")
class KeyedWritesTest {
  private static final String KEYED = "id INT PRIMARY KEY NOT ENFORCED, n INT";
  private static final String BY_EMAIL = "email STRING PRIMARY KEY NOT ENFORCED, id INT";
  private static final String CREATE = "stream.auto-create=true";

  @RegisterExtension
  final SqlSession sql = new SqlSession().set("table.exec.sink.require-on-conflict", false);

  private final PlainClient pravega = sql.pravega();

  /** The job takes no checkpoints, so nothing but time brings the lone retraction out. */
  @ParameterizedTest
  @ValueSource(strings = {"g", "g FOR SYSTEM_TIME AS OF u.p"})
  void rowThatStopsMatchingAJoinIsDeleted(String other) throws Exception {
    input("u", KEYED + ", p AS PROCTIME()", row(1, 30));
    input("g", KEYED, row(1, 20));
    input("t", KEYED);
    String insert =
        "INSERT INTO t SELECT u.id, u.n FROM u JOIN " + other + " ON u.id = g.id AND u.n > g.n";

    RunningJob job = sql.start(insert);
    job.awaitThat("the row matches", () -> pravega.readAll("t").size() == 1);
    pravega.write("u", row(1, 5));
    job.awaitThat("the row is deleted", () -> pravega.readAll("t").size() == 2);

    assertThat(pravega.readAll("t"))
        .containsExactly(upsert(1, 30), "{\"id\":1,\"n\":null,\"__deleted\":true}");
    sql.set("table.exec.sink.upsert-materialize", "NONE");
    assertThat(failureOf(() -> sql.start(insert))).contains("would stay in the table", "AUTO");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT * FROM u",
        "SELECT * FROM u WHERE n > 0",
        "SELECT u.id, COALESCE(g.n, u.n) FROM u LEFT JOIN g ON u.id = g.id"
      })
  void updateIsOneEvent(String query) throws Exception {
    input("u", KEYED, row(1, 1), row(1, 2), row(1, 3));
    input("g", KEYED);
    input("t", KEYED);
    List.of("u", "g").forEach(pravega::seal);

    sql.run("INSERT INTO t " + query);

    assertThat(pravega.readAll("t")).containsExactly(upsert(1, 1), upsert(1, 2), upsert(1, 3));
  }

  @Test
  void deletionBetweenTwoVersionsIsKept() throws Exception {
    input("u", KEYED, row(1, 1), "{\"id\":1,\"__deleted\":true}", row(1, 2));
    input("t", KEYED);
    pravega.seal("u");

    sql.run("INSERT INTO t SELECT * FROM u");

    assertThat(pravega.readAll("t")).hasSize(3).element(1).asString().contains("true");
  }

  @ParameterizedTest
  @ValueSource(strings = {"json", "debezium-json", "canal-json"})
  void rowThatGivesUpAKeyLeavesItToTheOther(String format) throws Exception {
    users();
    sql.table("t", BY_EMAIL, "format=" + format, CREATE);

    sql.run("INSERT INTO t SELECT email, id FROM users");

    assertThat(sql.batch().rows("SELECT * FROM t"))
        .containsExactlyInAnyOrder("+I[a, 2]", "+I[b, 1]");
  }

  @Test
  void retractionFindsItsRowThoughAColumnIsComputedAnew() throws Exception {
    input("u", KEYED, row(1, 10), row(1, 20));
    pravega.seal("u");
    sql.table(
        "t",
        "n INT PRIMARY KEY NOT ENFORCED, tag STRING",
        "format=debezium-json",
        "scan.changelog-mode=all",
        CREATE);

    sql.run("INSERT INTO t SELECT n, UUID() FROM u");

    assertThat(sql.batch().rows("SELECT n FROM t")).containsExactly("+I[20]");
  }

  @Test
  void eachStreamHasItsOwnKeys() throws Exception {
    users();
    sql.table(
        "t",
        KEYED + ", `stream` STRING METADATA",
        "stream",
        "sink.stream-pattern=out-.",
        "scan.stream-pattern=out-.",
        CREATE);

    sql.run("INSERT INTO t SELECT 7, id, 'out-' || email FROM users");

    assertThat(pravega.readAll("out-a")).last().isEqualTo(upsert(7, 2));
    assertThat(pravega.readAll("out-b")).containsExactly(upsert(7, 1));
  }

  @Test
  void rowsOfAKeyOutliveASavepoint() throws Exception {
    input("u", KEYED, row(1, 10), row(2, 10));
    pravega.createStream("t", 1);
    sql.checkpointing()
        .table("t", "n INT PRIMARY KEY NOT ENFORCED, id INT", "format=debezium-json");
    String insert = "INSERT INTO t SELECT n, id FROM u";
    RunningJob first = sql.start(insert);
    first.awaitThat(
        "both rows are written",
        () ->
            Stream.of("\"id\":1", "\"id\":2").allMatch(pravega.readAll("t").toString()::contains));
    String savepoint = first.stopWithSavepoint();
    pravega.write("u", row(1, 20));
    pravega.seal("u");

    sql.restoreFrom(savepoint).run(insert);

    assertThat(sql.restoreFrom(null).batch().rows("SELECT * FROM t"))
        .containsExactlyInAnyOrder("+I[10, 2]", "+I[20, 1]");
  }

  @Test
  void outerJoinWithAConditionIsRefusedInMiniBatches() throws Exception {
    input("u", KEYED, row(1, 30));
    input("g", KEYED, row(1, 20), row(1, 40));
    input("t", KEYED);
    List.of("u", "g").forEach(pravega::seal);
    String insert =
        "INSERT INTO t SELECT u.id, g.n FROM u LEFT JOIN g ON u.id = g.id AND u.n > g.n";
    sql.set("table.exec.mini-batch.enabled", true)
        .set("table.exec.mini-batch.allow-latency", "1 s")
        .set("table.exec.mini-batch.size", 10);

    assertThat(failureOf(() -> sql.run(insert)))
        .contains("'table.exec.mini-batch.enabled' to 'false'");

    sql.set("table.exec.mini-batch.enabled", false).run(insert);
    assertThat(sql.batch().rows("SELECT * FROM t")).containsExactly("+I[1, null]");
  }

  private void users() {
    input(
        "users",
        "id INT PRIMARY KEY NOT ENFORCED, email STRING",
        "{\"id\":1,\"email\":\"a\"}",
        "{\"id\":2,\"email\":\"a\"}",
        "{\"id\":1,\"email\":\"b\"}");
    pravega.seal("users");
  }

  private void input(String name, String columns, String... events) {
    pravega.createStream(name, 1);
    pravega.write(name, events);
    sql.table(name, columns);
  }

  private static String row(int id, int n) {
    return "{\"id\":" + id + ",\"n\":" + n + "}";
  }

  private static String upsert(int id, int n) {
    return "{\"id\":" + id + ",\"n\":" + n + ",\"__deleted\":false}";
  }
}
