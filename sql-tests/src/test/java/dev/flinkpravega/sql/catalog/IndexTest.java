package dev.flinkpravega.sql.catalog;

import static dev.flinkpravega.sql.SqlSession.failureOf;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.index.Indexes;
import dev.flinkpravega.client.table.EntryTable;
import dev.flinkpravega.sql.RunningJob;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Making an index, and what a filter gains by it. */
@Tag("extended")
class IndexTest {
  private static final String COLUMNS =
      "n INT, id STRING, ts TIMESTAMP_LTZ(3), WATERMARK FOR ts AS ts";
  private static final String PADDING = "x".repeat(1000);

  @RegisterExtension final CatalogSession session = new CatalogSession();

  private Row index() {
    return session.row("CALL sys.index_table('" + session.scope() + ".t')");
  }

  /** Row n is of second n, and about 1 KB. */
  private void write(int from, int to) {
    session
        .pravega()
        .write(
            "t",
            to - from,
            i -> "k" + i % 7,
            i ->
                String.format(
                    "{\"n\":%d,\"id\":\"%s\",\"ts\":\"%s\",\"pad\":\"%s\"}",
                    from + i, idOf(from + i), timeOf(from + i), PADDING));
  }

  /** An event that is large enough to end its block. */
  static String endingBlock(String event) {
    return event + " ".repeat(1 << 20);
  }

  /** As {@link #write}, as a block of its own. */
  private void writeBlock(int from, int to) {
    write(from, to);
    session.pravega().write("t", endingBlock("{\"ts\":\"" + timeOf(from) + "\"}"));
  }

  private static String timeOf(int n) {
    return Instant.ofEpochSecond(n).toString().replace('T', ' ');
  }

  private static String idOf(int n) {
    return UUID.nameUUIDFromBytes(Integer.toString(n).getBytes(UTF_8)).toString();
  }

  /** Returns the bytes that the query skipped. */
  private long check(String query, String... rows) {
    RunningJob job = session.sql().start(query);
    assertThat(job.all()).containsExactlyInAnyOrder(rows);
    return job.bytesSkipped();
  }

  @Test
  @Tag("slow")
  void longHistoryIsIndexedByTheMostColumnsOfLongStrings() throws Exception {
    List<String> columns =
        IntStream.range(0, 32).mapToObj(i -> "c" + i).collect(Collectors.toList());
    session.run(
        String.format(
            "CREATE TABLE t (n INT, %s STRING) WITH ('scan.index.columns' = '%s')",
            String.join(" STRING, ", columns), String.join(";", columns)));
    String padding = "x".repeat(1 << 20);
    for (int n = 0; n < 450; n++) {
      String id = idOf(n);
      String values =
          columns.stream().map(c -> "\"" + c + "\":\"" + id + "\",").collect(Collectors.joining());
      session.pravega().write("t", "{" + values + "\"n\":" + n + ",\"pad\":\"" + padding + "\"}");
    }

    index();

    for (int n : List.of(7, 445)) {
      assertThat(check("SELECT n FROM t WHERE c31 = '" + idOf(n) + "'", "+I[" + n + "]"))
          .isGreaterThan(440L << 20);
    }
  }

  private long storedBytes() {
    try (PravegaConnection connection =
            PravegaConnection.open(
                ConnectionSettings.of(session.pravega().controllerUri().toString()));
        EntryTable table =
            EntryTable.create(connection, StreamName.of(session.scope(), Indexes.TABLE))) {
      return table.list().stream().mapToLong(entry -> entry.value().length).sum();
    }
  }

