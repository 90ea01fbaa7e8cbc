package dev.flinkpravega.client.history;

import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.connection.Retries;
import dev.flinkpravega.client.connection.SideBySide;
import dev.flinkpravega.client.connection.UnreachableException;
import dev.flinkpravega.client.write.EventWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.JobInfo;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes snapshots for a sink subtask that writes without claims: every few seconds while it writes,
 * and when it ends. No row depends on a snapshot, so failing to take one does not fail the job; it
 * only leaves a gap in the history. Thread-safe.
 */
@Internal
public final class SnapshotTaker implements EventWriter.Listener, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(SnapshotTaker.class);
  private static final Duration INTERVAL = Duration.ofSeconds(8);
  private static final Duration PAUSE = Duration.ofSeconds(4);
  private static final Duration LAST_WAIT = Duration.ofSeconds(1);
  private static final int SNAPSHOTS_PER_TRIMMING = 1000;

  private final PravegaConnection connection;
  private final @Nullable JobInfo job;
  private final boolean batch;
  private final Map<StreamName, Long> unrecorded = new ConcurrentHashMap<>();
  private final ScheduledThreadPoolExecutor thread =
      new ScheduledThreadPoolExecutor(1, PravegaConnection.threads("pravega-snapshots"));
  private volatile Claims.@Nullable View began;
  private volatile Retries recent = new Retries(Duration.ZERO);

  /**
   * The caller closes the connection after closing this object.
   *
   * @param batch whether the job's rows are not ordered by time. It then takes one snapshot, at its
   *     end
   */
  public SnapshotTaker(PravegaConnection connection, @Nullable JobInfo job, boolean batch) {
    this.connection = connection;
    this.job = job;
    this.batch = batch;
  }

  /**
   * Reads the tail when a sink with one stream writes again after a pause. The next snapshot can
   * then show that the table did not change during the pause.
   */
  @Override
  public void beforeWriting(StreamName stream) {
    if (!recent.isOver() || !unrecorded.isEmpty() || (batch && began != null)) {
      return;
    }
    recent = new Retries(PAUSE);
    try (History history = new History(connection, stream)) {
      // The time of this read is stored in the next snapshot, so compare the clocks first.
      history.store.correction();
      began = history.store.claims().view(true);
    } catch (UnreachableException e) {
      throw e;
    } catch (PravegaException e) {
      LOG.warn("Could not read the history of stream '{}'.", stream, e);
    }
  }

  /** Counts rows for the next snapshot. Call it once readers can see the rows. */
  @Override
  public void written(StreamName stream, long rows) {
    if (unrecorded.merge(stream, rows, Long::sum) == rows && !batch) {
      Future<?> unused = later(() -> take(stream, Operation.STREAMING), INTERVAL);
    }
  }

  private Future<?> later(Runnable task, Duration delay) {
    try {
      return thread.schedule(task, delay.toMillis(), TimeUnit.MILLISECONDS);
    } catch (RejectedExecutionException e) {
      return CompletableFuture.completedFuture(null); // This object has been closed.
    }
  }

  /** Takes the last snapshots. Call it when the input has ended and readers can see all rows. */
  public void finish() throws InterruptedException {
    SideBySide.run(
        connection, List.copyOf(unrecorded.keySet()), stream -> take(stream, Operation.INSERT));
  }

  private void take(StreamName stream, Operation operation) {
    recent = new Retries(PAUSE);
    Long rows = unrecorded.remove(stream);
    if (rows == null) {
      return;
    }
    Claims.View before = began;
    began = null;
    Write write = Write.of(Author.of(operation, job), rows);
    try (History history = new History(connection, stream)) {
      if (batch && before != null && before.look != null) {
        write = write.from(before.look.tail, Write.Start.STAYS);
      }
      history.store.claims().record(write, before, once(history.store.log, write));
      // Under a retention policy nobody runs an expiry, so trim the log now and then. It would
      // otherwise grow forever.
      if (ThreadLocalRandom.current().nextInt(SNAPSHOTS_PER_TRIMMING) == 0) {
        Expiry.trim(history.store);
      }
    } catch (PravegaException e) {
      if (!thread.isShutdown()) {
        LOG.warn("Could not take a snapshot of stream '{}'. {}", stream, e.getMessage());
      }
    }
  }

  /** Returns a check that admits the write only if no entry since the first try has recorded it. */
  private static Claims.Check once(SnapshotLog log, Write write) {
    AtomicLong firstTry = new AtomicLong(Long.MAX_VALUE);
    return (last, tail) -> {
      List<Entry> since = new ArrayList<>();
      log.read(firstTry.accumulateAndGet(last.end, Math::min), last.end, since::add);
      return since.stream().noneMatch(entry -> entry.write.author.id.equals(write.author.id));
    };
  }

  /** Waits up to a second for the last snapshots of a job that is stopped or cancelled. */
  @Override
  public void close() {
    boolean interrupted = Thread.interrupted();
    try {
      if (!unrecorded.isEmpty()) {
        later(
                () -> unrecorded.keySet().forEach(stream -> take(stream, Operation.STREAMING)),
                Duration.ZERO)
            .get(LAST_WAIT.toMillis(), TimeUnit.MILLISECONDS);
      }
    } catch (InterruptedException e) {
      interrupted = true;
    } catch (ExecutionException | TimeoutException e) {
      LOG.debug("The last rows have no snapshot of their own.", e);
    } finally {
      thread.shutdownNow();
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
