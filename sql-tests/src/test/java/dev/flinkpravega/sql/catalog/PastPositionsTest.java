package dev.flinkpravega.sql.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.bookmark.Bookmarks;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.local.PlainClient;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A bookmark, a cut or a time gives the rows that it stands for, or a refusal. */
@Tag("every-flink")
@Tag("extended")
class PastPositionsTest {
  private static final String SKIP = ", 'scan.on-truncation' = 'skip'";
  private static final String TIMED =
      "ms BIGINT, ts AS TO_TIMESTAMP_LTZ(ms, 3), WATERMARK FOR ts AS ts";

  @RegisterExtension final CatalogSession session = new CatalogSession();
  private final PlainClient pravega = session.pravega();

  @Test
  void aTableIsNotEmptiedByARestoreFromBeforeAnOverwrite() throws Exception {
    session.run("CREATE TABLE t (n INT)");
    write(1);
    session.run("CALL sys.create_bookmark('$/t', 'older')");
    write(2);
    String cut = pravega.tailCut("t");
    session.run(
        "CALL sys.create_bookmark('$/t', 'safe')",
        "INSERT OVERWRITE t VALUES (9)",
        "CALL sys.create_bookmark('$/t', 'copy', 'safe')",
        "CALL sys.create_bookmark('$/t', 'later')");

    assertThat(
            session.failure(
                "INSERT OVERWRITE t " + read("'scan.bounded.bookmark' = 'safe'" + SKIP)))
        .contains("overwritten or emptied since bookmark 'safe'");
    assertThat(session.failure(read("'scan.bounded.bookmark' = 'older'")))
        .contains("overwritten or emptied since bookmark 'older'");
    assertThat(
            session.failure("INSERT OVERWRITE t " + read("'scan.end-streamcuts' = '" + cut + "'")))
        .contains("'scan.end-streamcuts'", "are gone");
    assertThat(pravega.readAll("t")).containsExactly("{\"n\":9}");
    assertThat(session.rows("CALL sys.bookmarks('$/t')"))
        .map(row -> row.split(", ")[2])
        .as("copy, later, older, safe")
        .containsExactly("overwritten", "ok", "truncated", "overwritten");

    assertThat(session.failure(read("'scan.startup.bookmark' = 'safe'")))
        .contains("after bookmark 'safe' was set");
    assertThat(session.rows(read("'scan.startup.bookmark' = 'safe'" + SKIP)))
        .containsExactly("+I[9]");
    write(10);
    session.run("INSERT OVERWRITE t " + read("'scan.bounded.bookmark' = 'later'"));
    assertThat(pravega.readAll("t")).containsExactly("{\"n\":9}");
  }

  @Test
  void aBookmarkThatWasSetDuringAnOverwriteIsOfTheOldRows() throws Exception {
    session.run("CREATE TABLE t (n INT)");
    write(1);
    session
        .sql()
        .beforeNextJobStarts(
            () -> {
              write(2);
              session
                  .otherSession()
                  .executeSql("CALL sys.create_bookmark('" + session.scope() + "/t', 'meanwhile')");
            });
    session.run("INSERT OVERWRITE t VALUES (9)");

    assertThat(session.failure(read("'scan.bounded.bookmark' = 'meanwhile'")))
        .contains("since bookmark 'meanwhile'");
  }

  @Test
  void aReadIsEmptyOnlyIfNothingWasRemovedBeforeItsEnd() throws Exception {
    session.run("CREATE TABLE t (n INT)", "CALL sys.create_bookmark('$/t', 'empty')");
    write(1);
    assertThat(session.rows(read("'scan.bounded.bookmark' = 'empty'"))).isEmpty();

    session.run("CALL sys.create_bookmark('$/t', 'one')");
    pravega.scale("t", 2);
    write(2);
    session.run("CALL sys.truncate_stream('$/t', 'latest')");
    assertThat(session.failure(read("'scan.bounded.bookmark' = 'one'")))
        .contains("bookmark 'one'", "are gone", "'skip'");
    assertThat(session.rows(read("'scan.bounded.bookmark' = 'one'" + SKIP))).isEmpty();
  }

