package dev.flinkpravega.flink;

import static dev.flinkpravega.flink.FunctionTask.field;

import java.io.IOException;
import java.lang.reflect.Field;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.api.connector.source.ExternallyInducedSourceReader;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.CheckpointingMode;
import org.apache.flink.runtime.checkpoint.CheckpointException;
import org.apache.flink.runtime.checkpoint.channel.ChannelStateWriter;
import org.apache.flink.runtime.metrics.TimerGauge;
import org.apache.flink.streaming.api.graph.StreamEdge;
import org.apache.flink.streaming.api.operators.SourceOperator;
import org.apache.flink.streaming.api.operators.async.AsyncWaitOperator;
import org.apache.flink.streaming.runtime.io.DataInputStatus;
import org.apache.flink.streaming.runtime.io.StreamInputProcessor;
import org.apache.flink.streaming.runtime.tasks.OperatorChain;
import org.apache.flink.streaming.runtime.tasks.SourceOperatorStreamTask;
import org.apache.flink.streaming.runtime.tasks.StreamOperatorWrapper;
import org.apache.flink.streaming.runtime.tasks.StreamTask;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Lets a function that is not ready pause its task's input, while the task keeps taking
 * checkpoints.
 *
 * <p>Flink's API cannot do this. A task takes no checkpoint while a function opens or blocks on a
 * row, and the asynchronous operator also blocks once it holds 100 rows. The input can be paused if
 * the task begins with a source, or if checkpoints are unaligned. In any other task, the barriers
 * would queue behind unread rows.
 */
@Internal
public final class HeldInput {
  private static final Logger LOG = LoggerFactory.getLogger(HeldInput.class);
  private static final long POLL_MILLIS = 20;
  private static final Set<String> ENDING =
      Set.of("SOURCE_DRAINED", "SOURCE_STOPPED", "DATA_FINISHED");

  /** A reader that announces checkpoints when it is polled. */
  public interface Announcer {
    /** Whether the reader must be polled now, and that poll will emit no row. */
    boolean needsPollWithoutRows();

    /**
     * Throws the failure, or stops emitting rows and asks the enumerator to fail the job with it.
     */
    void fail(RuntimeException failure);
  }

  private final StreamTask<?, ?> task;
  private final @Nullable SourceOperator<?, ?> source;
  private final @Nullable Announcer announcer;
  private final Field mode;

  private volatile @Nullable CompletableFuture<?> ready;

  private HeldInput(StreamTask<?, ?> task, @Nullable SourceOperator<?, ?> source)
      throws NoSuchFieldException {
    this.task = task;
    this.source = source;
    Object reader = source == null ? null : source.getSourceReader();
    announcer = reader instanceof Announcer ? (Announcer) reader : null;
    mode = field(SourceOperator.class, "operatingMode");
  }

  /**
   * Must be called while the function opens. Returns empty if its task's input cannot be paused.
   */
  public static Optional<HeldInput> of(RuntimeContext function) {
    try {
      StreamTask<?, ?> task = FunctionTask.of(function);
      SourceOperator<?, ?> source =
          task instanceof SourceOperatorStreamTask
              ? (SourceOperator<?, ?>) FunctionTask.firstOperator(task)
              : null;
      HeldInput held = new HeldInput(task, source);
      boolean takesCheckpoints =
          source == null
              ? barriersOvertakeRows(task, function.getUserCodeClassLoader())
              : held.announcer != null
                  || !(source.getSourceReader() instanceof ExternallyInducedSourceReader);
      if (!takesCheckpoints || mayEmitRestoredRows(task)) {
        return Optional.empty();
      }
      Field processor = field(StreamTask.class, "inputProcessor");
      processor.set(task, held.new Processor((StreamInputProcessor) processor.get(task)));
      return Optional.of(held);
    } catch (ReflectiveOperationException e) {
      LOG.warn(
          "Cannot pause a task's input in this version of Flink, so checkpoints wait "
              + "until the lookup has copied its table.",
          e);
      return Optional.empty();
    }
  }

