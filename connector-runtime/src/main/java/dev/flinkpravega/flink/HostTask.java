package dev.flinkpravega.flink;

import java.lang.reflect.Field;
import java.time.Duration;
import java.util.Optional;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.ExecutionConfig;
import org.apache.flink.api.common.eventtime.NoWatermarksGenerator;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.metrics.groups.UnregisteredMetricsGroup;
import org.apache.flink.runtime.execution.Environment;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.apache.flink.runtime.jobgraph.JobType;
import org.apache.flink.runtime.jobmanager.HighAvailabilityMode;
import org.apache.flink.streaming.api.operators.SourceOperator;
import org.apache.flink.streaming.runtime.tasks.SourceOperatorStreamTask;
import org.apache.flink.util.clock.SystemClock;

/**
 * The task that a reader runs in. Flink's API tells a source nothing about its job, so this class,
 * and no other, accesses Flink's source operator. Tests cover it on each version of Flink.
 */
@Internal
public final class HostTask {
  private final SourceOperator<?, ?> operator;

  private final boolean nested;

  private HostTask(SourceOperator<?, ?> operator) {
    this.operator = operator;
    nested = operator.getSourceReader() != null;
  }

  /**
   * Must be called while the reader is created. Throws if the context does not lead to the task.
   */
  public static HostTask of(SourceReaderContext context) throws IllegalAccessException {
    // The context is an inner class of the operator.
    for (Field field : context.getClass().getDeclaredFields()) {
      if (field.getType() == SourceOperator.class) {
        field.setAccessible(true);
        return new HostTask((SourceOperator<?, ?>) field.get(context));
      }
    }
    throw new SuppressRestartsException(
        new IllegalStateException(
            "The Pravega source cannot find its task from a "
                + context.getClass().getName()
                + " in Flink "
                + FlinkRelease.running()
                + ", so it cannot tell how its job takes checkpoints. A source that wraps it must pass on Flink's own SourceReaderContext. If none does, use a version of Flink that this release of the connector supports."));
  }

  /**
   * Whether the reader is created by another source's reader, such as that of a {@code
   * HybridSource}.
   */
  public boolean isNested() {
    return nested;
  }

  public boolean isBatch() {
    return environment().getJobType() == JobType.BATCH;
  }

  public JobTraits job() {
    Configuration job = environment().getJobConfiguration();
    Duration interval =
        job.getOptional(CheckpointingOptions.CHECKPOINTING_INTERVAL).orElse(Duration.ZERO);
    return new JobTraits(
        !isBatch() && interval.toMillis() > 0,
        job.get(CheckpointingOptions.ENABLE_UNALIGNED),
        environment().getTaskInfo().getAttemptNumber() > 0,
        HighAvailabilityMode.isHighAvailabilityModeActivated(
            environment().getTaskManagerInfo().getConfiguration()));
  }

  public ExecutionConfig executionConfig() {
    return operator.getExecutionConfig();
  }

  /**
   * Removes from Flink's operator the strategy that was passed to {@code fromSource}, if it
   * generates watermarks, and returns it. Flink would run it separately in each subtask, so a
   * segment's rows would be late after the segment moves.
   */
  @SuppressWarnings("unchecked") // The operator's records are the source's.
  public <T> Optional<WatermarkStrategy<T>> takeWatermarkStrategy()
      throws ReflectiveOperationException {
    Field field = SourceOperator.class.getDeclaredField("watermarkStrategy");
    field.setAccessible(true);
    WatermarkStrategy<T> strategy = (WatermarkStrategy<T>) field.get(operator);
    if (isBatch()
        || WatermarkGenerators.create(
                strategy, new UnregisteredMetricsGroup(), SystemClock.getInstance())
            instanceof NoWatermarksGenerator) {
      return Optional.empty();
    }
    field.set(operator, WatermarkStrategy.noWatermarks());
    return Optional.of(strategy);
  }

  /** Lets the task take ordinary checkpoints, without waiting for a marker from its reader. */
  public void stopWaitingForMarkers() {
    try {
      Field field = SourceOperatorStreamTask.class.getDeclaredField("externallyInducedSourceInput");
      field.setAccessible(true);
      field.set(operator.getContainingTask(), null);
    } catch (ReflectiveOperationException e) {
      throw FlinkInternals.unsupported("how a task waits for a reader group", e);
    }
  }

  /** Whether every operator after the source, and so every sink, is chained into this task. */
  public boolean holdsTheSinks() {
    return environment().getAllWriters().length == 0;
  }

  /**
   * Whether rows go on to another task without a shuffle. A sink there gets a key's rows in
   * whichever of its subtasks matches the one that reads the key.
   */
  public boolean feedsATaskWithoutShuffle() {
    return operator
        .getContainingTask()
        .getConfiguration()
        .getVertexNonChainedOutputs(operator.getUserCodeClassloader())
        .stream()
        .anyMatch(output -> output.getPartitioner().isPointwise());
  }

  private Environment environment() {
    return operator.getContainingTask().getEnvironment();
  }
}
