package dev.flinkpravega.sink.writeahead;

import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.write.RoundPacker;
import dev.flinkpravega.client.write.Transactions;
import dev.flinkpravega.sink.writeahead.ledger.LedgerEntry;
import dev.flinkpravega.sink.writeahead.ledger.TableLedger;
import dev.flinkpravega.sink.writeahead.log.PendingLog;
import dev.flinkpravega.sink.writeahead.log.WriteAheadSettings;
import dev.flinkpravega.sink.writeahead.log.WriterIdentity;
import dev.flinkpravega.sink.writeahead.log.WriterState;
import dev.flinkpravega.sink.writeahead.spill.Spills;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.flink.annotation.Internal;
import org.apache.flink.metrics.MetricGroup;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The exactly-once writer of a batch job. All of the job's writers fill one transaction, which they
 * find in the job's commit ledger entry, and each also logs its rows. {@code BatchCommit} then
 * commits them together.
 */
@Internal
public final class BatchLogWriter implements WriteAheadWriter {
  // The writers share this budget, because one committer holds all unspilled logs in memory.
  private static final long BUFFERS_OF_ALL_WRITERS = 32 << 20;

  // Only about one job in this many prunes, because listing a ledger with many jobs is slow.
  private static final int JOBS_PER_PRUNING = 16;
  private static final Logger LOG = LoggerFactory.getLogger(BatchLogWriter.class);

  private final int writers;
  private final LogRecorder recorder;

  /**
   * Registers a new attempt in the ledger. See {@link LogWriter} for {@code provide}.
   *
   * @param onlyLogs whether the writer only logs its rows, and fills no transaction
   */
  public BatchLogWriter(
      PravegaConnection connection,
      StreamName stream,
      @Nullable Consumer<StreamName> provide,
      boolean onlyLogs,
      WriterIdentity identity,
      WriteAheadSettings settings,
      @Nullable RoundPacker packer,
      Consumer<PravegaException> onFailure) {
    writers = identity.parallelism;
    String place = Spills.placeFor(settings.spillDirectory, stream, identity.run);
    Transactions transactions = new Transactions(connection, stream, settings.lease);
    List<UUID> begun = new ArrayList<>(1);
    Supplier<UUID> offer =
        () -> {
          if (begun.isEmpty()) {
            begun.add(transactions.beginLasting().id());
          }
          return begun.get(0);
        };
    LedgerEntry joined;
    try (TableLedger ledger = new TableLedger(connection)) {
      joined =
          ledger.register(
              stream,
              identity.run,
              entry ->
                  provide == null && !onlyLogs
                      ? entry.withNewAttempt(place).withSharer(offer)
                      : entry.withNewAttempt(place));
    }
    if (!begun.isEmpty() && !begun.contains(joined.shared)) {
      connection.await("abort a transaction", transactions.abort(begun.get(0)));
    }
    Destination destination =
        provide == null
            ? new OneStream(
                connection,
                transactions,
                onlyLogs ? null : () -> transactions.join(Objects.requireNonNull(joined.shared)))
            : new ManyStreams(connection, provide);
    recorder =
        new LogRecorder(
            connection,
            destination,
            joined.lastAttempt(),
            0,
            Spills.at(place, connection),
            packer,
            onFailure);
    recorder.open(Math.min(settings.bufferBytes, BUFFERS_OF_ALL_WRITERS / writers));
    if (joined.lastNumber == 1 && joined.generation % JOBS_PER_PRUNING == 0) {
      pruneOldJobs(connection, stream.scope());
    }
  }

  private static void pruneOldJobs(PravegaConnection connection, String scope) {
    try {
      CommitLedger.pruneBatchJobs(connection, scope);
    } catch (IOException | PravegaException e) {
      LOG.warn("Could not prune the commit ledger of scope '{}'; a later job will.", scope, e);
    }
  }

  @Override
  public void registerMetrics(MetricGroup metrics) {
    recorder.registerMetrics(metrics);
  }

  @Override
  public void write(StreamName stream, @Nullable String key, byte[] event)
      throws InterruptedException {
    recorder.write(stream, key, event);
  }

  @Override
  public List<PendingLog> prepare(long time, boolean last) throws InterruptedException {
    return last ? List.of(recorder.finish(time, true).oneOf(writers)) : List.of();
  }

  @Override
  public List<WriterState> snapshot() {
    return List.of();
  }

  @Override
  public long lastSendMillis() {
    return recorder.lastSendMillis();
  }

  /**
   * Closes the writer. Before the end of input this aborts the shared transaction, because it then
   * holds rows that are in no finished log.
   */
  @Override
  public void close() {
    recorder.close();
  }
}
