package dev.flinkpravega.examples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.localflink.Gateway;
import dev.flinkpravega.localflink.Job;
import dev.flinkpravega.localflink.Operation;
import dev.flinkpravega.localflink.Session;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Follows each page of docs/guides on the demo's servers, and compares what the statements give
 * with what the page shows. Of a block marked "varies", only the heading has to be the same.
 */
@Tag("extended")
class GuidesTest {
  private static final Path RESOURCES = Path.of("src/main/resources/dev/flinkpravega/examples");
  private static final Duration PATIENCE = Duration.ofSeconds(90);

  private static Playground playground;
  private static Gateway gateway;

  @TempDir private Path directory;
  private Session session;
  private boolean batch;
  private String jobId = "";
  private String savepoint = "";

  @BeforeAll
  static void start() throws IOException {
    playground =
        new Playground(
            Path.of(Files.readString(Path.of("target/connector.txt"))), LocalPravega.builder());
    gateway = playground.flink().startGateway();
  }

  @AfterAll
  static void stop() {
    playground.close();
  }

  @AfterEach
  void cancelLiveJobs() {
    session.close();
    playground.flink().jobs().stream().filter(job -> !job.hasEnded()).forEach(Job::cancel);
  }

  @ParameterizedTest
  @MethodSource("dev.flinkpravega.examples.Guide#pages")
  void eachStepPrintsWhatThePageShows(String page) throws IOException {
    if (page.equals("tutorial.md")) {
      try (Session demo = gateway.openSession()) {
        run(demo, "tables.sql");
      }
    }
    session = gateway.openSession();
    run(session, "prompt.sql");

    List<Guide.Step> steps = Guide.steps(page);
    assertThat(steps).anyMatch(step -> step.kind.equals("text"));
    for (Guide.Step step : steps) {
      if (step.text.equals("sql-examples/demo --crash")) {
        crashTheLatestJob();
      } else if (!step.text.equals("sql-examples/demo --interactive")) {
        take(step);
      }
    }

    if (page.equals("erase-a-person.md")) {
      try (PlainClient club = new PlainClient(playground.pravega(), "club")) {
        assertThat(club.readAll("members")).singleElement().asString().contains("grace@");
        assertThat(club.readAll("visits")).singleElement().asString().contains("grace@");
        assertThat(club.readAll("rejects"))
            .singleElement()
            .asString()
            .contains("short")
            .doesNotContain("long");
      }
    }
  }

  private static void run(Session in, String script) throws IOException {
    Guide.statements(Files.readString(RESOURCES.resolve(script))).forEach(in::execute);
  }

  private void take(Guide.Step step) {
    String statement =
        step.text
            .replace("<job id>", jobId)
            .replace("<savepoint>", savepoint)
            .replace("'rows-per-second' = '10'", "'rows-per-second' = '40'");
    List<String> shown = Tableau.rows(step.output);
    if (step.kind.equals("text error")) {
      assertThatThrownBy(() -> session.execute(statement))
          .hasMessageContainingAll(step.output.lines().toArray(String[]::new));
    } else if (step.kind.equals("text varies")) {
      assertThat(printed(statement, shown.size() - 1))
          .hasSameSizeAs(shown)
          .startsWith(shown.get(0));
    } else if (step.kind.isEmpty()) {
      remember(statement, session.execute(statement));
    } else {
      // As the pages say, a reader runs a query again until a streaming job has committed.
      await()
          .pollDelay(Duration.ZERO)
          .atMost(PATIENCE)
          .untilAsserted(
              () ->
                  assertThat(printed(statement, Integer.MAX_VALUE)).as(statement).isEqualTo(shown));
    }
  }

  private void remember(String statement, List<String> answer) {
    if (statement.startsWith("SET 'execution.runtime-mode'")) {
      batch = statement.contains("'batch'");
    } else if (statement.startsWith("INSERT") && !batch) {
      jobId = answer.get(0);
    } else if (statement.startsWith("STOP JOB")) {
      savepoint = answer.get(0);
    }
  }

  /** The heading and the rows, with NULL and booleans as the SQL client spells them. */
  private List<String> printed(String statement, int most) {
    try (Operation operation = session.start(statement)) {
      List<String> rows = new ArrayList<>(operation.take(most));
      rows.replaceAll(
          row -> row.replaceAll("\\bnull\\b", "<NULL>").replaceAll("\\btrue\\b", "TRUE"));
      rows.add(0, String.join(",", operation.columns()));
      return rows;
    }
  }

  private void crashTheLatestJob() throws IOException {
    Job job = playground.flink().job(jobId);
    Path request = directory.resolve("crash");
    try (PlainClient plant = new PlainClient(playground.pravega(), "plant");
        Crashes crashes = new Crashes(playground.flink(), request)) {
      await().atMost(PATIENCE).until(() -> plant.readAll("orders").size() > 3);
      assertThat(Crashes.request(request)).isTrue();
      job.awaitStatus("FINISHED", PATIENCE);
    }
    await()
        .atMost(PATIENCE)
        .until(() -> job.checkpoints().path("counts").path("restored").asInt() > 0);
  }
}
