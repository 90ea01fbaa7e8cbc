package dev.flinkpravega.faults;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.flinkpravega.local.ChildProcess;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.localflink.Job;
import dev.flinkpravega.localflink.Session;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Copies a round's sealed input with batch statements, each under a fault. A table must then hold
 * exactly its old rows or exactly its new ones, and the new ones once the statement has run again.
 */
final class BatchStatements {
  private static final String OLD_ROW = "{\"k\":-1,\"n\":-1}";
  private static final String OPTIONS =
      " WITH ('stream.segments' = '3', 'sink.routing-key.field.name' = 'k', 'sink.parallelism' = '3')";
  private static final Pattern STREAM = Pattern.compile("'(?:[\\w.-]+\\.)?stream' = '([^']+)'");

  /** Pravega shows a transaction's segments one after the other. */
  private static final Duration COMMIT_WAIT = Duration.ofSeconds(10);

  private final Rig rig;
  private final PlainClient client;
  private final int[] written;
  private int tables;

  /** The rows that the latest check found in events of columns. */
  private long packed;

  BatchStatements(Rig rig, PlainClient client, int[] written) {
    this.rig = rig;
    this.client = client;
    this.written = written.clone();
  }

  /** Returns the evidence that the fault took effect, if there is any. */
  Optional<String> run(BatchFault fault) {
    String table = "batch" + ++tables;
    rig.awaitIdle();
    boolean keyed =
        fault.statement == BatchFault.Statement.UPDATE
            || fault.statement == BatchFault.Statement.DELETE;
    try (Session session = open(fault.blow == BatchFault.Blow.TASK_MANAGER_KILLED)) {
      if (keyed) {
        session.execute(
            "CREATE TABLE "
                + table
                + " (k INT, n INT, v INT, PRIMARY KEY (k, n) NOT ENFORCED)"
                + OPTIONS);
        session
            .submit("INSERT INTO " + table + " SELECT k, n, 0 FROM origin")
            .awaitStatus("FINISHED", Wait.PATIENCE);
      } else {
        session.execute("CREATE TABLE " + table + " (k INT, n INT)" + OPTIONS);
        client.write(streamOf(session, table), OLD_ROW);
      }
      String statement = String.format(textOf(fault.statement), table);
      List<String> before = summary(session, table);

      Job job = session.submit(statement);
      boolean struck = strike(job, fault);
      boolean finished =
          fault.blow != BatchFault.Blow.JOB_MANAGER_KILLED && job.status().equals("FINISHED");
      if (!finished && fault.blow == BatchFault.Blow.TASK_MANAGER_KILLED) {
        throw new IllegalStateException("The job did not recover:\n" + job.exceptions());
      }
      rig.awaitIdle();
      boolean untouched = !finished && summary(session, table).equals(before);
      if (untouched) {
        session.submit(statement).awaitStatus("FINISHED", Wait.PATIENCE);
      }
      if (keyed) {
        checkChanged(session, table, fault.statement == BatchFault.Statement.DELETE);
      } else {
        checkWhole(session, table, fault.statement == BatchFault.Statement.INSERT ? 1 : 0);
      }
      rig.format.requirePacked(streamOf(session, table), packed);
      session.execute("DROP TABLE " + table);
      String outcome =
          finished ? "the job finished" : untouched ? "old rows, then run again" : "new rows";
      return Optional.of((fault.atCommit ? "committing; " : "writing; ") + outcome)
          .filter(text -> struck);
    }
  }

  private static String textOf(BatchFault.Statement statement) {
    switch (statement) {
      case INSERT:
        return "INSERT INTO %s SELECT k, n FROM origin";
      case REPLACE:
        return "REPLACE TABLE %s" + OPTIONS + " AS SELECT k, n FROM origin";
      case OVERWRITE:
        return "INSERT OVERWRITE %s SELECT k, n FROM origin";
      case UPDATE:
        return "UPDATE %s SET v = v + 1 WHERE MOD(n, 2) = 0";
      default:
        return "DELETE FROM %s WHERE MOD(n, 2) = 0";
    }
  }