  @Test
  void aTableOfChangesEndsAtABookmarkAndNotAtATime() throws Exception {
    session.run("CREATE TABLE t (n INT PRIMARY KEY NOT ENFORCED, " + TIMED + ")");
    pravega.write("t", "{\"n\":1,\"ms\":10}", "{\"n\":2,\"ms\":11}");
    session.run("CALL sys.create_bookmark('$/t', 'noon')");
    pravega.write("t", "{\"n\":1,\"ms\":13}", "{\"n\":2,\"ms\":11}");
    session.run("CALL sys.index_table('" + session.scope() + ".t')");

    String atNoon = read("'scan.bounded.timestamp-millis' = '12'");
    assertThat(session.failure(atNoon)).contains("holds changes", "'scan.bounded.bookmark'");
    assertThat(
            session.failure(
                "SELECT * FROM t FOR SYSTEM_TIME AS OF TIMESTAMP '2020-01-01 12:00:00'"))
        .contains("it keeps no snapshot");
    assertThat(session.rows("SELECT n, ms FROM t /*+ OPTIONS('scan.bounded.bookmark' = 'noon') */"))
        .containsExactlyInAnyOrder("+I[1, 10]", "+I[2, 11]");
    session.sql().streaming();
    assertThat(session.failure(atNoon)).contains("holds changes");
  }

  @Test
  void aStartByTimeOutlastsANewColumnAndAsksForANewIndexAfterAnotherChange() throws Exception {
    String index = "CALL sys.index_table('" + session.scope() + ".t')";
    session.run("CREATE TABLE t (n INT, " + TIMED + ")");
    pravega.write("t", "{\"n\":1,\"ms\":10}", "{\"n\":2,\"ms\":20}");
    session.run(index, "ALTER TABLE t ADD note STRING");
    String query = read("'scan.startup.timestamp-millis' = '15'");
    assertThat(session.rows(query)).containsExactly("+I[2]");

    session.run("ALTER TABLE t SET ('json.ignore-parse-errors' = 'true')");
    assertThat(session.failure(query)).contains("was altered", index);
    session.run(index);
    assertThat(session.rows(query)).containsExactly("+I[2]");
  }

  @Test
  void noBookmarkGetsTheNameOfAnotherPosition() throws Exception {
    session.sql().streaming().checkpointing();
    session.run("CREATE TABLE t (n INT)");
    for (String name : List.of("latest", "EARLIEST", "H4sIx")) {
      for (String statement :
          List.of(
              "CALL sys.create_bookmark('$/t', '" + name + "')",
              "CALL sys.create_bookmark_at('" + session.scope() + ".t', '" + name + "', '0')",
              read("'scan.commit.bookmark' = ' " + name + "'"))) {
        assertThat(session.failure(statement)).contains("'" + name + "' cannot name a bookmark");
      }
    }
    assertThat(session.rows("CALL sys.bookmarks('$/t')")).isEmpty();
    assertThat(session.failure(read("'scan.startup.bookmark' = 'latest'")))
        .contains("'scan.startup.mode'");
  }

  @Test
  void aStoredBookmarkNamedLatestIsNotTakenForTheTail() throws Exception {
    session.run("CREATE TABLE t (n INT)");
    write(1);
    try (PravegaConnection connection =
            PravegaConnection.open(ConnectionSettings.of(pravega.controllerUri().toString()));
        Bookmarks bookmarks = new Bookmarks(connection)) {
      bookmarks.create("latest", Cut.parse(pravega.tailCut("t")), 0);
    }
    write(2);

    assertThat(session.failure("CALL sys.truncate_stream('$/t', 'latest')"))
        .contains("two positions", "stream_cut");
    assertThat(session.rows(read("'scan.startup.bookmark' = 'latest'"))).containsExactly("+I[2]");
    Object cut = session.row("CALL sys.bookmarks('$/t')").getField(5);
    session.run("CALL sys.truncate_stream('$/t', '" + cut + "')");
    assertThat(pravega.readAll("t")).containsExactly("{\"n\":2}");
    session.run(
        "CALL sys.drop_bookmark('$/t', 'latest')", "CALL sys.truncate_stream('$/t', 'latest')");
    assertThat(pravega.readAll("t")).isEmpty();
  }

  private static String read(String options) {
    return "SELECT n FROM t /*+ OPTIONS(" + options + ") */";
  }

  private void write(int n) {
    pravega.write("t", "{\"n\":" + n + "}");
  }
}
