package dev.flinkpravega.examples;

import dev.flinkpravega.local.ChildProcess;
import dev.flinkpravega.local.Waits;
import dev.flinkpravega.localflink.FlinkCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/**
 * Lets {@code demo --crash} kill the task manager of a demo in another terminal. The request is a
 * file, which the running demo deletes, so only that demo's own process is ever killed.
 */
final class Crashes implements AutoCloseable {
  private static final Duration POLL = Duration.ofMillis(200);
  private static final Duration PATIENCE = Duration.ofSeconds(10);

  private final ScheduledExecutorService watcher = Executors.newSingleThreadScheduledExecutor();

  /** Starts to serve requests. Each kills the cluster's task manager, and starts another. */
  Crashes(FlinkCluster flink, Path request) throws IOException {
    Files.deleteIfExists(request);
    var unused =
        watcher.scheduleWithFixedDelay(
            () -> {
              if (request.toFile().delete()) {
                flink.taskManagers().forEach(ChildProcess::close);
                flink.startTaskManager();
              }
            },
            0,
            POLL.toMillis(),
            TimeUnit.MILLISECONDS);
  }

  /** Returns false if no running demo took the request. */
  static boolean request(Path request) throws IOException {
    Files.write(request, new byte[0]);
    Waits.within(PATIENCE, POLL, () -> !Files.exists(request));
    return !Files.deleteIfExists(request);
  }

  @Override
  public void close() {
    watcher.shutdownNow();
  }
}
