package dev.flinkpravega.sql.maintenance;

import dev.flinkpravega.client.Causes;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.history.History;
import dev.flinkpravega.client.read.SegmentLengths;
import dev.flinkpravega.client.stream.Cut;
import java.util.Optional;
import java.util.concurrent.Executor;
import org.apache.flink.api.common.JobInfo;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Detects that a stream has grown, and takes a snapshot unless its writer does. Checking an idle
 * stream costs one request for each segment. Thread-safe.
 */
final class Watch implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Watch.class);
  private static final long RETRY_MILLIS = 10_000;
  private static final long LONGEST_PAUSE_MILLIS = 60_000;
  private static final long NEVER = Long.MAX_VALUE;

  private final PravegaConnection connection;
  private final StreamName stream;
  private final SegmentLengths lengths;

  // Guarded by this.
  private boolean looking;
  private long nextLook;
  private long lookPause;
  private @Nullable Sighting latest;
  private @Nullable Sighting beforeGrowth;
  private long snapshotAt = NEVER;
  private boolean takingSnapshot;

  private volatile long growths;
  private volatile @Nullable String lookError;
  private volatile @Nullable String snapshotError;

  Watch(PravegaConnection connection, StreamName stream) {
    this.connection = connection;
    this.stream = stream;
    lengths = new SegmentLengths(connection, stream);
  }

  /**
   * Counts how often the stream was found to have changed. It is 0 until the stream is first found.
   */
  long growths() {
    return growths;
  }

  Optional<String> error() {
    return Optional.ofNullable(lookError).or(() -> Optional.ofNullable(snapshotError));
  }

  void look() {
    long time = System.currentTimeMillis();
    synchronized (this) {
      if (looking || time < nextLook) {
        return;
      }
      looking = true;
    }
    PravegaConnection.onCompletion(lengths.cut(), (tail, failure) -> saw(tail, time, failure));
  }

  private synchronized void saw(Cut tail, long time, @Nullable Throwable failure) {
    looking = false;
    lookError = failure == null ? null : Causes.text(Causes.unwrap(failure));
    if (failure != null) {
      // A table is defined a moment before its stream is created.
      lookPause = Math.min(LONGEST_PAUSE_MILLIS, Math.max(1000, 2 * lookPause));
      nextLook = time + lookPause;
      return;
    }
    lookPause = 0;
    if (latest == null || !latest.tail.equals(tail)) {
      growths = growths + 1;
      if (snapshotAt == NEVER) {
        beforeGrowth = latest;
        snapshotAt = latest == null ? time : latest.time + History.SAMPLING.toMillis();
      }
    }
    latest = new Sighting(tail, time);
  }

  synchronized void takeSnapshotIfDue(JobInfo job, Executor threads) {
    if (!takingSnapshot && snapshotAt <= System.currentTimeMillis()) {
      Sighting quiet = beforeGrowth;
      takingSnapshot = true;
      snapshotAt = NEVER;
      threads.execute(() -> takeSnapshot(job, quiet));
    }
  }

  private void takeSnapshot(JobInfo job, @Nullable Sighting quiet) {
    long again = RETRY_MILLIS;
    try (History history = new History(connection, stream)) {
      LOG.debug("Taking a snapshot of stream '{}'.", stream);
      again =
          history
              .sample(job, quiet == null ? null : quiet.tail, quiet == null ? 0 : quiet.time)
              .toMillis();
      snapshotError = null;
      LOG.debug("Taking a snapshot of stream '{}' is done.", stream);
    } catch (RuntimeException e) {
      snapshotError = "Could not take a snapshot. " + Causes.text(e);
    } finally {
      snapshotEnded(again);
    }
  }

  private synchronized void snapshotEnded(long again) {
    takingSnapshot = false;
    if (again > 0) {
      snapshotAt = Math.min(snapshotAt, System.currentTimeMillis() + again);
    }
  }

  @Override
  public void close() {
    lengths.close();
  }

  /** A tail of the stream, and a time at which the stream had no events after it. */
  private static final class Sighting {
    final Cut tail;
    final long time;

    Sighting(Cut tail, long time) {
      this.tail = tail;
      this.time = time;
    }
  }
}
