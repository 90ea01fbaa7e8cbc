package dev.flinkpravega.sql.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.bookmark.Bookmarks;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.local.PlainClient;
import io.pravega.client.admin.ReaderGroupManager;
import io.pravega.client.stream.ReaderGroupConfig;
import io.pravega.client.stream.StreamCut;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("extended")
class ProceduresTest {
  /** What an event of one byte takes in a segment. */
  private static final long EVENT = 9;

  @RegisterExtension final CatalogSession session = new CatalogSession();

  @Test
  void streamIsMadeScaledAndSealedAndDescribesItself() throws Exception {
    PlainClient pravega = session.pravega();
    session.run(
        "CALL sys.create_stream(`stream` => '$/s', segments => 3, retention_time => '7 d')");
    pravega.write("s", "a", "b");

    Row made = session.row("CALL sys.describe_stream('$/s')");
    assertThat(made.toString())
        .startsWith("+I[" + session.scope() + "/s, 3, false, 18, fixed, 7 d, H4sI");
    assertThat(StreamCut.from(made.getFieldAs(6))).isEqualTo(StreamCut.from(pravega.headCut("s")));
    assertThat(StreamCut.from(made.getFieldAs(7))).isEqualTo(StreamCut.from(pravega.tailCut("s")));

    session.run("CALL sys.scale_stream('$/s', 1)");
    assertThat(pravega.segments("s")).hasSize(1);
    pravega.write("s", "c");
    String end = pravega.tailCut("s");
    session.run("CALL sys.seal_stream('$/s')");

    Row sealed = session.row("CALL sys.describe_stream('$/s')");
    assertThat(sealed.toString()).contains("/s, 0, true, 27, ");
    assertThat(StreamCut.from(sealed.getFieldAs(7))).isEqualTo(StreamCut.from(end));
    assertThat(session.failure("CALL sys.scale_stream('$/s', 2)")).contains("is sealed");
  }

  @Test
  @Tag("every-flink")
  void tableStandsForItsStreamAndAStreamForItsTable() throws Exception {
    String database = session.scope();
    session.run(
        "CREATE TABLE first_name (n INT) WITH ('scan.on-decode-error' = 'dead-letter', 'scan.dead-letter.stream' = 'rejects')",
        "ALTER TABLE first_name RENAME TO `a/b`",
        "CREATE TABLE t (n INT) WITH ('stream' = 's')");
    session.pravega().write("s", "{}");

    Map.of(".t", "/s", ".`a/b`", "/first-name", ".`a/b$dead_letters`", "/rejects")
        .forEach(
            (table, stream) ->
                assertThat(
                        session
                            .row("CALL sys.describe_stream(' " + database + table + "')")
                            .getField(0))
                    .isEqualTo(database + stream));
    session.run(
        "CALL sys.create_bookmark('" + database + ".t', 'end')",
        "CALL sys.scale_stream('" + database + ".t', 2)",
        "CALL sys.index_table('$/s')",
        "CALL sys.drop_index('" + database + ".t')",
        "CALL sys.truncate_stream('" + database + ".t', 'end')",
        "CALL sys.drop_bookmark('" + database + ".t', 'end')");

    assertThat(session.pravega().segments("s")).hasSize(2);
    assertThat(session.pravega().readAll("s")).isEmpty();
    assertThat(session.rows("CALL sys.bookmarks('$/s')")).isEmpty();
  }

  @Test
  void nameThatStandsForSeveralStreamsOrTablesIsRefused() throws Exception {
    session.run(
        "CREATE TABLE a (n INT)",
        "CREATE TABLE twin (n INT) WITH ('stream' = 'a')",
        "CREATE TABLE split (n INT) WITH ('scan.streams' = 'a', 'sink.stream' = 'b')",
        "CREATE TABLE matching (n INT) WITH ('scan.stream-pattern' = 'a.*')",
        "CREATE VIEW v AS SELECT * FROM a");

    Map.of("split", "has the streams", "matching", "match a pattern", "v", "has no stream")
        .forEach(
            (table, cause) ->
                assertThat(
                        session.failure(
                            "CALL sys.seal_stream('" + session.scope() + "." + table + "')"))
                    .contains(cause, "'scope/stream'"));
    assertThat(session.failure("CALL sys.index_table('$/a')")).contains("the tables a, twin");
    assertThat(session.failure("CALL sys.index_table('$/none')")).contains("no table on stream");
    assertThat(session.failure("CALL sys.create_stream('s')")).contains("as in 'my-scope/s'");
  }

