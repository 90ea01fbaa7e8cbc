package dev.flinkpravega.sql;

import static dev.flinkpravega.sql.SqlSession.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.sink.writeahead.CommitLedger;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Restores the savepoints and compiled plans that releases wrote, with the upgrade steps of
 * CHANGELOG.md. A job's name is its kind, then "insert" for a plain statement or "plan".
 *
 * <p>With {@code -Dstore.release=VERSION}, {@link #store} writes those of the present code. What it
 * has written never changes.
 */
@Tag("extended")
class StoredJobsTest {
  private static final Path STORED = Path.of("src/test/resources/stored-jobs").toAbsolutePath();
  private static final int ROWS = 32;

  @RegisterExtension final SqlSession sql = new SqlSession().checkpointing();
  private PlainClient pravega;
  private String job;
  private Path directory;

  @AfterEach
  void closeClient() {
    pravega.close();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "default-insert",
        "default-plan",
        "union-insert",
        "at-least-once-insert",
        "at-least-once-plan",
        "best-effort-insert",
        "best-effort-plan"
      })
  void copyGoesOnWhereItStopped(String name) throws Exception {
    open("0.1.0", name);
    Numbered.write(pravega, "output", 0, ROWS);
    finishCopy();
  }

  /** This server has no ledger entry for the savepoint's rows. Told so, the job replays them. */
  @ParameterizedTest
  @CsvSource({
    "0.1.0, exactly-once-insert",
    "0.1.0, exactly-once-plan",
    "0.3.0, exactly-once-insert",
    "0.3.0, exactly-once-plan"
  })
  void loggedRowsAreWrittenFromTheSavepoint(String release, String name) throws Exception {
    open(release, name);
    sql.restoreFrom(directory.toUri().toString());
    Matcher log =
        Pattern.compile("Cannot tell whether log (\\S+)")
            .matcher(failureOf(() -> sql.start(statement()).awaitEnd()));
    assertThat(log.find()).isTrue();
    CommitLedger.settle(
        ConnectionSettings.of(pravega.controllerUri().toString()),
        StreamName.of(pravega.scope(), "output"),
        log.group(1),
        false);
    finishCopy();
  }

  @ParameterizedTest
  @CsvSource({
    "changes-insert, Cannot map checkpoint/savepoint state",
    "changes-plan, 'scan.changelog-mode'"
  })
  void sumOverChangesIsRefusedUntilItsTableTrustsBeforeImages(String name, String refusal)
      throws Exception {
    open("0.1.0", name);
    pravega.write("input", 1, i -> "k", i -> change("u", product(1, 10), product(1, 11)));
    assertThat(failureOf(this::finish)).contains(refusal);
    assertThat(pravega.readAll("output")).isEmpty();

    sql.run("ALTER TABLE `input` SET ('scan.changelog-mode' = 'all')");
    finish();
    assertThat(pravega.readAll("output"))
        .last()
        .isEqualTo("{\"k\":\"all\",\"total\":31,\"__deleted\":false}");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"default", "union", "exactly-once", "at-least-once", "best-effort", "changes"})
  @EnabledIfSystemProperty(named = "store.release", matches = ".+")
  void store(String kind, @TempDir Path scratch) throws Exception {
    for (String form : kind.equals("union") ? List.of("insert") : List.of("insert", "plan")) {
      open(System.getProperty("store.release"), kind + "-" + form);
      Files.createDirectories(directory);
      if (form.equals("plan")) {
        sql.run("COMPILE PLAN '" + directory.resolve("plan.json") + "' FOR " + insert());
      }
      // No checkpoint, so that a write-ahead log is still in the savepoint.
      sql.set("execution.checkpointing.interval", "1 h");
      sql.set("execution.checkpointing.min-pause", "1 h");
      RunningJob running = sql.start(statement()).awaitRunning();
      Thread.sleep(2000); // Nothing shows that logged rows were read; a restore checks it.
      Path savepoint = Path.of(URI.create(running.stopWithSavepoint(scratch.toUri().toString())));
      Files.copy(savepoint.resolve("_metadata"), directory.resolve("_metadata"));
      assertThat(pravega.readAll("output")).hasSize(kind.equals("changes") ? 3 : ROWS);
    }
  }

  /** Makes the streams as they were at the savepoint, but for the output, and the tables. */
  private void open(String release, String name) {
    job = name;
    directory = STORED.resolve(release).resolve(name);
    String scope =
        "stored-" + (release.equals("0.1.0") ? "" : release.replace('.', '-') + "-") + name;
    pravega = new PlainClient(LocalPravega.shared(), scope);
    pravega.createStream("input", 2);
    pravega.createStream("output", 2);
    String inScope = "scope=" + scope;
    if (name.startsWith("changes")) {
      pravega.write("input", 2, i -> "k", i -> change("c", "null", product(i + 1, 10 * i + 10)));
      sql.table(
          "input", "id INT PRIMARY KEY NOT ENFORCED, price INT", inScope, "format=debezium-json");
      sql.table("output", "k STRING PRIMARY KEY NOT ENFORCED, total INT", inScope);
      return;
    }
    Numbered.write(pravega, "input", 0, ROWS);
    pravega.createStream("empty", 1);
    String kind = name.substring(0, name.lastIndexOf('-'));
    sql.table("input", Numbered.COLUMNS, inScope);
    sql.table("empty", Numbered.COLUMNS, inScope);
    sql.table(
        "output",
        kind.equals("union") ? "k STRING NOT NULL, n INT" : Numbered.COLUMNS,
        inScope,
        "sink.routing-key.field.name=k",
        kind.contains("-") ? "sink.semantic=" + kind : "sink.semantic",
        // One log, so that one commit has to be settled.
        kind.equals("exactly-once") ? "sink.parallelism=1" : "sink.parallelism");
  }

  private String insert() {
    if (job.startsWith("changes")) {
      return "INSERT INTO `output` SELECT 'all', SUM(price) FROM `input`";
    }
    return "INSERT INTO `output` SELECT * FROM `input`"
        + (job.startsWith("union") ? " UNION ALL SELECT * FROM `empty`" : "");
  }

  private String statement() {
    return job.endsWith("plan")
        ? "EXECUTE PLAN '" + directory.resolve("plan.json") + "'"
        : insert();
  }

  private void finishCopy() throws Exception {
    Numbered.write(pravega, "input", ROWS, 2 * ROWS);
    pravega.seal("empty");
    finish();
    Numbered.assertCopied(pravega, "output", 2 * ROWS);
  }

  private void finish() throws Exception {
    pravega.seal("input");
    sql.restoreFrom(directory.toUri().toString()).start(statement()).awaitEnd();
  }

  private static String product(int id, int price) {
    return "{\"id\":" + id + ",\"price\":" + price + "}";
  }

  private static String change(String op, String before, String after) {
    return "{\"before\":" + before + ",\"after\":" + after + ",\"op\":\"" + op + "\"}";
  }
}
