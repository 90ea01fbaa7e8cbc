package dev.flinkpravega.flink;

import java.lang.reflect.Field;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.JobInfo;
import org.apache.flink.api.common.JobInfoImpl;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.runtime.checkpoint.CheckpointCoordinator;
import org.apache.flink.runtime.executiongraph.ExecutionGraph;
import org.apache.flink.runtime.executiongraph.JobStatusListener;
import org.apache.flink.runtime.operators.coordination.OperatorCoordinator;
import org.apache.flink.runtime.source.coordinator.SourceCoordinatorContext;

/**
 * Reaches the job that an enumerator runs in, which Flink's API does not expose. Each method throws
 * if the Flink internals that it needs have moved. Tests cover them on each version of Flink.
 */
@Internal
public final class HostJob {
  private HostJob() {}

  /** The job's id and name. */
  public static JobInfo info(SplitEnumeratorContext<?> context) {
    Map<String, String> scope = context.metricGroup().getAllVariables();
    return new JobInfoImpl(
        JobID.fromHexString(Objects.requireNonNull(scope.get("<job_id>"))),
        Objects.requireNonNull(scope.get("<job_name>")));
  }

  /**
   * Returns the one instance of this type that all enumerators of the job share. A source nested in
   * another, such as a hybrid source, starts at a different time and gets a new instance.
   */
  public static <T> T shared(SplitEnumeratorContext<?> context, Class<T> type, Supplier<T> create) {
    if (!context.getClass().getName().startsWith("org.apache.flink.runtime.")) {
      return create.get();
    }
    try {
      return type.cast(
          coordinatorOf(context)
              .getCoordinatorStore()
              .compute(type, (same, known) -> known == null ? create.get() : known));
    } catch (ReflectiveOperationException e) {
      throw FlinkInternals.unsupported("the coordinator store that a job's sources share", e);
    }
  }

  /**
   * In a job with checkpoints, runs the action once every task has finished, as at the end of the
   * input or a stop with a savepoint. It runs on the job manager's main thread before any client
   * learns of the end, so it must be short.
   */
  public static void beforeFinish(SplitEnumeratorContext<?> context, Runnable action) {
    try {
      listenForFinish(context, action);
    } catch (ReflectiveOperationException e) {
      throw FlinkInternals.unsupported("how a job ends", e);
    }
  }

  @SuppressWarnings("unchecked") // Flink's list holds such listeners.
  private static void listenForFinish(SplitEnumeratorContext<?> context, Runnable action)
      throws ReflectiveOperationException {
    CheckpointCoordinator checkpoints = coordinatorOf(context).getCheckpointCoordinator();
    if (checkpoints == null) {
      return;
    }
    Object calculator = read(checkpoints, "checkpointPlanCalculator");
    ExecutionGraph graph = (ExecutionGraph) read(read(calculator, "context"), "executionGraph");
    List<JobStatusListener> listeners = (List<JobStatusListener>) read(graph, "jobStatusListeners");
    JobStatusListener listener =
        (job, status, time) -> {
          if (status == JobStatus.FINISHED) {
            action.run();
          }
        };
    // Runs before the job master's own listener, which publishes the result from another thread.
    graph.getJobMasterMainThreadExecutor().execute(() -> listeners.add(0, listener));
  }

  /**
   * Returns the coordinator's context, unwrapping any context that an outer source has put around
   * Flink's.
   */
  private static OperatorCoordinator.Context coordinatorOf(Object context)
      throws ReflectiveOperationException {
    if (context instanceof SourceCoordinatorContext) {
      return (OperatorCoordinator.Context) read(context, "operatorCoordinatorContext");
    }
    for (Field field : context.getClass().getDeclaredFields()) {
      if (SplitEnumeratorContext.class.isAssignableFrom(field.getType())) {
        return coordinatorOf(read(context, field.getName()));
      }
    }
    throw new NoSuchFieldException("Flink's context in " + context.getClass().getName());
  }

  private static Object read(Object owner, String name) throws ReflectiveOperationException {
    Field field = owner.getClass().getDeclaredField(name);
    field.setAccessible(true);
    return field.get(owner);
  }
}
