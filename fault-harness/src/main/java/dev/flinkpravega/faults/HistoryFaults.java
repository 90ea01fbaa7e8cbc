package dev.flinkpravega.faults;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.flinkpravega.local.ChildProcess;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.localflink.Gateway;
import dev.flinkpravega.localflink.Job;
import dev.flinkpravega.localflink.Operation;
import dev.flinkpravega.localflink.Session;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Overwrites, empties, restores, compacts and expires a table with a key, each under a fault, while
 * a job mirrors it. After each, the stream alone, a query and the mirror must all give exactly the
 * old rows or exactly the new ones.
 */
final class HistoryFaults implements AutoCloseable {
  private static final int KEYS = 40_000;
  private static final String COLUMNS =
      " (k INT PRIMARY KEY NOT ENFORCED, v INT) WITH ('stream.segments' = '3')";
  private static final Pattern EVENT =
      Pattern.compile("\\{\"k\":(\\d+),\"v\":(\\d+|null)(?:,\"__deleted\":(\\w+))?}");

  private final Rig rig;
  private final PlainClient client;
  private final Random random;
  private final BiConsumer<String, Optional<String>> count;
  private final Job mirror;

  /** For each kind of statement, the shortest wait after which it had already ended. */
  private final Map<String, Long> millis = new HashMap<>();

  private Gateway gateway;
  private Session session;
  private Map<Integer, Integer> rows = Map.of();
  private int cycles;

  /** {@code count} is told each kind of fault, and the evidence that it took effect. */
  HistoryFaults(
      Rig rig, PlainClient client, long seed, BiConsumer<String, Optional<String>> count) {
    this.rig = rig;
    this.client = client;
    this.count = count;
    random = new Random(seed);
    rig.awaitIdle();
    gateway = rig.flink.startFurtherGateway();
    session = open(gateway, "batch", true);
    for (String table : List.of("numbers", "accounts", "mirror")) {
      session.execute("CREATE TABLE " + table + COLUMNS);
    }
    client.write("numbers", KEYS, Integer::toString, key -> "{\"k\":" + key + ",\"v\":0}");
    try (Session streaming = open(rig.gateway, "streaming", true)) {
      streaming.set("execution.checkpointing.interval", "500 ms");
      streaming.set("parallelism.default", "1");
      mirror = streaming.submit("INSERT INTO mirror SELECT * FROM accounts");
    }
    Wait.until(
        "a checkpoint of the mirror",
        () -> mirror.checkpoints().at("/counts/completed").asInt() > 0);
  }

  void cycle() {
    int version = ++cycles;
    overwrite(version);
    Map<Integer, Integer> overwritten = rows;
    String table = "'" + client.scope() + ".accounts'";
    session.execute("CALL sys.create_bookmark(" + table + ", 'v" + version + "')");
    inGateway("TRUNCATE TABLE", "TRUNCATE TABLE accounts", Map.of());
    inGateway("restore", "CALL sys.restore_table(" + table + ", 'v" + version + "')", overwritten);
    // Gives the compaction something to gain.
    overwrite(1000 + version);
    inGateway("compaction", "CALL sys.compact_table(" + table + ")", rows);
    inGateway("expiry", "CALL sys.expire_history(" + table + ", '0 s')", rows);
  }

  /** A seventh of the keys have no row, and a third of the rows never change. */
  private void overwrite(int version) {
    Map<Integer, Integer> next =
        IntStream.range(0, KEYS)
            .filter(key -> (key + version) % 7 != 0)
            .boxed()
            .collect(Collectors.toMap(key -> key, key -> key % 3 == 0 ? 0 : version));
    String statement =
        String.format(
            Locale.ROOT,
            "INSERT OVERWRITE accounts SELECT k, CASE MOD(k, 3) WHEN 0 THEN 0 ELSE %1$d END FROM numbers WHERE MOD(k + %1$d, 7) <> 0",
            version);
    boolean restarts = random.nextBoolean();
    try (Session own = open(rig.gateway, "batch", restarts)) {
      Job job = own.submit(statement);
      List<ChildProcess> hosts = new ArrayList<>();
      Wait.closely(
          Wait.PATIENCE,
          () -> job.hasEnded() || (rig.runs(job, "Committer") && hosts.addAll(rig.hostsOf(job))));
      boolean running = isStillRunning("overwrite", job::hasEnded);
      if (running) {
        hosts.forEach(ChildProcess::close);
        rig.replaceTaskManagers();
      }
      Wait.until("the overwrite to end", job::hasEnded);
      if (restarts) {
        job.awaitStatus("FINISHED", Wait.PATIENCE);
      }
      String outcome =
          settle(next, () -> own.submit(statement).awaitStatus("FINISHED", Wait.PATIENCE));
      count.accept(
          "task manager killed" + (restarts ? "" : " for good") + " in a keyed overwrite",
          Optional.of(outcome).filter(text -> running && !job.exceptions().isEmpty()));
    }
  }

