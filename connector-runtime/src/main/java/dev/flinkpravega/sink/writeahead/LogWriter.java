package dev.flinkpravega.sink.writeahead;

import dev.flinkpravega.client.PravegaConnection;
import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.TimeNotes;
import dev.flinkpravega.client.Transactions;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.apache.flink.annotation.Internal;
import org.apache.flink.metrics.MetricGroup;
import org.jspecify.annotations.Nullable;

/** A streaming job's writer: the events between two checkpoints are a log with a transaction. */
@Internal
public final class LogWriter implements WriteAheadWriter {
  // While checkpoints fail, their logs wait in memory. Beyond this much, further ones spill.
  private static final int BUFFERS_HELD = 2;

  private final PravegaConnection connection;
  private final WriterIdentity identity;
  private final WriteAheadSettings settings;
  private final @Nullable FinalCommitGuard guard;
  private final Lane lane;
  private final Ancestry ancestry;
  private final Spills spills;
  private final Transactions transactions;
  private final LogRecorder recorder;
  private final AtomicLong heldBytes = new AtomicLong();

  // Set by the committer.
  private volatile CompletableFuture<?> lastCommit = CompletableFuture.completedFuture(null);
  private long preparedTime = TimeNotes.NONE;

  /** Registers a new lane in the ledger, and refuses state that the stream has moved on from. */
  public LogWriter(
      PravegaConnection connection,
      StreamName stream,
      WriterIdentity identity,
      WriteAheadSettings settings,
      Collection<LaneMark> restored,
      @Nullable FinalCommitGuard guard,
      Consumer<PravegaException> onFailure) {
    this.connection = connection;
    this.identity = identity;
    this.settings = settings;
    this.guard = guard;
    String place = Spills.placeFor(settings.spillDirectory, stream, identity.slot());
    try (TableLedger ledger = new TableLedger(connection)) {
      LedgerEntry own = ledger.register(stream, identity.slot(), entry -> entry.withNewLane(place));
      lane = own.lastLane();
      ancestry = new Ancestry(ledger, own, identity, restored, settings);
    }
    spills = Spills.at(place, connection);
    if (lane.life > 1) {
      spills.sweepAtStart(lane, identity.restoredCheckpoint);
    }
    transactions = new Transactions(connection, stream, settings.lease);
    recorder =
        new LogRecorder(
            connection, transactions, lane, identity.restoredCheckpoint, spills, onFailure);
    LiveLanes.add(lane, new Commits());
  }

  @Override
  public void registerMetrics(MetricGroup metrics) {
    recorder.registerMetrics(metrics);
    metrics.gauge("restoredBehindLastCommit", () -> ancestry.isRewound() ? 1 : 0);
  }

  @Override
  public void write(@Nullable String key, byte[] event) throws InterruptedException {
    if (!recorder.isOpen()) {
      boolean crowded = heldBytes.get() > BUFFERS_HELD * settings.bufferBytes;
      recorder.open(crowded ? 0 : settings.bufferBytes, transactions.begin());
    }
    recorder.write(key, event);
  }

  /** Returns nothing if there is nothing to tell the committer. */
  @Override
  public List<PendingLog> prepare(long time, boolean last) throws InterruptedException {
    PendingLog log = recorder.finish(time, last);
    heldBytes.addAndGet(log.body.bytesInMemory());
    if (guard != null) {
      guard.prepare(last);
    }
    // A source hands a key to another subtask once a checkpoint is complete. That subtask commits
    // the key's next rows after a later checkpoint, which cannot complete before this returns.
    connection.await("finish a commit to stream '" + lane.stream + "'", lastCommit);
    boolean timeMoved = time > preparedTime;
    preparedTime = time;
    if (log.body.events > 0 || ancestry.isDue()) {
      return List.of(log.after(ancestry.handOn()));
    }
    return timeMoved || last || guard != null ? List.of(log) : List.of();
  }

  @Override
  public List<LaneMark> snapshot() {
    if (guard != null) {
      guard.snapshot();
    }
    List<LaneMark> inherited = ancestry.marks();
    return inherited.isEmpty()
        ? List.of(new LaneMark(lane, recorder.sequence(), identity.parallelism))
        : inherited;
  }

  @Override
  public long lastSendMillis() {
    return recorder.lastSendMillis();
  }

  @Override
  public void close() {
    LiveLanes.remove(lane);
    recorder.close();
  }

  private final class Commits implements LiveLanes.Listener {
    @Override
    public void committing() {
      if (guard != null) {
        guard.committing();
      }
    }

    @Override
    public void committed(PendingLog done, CompletableFuture<?> visible) {
      lastCommit = visible;
      heldBytes.addAndGet(-done.body.bytesInMemory());
      recorder.committed(done);
      if (guard != null) {
        guard.committed();
      }
      if (done.sequence == 1 && done.body.events > 0 && lane.life > 1) {
        spills.sweepAfterCommit(lane);
      }
    }
  }
}
