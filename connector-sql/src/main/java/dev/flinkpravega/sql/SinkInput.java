package dev.flinkpravega.sql;

import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.operators.InputFormatOperatorFactory;
import org.apache.flink.streaming.api.transformations.LegacySourceTransformation;
import org.apache.flink.streaming.api.transformations.PartitionTransformation;
import org.apache.flink.streaming.api.transformations.UnionTransformation;
import org.apache.flink.streaming.api.transformations.WithBoundedness;
import org.apache.flink.table.data.RowData;

/** The part of a job that leads to a sink. */
final class SinkInput {
  private final DataStream<RowData> rows;

  SinkInput(DataStream<RowData> rows) {
    this.rows = rows;
  }

  boolean isUnbounded() {
    return rows.getTransformation().getTransitivePredecessors().stream()
        .anyMatch(SinkInput::isUnboundedSource);
  }

  /** The rows for a sink of this parallelism, such that those of one key stay in order. */
  DataStream<RowData> inOrderOf(RowKey key, int parallelism) {
    if (parallelism == 1 || runsAt(rows.getTransformation(), parallelism)) {
      return rows;
    }
    PartitionTransformation<RowData> byKey =
        (PartitionTransformation<RowData>) rows.keyBy(key).getTransformation();
    // A key passes between source subtasks at a barrier, which therefore must not overtake its
    // rows.
    byKey.getPartitioner().disableUnalignedCheckpoints();
    // Only the partitioning is wanted. On a KeyedStream, batch mode would sort the rows.
    return new DataStream<>(rows.getExecutionEnvironment(), byKey);
  }

  /** If so, Flink connects subtasks one to one. If not, it deals the rows out in turn. */
  private boolean runsAt(Transformation<?> step, int parallelism) {
    return step instanceof UnionTransformation
        ? step.getInputs().stream().allMatch(input -> runsAt(input, parallelism))
        : actual(step.getParallelism()) == actual(parallelism);
  }

  private int actual(int parallelism) {
    return parallelism > 0 ? parallelism : rows.getExecutionEnvironment().getParallelism();
  }

  private static boolean isUnboundedSource(Transformation<?> step) {
    // VALUES is an input format, which always ends but is not marked so in streaming mode.
    if (step instanceof LegacySourceTransformation
        && ((LegacySourceTransformation<?>) step).getOperatorFactory()
            instanceof InputFormatOperatorFactory) {
      return false;
    }
    return step instanceof WithBoundedness
        && ((WithBoundedness) step).getBoundedness() != Boundedness.BOUNDED;
  }
}
