package dev.flinkpravega.faults;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.flinkpravega.faults.checker.Action;
import dev.flinkpravega.faults.checker.Checker;
import dev.flinkpravega.faults.checker.Request;
import dev.flinkpravega.faults.checker.Table;
import dev.flinkpravega.faults.clients.Client;
import dev.flinkpravega.faults.clients.RecordFile;
import dev.flinkpravega.faults.clients.Sql;
import dev.flinkpravega.faults.clients.Workload;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.localflink.Gateway;
import dev.flinkpravega.localflink.Session;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Several clients, a streaming writer and a mirror that work on three tables beside a round's job,
 * and so meet all its faults. At the end the {@link Checker} judges their record.
 */
final class CheckedHistory implements AutoCloseable {
  /** Of each task manager. Any two then have room for all streaming jobs and a few statements. */
  static final int SLOTS = 6;

  private static final int CLIENTS = 4;
  private static final int LAST_TRIES = 3;

  /** The streaming writer takes the rows of input keys that lie this far apart. */
  private static final int KEY_STEP = Feeder.KEYS / Sql.STREAMED_KEYS;

  private final Rig rig;
  private final Schedule schedule;
  private final PlainClient plain;
  private final Path file;
  private final RecordFile record;
  private final Workload workload;
  private final List<Client> clients = new ArrayList<>();
  private final List<CompletableFuture<Void>> working = new ArrayList<>();
  private final CompletableFuture<Void> created;
  private final StandingJob writer;
  private final StandingJob mirror;

  /** Of those rows it takes one in this many, which makes about four a second. */
  private final int rowStep;

  private volatile CompletableFuture<Gateway> second;

  /** Makes the tables in the background, since much of a first start is one thread's work. */
  CheckedHistory(Rig rig, PlainClient input, Schedule schedule, int rowsPerSecond) {
    this.rig = rig;
    this.schedule = schedule;
    rowStep = Math.max(1, rowsPerSecond / Feeder.KEYS);
    plain = new PlainClient(rig.pravega);
    file =
        Path.of(
            Objects.requireNonNull(System.getProperty("harness.target")),
            "histories",
            schedule.seed + "-" + System.currentTimeMillis() + ".jsonl");
    record = new RecordFile(file);
    workload = new Workload(record, plain.scope(), schedule.seed);
    writer = new StandingJob(rig, this::openStreaming, writing(input));
    mirror =
        new StandingJob(
            rig,
            this::openStreaming,
            List.of(Sql.mirror("'scan.assignment' = '" + schedule.assignment + "'")));
    Journal.line("The clients' record is " + file);
    second = CompletableFuture.supplyAsync(rig.flink::startFurtherGateway);
    created = second.thenAcceptAsync(this::createTables);
  }

  private void createTables(Gateway gateway) {
    try (Session session = open(gateway, true, Map.of())) {
      Sql.tables().forEach(session::execute);
    }
  }

  /**
   * Returns with all at work. A job's first start may fail for good, so no fault may come before.
   */
  void start() {
    created.join();
    CompletableFuture<Void> submitted =
        CompletableFuture.runAsync(() -> List.of(writer, mirror).forEach(StandingJob::submit));
    sideBySide(
        table -> {
          Request opening = workload.request(Action.OPEN, table);
          if (!helper(second.join()).ask(opening)) {
            throw new IllegalStateException("Could not fill " + table + ": " + opening.error);
          }
        });
    for (int number = 0; number < CLIENTS; number++) {
      clients.add(client(number));
    }
    clients.forEach(client -> working.add(client.start(workload)));
    submitted.join();
    writer.awaitCheckpoint();
    mirror.awaitCheckpoint();
    Wait.until(
        "a client's first job", () -> clients.stream().anyMatch(one -> one.job().isPresent()));
  }

  /** Each gateway has a client with Flink's restarts, and one who has none and gives up soon. */
  private Client client(int number) {
    boolean patient = number < CLIENTS / 2;
    Map<String, String> options =
        Map.of(
            "parallelism.default",
            number % 3 == 0 ? "2" : "1",
            "execution.batch.adaptive.auto-parallelism.enabled",
            "false");
    return new Client(
        "client " + number,
        () -> open(number % 2 == 0 ? rig.gateway : second.join(), patient, options),
        rig.flink.rest(),
        record);
  }

