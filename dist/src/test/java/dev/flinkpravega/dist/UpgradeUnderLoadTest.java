package dev.flinkpravega.dist;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.localflink.Flink;
import dev.flinkpravega.localflink.Job;
import dev.flinkpravega.localflink.Session;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Jobs of each earlier release stop with savepoints and go on with this jar, while rows arrive and
 * their input scales. The cluster has no connector: each session adds the jar that its jobs run.
 */
@Tag("slow")
class UpgradeUnderLoadTest {
  private static final int ROWS_AT_A_TIME = 100;
  private static final List<String> INPUTS = List.of("numbers", "changes");
  private static final String ROUTED = " WITH ('sink.routing-key.field.name' = 'k'";
  private static final List<String> TABLES =
      List.of(
          "numbers (k STRING, n INT)",
          "changes (k STRING, n INT PRIMARY KEY NOT ENFORCED) WITH ('format' = 'debezium-json')",
          "copied (k STRING, n INT)" + ROUTED + ")",
          "planned (k STRING, n INT)" + ROUTED + ", 'sink.semantic' = 'exactly-once')",
          "counts (k STRING PRIMARY KEY NOT ENFORCED, n BIGINT)");

  private static Deployment deployment;

  private final PlainClient pravega = new PlainClient(LocalPravega.shared());
  private final ScheduledExecutorService feeder = Executors.newSingleThreadScheduledExecutor();
  private final AtomicInteger written = new AtomicInteger();

  /** Each job's statement, by the stream that it writes, or the first of them. */
  private final Map<String, String> statements = new LinkedHashMap<>();

  @BeforeAll
  static void startCluster() {
    deployment =
        new Deployment(
            Deployment.withoutJar(Flink.fromMaven())
                .slots(8)
                .config("parallelism.default", "2")
                .config("execution.checkpointing.interval", "1 s"));
  }

  @AfterAll
  static void stopCluster() {
    deployment.close();
  }

  @AfterEach
  void stopJobsAndRows() throws InterruptedException {
    stopFeeder();
    deployment.cluster().jobs().stream().filter(job -> !job.hasEnded()).forEach(Job::cancel);
    pravega.close();
  }

  @ParameterizedTest
  @ValueSource(strings = {"0.1.0", "0.2.0", "0.3.0"})
  void eachRowArrivesOnceAndInItsKeysOrder(String release, @TempDir Path scratch) throws Exception {
    Path oldJar = Jars.release(release);
    Stream.of("numbers", "changes", "copied", "planned", "counts", "out-0", "out-1")
        .forEach(stream -> pravega.createStream(stream, 2));
    Future<?> feeding = feeder.scheduleWithFixedDelay(this::feed, 0, 100, TimeUnit.MILLISECONDS);

    Map<String, String> savepoints = new HashMap<>();
    try (Session old = deployment.openCatalog(oldJar, pravega.scope())) {
      define(old, release, scratch.resolve("plan.json"));
      Map<String, Job> jobs = new LinkedHashMap<>();
      statements.forEach((output, statement) -> jobs.put(output, old.submit(statement)));
      jobs.forEach(this::awaitMoreRows);
      scaleInputs(3);
      jobs.forEach(this::awaitMoreRows);
      jobs.forEach((output, job) -> savepoints.put(output, job.stopWithSavepoint()));
      jobs.values().forEach(job -> job.awaitStatus("FINISHED", Deployment.PATIENCE));
    }
    int atStop = written.get();
    scaleInputs(4);

    Map<String, Job> jobs = new LinkedHashMap<>();
    try (Session upgraded = deployment.openCatalog(Jars.connector(), pravega.scope())) {
      if (release.equals("0.1.0")) { // The one step of the changelog that applies.
        upgraded.execute("ALTER TABLE changes SET ('scan.changelog-mode' = 'all')");
      }
      statements.forEach(
          (output, statement) -> {
            upgraded.set("execution.state-recovery.path", savepoints.get(output));
            jobs.put(output, upgraded.submit(statement));
          });
      jobs.forEach(this::awaitMoreRows);
      scaleInputs(2);
      jobs.forEach(this::awaitMoreRows);
    }
    if (feeding.isDone()) {
      feeding.get();
    }
    stopFeeder();
    INPUTS.forEach(pravega::seal);
    jobs.values().forEach(job -> job.awaitStatus("FINISHED", Deployment.PATIENCE));

    System.out.printf(
        "%s: %d jobs, %d rows at the stop, %d in all%n",
        release, jobs.size(), atStop, written.get());
    assertRows(Pipeline::row, "copied");
    assertRows(Pipeline::row, "planned");
    assertRows(UpgradeUnderLoadTest::countAfter, "counts");
    if (statements.containsKey("out-0")) {
      assertRows(Pipeline::row, "out-0", "out-1");
    }
    Deployment.await().untilAsserted(() -> assertThat(pravega.readerGroups()).isEmpty());
  }