  @Test
  @Tag("every-flink")
  void aTimeOrAnIdIsFoundInAFewBlocks() throws Exception {
    session.run(
        "CREATE TABLE t ("
            + COLUMNS
            + ") WITH ('stream.segments' = '2', 'scan.index.columns' = ' id ')");
    write(0, 6000);
    String byId =
        "SELECT n FROM t WHERE id IN ('" + idOf(4321) + "', '" + idOf(10_001) + "', 'none')";
    assertThat(check(byId, "+I[4321]")).isZero();
    index();
    write(6000, 10_000);
    Row covered = index();
    long bytes = session.pravega().retainedBytes("t");
    assertThat(covered.toString()).endsWith(", 10000, " + bytes + "]");
    assertThat(index()).isEqualTo(covered);
    assertThat(storedBytes()).isBetween(10_000L, bytes / 100);
    write(10_000, 10_010);

    assertThat(check(byId, "+I[4321]", "+I[10001]")).isGreaterThan(bytes - 1_100_000);
    assertThat(session.rows("EXPLAIN " + byId).get(0)).contains("filter=[", idOf(4321));
    assertThat(
            check(
                "SELECT COUNT(*) FROM t WHERE ts BETWEEN TIMESTAMP '1970-01-01 01:00:00' AND TIMESTAMP '1970-01-01 01:00:09'",
                "+I[10]"))
        .isGreaterThan(bytes / 2);
    assertThat(check("SELECT n FROM t WHERE ts > CURRENT_TIMESTAMP - INTERVAL '1' DAY"))
        .isEqualTo(bytes);
    assertThat(
            check(
                byId.replace(" t ", " t /*+ OPTIONS('scan.index.enabled' = 'false') */ "),
                "+I[4321]",
                "+I[10001]"))
        .isZero();
    assertThat(session.rows("EXPLAIN ESTIMATED_COST SELECT * FROM t").get(0))
        .contains("rowcount = 10010.0");

    session.sql().streaming().checkpointing();
    RunningJob live = session.sql().start(byId);
    assertThat(live.take(2)).containsExactlyInAnyOrder("+I[4321]", "+I[10001]");
    assertThat(live.bytesSkipped()).isGreaterThan(bytes / 3);
  }

  @Test
  void manySmallRoundsMakeOneBlock() throws Exception {
    session.run("CREATE TABLE t (" + COLUMNS + ") WITH ('scan.index.columns' = 'id')");
    for (int round = 0; round < 60; round++) {
      write(10 * round, 10 * round + 10);
      index();
    }
    long bytes = session.pravega().retainedBytes("t");
    assertThat(index()).isEqualTo(Row.of(1L, 600L, bytes));
    assertThat(storedBytes()).isLessThan(4000);

    session.run("ALTER TABLE t ADD note STRING");

    assertThat(check("SELECT * FROM t WHERE id = '" + idOf(600) + "'")).isEqualTo(bytes);
    assertThat(check("SELECT n, note FROM t WHERE id = '" + idOf(5) + "'", "+I[5, null]")).isZero();
  }

  @Test
  void aWindowFiresThoughTheRowsThatCloseItAreOfNoInterest() throws Exception {
    session.run("CREATE TABLE t (" + COLUMNS + ") WITH ('scan.index.columns' = 'id')");
    for (int first : List.of(0, 10, 1000, 20)) {
      writeBlock(first, first + 10);
      index();
    }
    session.sql().streaming();
    RunningJob live =
        session
            .sql()
            .start(
                "SELECT COUNT(*) FROM t WHERE id = '"
                    + idOf(3)
                    + "' GROUP BY TUMBLE(ts, INTERVAL '5' MINUTE)");
    assertThat(live.take(1)).containsExactly("+I[1]");
    assertThat(live.bytesSkipped() - (1 << 20)).isBetween(10_000L, 12_000L);
  }

  @Test
  void aJobWithStateKeepsItsOneScanUnlessTheTableAsksForTheIndex() throws Exception {
    session.run("CREATE TABLE t (" + COLUMNS + ")");
    session.sql().streaming().checkpointing();
    String explain = "EXPLAIN SELECT n FROM t WHERE ts > TO_TIMESTAMP_LTZ(5, 0)";
    assertThat(session.rows(explain).get(0)).doesNotContain("filter=");
    session.run("ALTER TABLE t SET ('scan.index.enabled' = 'true')");
    assertThat(session.rows(explain).get(0)).contains("filter=[>(ts");
  }

