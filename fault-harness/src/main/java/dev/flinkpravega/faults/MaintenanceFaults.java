package dev.flinkpravega.faults;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.flinkpravega.local.ChildProcess;
import dev.flinkpravega.local.PlainClient;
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
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Kills the job of {@code sys.maintain} in each of its steps, and writes on. The stream alone and a
 * query must then give exactly the rows that were written, and the job must finish its work.
 */
final class MaintenanceFaults {
  private static final int KEYS = 30_000;
  private static final String PADDING = "x".repeat(100);
  private static final Pattern EVENT =
      Pattern.compile("\\{\"k\":(\\d+),\"v\":(\\d+),\"pad\":\"x+\",\"__deleted\":(\\w+)}");

  /** Each has the words with which the job manager logs its start and its end. */
  private enum Step {
    PRUNING("Pruning database '%s'", false),
    SNAPSHOT("Taking a snapshot of stream '%s/t'", false),
    READING("Compacting table '%s.t'", true),
    COPYING("Compacting table '%s.t'", true),
    EXPIRY("Expiring the history of stream '%s/t'", false),
    INDEXING("Indexing table '%s.t'", true);

    final String words;
    final boolean inSubtasks;

    Step(String words, boolean inSubtasks) {
      this.words = words;
      this.inSubtasks = inSubtasks;
    }
  }

  private final Rig rig;
  private final Random random;
  private final BiConsumer<String, Optional<String>> count;

  /** {@code count} is told each kind of fault, and the evidence that it took effect. */
  MaintenanceFaults(Rig rig, long seed, BiConsumer<String, Optional<String>> count) {
    this.rig = rig;
    this.count = count;
    random = new Random(seed);
  }

  void cycle() {
    for (Step step : Step.values()) {
      strike(step, true);
      if (step.inSubtasks) {
        strike(step, false);
      }
    }
  }

  private void strike(Step step, boolean jobManager) {
    rig.awaitIdle();
    try (PlainClient client = new PlainClient(rig.pravega);
        Session session =
            rig.openCatalog(
                rig.gateway,
                client,
                Map.of("execution.runtime-mode", "batch", "parallelism.default", "2"))) {
      session.execute(
          "CREATE TABLE t (k INT PRIMARY KEY NOT ENFORCED, v INT, pad STRING) WITH"
              + " ('stream.segments' = '4', 'history.retention' = '0 s', 'scan.index.columns' = 'k')");
      Map<Integer, Integer> rows = new HashMap<>();
      write(client, rows, 0, 3 * KEYS);
      String written = client.tailCut("t");
      String call = "CALL sys.maintain('" + client.scope() + "')";
      String words = String.format(step.words, client.scope());
      ChildProcess leader = rig.flink.jobManager();
      Operation starting = session.start(call);
      boolean begun =
          Wait.closely(Wait.PATIENCE, () -> leader.log().contains(words))
              && (step != Step.COPYING
                  || Wait.closely(Wait.PATIENCE, () -> !client.tailCut("t").equals(written)));
      if (step == Step.READING || step == Step.INDEXING) {
        Wait.millis(100 + random.nextInt(200));
      }
      // What is under way stays so until the process is dead.
      rig.pravega.proxy().stall();
      if (jobManager) {
        leader.close();
      } else {
        rig.hostsOf(rig.flink.job(starting.take(1).get(0))).forEach(ChildProcess::close);
      }
      boolean unfinished = begun && !leader.log().contains(words + " is done");
      rig.pravega.proxy().heal();
      if (jobManager) {
        rig.flink.restartJobManager();
      }
      rig.replaceTaskManagers();
      long killed = System.nanoTime();

      require(client, rows, "after the kill");
      write(client, rows, 3 * KEYS, 2 * KEYS);
      Job job = rig.flink.job(session.execute(call).get(0));
      String outcome =
          awaitUpkeep(client, session, rows) + (System.nanoTime() - killed) / 1_000_000_000 + " s";
      job.cancel();
      client.delete("t");
      count.accept(
          (jobManager ? "job" : "task")
              + " manager killed in maintenance: "
              + step.name().toLowerCase(Locale.ROOT),
          Optional.of(outcome).filter(text -> unfinished));
    }
  }

  /** No row may be wrong at the end, and little of what is dead may be left. */
  private String awaitUpkeep(PlainClient client, Session session, Map<Integer, Integer> rows) {
    String health =
        "SELECT unindexed_bytes = 0 AND last_compaction_at IS NOT NULL AND maintenance_error IS NULL AND uncompacted_bytes < size_bytes / 2"
            + " FROM sys.`tables` WHERE database_name = '"
            + client.scope()
            + "'";
    Wait.until(
        "the table to be compacted, expired and indexed",
        () -> {
          Wait.millis(1000);
          return client.retainedBytes("t") < 2L * KEYS * (PADDING.length() + 60)
              && session.execute(health).equals(List.of("true"));
        });
    require(client, rows, "after the upkeep");
    long sum =
        rows.entrySet().stream().mapToLong(row -> (long) row.getKey() * row.getValue()).sum();
    List<String> answer =
        session.execute("SELECT COUNT(*), SUM(CAST(k AS BIGINT) * v) FROM t WHERE k >= 0");
    if (!answer.equals(List.of(rows.size() + "," + sum))) {
      throw new IllegalStateException(
          "A query gives " + answer + ", and should give " + rows.size() + "," + sum);
    }
    return rows.size() + " rows right, and the work done after ";
  }

  private void write(PlainClient client, Map<Integer, Integer> rows, int first, int changes) {
    List<String> events = new ArrayList<>();
    for (int version = first; version < first + changes; version++) {
      int key = random.nextInt(KEYS);
      boolean deleted = random.nextInt(7) == 0;
      events.add(
          String.format(
              Locale.ROOT,
              "{\"k\":%d,\"v\":%d,\"pad\":\"%s\",\"__deleted\":%s}",
              key,
              version,
              PADDING,
              deleted));
      if (deleted) {
        rows.remove(key);
      } else {
        rows.put(key, version);
      }
    }
    client.write("t", events, event -> event.substring("{\"k\":".length(), event.indexOf(',')));
  }

  /** With a plain client, from the stream's head. No key may ever go back to an older row. */
  private void require(PlainClient client, Map<Integer, Integer> expected, String when) {
    Map<Integer, Integer> found = new HashMap<>();
    Map<Integer, Integer> newest = new HashMap<>();
    for (String text : eventsOf(client)) {
      Matcher event = EVENT.matcher(text);
      if (!event.matches()) {
        throw new IllegalStateException("The stream has the event " + text + " " + when);
      }
      int key = Integer.parseInt(event.group(1));
      int version = Integer.parseInt(event.group(2));
      if (newest.merge(key, version, Math::max) != version) {
        throw new IllegalStateException(text + " follows a newer event " + when);
      }
      found.compute(key, (same, old) -> event.group(3).equals("true") ? null : version);
    }
    if (!found.equals(expected)) {
      throw new IllegalStateException(
          "The stream gives "
              + found.size()
              + " rows "
              + when
              + ", which are not the "
              + expected.size()
              + " that were written");
    }
  }

  /** Reads again if an expiry has moved the head meanwhile. */
  private List<String> eventsOf(PlainClient client) {
    while (true) {
      String head = client.headCut("t");
      List<String> events = new ArrayList<>();
      try {
        rig.format.forEachRow(client, "t", row -> events.add(new String(row, UTF_8)));
      } catch (RuntimeException e) {
        if (client.headCut("t").equals(head)) {
          throw e;
        }
      }
      if (client.headCut("t").equals(head)) {
        return events;
      }
    }
  }
}
