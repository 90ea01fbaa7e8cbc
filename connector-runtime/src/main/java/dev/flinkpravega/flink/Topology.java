package dev.flinkpravega.flink;

import java.io.Serializable;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamSink;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.transformations.SourceTransformation;
import org.apache.flink.streaming.api.transformations.WithBoundedness;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/** Inspects and changes a job that is being built, where Flink's public API cannot. */
@Internal
public final class Topology {
  private Topology() {}

  /**
   * Sets the sink's parallelism. Unless {@code configured}, Flink's batch scheduler may change it.
   */
  public static void setParallelism(DataStreamSink<?> sink, int parallelism, boolean configured) {
    sink.getTransformation().setParallelism(parallelism, configured);
  }

  /**
   * Gives the operator the parallelism of its input, and lets Flink's batch scheduler change it.
   */
  public static <T> DataStream<T> following(DataStream<?> input, DataStream<T> operator) {
    operator.getTransformation().setParallelism(input.getParallelism(), false);
    return operator;
  }

  /** Returns an empty stream that ends when the sink has finished. */
  public static <T> DataStream<T> after(DataStreamSink<T> sink, StreamExecutionEnvironment job) {
    return new DataStream<>(job, sink.getTransformation());
  }

  /**
   * Returns an empty stream whose single subtask runs the action when it reaches the end of input.
   */
  public static <T> DataStream<T> atEndOf(DataStream<T> input, String name, Action action) {
    return input.transform(name, input.getType(), new EndOfInput<T>(action)).setParallelism(1);
  }

  /**
   * Whether the rows come from an unbounded source. Legacy sources are ignored, because in
   * streaming mode they all claim to be unbounded.
   */
  public static boolean isSurelyEndless(DataStream<?> rows) {
    return rows.getTransformation().getTransitivePredecessors().stream()
        .filter(step -> step instanceof SourceTransformation)
        .anyMatch(source -> ((WithBoundedness) source).getBoundedness() != Boundedness.BOUNDED);
  }

  /** The sources that the rows come from, each once. */
  public static <S> List<S> sourcesOf(DataStream<?> rows, Class<S> type) {
    return rows.getTransformation().getTransitivePredecessors().stream()
        .filter(step -> step instanceof SourceTransformation)
        .map(step -> ((SourceTransformation<?, ?, ?>) step).getSource())
        .filter(type::isInstance)
        .map(type::cast)
        .distinct()
        .collect(Collectors.toList());
  }

  /** An action that is serialized with the job. */
  public interface Action extends Runnable, Serializable {}

  private static final class EndOfInput<T> extends AbstractStreamOperator<T>
      implements OneInputStreamOperator<T, T>, BoundedOneInput {
    private static final long serialVersionUID = 1L;

    private final Action action;

    EndOfInput(Action action) {
      this.action = action;
    }

    @Override
    public void processElement(StreamRecord<T> record) {}

    @Override
    public void endInput() {
      action.run();
    }
  }
}