  @Test
  void autoScalingStreamKeepsItsPolicyWhenScaled() throws Exception {
    session.run(
        "CALL sys.create_stream(`stream` => '$/s', events_per_second => 100, retention_size => '1 gb')",
        "CALL sys.scale_stream('$/s', 3)");

    assertThat(session.row("CALL sys.describe_stream('$/s')").toString())
        .contains("/s, 3, false, 0, 100 events/s per segment, at least 1, 1 gb");
  }

  @Test
  void bookmarksShowTheirLagAndTruncationPassesThem() throws Exception {
    PlainClient pravega = session.pravega();
    session.run("CALL sys.create_stream('$/s')");
    pravega.write("s", "a");
    String cut = pravega.tailCut("s");
    pravega.write("s", "b");
    session.run(
        "CALL sys.create_bookmark('$/s', 'first', 'earliest')",
        "CALL sys.create_bookmark('$/s', 'second', '" + cut + "')",
        "CALL sys.create_bookmark('$/s', 'third')");
    pravega.scale("s", 2);
    pravega.write("s", "c");

    assertThat(lags())
        .containsExactly(
            "first " + 3 * EVENT + " ok", "second " + 2 * EVENT + " ok", "third " + EVENT + " ok");

    session.run(
        "CALL sys.truncate_stream('$/s', 'second')", "CALL sys.drop_bookmark('$/s', 'third')");
    assertThat(pravega.readAll("s")).containsExactly("b", "c");
    assertThat(lags()).containsExactly("first null truncated", "second " + 2 * EVENT + " ok");
    assertThat(session.row("CALL sys.truncate_stream('$/s', 'first')").toString())
        .contains("has nothing before");

    pravega.delete("s");
    pravega.createStream("s", 1);
    assertThat(lags())
        .containsExactly("first null stream recreated", "second null stream recreated");
    assertThat(session.failure("CALL sys.truncate_stream('$/s', 'second')"))
        .contains("deleted and made again");
    assertThat(session.failure("CALL sys.truncate_stream('$/s', '" + cut + "')"))
        .contains("earlier stream");
  }

  @Test
  void truncationDoesNotPassABookmarkThatHoldsRetention() throws Exception {
    session.run("CREATE TABLE s (n INT)");
    session.pravega().write("s", "a");
    Cut held = Cut.parse(session.pravega().tailCut("s"));
    session.pravega().write("s", "b");
    try (PravegaConnection connection =
            PravegaConnection.open(
                ConnectionSettings.of(session.pravega().controllerUri().toString()));
        Bookmarks bookmarks = new Bookmarks(connection)) {
      bookmarks.save("job", held, 0);
      bookmarks.holdRetention("job", held);
    }

    assertThat(session.failure("CALL sys.truncate_stream('$/s', 'latest')"))
        .contains("Bookmark 'job' holds");
    session.run("CALL sys.truncate_stream('$/s', 'job')");

    assertThat(session.pravega().readAll("s")).containsExactly("b");
    assertThat(session.row("CALL sys.reader_groups('" + session.scope() + "')").toString())
        .contains("flink-bookmark-", "/s, 0, true");
    session.run("DROP TABLE s");
    assertThat(session.pravega().readerGroups()).isEmpty();
  }

