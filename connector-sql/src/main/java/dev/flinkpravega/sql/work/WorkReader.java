package dev.flinkpravega.sql.work;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.flinkpravega.client.Causes;
import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.sql.catalog.store.LazyConnection;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.apache.commons.lang3.StringUtils;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.metrics.groups.OperatorIOMetricGroup;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs a subtask's parts one after another, on a thread of their own. It emits no record. */
final class WorkReader implements SourceReader<Boolean, SourceSplit> {
  private static final Logger LOG = LoggerFactory.getLogger(WorkReader.class);
  private static final long REPORT_MILLIS = 500;
  private static final Duration LAST_WAIT = Duration.ofSeconds(10);
  private static final int LONGEST_FAILURE = 4000;

  private final SourceReaderContext context;
  private final LazyConnection connection;
  private final Progress progress = new Progress();
  private final ExecutorService thread =
      Executors.newSingleThreadExecutor(PravegaConnection.threads("pravega-work"));
  private final CompletableFuture<Void> ended = new CompletableFuture<>();
  private @Nullable Running<?> running;

  WorkReader(SourceReaderContext context, ConnectionSettings server) {
    this.context = context;
    connection = new LazyConnection(server);
  }

  @Override
  public void start() {
    context.metricGroup().setPendingBytesGauge(progress::pendingBytes);
  }

  /**
   * Updates Flink's counters here, on the subtask's own thread, because they are not thread-safe.
   */
  @Override
  public InputStatus pollNext(ReaderOutput<Boolean> output) {
    OperatorIOMetricGroup io = context.metricGroup().getIOMetricGroup();
    io.getNumRecordsInCounter().inc(progress.events.sum() - io.getNumRecordsInCounter().getCount());
    io.getNumBytesInCounter().inc(progress.bytes.sum() - io.getNumBytesInCounter().getCount());
    return ended.isDone() ? InputStatus.END_OF_INPUT : InputStatus.NOTHING_AVAILABLE;
  }

  @Override
  public CompletableFuture<Void> isAvailable() {
    return ended.isDone()
        ? ended
        : CompletableFuture.runAsync(
            () -> {},
            CompletableFuture.delayedExecutor(REPORT_MILLIS, TimeUnit.MILLISECONDS, Runnable::run));
  }

  @Override
  public void handleSourceEvents(SourceEvent event) {
    Message message = (Message) event;
    if (message.kind == Message.Kind.START) {
      running =
          new Running<>(message.round, (Workers.Part<?>) Objects.requireNonNull(message.content));
      thread.execute(running.future);
    } else if (running != null && running.round == message.round) {
      if (message.kind == Message.Kind.ABORT) {
        running.future.cancel(true);
      } else {
        running.answers.add(message);
      }
    }
  }

  @Override
  public void notifyNoMoreSplits() {
    ended.complete(null);
  }

  @Override
  public void addSplits(List<SourceSplit> none) {}

  @Override
  public List<SourceSplit> snapshotState(long checkpoint) {
    return List.of();
  }

  /**
   * Waits for the running part to stop, so that its temporary files are deleted when the job ends.
   */
  @Override
  public void close() {
    thread.shutdownNow();
    connection.close();
    if (!Uninterruptibles.awaitTerminationUninterruptibly(thread, LAST_WAIT)) {
      LOG.warn("The subtask's worker thread was interrupted, but has not stopped yet.");
    }
  }

  private final class Running<L> implements Worker<L> {
    final long round;
    final FutureTask<?> future;
    final BlockingQueue<Message> answers = new LinkedBlockingQueue<>();

    Running(long round, Workers.Part<L> part) {
      this.round = round;
      future = new FutureTask<>(() -> run(part), true);
    }

    private void run(Workers.Part<L> part) {
      Thread.currentThread()
          .setContextClassLoader(context.getUserCodeClassLoader().asClassLoader());
      String failure = null;
      try {
        part.run(this);
      } catch (Throwable e) {
        if (future.isCancelled() || thread.isShutdown()) {
          return;
        }
        LOG.warn("The work failed.", e);
        failure = StringUtils.abbreviate(Causes.text(e), LONGEST_FAILURE);
      } finally {
        progress.expect(0);
      }
      context.sendSourceEventToCoordinator(new Message(Message.Kind.END, round, failure));
    }

    @Override
    public PravegaConnection connection() {
      return connection.get();
    }

    @Override
    public Progress progress() {
      return progress;
    }

    @Override
    @SuppressWarnings("unchecked") // The answer is to this question.
    public <A> A ask(Question<L, A> question) {
      context.sendSourceEventToCoordinator(new Message(Message.Kind.ASK, round, question));
      try {
        return (A) Objects.requireNonNull(answers.take().content);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new PravegaException("The work was cancelled.", e);
      }
    }
  }
}
