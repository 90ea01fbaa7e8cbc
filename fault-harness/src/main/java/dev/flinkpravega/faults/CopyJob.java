package dev.flinkpravega.faults;

import com.fasterxml.jackson.databind.JsonNode;
import dev.flinkpravega.local.ChildProcess;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.localflink.Job;
import dev.flinkpravega.localflink.Rest;
import dev.flinkpravega.localflink.Session;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicReference;

/** A round's SQL job, through all its submissions. */
final class CopyJob {
  static final String INPUT = "input";
  static final String OUTPUT = "output";
  static final int CHECKPOINT_MILLIS = 500;

  /** The least that Pravega allows. */
  static final Duration LEASE = Duration.ofSeconds(10);

  private static final int FIRST_STARTS = 3;

  private final Rig rig;
  private final PlainClient client;
  private final Schedule schedule;
  private final int streams;
  private final boolean compacts;
  private final String emptyOutput;
  private final String firstHead;
  private int parallelism;
  private Job job;

  CopyJob(Rig rig, PlainClient client, Schedule schedule, int streams, boolean compacts) {
    this.streams = streams;
    this.compacts = compacts;
    this.rig = rig;
    this.client = client;
    this.schedule = schedule;
    emptyOutput = client.tailCut(OUTPUT);
    firstHead = client.headCut(INPUT);
    parallelism = schedule.parallelism;
    job = submit(Map.of());
  }

  /** The stream for the keys that leave this remainder. */
  static String output(int remainder) {
    return remainder == 0 ? OUTPUT : OUTPUT + "-" + remainder;
  }

  /** The present submission. */
  Job job() {
    return job;
  }

  /** Where the input began. */
  String firstHead() {
    return firstHead;
  }

  int parallelism() {
    return parallelism;
  }

  /** Submits the job again, from a checkpoint or savepoint. */
  void restore(String location, int newParallelism) {
    parallelism = newParallelism;
    job = submit(Map.of("execution.state-recovery.path", location));
  }

  Checkpoints checkpoints() {
    return new Checkpoints(rig.flink.home().resolve("checkpoints").resolve(job.id()));
  }

  /** While this file exists, the unaligned plan is under backpressure. */
  Path brake() {
    return rig.flink.home().resolve("brake-" + schedule.seed);
  }

  /** Flink's checkpoint statistics. Throws if the job has ended. */
  JsonNode statistics() {
    if (job.hasEnded()) {
      throw new IllegalStateException("The job is " + job.status() + ":\n" + job.exceptions());
    }
    return job.checkpoints();
  }

  /** How often this submission went back to a checkpoint. */
  int restores() {
    return statistics().at("/counts/restored").asInt();
  }

  /** The task managers that run a part of the job; waits for there to be one. */
  List<ChildProcess> hosts() {
    List<ChildProcess> hosts = new ArrayList<>();
    Wait.until("a running task", () -> hosts.addAll(rig.hostsOf(job)));
    return hosts;
  }

  /**
   * Waits for the first rows. By design, a job without state fails for good if Pravega is slower
   * than 'connection.timeout', and with the short one here a cold JVM can seem so.
   */
  void awaitFirstRows() {
    for (int attempt = 1; attempt < FIRST_STARTS; attempt++) {
      Wait.until(
          "the first rows", () -> job.hasEnded() || !client.tailCut(OUTPUT).equals(emptyOutput));
      if (!job.hasEnded() || !client.readAll(OUTPUT).isEmpty()) {
        break;
      }
      Journal.line("  the first start failed: " + job.exceptions().split("\n", 2)[0]);
      job = submit(Map.of());
    }
    awaitProgress();
  }

  /** Waits until a checkpoint that begins from now on is complete, and more rows are copied. */
  void awaitProgress() {
    long now = System.currentTimeMillis();
    Wait.until(
        "a checkpoint",
        () -> {
          // Flink ends a task manager whose task ignores its cancellation.
          rig.revive();
          try {
            return !job.status().equals("INITIALIZING")
                && statistics().at("/latest/completed/trigger_timestamp").asLong() > now;
          } catch (Rest.RefusedException | UncheckedIOException e) {
            return false; // There is no leader, or it has not recovered the job yet.
          }
        });
    String tail = outputTail();
    Wait.until("more rows in the output", () -> !outputTail().equals(tail));
  }

  /** The plain client gives up sooner than a store takes to recover. */
  private String outputTail() {
    AtomicReference<String> tail = new AtomicReference<>("");
    Wait.until(
        "the output's tail",
        () -> {
          try {
            tail.set(client.tailCut(OUTPUT));
            return true;
          } catch (CompletionException e) {
            rig.revive();
            return false;
          }
        });
    return Objects.requireNonNull(tail.get());
  }

