package dev.flinkpravega.sql.work;

import com.google.common.base.Throwables;
import dev.flinkpravega.client.Causes;
import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.PravegaException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.configuration.RestartStrategyOptions;
import org.apache.flink.configuration.StateRecoveryOptions;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.slf4j.LoggerFactory;

/** Runs a task as a Flink job, on the cluster of the session that called a procedure. */
@Internal
public final class WorkJob {
  /**
   * Prefixes of the options that a session may have set for its next query. This job ignores them.
   */
  private static final List<String> OF_QUERIES =
      List.of(
          "execution.state-recovery.",
          "execution.savepoint.",
          "execution.checkpointing.interval",
          "restart-strategy",
          "pipeline.name",
          "$internal.pipeline.job-id");

  private static final long SMALL_BYTES = 4 << 20;
  private static final int PACKING = 8;
  private static final Duration STATUS_WAIT = Duration.ofMinutes(1);
  private static final Duration CANCEL_WAIT = Duration.ofSeconds(3);

  private final String name;
  private final JobClient client;

  private WorkJob(String name, JobClient client) {
    this.name = name;
    this.client = client;
  }

  /** Whether reading these bytes takes longer than starting a job. Arrow rows are much denser. */
  public static boolean isWorthIt(long bytes, boolean packed) {
    return bytes > (packed ? SMALL_BYTES / PACKING : SMALL_BYTES);
  }

  /** Runs a job to its end, with at most that parallelism. An interrupt cancels it. */
  public static void run(
      Configuration session, String name, ConnectionSettings server, Task task, int parallelism)
      throws Exception {
    submit(session, name, new WorkSource(server, task), parallelism, "none").await();
  }

  /** Starts a job that Flink restarts after every failure. */
  public static WorkJob start(
      Configuration session, String name, ConnectionSettings server, Task task) throws Exception {
    return submit(
        session, name, new WorkSource(server, task), Integer.MAX_VALUE, "exponential-delay");
  }

  private static WorkJob submit(
      Configuration session, String name, WorkSource source, int parallelism, String restarts)
      throws Exception {
    Map<String, String> options = new HashMap<>(session.toMap());
    options.keySet().removeIf(key -> OF_QUERIES.stream().anyMatch(key::startsWith));
    Configuration config = Configuration.fromMap(options);
    config.set(ExecutionOptions.RUNTIME_MODE, RuntimeExecutionMode.STREAMING);
    config.set(RestartStrategyOptions.RESTART_STRATEGY, restarts);
    // A program that was started from a savepoint passes that savepoint to all of its jobs.
    config.set(StateRecoveryOptions.SAVEPOINT_IGNORE_UNCLAIMED_STATE, true);

    StreamExecutionEnvironment environment =
        StreamExecutionEnvironment.getExecutionEnvironment(config);
    // Outside a gateway or bin/flink, the call above resets the execution target to local.
    environment.configure(config);
    int subtasks = Math.max(1, Math.min(parallelism, config.get(CoreOptions.DEFAULT_PARALLELISM)));
    environment
        .setParallelism(subtasks)
        .fromSource(source, WatermarkStrategy.noWatermarks(), name, Types.BOOLEAN)
        .uid("pravega-work")
        .sinkTo(new DiscardingSink<>())
        .name("none")
        .uid("pravega-work-end");
    return new WorkJob(name, environment.executeAsync(name));
  }

  public String id() {
    return client.getJobID().toString();
  }

  /** Throws the job's failure, if it has ended with one. */
  public void checkFailure() throws Exception {
    if (client
        .getJobStatus()
        .get(STATUS_WAIT.toMillis(), TimeUnit.MILLISECONDS)
        .isGloballyTerminalState()) {
      await();
    }
  }

  /**
   * Waits for the job's result. It needs no timeout, because the job's own waits have deadlines.
   */
  private void await() throws InterruptedException {
    try {
      client.getJobExecutionResult().get();
    } catch (InterruptedException e) {
      cancel();
      throw e;
    } catch (ExecutionException e) {
      // The SQL client shows the innermost cause alone.
      PravegaException plain =
          new PravegaException(
              Causes.find(e, PravegaException.class)
                  .map(Causes::text)
                  .orElseGet(
                      () ->
                          String.format(
                              "Job '%s' (%s) did not finish, and the table has the rows that it had. %s",
                              name, id(), Causes.text(Throwables.getRootCause(e)))));
      plain.addSuppressed(e);
      throw plain;
    }
  }

  /** Cancels the job. It waits only briefly, because the gateway gives a statement 5 s to end. */
  public void cancel() throws InterruptedException {
    try {
      client.cancel().get(CANCEL_WAIT.toMillis(), TimeUnit.MILLISECONDS);
    } catch (ExecutionException | TimeoutException | IllegalStateException e) {
      LoggerFactory.getLogger(WorkJob.class).warn("Could not cancel job '{}' ({}).", name, id(), e);
    }
  }
}