  private Client helper(Gateway gateway) {
    return new Client("harness", () -> open(gateway, true, Map.of()), rig.flink.rest(), record);
  }

  List<Client> clients() {
    return clients;
  }

  /** Those of the gateway that {@link #replaceGateway} kills. */
  List<Client> ofSecondGateway() {
    return List.of(clients.get(1), clients.get(3));
  }

  /** Kills the second gateway, and starts another. */
  void replaceGateway() {
    Gateway victim = second.join();
    CompletableFuture<Gateway> next = new CompletableFuture<>();
    second = next;
    victim.close();
    var unused = next.completeAsync(rig.flink::startFurtherGateway);
  }

  /** After a fault: brings lost jobs back, and waits until a client has changed rows again. */
  void recover() {
    writer.revive();
    mirror.revive();
    awaitStatement(request -> true);
    writer.awaitCheckpoint();
    mirror.awaitCheckpoint();
  }

  /** Waits until such a statement that changes rows is acknowledged, and has begun after now. */
  void awaitStatement(Predicate<Request> wanted) {
    long now = record.now();
    Wait.until(
        "a client's statement to be acknowledged",
        () -> {
          rig.revive();
          working.stream().filter(CompletableFuture::isDone).forEach(CompletableFuture::join);
          return record.answered().stream()
              .filter(request -> request.began > now && request.action.changesRows())
              .anyMatch(wanted.and(Request::succeeded));
        });
  }

  /** Lets the clients go on until their record has enough of everything, or the time is up. */
  void finish() {
    workload.complete();
    Wait.atMost(Wait.PATIENCE, this::isIdle);
    clients.forEach(Client::stop);
    Wait.until("the clients' last answers", this::isIdle);
    working.forEach(CompletableFuture::join);
  }

  private boolean isIdle() {
    rig.revive();
    return working.stream().allMatch(CompletableFuture::isDone);
  }

  /**
   * Reads everything once more, and throws unless the record is right. The input must be sealed.
   *
   * @param written the number of rows of each key of the input
   */
  List<Request> check(int[] written) {
    writer.job().awaitStatus("FINISHED", Wait.PATIENCE);
    Wait.until("the jobs of unknown statements to end", this::endJobs);
    List<String> counts =
        IntStream.range(0, Sql.STREAMED_KEYS)
            .mapToObj(key -> (-1 - key) + "," + (written[key * KEY_STEP] + rowStep - 1) / rowStep)
            .collect(Collectors.toList());
    sideBySide(table -> readLast(table, counts));
    mirror.job().cancel();
    List<Request> history = RecordFile.read(file);
    List<String> violations = Checker.violations(history);
    if (!violations.isEmpty()) {
      throw new IllegalStateException(
          "The history in " + file + " is wrong:\n  " + String.join("\n  ", violations));
    }
    return history;
  }

  /** Cancels the maintenance job, and returns whether no job is left that may write a table. */
  private boolean endJobs() {
    boolean ended = true;
    for (JsonNode job : rig.flink.rest().get("/jobs/overview").path("jobs")) {
      String name = job.path("name").asText();
      if (job.path("end-time").asLong() < 0
          && (name.startsWith("request ") || name.contains(plain.scope()))) {
        ended = false;
        if (name.startsWith("Maintain ")) {
          rig.flink.job(job.path("jid").asText()).cancel();
        }
      }
    }
    return ended;
  }

