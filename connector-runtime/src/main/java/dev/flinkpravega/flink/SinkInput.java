package dev.flinkpravega.flink;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.operators.InputFormatOperatorFactory;
import org.apache.flink.streaming.api.transformations.LegacySourceTransformation;
import org.apache.flink.streaming.api.transformations.PartitionTransformation;
import org.apache.flink.streaming.api.transformations.SinkTransformation;
import org.apache.flink.streaming.api.transformations.UnionTransformation;
import org.apache.flink.streaming.api.transformations.WithBoundedness;

/** The part of a job that leads to a sink, as Flink is about to translate it. */
@Internal
public final class SinkInput<T> {
  private final DataStream<T> rows;
  private final StreamExecutionEnvironment environment;
  private final int defaultParallelism;

  public SinkInput(DataStream<T> rows, int defaultParallelism) {
    this.rows = rows;
    this.defaultParallelism = defaultParallelism;
    environment = rows.getExecutionEnvironment();
  }

  public boolean isEndless() {
    return rows.getTransformation().getTransitivePredecessors().stream()
        .anyMatch(SinkInput::isEndless);
  }

  public boolean isBatch(ReadableConfig job) {
    RuntimeExecutionMode mode = job.get(ExecutionOptions.RUNTIME_MODE);
    return mode == RuntimeExecutionMode.BATCH
        || (mode == RuntimeExecutionMode.AUTOMATIC
            && environment.getTransformations().stream()
                .flatMap(step -> step.getTransitivePredecessors().stream())
                .noneMatch(SinkInput::isUnbounded));
  }

  /**
   * Refuses an exchange without a partitioner. Flink 1.20.1 and 2.0.0 throw a NullPointerException
   * if one precedes a committing sink.
   */
  public void requireTranslatable() {
    if (FlinkRelease.running().mayBeOneOf("1.20.1", "2.0.0")
        && rows.getTransformation().getTransitivePredecessors().stream()
            .flatMap(step -> step.getInputs().stream())
            .anyMatch(
                step ->
                    step instanceof PartitionTransformation
                        && ((PartitionTransformation<?>) step).getPartitioner() == null)) {
      throw new IllegalArgumentException(
          "Flink "
              + FlinkRelease.running()
              + " cannot write the result of a batch query that uses one scan on both sides of a join. Set 'table.optimizer.reuse-sub-plan-enabled' to 'false', or use a Flink other than 1.20.1 and 2.0.0.");
    }
  }

  /** The other inputs of the job that are written to this very sink. */
  @SuppressWarnings("unchecked") // The inputs of this sink have its type.
  public List<DataStream<T>> othersOf(Sink<T> sink) {
    return usesOf(sink).stream()
        .filter(use -> !use.getInputs().contains(rows.getTransformation()))
        .map(use -> (DataStream<T>) use.getInputStream())
        .collect(Collectors.toList());
  }

  private List<SinkTransformation<?, ?>> usesOf(Sink<T> sink) {
    List<SinkTransformation<?, ?>> uses = new ArrayList<>();
    for (Transformation<?> step : environment.getTransformations()) {
      if (step instanceof SinkTransformation
          && sink.equals(((SinkTransformation<?, ?>) step).getSink())) {
        uses.add((SinkTransformation<?, ?>) step);
      }
    }
    return uses;
  }

  /**
   * Returns the sink's input, arranged so that each key's rows stay in order. It is partitioned by
   * key if Flink would otherwise distribute it round-robin, or if the sink's parallelism is unknown
   * because another sink wraps it.
   */
  public DataStream<T> inKeyOrder(Sink<T> sink, KeySelector<T, String> key) {
    Transformation<?> input = rows.getTransformation();
    boolean inOrder =
        usesOf(sink).stream()
            .filter(use -> use.getInputs().contains(input))
            .reduce((earlier, later) -> later)
            .filter(use -> use.getParallelism() == 1 || runsAt(input, use.getParallelism()))
            .isPresent();
    if (inOrder || input instanceof PartitionTransformation) {
      return rows;
    }
    PartitionTransformation<T> byKey =
        (PartitionTransformation<T>) rows.keyBy(key, Types.STRING).getTransformation();
    // A key moves between source subtasks at a barrier, which must not overtake the key's rows.
    byKey.getPartitioner().disableUnalignedCheckpoints();
    // Only the partitioning is wanted. On a KeyedStream, batch mode would sort the rows.
    return new DataStream<>(environment, byKey);
  }

  /**
   * Whether the step has this parallelism, so that Flink connects subtasks one to one instead of
   * round-robin.
   */
  private boolean runsAt(Transformation<?> step, int parallelism) {
    if (step instanceof UnionTransformation) {
      return step.getInputs().stream().allMatch(input -> runsAt(input, parallelism));
    }
    return step instanceof PartitionTransformation
        || actual(step.getParallelism()) == actual(parallelism);
  }

  private int actual(int parallelism) {
    return parallelism > 0 ? parallelism : defaultParallelism;
  }

  private static boolean isEndless(Transformation<?> step) {
    // VALUES is an input format, which always ends but is not marked so in streaming mode.
    boolean inputFormat =
        step instanceof LegacySourceTransformation
            && ((LegacySourceTransformation<?>) step).getOperatorFactory()
                instanceof InputFormatOperatorFactory;
    return !inputFormat && isUnbounded(step);
  }

  private static boolean isUnbounded(Transformation<?> step) {
    return step instanceof WithBoundedness
        && ((WithBoundedness) step).getBoundedness() != Boundedness.BOUNDED;
  }
}