  @Test
  void onlyAKeyLetsChangesBeSkipped() throws Exception {
    session.run(
        "CREATE TABLE t (k INT PRIMARY KEY NOT ENFORCED, v INT) WITH ('scan.index.columns' = 'k, v')");
    for (String event : List.of("{\"k\":1,\"v\":1}", "{\"k\":1,\"v\":2}", "{\"k\":2,\"v\":3}")) {
      session.pravega().write("t", endingBlock(event));
      index();
    }
    assertThat(check("SELECT * FROM t WHERE v = 1")).isZero();
    assertThat(check("SELECT v FROM t WHERE k = 1", "+I[2]")).isPositive();
  }

  @Test
  @Tag("every-flink")
  void timesWithAndWithoutAZoneMeetInTheSessionsZone() throws Exception {
    session.sql().set("table.local-time-zone", "Asia/Kolkata");
    session.run(
        "CREATE TABLE t (n INT, wall TIMESTAMP(3), world TIMESTAMP_LTZ(3)) WITH ('scan.index.columns' = 'wall, world')");
    for (int day = 1; day <= 2; day++) {
      session
          .pravega()
          .write(
              "t",
              endingBlock(
                  String.format(
                      "{\"n\":%d,\"wall\":\"1970-01-0%<d 12:00:00\",\"world\":\"1970-01-0%<d 06:30:00Z\"}",
                      day)));
      index();
    }
    assertThat(check("SELECT n FROM t WHERE world = TIMESTAMP '1970-01-01 12:00:00'", "+I[1]"))
        .isPositive();
    assertThat(
            check(
                "SELECT n FROM t WHERE wall >= TO_TIMESTAMP_LTZ(109800, 0) AND wall <= TO_TIMESTAMP_LTZ(109801, 0)",
                "+I[2]"))
        .isPositive();
  }

  @Test
  @Tag("every-flink")
  void aCompiledPlanUsesTheIndex(@TempDir Path folder) throws Exception {
    session.run(
        "CREATE TABLE t (ms BIGINT, ts AS TO_TIMESTAMP_LTZ(ms, 3), WATERMARK FOR ts AS ts) WITH ('scan.bounded.mode' = 'latest')",
        "CREATE TABLE copied (ms BIGINT)");
    for (String event : List.of("{\"ms\":1}", "{\"ms\":5}")) {
      session.pravega().write("t", endingBlock(event));
      index();
    }
    session.sql().streaming();
    session.run(
        "COMPILE PLAN '"
            + folder
            + "/plan.json' FOR INSERT INTO copied SELECT ms FROM t WHERE ms > 3");
    RunningJob job = session.sql().start("EXECUTE PLAN '" + folder + "/plan.json'");
    job.awaitEnd();
    assertThat(session.pravega().readAll("copied")).containsExactly("{\"ms\":5}");
    assertThat(job.bytesSkipped()).isPositive();
  }

  @Test
  void anIndexOfOtherRowsCostsOnlyTime() throws Exception {
    session.run(
        "CREATE TABLE t (d DECIMAL(5, 0)) WITH ('scan.index.columns' = 'd')",
        "CREATE TABLE finer (d DECIMAL(5, 1)) WITH ('scan.index.columns' = 'd', 'scan.streams' = 't')");
    session.pravega().write("t", "{\"d\":1.4}");
    index();
    assertThat(check("SELECT * FROM t WHERE d = 2")).isPositive();
    assertThat(check("SELECT * FROM finer WHERE d = 1.4", "+I[1.4]")).isZero();

    session.pravega().delete("t");
    session.pravega().createStream("t", 1);
    session.pravega().write("t", "{\"d\":2.0}");
    assertThat(check("SELECT * FROM t WHERE d = 2", "+I[2]")).isZero();

    session.pravega().write("t", "{\"d\":\"bad\"}");
    assertThat(index().toString()).startsWith("+I[1, 1, ");
    assertThat(failureOf(() -> session.rows("SELECT * FROM t WHERE d = 3")))
        .contains("Could not decode");
  }

