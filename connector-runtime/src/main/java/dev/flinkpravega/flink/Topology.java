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

/** What Flink's public classes do not let one ask of, or do to, a job that is being built. */
@Internal
public final class Topology {
  private Topology() {}

  /**
   * A parallelism that is not {@code configured} is one that Flink's batch scheduler may change.
   */
  public static void setParallelism(DataStreamSink<?> sink, int parallelism, boolean configured) {
    sink.getTransformation().setParallelism(parallelism, configured);
  }

  /** Runs the operator at the parallelism of its input, whatever Flink makes of that. */
  public static <T> DataStream<T> following(DataStream<?> input, DataStream<T> operator) {
    operator.getTransformation().setParallelism(input.getParallelism(), false);
    return operator;
  }

  /** A stream without records that ends when the sink has. */
  public static <T> DataStream<T> after(DataStreamSink<T> sink, StreamExecutionEnvironment job) {
    return new DataStream<>(job, sink.getTransformation());
  }

  /** A stream without records, whose one subtask runs the action if the input ends by itself. */
  public static <T> DataStream<T> atEndOf(DataStream<T> input, String name, Action action) {
    return input.transform(name, input.getType(), new EndOfInput<T>(action)).setParallelism(1);
  }

  /** Sources of the older kind all count as endless in streaming mode, so they are not asked. */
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

  /** Work that travels with the job. */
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
