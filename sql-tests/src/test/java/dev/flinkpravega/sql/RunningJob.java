package dev.flinkpravega.sql;

import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.checkpoint.CheckpointStatsSnapshot;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.executiongraph.AccessExecutionGraph;
import org.apache.flink.runtime.executiongraph.AccessExecutionVertex;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.types.Row;

/** A job that a test has started. Every wait ends early, with the cause, if the job fails. */
public final class RunningJob {
  private static final Duration PATIENCE = Duration.ofMinutes(2);

  private final MiniCluster cluster;
  private final TableResult result;
  private final JobID id;
  private Iterator<Row> rows;

  RunningJob(MiniCluster cluster, JobID id, TableResult result) {
    this.cluster = cluster;
    this.result = result;
    this.id = id;
  }

  /** A query's next rows, each as in {@code +I[1, a]}. */
  public List<String> take(int count) {
    return takeUntil(taken -> taken.size() == count);
  }

  /** A query's next rows, up to the one that makes the condition true. */
  public List<String> takeUntil(Predicate<List<String>> enough) {
    if (rows == null) {
      rows = result.collect();
    }
    List<String> taken = new ArrayList<>();
    while (!enough.test(taken)) {
      if (!rows.hasNext()) {
        throw new AssertionError("The query ended after these rows: " + taken);
      }
      taken.add(rows.next().toString());
    }
    return taken;
  }

  /** All rows of a query that ends. */
  public List<String> all() {
    List<String> all = new ArrayList<>();
    result.collect().forEachRemaining(row -> all.add(row.toString()));
    return all;
  }

  public JobID id() {
    return id;
  }

  /** Over all subtasks of the job's sources. */
  public long bytesSkipped() {
    return JobMetrics.counts(id, "numBytesSkipped").stream().mapToLong(Long::longValue).sum();
  }

  public void awaitThat(String what, Callable<Boolean> condition) {
    await(what)
        .atMost(PATIENCE)
        .pollInSameThread()
        .pollInterval(Duration.ofMillis(50))
        .until(
            () -> {
              if (cluster.getJobStatus(id).get() == JobStatus.FAILED) {
                awaitEnd();
              }
              return condition.call();
            });
  }

  /** Waits until every task runs. */
  public RunningJob awaitRunning() {
    awaitThat(
        "all tasks run",
        () -> {
          AccessExecutionGraph graph = graph();
          boolean running = graph.getState() == JobStatus.RUNNING;
          for (AccessExecutionVertex task : graph.getAllExecutionVertices()) {
            running &=
                task.getExecutionState() == ExecutionState.RUNNING
                    || task.getExecutionState() == ExecutionState.FINISHED;
          }
          return running;
        });
    return this;
  }

  /** Waits for a checkpoint that began after this call. */
  public RunningJob awaitCheckpoint() throws Exception {
    long before = awaitRunning().completedCheckpoints();
    awaitThat("a checkpoint completes", () -> completedCheckpoints() >= before + 2);
    return this;
  }

  /** Throws the job's failure, if that is how it ends. */
  public void awaitEnd() throws Exception {
    cluster
        .requestJobResult(id)
        .get(PATIENCE.toSeconds(), TimeUnit.SECONDS)
        .toJobExecutionResult(getClass().getClassLoader());
  }

  /** Returns the savepoint's path. */
  public String stopWithSavepoint() throws Exception {
    return stopWithSavepoint(SqlSession.newDirectory());
  }

  /** As {@link #stopWithSavepoint()}, into this directory. */
  public String stopWithSavepoint(String directory) throws Exception {
    awaitRunning();
    return cluster
        .stopWithSavepoint(id, directory, false, SavepointFormatType.CANONICAL)
        .get(PATIENCE.toSeconds(), TimeUnit.SECONDS);
  }

  /** Returns the savepoint's path; the job goes on. */
  public String savepoint() throws Exception {
    awaitRunning();
    return cluster
        .triggerSavepoint(id, SqlSession.newDirectory(), false, SavepointFormatType.CANONICAL)
        .get(PATIENCE.toSeconds(), TimeUnit.SECONDS);
  }

  public void cancel() throws Exception {
    cluster.cancelJob(id).get();
    cluster.requestJobResult(id).get(PATIENCE.toSeconds(), TimeUnit.SECONDS);
  }

  public AccessExecutionGraph graph() throws ExecutionException, InterruptedException {
    return cluster.getExecutionGraph(id).get();
  }

  long completedCheckpoints() throws ExecutionException, InterruptedException {
    CheckpointStatsSnapshot stats = graph().getCheckpointStatsSnapshot();
    return stats == null ? 0 : stats.getCounts().getNumberOfCompletedCheckpoints();
  }
}
