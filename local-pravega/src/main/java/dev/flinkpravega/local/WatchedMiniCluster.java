package dev.flinkpravega.local;

import java.lang.reflect.Field;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.flink.runtime.dispatcher.DispatcherGateway;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.runtime.rpc.FatalErrorHandler;
import org.apache.flink.runtime.taskexecutor.TaskExecutor;
import org.jspecify.annotations.Nullable;

/**
 * A cluster that notices the end of its task manager. Flink 2.2 ends one whose collecting sink is
 * closed before it has made its buffer, as when a query is cancelled just as it starts. That task
 * manager is replaced. Any other end may be the connector's fault, and stops the cluster.
 */
@SuppressWarnings("try") // Its close() throws what that of any MiniCluster does.
final class WatchedMiniCluster extends MiniCluster {
  private static final String COLLECTING_SINK =
      "org.apache.flink.streaming.api.operators.collect.CollectSinkFunction";

  private volatile @Nullable Throwable fatal;

  // isRunning() may still be true when closing has ended the task manager.
  private volatile boolean closing;

  WatchedMiniCluster(MiniClusterConfiguration configuration) {
    super(configuration);
  }

  /** {@link #start} calls this too. */
  @Override
  public void startTaskManager() throws Exception {
    super.startTaskManager();
    List<?> all = (List<?>) field(MiniCluster.class, "taskManagers").get(this);
    TaskExecutor taskManager = (TaskExecutor) all.get(all.size() - 1);

    // Flink tells only this handler why a task manager ends. Later errors follow from the first.
    Field handler = field(TaskExecutor.class, "fatalErrorHandler");
    FatalErrorHandler flinks = (FatalErrorHandler) handler.get(taskManager);
    AtomicReference<@Nullable Throwable> first = new AtomicReference<>();
    FatalErrorHandler recording =
        error -> {
          first.compareAndSet(null, error);
          flinks.onFatalError(error);
        };
    handler.set(taskManager, recording);

    Thread watcher =
        new Thread(
            () -> {
              taskManager.getTerminationFuture().exceptionally(failure -> null).join();
              ended(first.get());
            },
            "task-manager-watcher");
    watcher.setDaemon(true);
    watcher.start();
  }

  private void ended(@Nullable Throwable cause) {
    if (cause != null && !isKnownFault(cause)) {
      stop(cause);
    } else if (cause != null) {
      replaceTaskManager();
    } else if (!closing) {
      stop(new IllegalStateException("It was closed without an error."));
    }
  }

  private synchronized void replaceTaskManager() {
    try {
      if (!closing) {
        startTaskManager();
      }
    } catch (Exception e) {
      stop(e);
    }
  }

  /** Another operator's failure to close would be among the suppressed exceptions. */
  private static boolean isKnownFault(Throwable error) {
    StackTraceElement[] stack = error.getStackTrace();
    return error instanceof NullPointerException
        && stack.length > 0
        && stack[0].getClassName().equals(COLLECTING_SINK)
        && stack[0].getMethodName().equals("accumulateFinalResults")
        && error.getSuppressed().length == 0;
  }

  private void stop(Throwable cause) {
    fatal = cause;
    var unused = closeAsync();
  }

  private void requireNoFatalError() {
    if (fatal != null) {
      throw new IllegalStateException("The task manager has ended, so Flink was stopped.", fatal);
    }
  }

  /** Every submission of a job, and every question about one, comes through here. */
  @Override
  protected CompletableFuture<DispatcherGateway> getDispatcherGatewayFuture() {
    requireNoFatalError();
    return super.getDispatcherGatewayFuture();
  }

  @Override
  public synchronized CompletableFuture<Void> closeAsync() {
    closing = true;
    return super.closeAsync();
  }

  @Override
  public void close() throws Exception {
    super.close();
    requireNoFatalError();
  }

  private static Field field(Class<?> type, String name) throws NoSuchFieldException {
    Field field = type.getDeclaredField(name);
    field.setAccessible(true);
    return field;
  }
}
