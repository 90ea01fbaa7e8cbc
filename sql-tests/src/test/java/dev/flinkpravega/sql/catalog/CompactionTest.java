package dev.flinkpravega.sql.catalog;

import static dev.flinkpravega.sql.SqlSession.failureOf;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.bookmark.Bookmarks;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.index.Indexes;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.Streams;
import dev.flinkpravega.client.table.EntryTable;
import dev.flinkpravega.sql.Gate;
import dev.flinkpravega.sql.RunningJob;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.ResourceLock;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("extended")
@ResourceLock(Gate.LOCK)
class CompactionTest {
  private static final String TABLE =
      "CREATE TABLE t (k INT PRIMARY KEY NOT ENFORCED, v INT) WITH ('stream.segments' = '2')";
  private static final Pattern EVENT =
      Pattern.compile("\\{\"k\":(\\d+),\"v\":(\\d+|null),\"__deleted\":(\\w+)}");

  @RegisterExtension final CatalogSession session = new CatalogSession();
  private final Map<Integer, Integer> model = new ConcurrentHashMap<>();
  private int version;

  @Test
  @Tag("every-flink")
  void leavesOneEventForEachLiveKey() throws Exception {
    session.run(TABLE);
    change(new Random(1), 500, 50);
    session.run("CALL sys.create_bookmark('$/t', 'before')");
    session.pravega().scale("t", 3);

    Row outcome = compact(session.sql().tables());

    assertThat(session.pravega().readAll("t")).hasSize(500 + model.size());
    String earlier = "SELECT * FROM t /*+ OPTIONS('scan.bounded.bookmark' = 'before') */";
    assertThat(session.rows(earlier)).hasSize(model.size());
    assertThat(expire(null).getField(1))
        .as("within the retention")
        .isEqualTo(session.pravega().retainedBytes("t"));
    assertThat(session.pravega().readAll("t")).hasSize(500 + model.size());

    expire("0 s");

    assertThat(session.pravega().readAll("t")).hasSize(model.size());
    assertThat(table()).isEqualTo(model);
    assertThat(outcome.<Long>getFieldAs(1))
        .isEqualTo(session.pravega().retainedBytes("t"))
        .isLessThan(outcome.<Long>getFieldAs(0) / 5);
    assertThat(session.failure(earlier)).contains("has been compacted or emptied since");
    String tail = session.pravega().tailCut("t");
    compact(session.sql().tables());
    assertThat(session.pravega().tailCut("t")).as("with nothing to gain").isEqualTo(tail);
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2})
  void twoAtOnceRaceAWriterAndAReader(long seed) throws Exception {
    Random random = new Random(seed);
    session.run(TABLE, "CREATE TABLE mirror (k INT PRIMARY KEY NOT ENFORCED, v INT)");
    change(random, 20_000, 4000);
    session.sql().streaming().checkpointing();
    RunningJob reader = session.sql().start("INSERT INTO mirror SELECT * FROM t").awaitCheckpoint();
    List<CompletableFuture<Void>> compactions = new ArrayList<>();
    for (TableEnvironment other : List.of(session.otherSession(), session.otherSession())) {
      compactions.add(
          CompletableFuture.runAsync(
              () -> {
                compact(other);
                compact(other);
              },
              task -> new Thread(task).start()));
    }
    for (int round = 1; !compactions.stream().allMatch(CompletableFuture::isDone); round++) {
      change(random, 20, 4000);
      if (round % 100 == 0) {
        session.pravega().scale("t", 2 + round / 100 % 2);
      }
    }
    compactions.forEach(CompletableFuture::join);
    expire("0 s");

    assertThat(table()).isEqualTo(model);
    assertThat(session.pravega().readAll("t").size()).isLessThan(version - 10_000);
    reader.awaitThat("the reader has the same table", () -> fold("mirror").equals(model));
  }

  @Test
  void expiryStopsAtABookmarkThatHoldsRetentionAndSaysSo() throws Exception {
    session.run(TABLE);
    change(new Random(2), 300, 10);
    try (PravegaConnection connection = connect();
        Bookmarks bookmarks = new Bookmarks(connection)) {
      Cut held = new Streams(connection).tail(stream());
      bookmarks.save("slow", held, 0);
      bookmarks.holdRetention("slow", held);
      change(new Random(3), 40, 5);

      compact(session.sql().tables());
      assertThat(expire("0 s").getField(2)).isEqualTo("bookmark 'slow'");

      assertThat(new Streams(connection).head(stream())).isEqualTo(held);
    }
    assertThat(table()).isEqualTo(model);
  }

  @Test
  void expiryLeavesNothingOfADeletedKeyInTheStreamOrItsIndex() throws Exception {
    String name = "'" + session.scope() + ".t'";
    session.run(
        "CREATE TABLE t (k STRING PRIMARY KEY NOT ENFORCED) WITH ('scan.index.columns' = 'k')",
        "INSERT INTO t VALUES ('kept'), ('zz-secret')",
        "DELETE FROM t WHERE k = 'zz-secret'",
        "CALL sys.compact_table(" + name + ")",
        "CALL sys.index_table(" + name + ")");
    assertThat(indexEntries()).anyMatch(entry -> entry.contains("zz-secr"));

    expire("0 s");

    assertThat(session.pravega().readAll("t")).singleElement().asString().contains("kept");
    assertThat(indexEntries())
        .as("the record, without a page")
        .singleElement()
        .asString()
        .doesNotContain("zz-secr");
    assertThat(session.rows("SELECT * FROM t WHERE k = 'kept'")).containsExactly("+I[kept]");
  }

  private List<String> indexEntries() {
    try (PravegaConnection connection = connect();
        EntryTable table =
            EntryTable.create(connection, StreamName.of(session.scope(), Indexes.TABLE))) {
      return table.list().stream()
          .map(entry -> new String(entry.value(), UTF_8))
          .collect(Collectors.toList());
    }
  }

  @Test
  void statementsSucceedWhileCompactionsCopyTheirRows() throws Exception {
    session.run(TABLE);
    change(new Random(4), 200, 20);
    for (String statement :
        List.of(
            "UPDATE t SET v = gate(v) + 1000",
            "INSERT OVERWRITE t SELECT k, gate(v) + 1000 FROM t")) {
      Gate.close(session.sql());
      RunningJob job = session.sql().start(statement);
      compact(session.otherSession());
      Gate.open();
      job.awaitEnd();

      model.replaceAll((key, value) -> value + 1000);
      assertThat(table()).isEqualTo(model);
    }
  }

  @Test
  void anotherProgramsRoutingIsFollowedOrRefused() throws Exception {
    session.run(TABLE);
    session.pravega().write("t", 200, i -> "theirs" + i % 50, i -> event(i % 50, i, false));
    compact(session.sql().tables());
    session.pravega().write("t", 50, i -> "theirs" + i, i -> event(i, 1000, false));
    assertThat(table()).hasSize(50).allSatisfy((key, value) -> assertThat(value).isEqualTo(1000));

    session.pravega().scale("t", 5);
    List<String> events = session.pravega().readAll("t");
    assertThat(failureOf(() -> compact(session.sql().tables())))
        .contains("may route by another key");
    assertThat(session.pravega().readAll("t")).isEqualTo(events);
  }

  @Test
  void refusesWhatWouldChangeATable() throws Exception {
    session.run(TABLE, "CREATE TABLE log (k INT)");
    session.pravega().write("t", event(1, 1, false), event(1, 2, false), "rubbish");
    assertThat(failureOf(() -> compact(session.sql().tables()))).contains("Could not decode");
    session.run(
        "CREATE TABLE by_value (k INT, v INT PRIMARY KEY NOT ENFORCED) WITH ('scan.streams' = 't')");
    assertThat(failureOf(() -> compact(session.sql().tables())))
        .contains("table 'by_value' reads its stream by another key");
    assertThat(session.failure("CALL sys.compact_table('`" + session.scope() + "`.log')"))
        .contains("no PRIMARY KEY");
    assertThat(session.failure("CALL sys.compact_table('t')")).contains("'database.table'");
    assertThat(session.pravega().readAll("t")).hasSize(3);
  }

  private Row compact(TableEnvironment tables) {
    return tables
        .executeSql("CALL sys.compact_table('" + session.scope() + ".t')")
        .collect()
        .next();
  }

  private Row expire(String olderThan) {
    return session.row(
        "CALL sys.expire_history('"
            + session.scope()
            + ".t'"
            + (olderThan == null ? "" : ", '" + olderThan + "'")
            + ")");
  }

  private void change(Random random, int count, int keys) {
    List<String> events = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      int key = random.nextInt(keys);
      boolean deleted = random.nextInt(5) == 0;
      events.add(event(key, ++version, deleted));
      model.compute(key, (same, old) -> deleted ? null : version);
    }
    session
        .pravega()
        .write("t", events, event -> event.substring("{\"k\":".length(), event.indexOf(',')));
  }

  private static String event(int key, int value, boolean deleted) {
    return "{\"k\":" + key + ",\"v\":" + value + ",\"__deleted\":" + deleted + "}";
  }

  private Map<Integer, Integer> table() {
    return fold("t");
  }

  /** Also checks that no key ever goes back to an older row. */
  private Map<Integer, Integer> fold(String stream) {
    Map<Integer, Integer> rows = new HashMap<>();
    Map<Integer, Integer> newest = new HashMap<>();
    for (String text : session.pravega().readAll(stream)) {
      Matcher event = EVENT.matcher(text);
      assertThat(event.matches()).as(text).isTrue();
      int key = Integer.parseInt(event.group(1));
      // The sink's own deletions hold only the key.
      if (event.group(2).equals("null")) {
        assertThat(event.group(3)).as(text).isEqualTo("true");
        rows.remove(key);
        continue;
      }
      int value = Integer.parseInt(event.group(2));
      assertThat(newest.merge(key, value, Math::max)).as("%s in %s", text, stream).isEqualTo(value);
      rows.compute(key, (same, old) -> event.group(3).equals("true") ? null : value);
    }
    return rows;
  }

  private StreamName stream() {
    return StreamName.of(session.scope(), "t");
  }

  private PravegaConnection connect() {
    return PravegaConnection.open(
        ConnectionSettings.of(session.pravega().controllerUri().toString()));
  }
}