  /**
   * Whether all inputs use unaligned barriers. Flink delivers those through the task's mailbox, so
   * the input need not be polled.
   */
  private static boolean barriersOvertakeRows(StreamTask<?, ?> task, ClassLoader loader) {
    Configuration job = task.getEnvironment().getJobConfiguration();
    List<StreamEdge> inputs = task.getConfiguration().getInPhysicalEdges(loader);
    return job.get(CheckpointingOptions.ENABLE_UNALIGNED)
        && job.get(CheckpointingOptions.CHECKPOINTING_CONSISTENCY_MODE)
            == CheckpointingMode.EXACTLY_ONCE
        && !inputs.isEmpty()
        && inputs.stream().allMatch(StreamEdge::supportsUnalignedCheckpoints);
  }

  /** A source that is ending, or a task that is restoring in-flight rows, must still be polled. */
  private boolean mustBePolled() throws IllegalAccessException {
    return source != null
        ? ENDING.contains(mode.get(source).toString())
        : Stream.of(task.getEnvironment().getAllInputGates())
            .anyMatch(gate -> !gate.getStateConsumedFuture().isDone());
  }

  /**
   * Whether an asynchronous operator may emit rows from restored state. Those rows would block in
   * the function, and a checkpoint would time out behind them.
   */
  private static boolean mayEmitRestoredRows(StreamTask<?, ?> task)
      throws ReflectiveOperationException {
    for (StreamOperatorWrapper<?, ?> operator :
        ((OperatorChain<?, ?>) field(StreamTask.class, "operatorChain").get(task))
            .getAllOperators()) {
      if (operator.getStreamOperator() instanceof AsyncWaitOperator) {
        return task.getEnvironment().getTaskStateManager().getRestoreCheckpointId().isPresent();
      }
    }
    return false;
  }

  /**
   * Pauses the input until the future completes. If the future fails, so does the task. May be
   * called from any thread.
   *
   * @return a future that completes when the task has finished its current row
   */
  public CompletableFuture<Void> until(CompletableFuture<?> future) {
    ready = future;
    CompletableFuture<Void> held = new CompletableFuture<>();
    // A task processes rows in a loop, and leaves that loop to run a mailbox action.
    task.getMailboxExecutorFactory()
        .createExecutor(-1)
        .execute(() -> held.complete(null), "Hold the input");
    return held;
  }

  /** Runs on the task's thread. */
  private final class Processor implements StreamInputProcessor {
    private final StreamInputProcessor input;

    /** While this timer runs, Flink does not treat the source as idle. */
    private final TimerGauge backPressure =
        task.getEnvironment()
            .getMetricGroup()
            .getIOMetricGroup()
            .getSoftBackPressuredTimePerSecond();

    private boolean holding;

    Processor(StreamInputProcessor input) {
      this.input = input;
    }

    @Override
    public DataInputStatus processInput() throws Exception {
      CompletableFuture<?> awaited = ready;
      if (awaited != null && !awaited.isDone() && !mustBePolled()) {
        holding = true;
        backPressure.markStart();
        return announcer != null && announcer.needsPollWithoutRows()
            ? input.processInput()
            : DataInputStatus.NOTHING_AVAILABLE;
      }
      if (holding) {
        holding = false;
        backPressure.markEnd();
      }
      if (awaited != null && awaited.isCompletedExceptionally()) {
        try {
          awaited.join();
        } catch (CompletionException e) {
          if (announcer == null) {
            throw e;
          }
          announcer.fail(e);
        }
      }
      return input.processInput();
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // The timer cannot fail.
    public CompletableFuture<?> getAvailableFuture() {
      if (!holding) {
        return input.getAvailableFuture();
      }
      if (source == null) {
        return Objects.requireNonNull(ready).exceptionally(failure -> null);
      }
      CompletableFuture<Void> soon = new CompletableFuture<>();
      source
          .getProcessingTimeService()
          .registerTimer(System.currentTimeMillis() + POLL_MILLIS, time -> soon.complete(null));
      return soon;
    }

    @Override
    public CompletableFuture<Void> prepareSnapshot(ChannelStateWriter writer, long checkpointId)
        throws CheckpointException {
      return input.prepareSnapshot(writer, checkpointId);
    }

    @Override
    public void close() throws IOException {
      input.close();
    }
  }
}
