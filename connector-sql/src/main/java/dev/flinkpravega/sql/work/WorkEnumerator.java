package dev.flinkpravega.sql.work;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.flinkpravega.client.Causes;
import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.connection.PravegaConnection;
import java.time.Duration;
import java.util.List;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs a job's task on a thread of its own, and ends the job when that returns or throws. */
final class WorkEnumerator implements SplitEnumerator<SourceSplit, Boolean> {
  private static final Logger LOG = LoggerFactory.getLogger(WorkEnumerator.class);

  /** How long closing waits for the task to release what it holds in Pravega. */
  private static final Duration LAST_WAIT = Duration.ofSeconds(5);

  private final SplitEnumeratorContext<SourceSplit> context;
  private final PravegaConnection connection;
  private final Subtasks subtasks;
  private final Thread thread;
  private volatile boolean closed;
  private boolean done;

  WorkEnumerator(
      SplitEnumeratorContext<SourceSplit> context, ConnectionSettings server, Task task) {
    this.context = context;
    subtasks = new Subtasks(context);
    connection = PravegaConnection.open(server);
    thread = PravegaConnection.threads("pravega-task").newThread(() -> run(task));
    thread.setContextClassLoader(Thread.currentThread().getContextClassLoader());
  }

  @Override
  public void start() {
    thread.start();
  }

  private void run(Task task) {
    Runnable end;
    try {
      task.run(connection, subtasks);
      end = this::finish;
    } catch (Throwable failure) {
      LOG.debug("The task has ended.", failure);
      end = () -> Causes.rethrow(failure);
    }
    if (!closed) {
      context.runInCoordinatorThread(end);
    }
  }

  private void finish() {
    done = true;
    context.registeredReaders().keySet().forEach(context::signalNoMoreSplits);
  }

  @Override
  public void addReader(int subtask) {
    subtasks.joined(subtask);
    if (done) {
      context.signalNoMoreSplits(subtask);
    }
  }

  @Override
  public void addSplitsBack(List<SourceSplit> none, int subtask) {
    subtasks.lost(subtask);
  }

  @Override
  public void handleSourceEvent(int subtask, SourceEvent event) {
    subtasks.received(subtask, (Message) event);
  }

  @Override
  public void handleSplitRequest(int subtask, @Nullable String host) {
    // There are no splits.
  }

  @Override
  public Boolean snapshotState(long checkpoint) {
    return true;
  }

  @Override
  public void close() {
    closed = true;
    thread.interrupt();
    Uninterruptibles.joinUninterruptibly(thread, LAST_WAIT);
    connection.close();
  }
}