  /**
   * Where the table's stream begins and ends, after a read. A read finishes an overwrite that was
   * cut off after its commit.
   */
  private static List<String> summary(Session session, String table) {
    session.execute("SELECT k FROM " + table + " WHERE k < 0");
    String stream = streamOf(session, table);
    return session.execute(
        "CALL sys.describe_stream('"
            + session.execute("SHOW CURRENT DATABASE").get(0)
            + "/"
            + stream
            + "')");
  }

  /** Each row is there as it was loaded, and each even one is followed by its one change. */
  private void checkChanged(Session session, String table, boolean deleted) {
    List<String> wrong = new ArrayList<>();
    Wait.atMost(
        COMMIT_WAIT,
        () -> {
          ChangeHistory history = new ChangeHistory(written, deleted);
          packed = rig.format.forEachRow(client, streamOf(session, table), history::add);
          wrong.clear();
          wrong.addAll(history.violations());
          return wrong.isEmpty();
        });
    refuseIfWrong(table, wrong);
  }

  private boolean strike(Job job, BatchFault fault) {
    String task = fault.atCommit ? "Committer" : "Writer";
    List<ChildProcess> hosts = new ArrayList<>();
    Wait.closely(
        Wait.PATIENCE,
        () -> job.hasEnded() || (rig.runs(job, task) && hosts.addAll(rig.hostsOf(job))));
    Wait.millis(fault.delayMillis);
    boolean running = !job.hasEnded();
    if (fault.blow == BatchFault.Blow.JOB_MANAGER_KILLED) {
      rig.flink.restartJobManager();
      // Under high availability, the next leader runs the job again.
      Wait.until("recovered jobs to end", () -> rig.flink.jobs().stream().allMatch(Job::hasEnded));
      return running;
    }
    if (running) {
      hosts.get(fault.choice % hosts.size()).close();
    }
    Wait.until("the batch job to end", job::hasEnded);
    return running && !job.exceptions().isEmpty();
  }

  private void checkWhole(Session session, String table, int oldRows) {
    List<String> wrong = new ArrayList<>();
    Wait.atMost(
        COMMIT_WAIT,
        () -> {
          History history = new History(written);
          AtomicInteger old = new AtomicInteger();
          byte[] oldRow = OLD_ROW.getBytes(UTF_8);
          packed =
              rig.format.forEachRow(
                  client,
                  streamOf(session, table),
                  event -> {
                    if (Arrays.equals(event, oldRow)) {
                      old.incrementAndGet();
                    } else {
                      history.add(event);
                    }
                  });
          wrong.clear();
          wrong.addAll(history.violations());
          if (old.get() != oldRows) {
            wrong.add("it has " + old + " old rows");
          }
          return wrong.isEmpty();
        });
    refuseIfWrong(table, wrong);
  }

  private static void refuseIfWrong(String table, List<String> wrong) {
    if (!wrong.isEmpty()) {
      throw new IllegalStateException(
          "Table " + table + " is wrong: " + String.join("\n  ", wrong));
    }
  }

  private static String streamOf(Session session, String table) {
    String definition = session.execute("SHOW CREATE TABLE " + table).get(0);
    Matcher stream = STREAM.matcher(definition);
    if (!stream.find()) {
      throw new IllegalStateException("The table names no stream: " + definition);
    }
    return stream.group(1);
  }

  private Session open(boolean restarts) {
    Session session =
        rig.gateway.openSession(
            Map.of(
                "execution.runtime-mode", "batch",
                "table.rtas-ctas.atomicity-enabled", "true",
                "restart-strategy.type", restarts ? "fixed-delay" : "none",
                "restart-strategy.fixed-delay.attempts", "100",
                "restart-strategy.fixed-delay.delay", "200 ms"));
    session.execute(
        String.format(
            "CREATE CATALOG c WITH ('type' = 'pravega', 'controller-uri' = '%s', 'default-database' = '%s', %s)",
            client.controllerUri(), client.scope(), rig.format.asDefault()));
    session.execute("USE CATALOG c");
    session.execute(
        "CREATE TABLE IF NOT EXISTS origin (k INT, n INT) WITH ('stream' = '"
            + CopyJob.INPUT
            + "')");
    return session;
  }
}
