package dev.flinkpravega.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.history.CompactionClaim;
import dev.flinkpravega.client.history.History;
import dev.flinkpravega.client.history.TableState;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.sql.catalog.CatalogSession;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.flink.core.execution.SavepointFormatType;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Restores a streaming read of a table of sums, as a statement and as a compiled plan. The read
 * began at a compaction, and stopped before it reached the copies. So its state has two keys: one
 * whose row it has shown, and one whose parts it holds back until that key's copy.
 *
 * <p>With {@code -Dstore.release=VERSION}, {@link #store} writes those of the present code. What it
 * has written never changes.
 */
@Tag("extended")
class StoredMergedReadTest {
  private static final Path STORED = Path.of("src/test/resources/stored-jobs").toAbsolutePath();
  private static final String INSERT = "INSERT INTO changes SELECT * FROM sums";

  /** At the table's one row a second, no test reads as far as the copy behind these. */
  private static final int PARTS_OF_ZERO = 200;

  @RegisterExtension final CatalogSession session = new CatalogSession();
  private Path directory;

  @ParameterizedTest
  @ValueSource(strings = {"insert", "plan"})
  void readGoesOnWithTheRowsThatItShowedAndThePartsThatItHeld(String form) throws Exception {
    open("0.4.0", form);
    PlainClient pravega = session.pravega();
    new ScopeImage(pravega).load(directory.resolve("scope.txt"));
    session.sql().restoreFrom(directory.toUri().toString());

    // A read that ends before the copy shows what it holds, which only its state still has.
    RunningJob drained = session.sql().start(statement(form)).awaitRunning();
    SqlSession.cluster()
        .stopWithSavepoint(
            drained.id(), SqlSession.newDirectory(), true, SavepointFormatType.CANONICAL)
        .get();
    assertThat(changes()).containsExactly(added("shown", 5), added("held", 1000));

    session.run("ALTER TABLE sums SET ('scan.rate-limit' = '1000000')");
    pravega.write(
        "sums", part("shown", 3), part("held", 1), "{\"k\":\"shown\",\"__deleted\":true}");
    pravega.seal("sums");
    session.sql().start(statement(form)).awaitEnd();
    assertThat(changes().stream().skip(2))
        .containsExactly(
            added("held", 1007),
            removed("shown", 5),
            added("shown", 8),
            removed("held", 1007),
            added("held", 1008),
            removed("shown", 8));
  }

  @ParameterizedTest
  @ValueSource(strings = {"insert", "plan"})
  @EnabledIfSystemProperty(named = "store.release", matches = ".+")
  void store(String form, @TempDir Path scratch) throws Exception {
    open(System.getProperty("store.release"), form);
    assumeFalse(Files.exists(directory), "It is stored already.");
    Files.createDirectories(directory);
    session.run(
        "CREATE TABLE sums (k STRING PRIMARY KEY NOT ENFORCED, n INT) WITH ('merge-engine' = 'aggregation', 'fields.n.aggregate-function' = 'sum', 'scan.rate-limit' = '1')",
        "CREATE TABLE changes (k STRING, n INT) WITH ('format' = 'debezium-json', 'sink.semantic' = 'at-least-once')");
    compactWhileOthersWrite();
    if (form.equals("plan")) {
      session.run("COMPILE PLAN '" + directory.resolve("plan.json") + "' FOR " + INSERT);
    }
    RunningJob running = session.sql().start(statement(form));
    running.awaitThat("a row is shown", () -> !changes().isEmpty());
    String savepoint = running.stopWithSavepoint(scratch.toUri().toString());
    assertThat(changes()).containsExactly(added("shown", 5));
    Files.copy(Path.of(URI.create(savepoint)).resolve("_metadata"), directory.resolve("_metadata"));
    new ScopeImage(session.pravega()).save(directory.resolve("scope.txt"));
  }

  private void compactWhileOthersWrite() {
    PlainClient pravega = session.pravega();
    pravega.write("sums", part("held", 7));
    try (PravegaConnection connection =
            PravegaConnection.open(ConnectionSettings.of(pravega.controllerUri().toString()));
        History history = new History(connection, StreamName.of(session.scope(), "sums"))) {
      TableState found = history.state(true);
      pravega.write("sums", part("held", 1000), part("shown", 5));
      pravega.write("sums", PARTS_OF_ZERO, any -> "", any -> part("held", 0));
      pravega.write("sums", "{\"k\":\"held\",\"n\":1007,\"__whole\":true}");
      try (CompactionClaim claim = new CompactionClaim(history, found, null)) {
        claim.startAt(found.tail());
      }
    }
  }

  /** One subtask, so that the changes of both keys have an order. */
  private void open(String release, String form) {
    String name = "merged-read-" + form;
    directory = STORED.resolve(release).resolve(name);
    session.inScope("stored-" + release.replace('.', '-') + "-" + name);
    session
        .sql()
        .set("execution.checkpointing.interval", "200 ms")
        .set("parallelism.default", 1)
        .streaming();
  }

  private String statement(String form) {
    return form.equals("plan") ? "EXECUTE PLAN '" + directory.resolve("plan.json") + "'" : INSERT;
  }

  private List<String> changes() {
    return session.pravega().readAll("changes");
  }

  private static String part(String key, int n) {
    return "{\"k\":\"" + key + "\",\"n\":" + n + "}";
  }

  private static String added(String key, int n) {
    return "{\"before\":null,\"after\":" + part(key, n) + ",\"op\":\"c\"}";
  }

  private static String removed(String key, int n) {
    return "{\"before\":" + part(key, n) + ",\"after\":null,\"op\":\"d\"}";
  }
}