  private void inGateway(String kind, String statement, Map<Integer, Integer> next) {
    Operation started = session.start(statement);
    boolean running = isStillRunning(kind, started::hasEnded);
    if (!running) {
      started.take(1); // Throws if it failed.
    }
    gateway.close();
    gateway = rig.flink.startFurtherGateway();
    session = open(gateway, "batch", true);
    String outcome = settle(next, () -> session.execute(statement));
    count.accept("gateway killed in " + kind, Optional.of(outcome).filter(text -> running));
  }

  /** Waits for a random part of the time that such a statement takes. */
  private boolean isStillRunning(String kind, BooleanSupplier hasEnded) {
    long wait = (long) (millis.getOrDefault(kind, 1000L) * (0.2 + 0.8 * random.nextDouble()));
    Wait.millis(wait);
    if (hasEnded.getAsBoolean()) {
      millis.put(kind, wait);
      return false;
    }
    return true;
  }

  /**
   * Checks the table after a fault, runs the statement again if that is needed, and checks again.
   */
  private String settle(Map<Integer, Integer> next, Runnable again) {
    List<String> answer =
        session.execute("SELECT COUNT(*), COALESCE(SUM(CAST(k AS BIGINT) * v), 0) FROM accounts");
    boolean same = next.equals(rows);
    boolean old = answer.equals(summaryOf(rows));
    if (!old && !answer.equals(summaryOf(next))) {
      throw new IllegalStateException(
          "A query gives "
              + answer
              + ", and neither "
              + summaryOf(rows)
              + " nor "
              + summaryOf(next));
    }
    require("accounts", old ? rows : next);
    if (old) {
      again.run();
    }
    rows = next;
    require("accounts", rows);
    Wait.until(
        "the mirror to have the table's rows",
        () -> {
          mirror.awaitStatus("RUNNING", Wait.PATIENCE);
          return fold("mirror").equals(rows);
        });
    return same ? "the same rows, then run again" : old ? "old rows, then run again" : "new rows";
  }

  private static List<String> summaryOf(Map<Integer, Integer> table) {
    return List.of(
        table.size()
            + ","
            + table.entrySet().stream()
                .mapToLong(row -> (long) row.getKey() * row.getValue())
                .sum());
  }

  private void require(String stream, Map<Integer, Integer> expected) {
    Map<Integer, Integer> found = fold(stream);
    if (!found.equals(expected)) {
      throw new IllegalStateException(
          "Stream "
              + stream
              + " gives "
              + summaryOf(found)
              + ", and should give "
              + summaryOf(expected));
    }
  }

  /** With a plain client, from the stream's head. */
  private Map<Integer, Integer> fold(String stream) {
    Map<Integer, Integer> table = new HashMap<>();
    List<String> events = new ArrayList<>();
    long packed = rig.format.forEachRow(client, stream, row -> events.add(new String(row, UTF_8)));
    if (stream.equals("accounts") && !events.isEmpty()) {
      rig.format.requirePacked(stream, packed);
    }
    for (String text : events) {
      Matcher event = EVENT.matcher(text);
      if (!event.matches()) {
        throw new IllegalStateException("Stream " + stream + " has the event " + text);
      }
      table.compute(
          Integer.valueOf(event.group(1)),
          (key, old) -> "true".equals(event.group(3)) ? null : Integer.valueOf(event.group(2)));
    }
    return table;
  }

  private Session open(Gateway through, String mode, boolean restarts) {
    return rig.openCatalog(
        through,
        client,
        Map.of(
            "execution.runtime-mode",
            mode,
            "restart-strategy.type",
            restarts ? "fixed-delay" : "none",
            "restart-strategy.fixed-delay.attempts",
            "1000",
            "restart-strategy.fixed-delay.delay",
            "200 ms"));
  }

  @Override
  public void close() {
    gateway.close();
    if (!mirror.hasEnded()) {
      mirror.cancel();
    }
  }
}