  @Test
  void severalAtOnceMakeOneIndexThatShrinksAndGoesWithItsStream() throws Exception {
    session.run(
        "CREATE TABLE t ("
            + COLUMNS
            + ") WITH ('stream.segments' = '3', 'scan.index.columns' = 'id')");
    List<TableEnvironment> others = List.of(session.otherSession(), session.otherSession());
    for (int round = 0; round < 3; round++) {
      write(1000 * round, 1000 * round + 1000);
      List<CompletableFuture<?>> calls =
          others.stream()
              .map(
                  other ->
                      CompletableFuture.runAsync(
                          () ->
                              other.executeSql("CALL sys.index_table('" + session.scope() + ".t')"),
                          task -> new Thread(task).start()))
              .collect(Collectors.toList());
      assertThat(index().getField(1)).isEqualTo(1000L * round + 1000);
      calls.forEach(CompletableFuture::join);
    }
    assertThat(check("SELECT n FROM t WHERE id = '" + idOf(1500) + "'", "+I[1500]")).isPositive();
    assertThat(storedBytes()).isBetween(9000L, 20_000L);

    session.run("TRUNCATE TABLE t");
    assertThat(index()).isEqualTo(Row.of(0L, 0L, 0L));
    assertThat(storedBytes()).isBetween(1L, 400L);
    assertThat(session.rows("CALL sys.drop_index('" + session.scope() + ".t')").get(0))
        .contains("Dropped");
    assertThat(storedBytes()).isZero();
    write(0, 10);
    index();
    session.run("DROP TABLE t");
    assertThat(storedBytes()).isZero();
  }

  @Test
  void anIndexWhosePagesAreGoneRulesOutLessAndMendsItself() throws Exception {
    session.run("CREATE TABLE t (" + COLUMNS + ") WITH ('scan.index.columns' = 'id')");
    write(0, 10);
    index();
    try (PravegaConnection connection =
            PravegaConnection.open(
                ConnectionSettings.of(session.pravega().controllerUri().toString()));
        EntryTable table =
            EntryTable.create(connection, StreamName.of(session.scope(), Indexes.TABLE))) {
      byte[] record = table.get(session.scope() + "/t").orElseThrow().value();
      table.list().stream()
          .filter(entry -> !Arrays.equals(entry.value(), record))
          .forEach(table::remove);
    }
    assertThat(check("SELECT n FROM t WHERE id = '" + idOf(3) + "'", "+I[3]")).isZero();
    write(10, 20);
    assertThat(index().getField(1)).isEqualTo(20L);
    assertThat(check("SELECT n FROM t WHERE id = '" + idOf(77) + "'")).isPositive();
  }

  @Test
  void aListOfHundredsOfIdsIsPushedDown() throws Exception {
    session.run("CREATE TABLE t (" + COLUMNS + ") WITH ('scan.index.columns' = 'n')");
    writeBlock(0, 10);
    index();
    write(50_000, 50_010);
    index();
    String list =
        IntStream.range(0, 500).mapToObj(i -> "" + (9 + 2 * i)).collect(Collectors.joining(", "));
    assertThat(check("SELECT n FROM t WHERE n IN (" + list + ")", "+I[9]")).isPositive();
  }

  @Test
  void columnsThatNoIndexCanHaveAreRefused() {
    assertThat(session.failure("CREATE TABLE t (n INT) WITH ('scan.index.columns' = 'm')"))
        .contains("'scan.index.columns' names 'm'");
    assertThat(session.failure("CREATE TABLE t (a ARRAY<INT>) WITH ('scan.index.columns' = 'a')"))
        .contains("numbers, strings");
  }
}
