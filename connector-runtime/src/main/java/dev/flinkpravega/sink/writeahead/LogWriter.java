package dev.flinkpravega.sink.writeahead;

import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.watermark.WriterTime;
import dev.flinkpravega.client.write.RoundPacker;
import dev.flinkpravega.client.write.Transactions;
import dev.flinkpravega.sink.writeahead.commit.LiveWriters;
import dev.flinkpravega.sink.writeahead.ledger.LedgerEntry;
import dev.flinkpravega.sink.writeahead.ledger.RewindCheck;
import dev.flinkpravega.sink.writeahead.ledger.TableLedger;
import dev.flinkpravega.sink.writeahead.log.PendingLog;
import dev.flinkpravega.sink.writeahead.log.WriteAheadSettings;
import dev.flinkpravega.sink.writeahead.log.WriterAttempt;
import dev.flinkpravega.sink.writeahead.log.WriterIdentity;
import dev.flinkpravega.sink.writeahead.log.WriterState;
import dev.flinkpravega.sink.writeahead.spill.Spills;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.apache.flink.annotation.Internal;
import org.apache.flink.metrics.MetricGroup;
import org.jspecify.annotations.Nullable;

/**
 * The exactly-once writer of a streaming job. The events between two checkpoints form one
 * write-ahead log.
 */
@Internal
public final class LogWriter implements WriteAheadWriter {
  // While checkpoints fail, their logs wait in memory. Beyond this many buffers, new logs spill.
  private static final int BUFFERS_HELD = 2;
  // After a log that outgrew the buffer, the next one spills to files earlier. Flink writes an
  // operator's state byte by byte, so files are faster for a job that spills anyway.
  private static final int BUFFER_DIVISOR_UNDER_LOAD = 16;

  private final PravegaConnection connection;
  private final WriterIdentity identity;
  private final WriteAheadSettings settings;
  private final @Nullable FinalCommitGuard guard;
  private final WriterAttempt attempt;
  private final RewindCheck rewind;
  private final Spills spills;

  private final LogRecorder recorder;
  private final AtomicLong heldBytes = new AtomicLong();

  // Completes when the latest commit is visible. The committer sets it.
  private volatile CompletableFuture<?> lastCommit = CompletableFuture.completedFuture(null);
  private long preparedTime = WriterTime.NONE;
  private long lastLogBytes;

  /**
   * Registers a new attempt in the ledger. Refuses restored state that is older than the last
   * commit, unless the settings allow repeats.
   *
   * @param provide null unless rows name their streams. In that case it checks or creates a stream,
   *     and {@code stream} only names the sink's own ledger entry.
   */
  public LogWriter(
      PravegaConnection connection,
      StreamName stream,
      @Nullable Consumer<StreamName> provide,
      WriterIdentity identity,
      WriteAheadSettings settings,
      Collection<WriterState> restored,
      @Nullable FinalCommitGuard guard,
      @Nullable RoundPacker packer,
      Consumer<PravegaException> onFailure) {
    this.connection = connection;
    this.identity = identity;
    this.settings = settings;
    this.guard = guard;
    String place = Spills.placeFor(settings.spillDirectory, stream, identity.ledgerKey());
    try (TableLedger ledger = new TableLedger(connection)) {
      LedgerEntry own =
          ledger.register(stream, identity.ledgerKey(), entry -> entry.withNewAttempt(place));
      attempt = own.lastAttempt();
      rewind = new RewindCheck(ledger, own, identity, restored, settings);
    }
    spills = Spills.at(place, connection);
    if (attempt.number > 1) {
      spills.sweepAtStart(attempt, identity.restoredCheckpoint);
    }
    Transactions transactions = new Transactions(connection, stream, settings.lease);
    Destination destination =
        provide == null
            ? new OneStream(connection, transactions, transactions::begin)
            : new ManyStreams(connection, provide);
    recorder =
        new LogRecorder(
            connection,
            destination,
            attempt,
            identity.restoredCheckpoint,
            spills,
            packer,
            onFailure);
    LiveWriters.add(attempt, new Commits());
  }

  @Override
  public void registerMetrics(MetricGroup metrics) {
    recorder.registerMetrics(metrics);
    metrics.gauge("restoredBehindLastCommit", () -> rewind.isRewound() ? 1 : 0);
  }

  @Override
  public void write(StreamName stream, @Nullable String key, byte[] event)
      throws InterruptedException {
    if (!recorder.isOpen()) {
      recorder.open(nextBufferBytes());
    }
    recorder.write(stream, key, event);
  }

  private long nextBufferBytes() {
    if (heldBytes.get() > BUFFERS_HELD * settings.bufferBytes) {
      return 0;
    }
    return settings.spillDirectory != null && lastLogBytes > settings.bufferBytes
        ? settings.bufferBytes / BUFFER_DIVISOR_UNDER_LOAD
        : settings.bufferBytes;
  }

  /** Ends the current log, and returns it unless the committer would have nothing to do. */
  @Override
  public List<PendingLog> prepare(long time, boolean last) throws InterruptedException {
    PendingLog log = recorder.finish(time, last);
    heldBytes.addAndGet(log.body.bytesInMemory());
    lastLogBytes = log.body.bytes;
    if (guard != null) {
      guard.prepare(last);
    }
    // This wait keeps each key's order. A source may move a key to another subtask once a
    // checkpoint is complete. That subtask commits the key's next rows after a later checkpoint,
    // which cannot complete before this subtask's last commit is visible.
    connection.await("finish a commit to stream '" + attempt.stream + "'", lastCommit);
    boolean timeMoved = time > preparedTime;
    preparedTime = time;
    if (log.body.events > 0 || rewind.isDue()) {
      return List.of(log.after(rewind.handOn()));
    }
    return timeMoved || last || guard != null ? List.of(log) : List.of();
  }

  @Override
  public List<WriterState> snapshot() {
    if (guard != null) {
      guard.snapshot();
    }
    List<WriterState> inherited = rewind.states();
    return inherited.isEmpty()
        ? List.of(new WriterState(attempt, recorder.sequence(), identity.parallelism))
        : inherited;
  }

  @Override
  public long lastSendMillis() {
    return recorder.lastSendMillis();
  }

  @Override
  public void close() {
    LiveWriters.remove(attempt);
    recorder.close();
  }

  private final class Commits implements LiveWriters.Listener {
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
      if (done.sequence == 1 && done.body.events > 0 && attempt.number > 1) {
        spills.sweepAfterCommit(attempt);
      }
    }
  }
}