  private void define(Session old, String release, Path plan) {
    TABLES.forEach(table -> old.execute("CREATE TABLE " + table));
    old.execute("COMPILE PLAN '" + plan + "' FOR INSERT INTO planned SELECT * FROM numbers");
    statements.put("copied", "INSERT INTO copied SELECT * FROM numbers");
    statements.put("planned", "EXECUTE PLAN '" + plan + "'");
    statements.put("counts", "INSERT INTO counts SELECT k, COUNT(*) FROM changes GROUP BY k");
    if (!release.equals("0.1.0")) { // It had no stream per row.
      old.execute(
          "CREATE TABLE fanned (k STRING, n INT, `stream` STRING METADATA)"
              + ROUTED
              + ", 'sink.stream-pattern' = 'out-.')");
      statements.put(
          "out-0",
          "INSERT INTO fanned SELECT k, n, 'out-' || CAST(MOD(n, 2) AS STRING) FROM numbers");
    }
  }

  private void feed() {
    int first = written.get();
    pravega.write(
        "numbers",
        ROWS_AT_A_TIME,
        i -> "k" + (first + i) % Pipeline.KEYS,
        i -> Pipeline.row(first + i));
    pravega.write(
        "changes",
        ROWS_AT_A_TIME,
        i -> "" + (first + i),
        i -> "{\"after\":" + Pipeline.row(first + i) + ",\"op\":\"c\"}");
    written.addAndGet(ROWS_AT_A_TIME);
  }

  private void stopFeeder() throws InterruptedException {
    feeder.shutdown();
    assertThat(feeder.awaitTermination(Deployment.PATIENCE.toSeconds(), TimeUnit.SECONDS)).isTrue();
  }

  private void scaleInputs(int segments) {
    INPUTS.forEach(input -> pravega.scale(input, segments));
  }

  private void awaitMoreRows(String output, Job job) {
    long before = pravega.retainedBytes(output);
    Deployment.await()
        .until(
            () ->
                job.hasEnded()
                    || (job.status().equals("RUNNING")
                        && job.checkpoints().path("counts").path("completed").asInt() > 0
                        && pravega.retainedBytes(output) > before));
    assertThat(job.exceptions()).as("the failures of the job that writes %s", output).isEmpty();
  }

  /** The streams have one event for each row that was written, in its key's order. */
  private void assertRows(IntFunction<String> eventOfRow, String... streams) {
    List<String> events = new ArrayList<>();
    Stream.of(streams).forEach(stream -> events.addAll(pravega.readAll(stream)));
    assertThat(events.size()).as("the events of %s", List.of(streams)).isEqualTo(written.get());
    assertThat(Pipeline.byKey(events))
        .isEqualTo(
            Pipeline.byKey(
                IntStream.range(0, written.get())
                    .mapToObj(eventOfRow)
                    .collect(Collectors.toList())));
  }

  private static String countAfter(int n) {
    return String.format(
        "{\"k\":\"k%d\",\"n\":%d,\"__deleted\":false}", n % Pipeline.KEYS, n / Pipeline.KEYS + 1);
  }
}
