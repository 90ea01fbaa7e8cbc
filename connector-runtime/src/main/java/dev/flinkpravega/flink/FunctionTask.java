package dev.flinkpravega.flink;

import java.lang.reflect.Field;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.runtime.taskmanager.RuntimeEnvironment;
import org.apache.flink.runtime.taskmanager.Task;
import org.apache.flink.streaming.api.graph.StreamEdge;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.StreamingRuntimeContext;
import org.apache.flink.streaming.runtime.tasks.StreamTask;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds the task that a function runs in, which Flink's API does not expose. */
@Internal
public final class FunctionTask {
  private static final Logger LOG = LoggerFactory.getLogger(FunctionTask.class);

  private FunctionTask() {}

  /**
   * Whether the function gets its rows directly from a connector's custom partitioner. Returns
   * false if that cannot be determined.
   */
  @SuppressWarnings("ReferenceEquality")
  public static boolean followsCustomShuffle(RuntimeContext function) {
    try {
      StreamTask<?, ?> task = of(function);
      Object first = firstOperator(task);
      List<StreamEdge> inputs =
          task.getConfiguration().getInPhysicalEdges(function.getUserCodeClassLoader());
      return first instanceof AbstractStreamOperator
          && ((AbstractStreamOperator<?>) first).getRuntimeContext() == function
          && inputs.size() == 1
          && inputs.get(0).getPartitioner().toString().equals("CUSTOM");
    } catch (ReflectiveOperationException e) {
      LOG.warn(
          "Cannot find the task in this version of Flink, so the lookup copies its whole table.",
          e);
      return false;
    }
  }

  static StreamTask<?, ?> of(RuntimeContext function) throws ReflectiveOperationException {
    try {
      Object environment = field(StreamingRuntimeContext.class, "taskEnvironment").get(function);
      Object running = field(RuntimeEnvironment.class, "containingTask").get(environment);
      return (StreamTask<?, ?>) field(Task.class, "invokable").get(running);
    } catch (IllegalArgumentException | ClassCastException e) {
      throw new ReflectiveOperationException(e);
    }
  }

  static Object firstOperator(StreamTask<?, ?> task) throws ReflectiveOperationException {
    return field(StreamTask.class, "mainOperator").get(task);
  }

  static Field field(Class<?> type, String name) throws NoSuchFieldException {
    Field field = type.getDeclaredField(name);
    field.setAccessible(true);
    return field;
  }
}
