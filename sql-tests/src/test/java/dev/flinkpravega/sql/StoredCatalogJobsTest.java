package dev.flinkpravega.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.sql.catalog.CatalogSession;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Restores jobs that a release ran in its catalog, as a statement and as a compiled plan. Each has
 * its savepoint and a {@link ScopeImage} with the definitions, the events and the commit ledger.
 *
 * <p>With {@code -Dstore.release=VERSION}, {@link #store} writes those of the present code. What it
 * has written never changes.
 */
@Tag("extended")
class StoredCatalogJobsTest {
  private static final Path STORED = Path.of("src/test/resources/stored-jobs").toAbsolutePath();
  private static final String KEYED = "(k STRING PRIMARY KEY NOT ENFORCED, n INT)";
  private static final String TWO = " WITH ('stream.segments' = '2')";
  private static final String CAPTURE = " WITH ('format' = 'debezium-json')";
  private static final String FAN =
      " WITH ('sink.stream-pattern' = 'out-.', 'stream.auto-create' = 'true')";
  private static final Map<String, String> INPUTS =
      Map.of(
          "log",
          "(k STRING, n INT)" + TWO,
          "timed",
          "(k STRING, n INT, ts AS TO_TIMESTAMP_LTZ(n, 0), WATERMARK FOR ts AS ts) WITH ('scan.index.columns' = 'k')",
          "keyed",
          KEYED + TWO,
          "fixed",
          KEYED,
          "captured",
          KEYED + CAPTURE);

  /** The target's definition, its query, and its rows in the end. */
  enum Job {
    COPY("(k STRING, n INT)" + TWO, "SELECT * FROM log", "a1 b2 c3 a10 d4"),
    FILTER("(k STRING, n INT)", "SELECT k, n FROM timed WHERE n > 1 AND k <> 'd'", "b2 c3 a10"),
    LOOKUP(
        "(k STRING, n INT)",
        "SELECT l.k, l.n + f.n FROM (SELECT *, PROCTIME() AS p FROM log) l JOIN fixed FOR SYSTEM_TIME AS OF l.p f ON l.k = f.k",
        "a2 b4 c6 a11"),
    FAN_OUT(
        "(k STRING, n INT, `stream` STRING METADATA)" + FAN,
        "SELECT k, n, 'out-' || k FROM log",
        "a1 b2 c3 a10 d4"),
    KEYED_FAN_OUT(
        "(k STRING PRIMARY KEY NOT ENFORCED, n INT, `stream` STRING METADATA)" + FAN,
        "SELECT k, n, 'out-' || k FROM keyed",
        "a10 c3 d4"),
    KEYED_COPY(KEYED + TWO, "SELECT * FROM keyed", "a10 c3 d4"),
    KEYED_FILTER(KEYED, "SELECT * FROM keyed WHERE n < 10", "c3 d4"),
    SUMS(KEYED, "SELECT k, SUM(n) FROM log GROUP BY k", "a11 b2 c3 d4"),
    JOIN(KEYED, "SELECT l.k, l.n + r.n FROM keyed l JOIN captured r ON l.k = r.k", "a20 c6 d8"),
    NEW_KEY(KEYED, "SELECT CAST(n AS STRING) || k, n FROM keyed", "10a10 3c3 4d4"),
    CAPTURE_COPY(KEYED + CAPTURE, "SELECT * FROM captured", "a10 c3 d4"),
    CAPTURE_SUMS(KEYED + CAPTURE, "SELECT 'all', SUM(n) FROM captured", "all17"),
    CAPTURE_NEW_KEY(
        KEYED + CAPTURE, "SELECT CAST(n AS STRING) || k, n FROM keyed", "10a10 3c3 4d4"),
    JOIN_WITH_CONDITION(
        KEYED, "SELECT l.k, l.n FROM keyed l JOIN fixed r ON l.k = r.k AND l.n <= r.n", "c3");

    final String target;
    final String query;
    final String rows;

    Job(String target, String query, String rows) {
      this.target = target;
      this.query = query;
      this.rows = rows;
    }

    Stream<String> inputs() {
      return INPUTS.keySet().stream()
          .filter(input -> Pattern.compile("\\b" + input + "\\b").matcher(query).find());
    }
  }

  @RegisterExtension final CatalogSession session = new CatalogSession();
  private Path directory;

  static Stream<Arguments> jobs() {
    return Stream.of(Job.values())
        .flatMap(job -> Stream.of(Arguments.of(job, "insert"), Arguments.of(job, "plan")));
  }

  @ParameterizedTest
  @MethodSource("jobs")
  void jobGoesOnWhereItStopped(Job job, String form) throws Exception {
    open("0.2.0", job, form);
    PlainClient pravega = session.pravega();
    new ScopeImage(pravega).load(directory.resolve("scope.txt"));
    job.inputs()
        .filter(input -> !input.equals("fixed"))
        .forEach(
            input -> {
              write(input, "u", "a", 10);
              write(input, "d", "b", 2);
              write(input, "c", "d", 4);
              pravega.seal(input);
            });

    if (job == Job.JOIN_WITH_CONDITION) {
      pravega.seal("fixed");
    }
    session.sql().restoreFrom(directory.toUri().toString());
    session.sql().start(upgraded(job, form)).awaitEnd();

    session.sql().restoreFrom(null).batch();
    assertThat(session.rows("SELECT k || CAST(n AS STRING) FROM target"))
        .map(row -> row.substring(3, row.length() - 1))
        .containsExactlyInAnyOrder(job.rows.split(" "));
  }

  @ParameterizedTest
  @MethodSource("jobs")
  @EnabledIfSystemProperty(named = "store.release", matches = ".+")
  void store(Job job, String form, @TempDir Path scratch) throws Exception {
    open(System.getProperty("store.release"), job, form);
    assumeFalse(Files.exists(directory), "It is stored already.");
    Files.createDirectories(directory);
    for (String input : (Iterable<String>) job.inputs()::iterator) {
      session.run("CREATE TABLE " + input + INPUTS.get(input));
      write(input, "c", "a", 1);
      write(input, "c", "b", 2);
      write(input, "c", "c", 3);
    }
    session.run("CREATE TABLE target " + job.target);
    if (job.target.contains(FAN)) {
      Stream.of("out-a", "out-b", "out-c").forEach(name -> session.pravega().createStream(name, 1));
    }
    if (job == Job.FILTER) {
      session.run("CALL sys.index_table('" + session.scope() + ".timed')");
    }
    if (form.equals("plan")) {
      session.run(
          "COMPILE PLAN '" + directory.resolve("plan.json") + "' FOR " + statement(job, "insert"));
    }
    RunningJob running = session.sql().start(statement(job, form));
    PlainClient pravega = session.pravega();
    running.awaitThat(
        "rows are committed",
        () ->
            pravega.streams().stream()
                .filter(stream -> !INPUTS.containsKey(stream))
                .anyMatch(stream -> pravega.retainedBytes(stream) > 0));
    String savepoint = running.awaitCheckpoint().stopWithSavepoint(scratch.toUri().toString());
    Files.copy(Path.of(URI.create(savepoint)).resolve("_metadata"), directory.resolve("_metadata"));
    new ScopeImage(pravega).save(directory.resolve("scope.txt"));
  }

  /** The statement, after the changelog's upgrade step for a job that is refused without it. */
  private String upgraded(Job job, String form) throws Exception {
    String statement = statement(job, form);
    if (job == Job.CAPTURE_NEW_KEY && form.equals("insert")) {
      assertThat(session.failure(statement)).contains("Cannot map checkpoint/savepoint state");
      session.sql().set("table.exec.sink.upsert-materialize", "NONE");
    } else if (job == Job.JOIN_WITH_CONDITION && form.equals("plan")) {
      assertThat(session.failure(statement)).contains("would stay in the table", "TRUNCATE TABLE");
      session.sql().restoreFrom(null).batch();
      session.run("TRUNCATE TABLE target");
      session.sql().streaming();
      String plan = "'" + SqlSession.newDirectory() + "plan.json'";
      session.run("COMPILE PLAN " + plan + " FOR " + statement(job, "insert"));
      return "EXECUTE PLAN " + plan;
    }
    return statement;
  }

  private void open(String release, Job job, String form) {
    String name = job.name().toLowerCase(Locale.ROOT).replace('_', '-') + "-" + form;
    directory = STORED.resolve(release).resolve(name);
    session.inScope("stored-" + release.replace('.', '-') + "-" + name);
    session.sql().set("execution.checkpointing.interval", "200 ms").streaming();
  }

  private String statement(Job job, String form) {
    return form.equals("plan")
        ? "EXECUTE PLAN '" + directory.resolve("plan.json") + "'"
        : "INSERT INTO target " + job.query;
  }

  /** Writes a change as that input holds it. One without a key takes no deletion. */
  private void write(String input, String op, String key, int n) {
    String fields = "\"k\":\"" + key + "\",\"n\":" + n;
    boolean deletes = op.equals("d");
    String event;
    if (input.equals("captured")) {
      event =
          String.format("{\"%s\":{%s},\"op\":\"%s\"}", deletes ? "before" : "after", fields, op);
    } else if (!deletes) {
      event = "{" + fields + "}";
    } else if (input.equals("keyed")) {
      event = "{" + fields + ",\"__deleted\":true}";
    } else {
      return;
    }
    session.pravega().write(input, List.of(event), text -> key);
  }
}