  private void readLast(Table table, List<String> counts) {
    note(Action.STREAMING_WRITE, table, counts);
    Client helper = helper(rig.gateway);
    for (Action action :
        List.of(Action.SCAN, Action.DESCRIBE, Action.LIST_CHANGES, Action.LIST_SNAPSHOTS)) {
      // An earlier answer must not pass for the last one.
      if (IntStream.range(0, LAST_TRIES)
          .noneMatch(i -> helper.ask(workload.request(action, table)))) {
        throw new IllegalStateException(action + " of " + table + " keeps failing; see " + file);
      }
    }
    List<String> events = eventsOf(table.toString());
    Wait.atMost(Wait.PATIENCE, () -> Checker.isMirrored(table, events, eventsOf(table.mirror())));
    note(Action.READ_STREAM, table, events);
    note(Action.READ_MIRROR, table, eventsOf(table.mirror()));
  }

  private void note(Action action, Table table, List<String> rows) {
    Request request = workload.request(action, table);
    record.asked(request);
    record.told(request, rows);
  }

  private List<String> eventsOf(String stream) {
    List<String> events = new ArrayList<>();
    rig.format.forEachRow(plain, stream, row -> events.add(new String(row, UTF_8)));
    return events;
  }

  private static void sideBySide(Consumer<Table> work) {
    Arrays.stream(Table.values())
        .map(
            table ->
                CompletableFuture.runAsync(
                    () -> work.accept(table), task -> new Thread(task).start()))
        .collect(Collectors.toList())
        .forEach(CompletableFuture::join);
  }

  private List<String> writing(PlainClient input) {
    return List.of(
        String.format(
            "CREATE TEMPORARY TABLE origin (k INT, n INT) WITH ('connector' = 'pravega', 'format' = '%s', 'controller-uri' = '%s', 'scope' = '%s', 'stream' = '%s')",
            rig.format, input.controllerUri(), input.scope(), CopyJob.INPUT),
        Sql.writer(
            String.format(
                Locale.ROOT,
                "SELECT -1 - k / %1$d, 1 + n / %2$d, 1 + n / %2$d FROM origin WHERE MOD(k, %1$d) = 0 AND MOD(n, %2$d) = 0",
                KEY_STEP,
                rowStep)));
  }

  private Session openStreaming(Map<String, String> recovery) {
    Map<String, String> options = new HashMap<>(recovery);
    options.put("execution.runtime-mode", "streaming");
    options.put("pipeline.name", "streaming");
    options.put("execution.checkpointing.interval", "1 s");
    options.put("execution.checkpointing.min-pause", "800 ms");
    options.put("execution.checkpointing.timeout", "10 s");
    options.put("execution.checkpointing.tolerable-failed-checkpoints", "1000");
    options.put(
        "execution.checkpointing.externalized-checkpoint-retention", "RETAIN_ON_CANCELLATION");
    return open(rig.gateway, true, options);
  }

  private Session open(Gateway gateway, boolean patient, Map<String, String> more) {
    Map<String, String> options = new HashMap<>();
    options.put("execution.runtime-mode", "batch");
    options.put("table.exec.sink.require-on-conflict", "false");
    options.put("restart-strategy.type", patient ? "fixed-delay" : "none");
    options.put("restart-strategy.fixed-delay.attempts", "1000");
    options.put("restart-strategy.fixed-delay.delay", "200 ms");
    options.putAll(more);
    Session session = gateway.openSession(options);
    session.execute(
        String.format(
            "CREATE CATALOG c WITH ('type' = 'pravega', 'controller-uri' = '%s', 'default-database' = '%s', %s%s,"
                + " 'table-default.stream.segments' = '2', 'table-default.history.retention' = '1 d'%s)",
            plain.controllerUri(),
            plain.scope(),
            patient ? "" : "'connection.timeout' = '4 s', ",
            rig.format.asDefault(),
            spillOptions()));
    session.execute("USE CATALOG c");
    return session;
  }

  private String spillOptions() {
    String always = ", 'table-default.sink.write-ahead.buffer-size' = '1 b'";
    if (!schedule.fillsSpillDirectory) {
      return schedule.spills ? always : "";
    }
    return always
        + ", 'table-default.sink.write-ahead.spill-dir' = '"
        + Objects.requireNonNull(rig.means.disk).directory("clients").toUri()
        + "'";
  }

  @Override
  public void close() {
    clients.forEach(Client::stop);
    try (plain) {
      second.join().close();
    }
  }
}