  /** Waits for the job to finish, for as long as it still copies rows. */
  void awaitEnd() {
    String tail = client.tailCut(OUTPUT);
    while (!Wait.atMost(Wait.PATIENCE, job::hasEnded)) {
      String before = tail;
      tail = client.tailCut(OUTPUT);
      if (tail.equals(before)) {
        throw new IllegalStateException("The input is sealed, but the job does not finish");
      }
    }
    job.awaitStatus("FINISHED", Wait.PATIENCE);
  }

  private Job submit(Map<String, String> recovery) {
    boolean unaligned = schedule.plan == Schedule.Plan.UNALIGNED;
    Map<String, String> options = new HashMap<>(recovery);
    options.put("parallelism.default", Integer.toString(schedule.oneReader ? 1 : parallelism));
    options.put("restart-strategy.type", "fixed-delay");
    options.put("restart-strategy.fixed-delay.attempts", "1000");
    options.put("restart-strategy.fixed-delay.delay", "200 ms");
    options.put("execution.checkpointing.interval", CHECKPOINT_MILLIS + " ms");
    options.put("execution.checkpointing.timeout", "3 s");
    // On a small machine, checkpoints back to back would leave no time for rows.
    options.put("execution.checkpointing.min-pause", "400 ms");
    options.put("execution.checkpointing.tolerable-failed-checkpoints", "1000");
    options.put("execution.checkpointing.unaligned.enabled", Boolean.toString(unaligned));
    options.put(
        "execution.checkpointing.externalized-checkpoint-retention", "RETAIN_ON_CANCELLATION");
    try (Session session = rig.gateway.openSession(options)) {
      session.execute(table("origin", "", "'stream' = '" + INPUT + "', " + sourceOptions()));
      String destination =
          streams == 1
              ? "'stream' = '" + OUTPUT + "', "
              : "'sink.stream-pattern' = 'output.*', 'stream.auto-create' = 'true', ";
      session.execute(
          table(
              "target",
              streams == 1 ? "" : ", `stream` STRING METADATA",
              destination + sinkOptions()));
      String rows = "origin";
      if (unaligned) {
        session.execute("CREATE TEMPORARY FUNCTION brake AS 'dev.flinkpravega.faults.Brake'");
        rows =
            "(SELECT k, n, COUNT(*) OVER (PARTITION BY k ORDER BY arrival) AS c FROM (SELECT k, n, PROCTIME() AS arrival FROM origin)) WHERE brake(c, '"
                + brake()
                + "')";
      }
      String stream =
          String.format(
              ", IF(MOD(k, %1$d) = 0, CAST('output' AS STRING), 'output-' || CAST(MOD(k, %1$d) AS STRING))",
              streams);
      String copy =
          "INSERT INTO target SELECT k, n" + (streams == 1 ? "" : stream) + " FROM " + rows;
      if (!compacts) {
        return session.submit(copy);
      }
      session.execute(
          table(
              "upserts",
              Compactor.MORE_COLUMNS,
              "'stream' = '" + Compactor.TABLE + "', " + sinkOptions()));
      return session.submit(
          String.format(
              "EXECUTE STATEMENT SET BEGIN %s; INSERT INTO upserts SELECT k, n, n / %d FROM %s; END",
              copy, Compactor.VERSIONS, rows));
    }
  }

  private String table(String name, String moreColumns, String options) {
    return String.format(
        "CREATE TABLE %s (k INT, n INT%s) WITH ('connector' = 'pravega', 'format' = '%s', 'controller-uri' = '%s', 'scope' = '%s', %s%s)",
        name,
        moreColumns,
        rig.format,
        client.controllerUri(),
        client.scope(),
        schedule.patient ? "" : "'connection.timeout' = '4 s', ",
        options);
  }

  private String sourceOptions() {
    return "'scan.reader-group.checkpoint-initiate-timeout.interval' = '1 s',"
        + (" 'scan.assignment' = '" + schedule.assignment + "'");
  }

  private String spillOptions() {
    if (!schedule.fillsSpillDirectory) {
      return schedule.spills ? ", 'sink.write-ahead.buffer-size' = '16 kb'" : "";
    }
    return ", 'sink.write-ahead.buffer-size' = '1 kb', 'sink.write-ahead.spill-dir' = '"
        + Objects.requireNonNull(rig.means.disk).directory("spills").toUri()
        + "'";
  }

  /** A sink apart stays apart at any parallelism: chaining would change Flink's operator ids. */
  private String sinkOptions() {
    return "'sink.routing-key.field.name' = 'k'"
        + (", 'sink.txn-lease-renewal.interval' = '" + LEASE.toSeconds() + " s'")
        + spillOptions()
        + (schedule.plan == Schedule.Plan.SHUFFLED || schedule.oneReader
            ? ", 'sink.parallelism' = '" + (parallelism + 1) + "'"
            : "");
  }
}
