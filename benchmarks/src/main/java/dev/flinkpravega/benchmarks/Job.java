package dev.flinkpravega.benchmarks;

import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.apache.flink.api.common.JobID;
import org.apache.flink.runtime.checkpoint.CheckpointStatsSnapshot;
import org.apache.flink.runtime.executiongraph.AccessExecutionVertex;
import org.apache.flink.runtime.jobmaster.JobResult;
import org.apache.flink.runtime.minicluster.MiniCluster;

/** A running job. Closing cancels it and waits for its end, so that jobs never overlap. */
final class Job implements AutoCloseable {
  static final Duration DEADLINE = Duration.ofSeconds(45);

  private final MiniCluster flink;
  private final JobID id;
  private final CompletableFuture<JobResult> result;

  private Duration patience = DEADLINE;

  Job(MiniCluster flink, JobID id) {
    this.flink = flink;
    this.id = id;
    result = flink.requestJobResult(id);
  }

  /** Adds the time that so many rows take at a poor rate. */
  Job allowFor(int rows) {
    return allow(DEADLINE.plusMillis(rows / 100));
  }

  Job allow(Duration time) {
    patience = time;
    return this;
  }

  /** Ask before the job ends. */
  CompletableFuture<Long> endNanos() {
    return result.thenApply(ended -> System.nanoTime());
  }

  /** What the tasks of a job that has ended have read. */
  long bytesRead() {
    long bytes = 0;
    for (AccessExecutionVertex task :
        within(flink.getArchivedExecutionGraph(id)).getAllExecutionVertices()) {
      bytes += task.getCurrentExecutionAttempt().getIOMetrics().getNumBytesIn();
    }
    return bytes;
  }

  /** Returns within about a millisecond of the condition becoming true. */
  void await(String what, BooleanSupplier condition) {
    await(what, 1, condition);
  }

  private void await(String what, long pauseMillis, BooleanSupplier condition) {
    long deadline = System.nanoTime() + patience.toNanos();
    for (boolean ended = false; !condition.getAsBoolean(); ) {
      if (ended || System.nanoTime() - deadline > 0) {
        throw new IllegalStateException(
            "Gave up waiting for " + what + ".",
            ended ? result.join().getSerializedThrowable().orElse(null) : null);
      }
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(pauseMillis));
      ended = result.isDone();
    }
  }

  void awaitSuccess() {
    await("the job's end", () -> result.isDone() && result.join().isSuccess());
  }

  /** Returns the id of the latest completed checkpoint, once there is one. */
  long awaitCheckpoint() {
    await(
        "a checkpoint",
        50,
        () ->
            checkpoints()
                .filter(c -> c.getCounts().getNumberOfCompletedCheckpoints() > 0)
                .isPresent());
    return Objects.requireNonNull(
            checkpoints().orElseThrow().getHistory().getLatestCompletedCheckpoint())
        .getCheckpointId();
  }

  /** From trigger to last acknowledgement, for each later checkpoint. */
  Sample checkpointMillisAfter(long checkpointId) {
    return new Sample(
        checkpoints().orElseThrow().getHistory().getCheckpoints().stream()
            .filter(c -> c.getCheckpointId() > checkpointId && !c.getStatus().isInProgress())
            .mapToDouble(
                c -> {
                  if (c.getStatus().isFailed()) {
                    throw new IllegalStateException(
                        "Checkpoint " + c.getCheckpointId() + " failed.");
                  }
                  return (double) c.getEndToEndDuration();
                })
            .toArray());
  }

  private Optional<CheckpointStatsSnapshot> checkpoints() {
    return Optional.ofNullable(
        within(flink.getArchivedExecutionGraph(id)).getCheckpointStatsSnapshot());
  }

  /** For a caller that is about to block on the job's results. */
  void cancelAtDeadline() {
    CompletableFuture.delayedExecutor(patience.toSeconds(), TimeUnit.SECONDS).execute(this::close);
  }

  @Override
  public void close() {
    if (!result.isDone()) {
      // It fails if the job has just ended by itself.
      within(flink.cancelJob(id).handle((accepted, failure) -> true));
      within(result);
    }
  }

  private static <T> T within(CompletableFuture<T> future) {
    return future.orTimeout(DEADLINE.toSeconds(), TimeUnit.SECONDS).join();
  }
}
