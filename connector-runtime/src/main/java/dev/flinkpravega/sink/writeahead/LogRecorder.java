package dev.flinkpravega.sink.writeahead;

import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.write.EventAccumulator;
import dev.flinkpravega.client.write.EventBatch;
import dev.flinkpravega.client.write.RoundPacker;
import dev.flinkpravega.sink.writeahead.log.LogBody;
import dev.flinkpravega.sink.writeahead.log.PendingLog;
import dev.flinkpravega.sink.writeahead.log.WriterAttempt;
import dev.flinkpravega.sink.writeahead.spill.Spills;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.apache.flink.metrics.MetricGroup;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Writes a writer's events to the write-ahead log, and also to the log's transaction if it has one.
 * The task's thread calls it, and the accumulator's thread does the I/O.
 */
final class LogRecorder implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(LogRecorder.class);
  private static final Duration ABORT_WAIT = Duration.ofSeconds(1);

  private final PravegaConnection connection;
  private final Destination destination;
  private final WriterAttempt attempt;
  private final long restoredCheckpoint;
  private final Spills spills;
  private final @Nullable RoundPacker packer;
  private final EventAccumulator accumulator;
  private final AtomicLong pendingBytes = new AtomicLong();
  private final AtomicLong spilledBytes = new AtomicLong();
  private final AtomicInteger pendingSpills = new AtomicInteger();

  // The current log. The accumulator's thread reads this field too.
  private volatile @Nullable LogBuilder log;

  private long sequence;

  /** Takes ownership of the destination and the spills, and closes them in {@link #close}. */
  LogRecorder(
      PravegaConnection connection,
      Destination destination,
      WriterAttempt attempt,
      long restoredCheckpoint,
      Spills spills,
      @Nullable RoundPacker packer,
      Consumer<PravegaException> onFailure) {
    this.packer = packer;
    this.connection = connection;
    this.destination = destination;
    this.attempt = attempt;
    this.restoredCheckpoint = restoredCheckpoint;
    this.spills = spills;
    accumulator =
        new EventAccumulator(
            packer == null ? EventAccumulator.Pace.FULL_BATCHES : EventAccumulator.Pace.FULL_ROUNDS,
            this::append,
            onFailure);
  }

  void registerMetrics(MetricGroup metrics) {
    metrics.gauge("writeAheadPendingBytes", pendingBytes::get);
    metrics.gauge("writeAheadSpilledBytes", spilledBytes::get);
  }

  boolean isOpen() {
    return log != null;
  }

  /** The number of the latest log that was opened. */
  long sequence() {
    return sequence;
  }

  /** Starts the next log, which spills once it is larger than the buffer. */
  void open(long bufferBytes) {
    log = new LogBuilder(attempt, restoredCheckpoint, ++sequence, bufferBytes, spills);
    destination.open();
  }

  void write(StreamName stream, @Nullable String key, byte[] event) throws InterruptedException {
    if (event.length > EventBatch.MAX_EVENT_BYTES) {
      throw new UnrecoverableException(
          "A row for stream '"
              + stream
              + "' has "
              + event.length
              + " bytes, and an event in a"
              + " transaction may have "
              + EventBatch.MAX_EVENT_BYTES
              + " (8 MiB). Make the row"
              + " smaller, or set 'sink.semantic' = 'at-least-once', which takes larger ones.");
    }
    accumulator.add(stream, key, event);
  }

  /**
   * Logs and sends a round, on the accumulator's thread. Rows are packed before they are logged, so
   * a committer can replay the log without the table's schema.
   */
  private void append(Map<StreamName, List<EventBatch>> round) throws InterruptedException {
    destination.locate(round.keySet());
    if (packer != null) {
      round.replaceAll((stream, rows) -> packer.pack(rows, () -> destination.routeOf(stream)));
    }
    List<EventBatch> logged = destination.logged(round);
    pendingBytes.addAndGet(logged.stream().mapToLong(EventBatch::size).sum());
    spilledBytes.addAndGet(Objects.requireNonNull(log).add(logged));
    destination.append(round);
  }

  /** Ends the current log. If none is open, returns an empty log with the previous log's number. */
  PendingLog finish(long time, boolean last) throws InterruptedException {
    accumulator.flush();
    LogBuilder rows = log;
    if (rows == null) {
      return new PendingLog(attempt, sequence, LogBody.EMPTY, null, time, last);
    }
    LogBody body = rows.finish();
    if (body.isSpilled()) {
      pendingSpills.incrementAndGet();
    }
    log = null;
    return destination.finish(attempt, sequence, body, time, last);
  }

  /** Called on the committer's thread after a log has been committed. */
  void committed(PendingLog done) {
    pendingBytes.addAndGet(-done.body.bytes);
    if (done.body.isSpilled()) {
      pendingSpills.decrementAndGet();
    }
    destination.committed(done);
  }

  long lastSendMillis() {
    return accumulator.lastRoundMillis();
  }

  /**
   * Discards the current log. Finished logs may be in a checkpoint, so their spills are kept, and
   * their transactions stay open until the lease ends.
   */
  @Override
  public void close() {
    accumulator.close();
    destination.close();
    spills.close();
    boolean interrupted = Thread.interrupted();
    try {
      LogBuilder rows = log;
      if (rows != null) {
        rows.discard();
      }
      if (pendingSpills.get() == 0 && (rows != null || spilledBytes.get() > 0)) {
        spills.removeOwn();
      }
      connection.await("abort a transaction", destination.abort(), ABORT_WAIT);
    } catch (PravegaException e) {
      LOG.debug(
          "Could not abort the open transaction. Pravega will abort it when its lease ends.", e);
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
