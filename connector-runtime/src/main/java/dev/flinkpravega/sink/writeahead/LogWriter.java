package dev.flinkpravega.sink.writeahead;

import dev.flinkpravega.client.BatchPump;
import dev.flinkpravega.client.EventBatch;
import dev.flinkpravega.client.PravegaConnection;
import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.TimeNotes;
import dev.flinkpravega.client.Transactions;
import dev.flinkpravega.client.UnrecoverableException;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.core.fs.Path;
import org.apache.flink.metrics.MetricGroup;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The writer's half of exactly-once: it logs the events between two checkpoints, and fills a
 * transaction with them on the side. The task's thread calls it; the pump's thread does the I/O.
 */
@Internal
public final class LogWriter implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(LogWriter.class);
  // While checkpoints fail, their logs wait in memory. Beyond this much, further ones spill.
  private static final int BUFFERS_HELD = 2;
  private static final Duration ABORT_WAIT = Duration.ofSeconds(1);

  private final PravegaConnection connection;
  private final WriteAheadSettings settings;
  private final long restoredCheckpoint;
  private final @Nullable SpillFolder spills;
  private final TableLedger ledger;
  private final Lane lane;
  private final Ancestry ancestry;
  private final boolean overtaken;
  private final Transactions transactions;
  private final BatchPump pump;
  private final AtomicLong pendingBytes = new AtomicLong();
  private final AtomicLong heldBytes = new AtomicLong();
  private final AtomicLong spilledBytes = new AtomicLong();

  // The log under way, from its first event on. The pump reads these.
  private volatile @Nullable LogBuilder log;
  private volatile @Nullable EarlyTransaction transaction;
  // Set by the committer.
  private volatile CompletableFuture<?> lastCommit = CompletableFuture.completedFuture(null);

  private long sequence;
  private long preparedTime = TimeNotes.NONE;

  /** Registers a new lane in the ledger. {@code restoredCheckpoint} is 0 if there is none. */
  public LogWriter(
      PravegaConnection connection,
      StreamName stream,
      String slot,
      WriteAheadSettings settings,
      long restoredCheckpoint,
      Collection<LaneMark> restored,
      Consumer<PravegaException> onFailure) {
    this.connection = connection;
    this.settings = settings;
    this.restoredCheckpoint = restoredCheckpoint;
    Path folder = settings.spillDirectory == null ? null : new Path(settings.spillDirectory, slot);
    spills = folder == null ? null : new SpillFolder(folder);
    ledger = new TableLedger(connection);
    lane =
        ledger
            .update(stream, slot, entry -> entry.withNewLane(Objects.toString(folder, "")))
            .lastLane();
    ancestry = new Ancestry(ledger, restored);
    overtaken = ancestry.warnIfOvertaken(lane);
    if (spills != null && lane.life > 1) {
      spills.sweepAtStart(lane, restoredCheckpoint);
    }
    transactions = new Transactions(connection, stream, settings.lease());
    pump = new BatchPump(BatchPump.Pace.FULL_BATCHES, this::append, onFailure);
    LiveLanes.add(lane, this::committed);
  }

  public void registerMetrics(MetricGroup metrics) {
    metrics.gauge("writeAheadPendingBytes", pendingBytes::get);
    metrics.gauge("writeAheadSpilledBytes", spilledBytes::get);
    metrics.gauge("restoredBehindLastCommit", () -> overtaken ? 1 : 0);
  }

  public void write(@Nullable String key, byte[] event) throws InterruptedException {
    if (event.length > EventBatch.MAX_EVENT_BYTES) {
      throw new UnrecoverableException(
          "A row for stream '"
              + lane.stream
              + "' has "
              + event.length
              + " bytes, and an event in a"
              + " transaction may have "
              + EventBatch.MAX_EVENT_BYTES
              + " (8 MiB). Make the row"
              + " smaller, or set 'sink.semantic' = 'at-least-once', which takes larger ones.");
    }
    if (log == null) {
      long next = sequence + 1;
      Path spill = spills == null ? null : spills.fileFor(lane, restoredCheckpoint, next);
      boolean crowded =
          spill != null && heldBytes.get() > BUFFERS_HELD * settings.buffer.getBytes();
      log = new LogBuilder(lane.logName(next), crowded ? MemorySize.ZERO : settings.buffer, spill);
      transaction = new EarlyTransaction(connection, transactions);
    }
    pump.add(key, event);
  }

  /** On the pump's thread. */
  private void append(List<EventBatch> round) throws InterruptedException {
    pendingBytes.addAndGet(round.stream().mapToLong(EventBatch::size).sum());
    spilledBytes.addAndGet(Objects.requireNonNull(log).add(round));
    Objects.requireNonNull(transaction).append(round);
  }

  /** Ends the log under way. Returns nothing if there is no row, new time or end to tell. */
  public List<PendingLog> prepare(long time, boolean last) throws InterruptedException {
    pump.flush();
    // A source hands a key to another subtask once a checkpoint is complete. That subtask commits
    // the key's next rows after a later checkpoint, which cannot complete before this returns.
    connection.await("finish a commit to stream '" + lane.stream + "'", lastCommit);
    LogBuilder rows = log;
    EarlyTransaction early = transaction;
    boolean timeMoved = time > preparedTime;
    preparedTime = time;
    if (rows == null || early == null) {
      return timeMoved || last
          ? List.of(new PendingLog(lane, sequence, LogBody.EMPTY, null, time, last))
          : List.of();
    }
    LogBody body = rows.finish();
    heldBytes.addAndGet(body.bytesInMemory());
    log = null;
    transaction = null;
    return List.of(new PendingLog(lane, ++sequence, body, early.id(), time, last));
  }

  /** On the committer's thread, which after the start is the only one to use the ledger. */
  private void committed(PendingLog done, CompletableFuture<?> visible) {
    lastCommit = visible;
    pendingBytes.addAndGet(-done.body.bytes);
    heldBytes.addAndGet(-done.body.bytesInMemory());
    if (done.transaction != null) {
      transactions.release(done.transaction);
    }
    if (done.sequence == 1 && done.body.events > 0) {
      ancestry.markContinued(lane);
      if (spills != null && lane.life > 1) {
        spills.sweepAfterCommit(lane);
      }
    }
  }

  public List<LaneMark> snapshot() {
    boolean unmoved = sequence == 0 && !ancestry.marks().isEmpty();
    return unmoved ? ancestry.marks() : List.of(new LaneMark(lane, sequence));
  }

  /** How long the latest round of events took to log and to store in the transaction. */
  public long lastSendMillis() {
    return pump.lastRoundMillis();
  }

  /**
   * Drops the log under way. Prepared logs may be in a checkpoint, so their spills stay, and their
   * transactions stay open until the lease ends.
   */
  @Override
  public void close() {
    LiveLanes.remove(lane);
    pump.close();
    transactions.close();
    boolean interrupted = Thread.interrupted();
    try {
      LogBuilder rows = log;
      if (rows != null) {
        rows.discard();
      }
      if (spills != null && spilledBytes.get() > 0) {
        spills.removeIfEmpty();
      }
      EarlyTransaction early = transaction;
      if (early != null) {
        connection.await("abort a transaction", early.abort(), ABORT_WAIT);
      }
    } catch (PravegaException e) {
      LOG.debug("The open transaction will end with its lease.", e);
    } finally {
      ledger.close();
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
