package dev.flinkpravega.sql.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.bookmark.Bookmarks;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.Streams;
import dev.flinkpravega.client.table.EntryTable;
import dev.flinkpravega.local.Compaction;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.sink.writeahead.CommitLedger;
import dev.flinkpravega.sql.RunningJob;
import dev.flinkpravega.sql.catalog.store.DatabaseStore;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** After Pravega has compacted the key-value tables that hold our state. */
@Tag("every-flink")
class CompactedTablesTest {
  @RegisterExtension final CatalogSession session = new CatalogSession();
  private final PlainClient pravega = session.pravega();
  private final PravegaConnection connection =
      PravegaConnection.open(ConnectionSettings.of(pravega.controllerUri().toString()));

  @AfterEach
  void close() {
    connection.close();
  }

  @Test
  void movedEntryCanBeChangedAndAChangedOneStillCannot() throws Exception {
    try (EntryTable table = EntryTable.create(connection, StreamName.of(session.scope(), "kv"))) {
      EntryTable.Entry kept = table.insert("kept", bytes("1")).orElseThrow();
      EntryTable.Entry stale = table.insert("rewritten", bytes("1")).orElseThrow();
      table.replace(stale, bytes("1")).orElseThrow();
      table.insert("twice moved", bytes("1")).orElseThrow();
      Compaction.force(session.scope(), "kv");

      assertThat(table.replace(stale, bytes("2"))).isEmpty();
      assertThat(table.remove(stale)).isFalse();
      assertThat(table.insert("kept", bytes("2"))).isEmpty();
      assertThat(table.replace(kept, bytes("2"))).isPresent();
      assertThat(table.replace(kept, bytes("3"))).isEmpty();
      assertThat(table.get("kept").orElseThrow().value()).isEqualTo(bytes("2"));

      Compaction.force(session.scope(), "kv");
      assertThat(table.list()).hasSize(3).allMatch(table::remove);
      assertThat(table.list()).isEmpty();
      assertThat(table.replace(kept, bytes("4"))).isEmpty();
    }
  }

  @Test
  @Tag("extended")
  void quietJobCommitsAgainAndBookmarksAndTablesStillChange() throws Exception {
    session.sql().streaming().checkpointing();
    session.run(
        "CREATE TABLE source (n INT)",
        "CREATE TABLE target (n INT) WITH ('sink.semantic' = 'exactly-once')",
        "CREATE TABLE `old` (n INT)",
        "CALL sys.create_bookmark('$/source', 'moved')",
        "CALL sys.create_bookmark('$/source', 'dropped')");
    RunningJob job = session.sql().start("INSERT INTO target SELECT n FROM source");
    pravega.write("source", "{\"n\":1}");
    job.awaitThat("the first row is committed", () -> pravega.readAll("target").size() == 1);

    Compaction.force(session.scope(), DatabaseStore.TABLE);
    Compaction.force(session.scope(), Bookmarks.TABLE);
    Compaction.force(session.scope(), CommitLedger.TABLE);

    pravega.write("source", "{\"n\":2}");
    job.awaitThat("the second row is committed", () -> pravega.readAll("target").size() > 1);
    assertThat(pravega.readAll("target")).containsExactly("{\"n\":1}", "{\"n\":2}");
    session.run(
        "CREATE TABLE fresh (n INT)",
        "DROP TABLE `old`",
        "CALL sys.drop_bookmark('$/source', 'dropped')");
    assertThat(session.tables()).containsExactly("fresh", "source", "target");
    try (Bookmarks bookmarks = new Bookmarks(connection)) {
      StreamName source = StreamName.of(session.scope(), "source");
      Cut tail = new Streams(connection).tail(source);
      bookmarks.save("moved", tail, 0);
      assertThat(bookmarks.list(source)).singleElement().matches(only -> only.cut().equals(tail));
    }
  }

  private static byte[] bytes(String text) {
    return text.getBytes(UTF_8);
  }
}