  @Test
  void readerGroupsAreListedAndDropped() throws Exception {
    PlainClient pravega = session.pravega();
    pravega.createStream("s", 1);
    try (ReaderGroupManager groups =
        ReaderGroupManager.withScope(session.scope(), pravega.controllerUri())) {
      groups.createReaderGroup(
          "left", ReaderGroupConfig.builder().stream(pravega.stream("s")).build());
    }
    String scope = "'" + session.scope() + "'";

    assertThat(session.rows("CALL sys.reader_groups(" + scope + ")"))
        .containsExactly("+I[left, " + session.scope() + "/s, 0, false, null, null]");
    assertThat(session.failure("CALL sys.drop_reader_group(" + scope + ", 'right')"))
        .contains("It has: left.");
    session.run("CALL sys.drop_reader_group(" + scope + ", 'left')");
    assertThat(pravega.readerGroups()).isEmpty();
  }

  @Test
  void commitLedgerIsPrunedByAgeAndDoesNotKeepADatabaseFromBeingDropped() throws Exception {
    session.run("CREATE TABLE s (n INT)");

    assertThat(session.rows("CALL sys.settle_commit('$/s', 'writer.ab.0.1', TRUE)"))
        .containsExactly("+I[The next restore will skip log writer.ab.0.1.]");
    assertThat(session.failure("CALL sys.settle_commit('$/s', 'writer.ab.0.1', FALSE)"))
        .contains("was committed");
    assertThat(session.rows("CALL sys.prune_commit_ledger('$/s', '30 d')")).isEmpty();
    assertThat(session.rows("CALL sys.prune_commit_ledger('$/s', '0 s')")).hasSize(1);

    session.run("USE CATALOG memory", "DROP DATABASE p.`" + session.scope() + "` CASCADE");
    assertThat(session.otherSession().listDatabases()).doesNotContain(session.scope());
  }

  @Test
  void badArgumentsGetPlainErrors() throws Exception {
    session.run(
        "CALL sys.create_stream('$/readings')",
        "CALL sys.create_stream('$/other')",
        "CALL sys.create_bookmark('$/readings', 'b')");
    String foreignCut = session.pravega().tailCut("other");

    Map.ofEntries(
            Map.entry("describe_stream('readings')", "'scope/stream' or 'database.table'"),
            Map.entry("describe_stream('$/reading')", "The scope has: readings"),
            Map.entry("seal_stream(CAST(NULL AS STRING))", "'stream' must not be NULL"),
            Map.entry("create_stream('$/my_stream')", "no underscore"),
            Map.entry("create_stream('$/s', 0)", "'segments' must be from 1"),
            Map.entry("create_stream('$/s', 1, 'soon')", "'retention_time' is 'soon'"),
            Map.entry("create_stream('$/s', 1, '1 h', '1 gb')", "not by both"),
            Map.entry("truncate_stream('$/readings', 'c')", "no bookmark 'c'. It has: b."),
            Map.entry("truncate_stream('$/readings', 'H4sInope')", "is not a stream cut"),
            Map.entry("truncate_stream('$/readings', '" + foreignCut + "')", "/other', not to"),
            Map.entry("create_bookmark('$/readings', 'b')", "already"),
            Map.entry("create_bookmark('$/readings', 'a b')", "not a valid bookmark name"),
            Map.entry("drop_bookmark('$/readings', 'c')", "It has: b."),
            Map.entry("prune_commit_ledger('$/readings', '30')", "needs a unit"),
            Map.entry(
                "settle_commit('$/readings', 'x', TRUE)", "not the name of a write-ahead log"),
            Map.entry("reader_groups('nowhere')", "Scope 'nowhere' does not exist"))
        .forEach((call, words) -> assertThat(session.failure("CALL sys." + call)).contains(words));
    assertThat(session.rows("SHOW PROCEDURES IN sys"))
        .contains("+I[create_stream]", "+I[bookmarks]");
  }

  private List<String> lags() {
    List<String> lags = new ArrayList<>();
    session
        .sql()
        .tables()
        .executeSql("CALL sys.bookmarks('" + session.scope() + "/s')")
        .collect()
        .forEachRemaining(
            row -> lags.add(row.getField(0) + " " + row.getField(1) + " " + row.getField(2)));
    return lags;
  }
}
