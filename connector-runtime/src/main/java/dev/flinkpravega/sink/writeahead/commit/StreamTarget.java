package dev.flinkpravega.sink.writeahead.commit;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.stream.Streams;
import dev.flinkpravega.client.write.EventAccumulator;
import dev.flinkpravega.client.write.EventBatch;
import dev.flinkpravega.client.write.Transactions;
import dev.flinkpravega.sink.writeahead.log.Batches;
import dev.flinkpravega.sink.writeahead.log.LogFrames;
import dev.flinkpravega.sink.writeahead.log.PendingLog;
import dev.flinkpravega.sink.writeahead.spill.LogReader;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.apache.flink.annotation.Internal;
import org.apache.flink.metrics.Counter;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs the commit protocol's steps on a Pravega stream. Used by the committer's thread. */
@Internal
public final class StreamTarget implements CommitProtocol.Target, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(StreamTarget.class);

  private final PravegaConnection connection;
  private final StreamName stream;
  private final Transactions transactions;
  private final Counter replays;
  private final @Nullable Predicate<UUID> asStatement;
  private @Nullable UUID watched;
  private CompletableFuture<?> watchedVisible = CompletableFuture.completedFuture(null);

  public StreamTarget(
      PravegaConnection connection, StreamName stream, Duration lease, Counter replays) {
    this(connection, stream, lease, replays, null);
  }

  /**
   * Creates a target whose commits may be delegated.
   *
   * @param asStatement if not null, it is called to commit a transaction, instead of committing
   *     directly
   */
  StreamTarget(
      PravegaConnection connection,
      StreamName stream,
      Duration lease,
      Counter replays,
      @Nullable Predicate<UUID> asStatement) {
    this.asStatement = asStatement;
    this.connection = connection;
    this.stream = stream;
    this.replays = replays;
    transactions = new Transactions(connection, stream, lease);
  }

  @Override
  public Transactions.Status status(UUID transaction) {
    return transactions.status(transaction);
  }

  @Override
  public boolean commit(UUID transaction) {
    return asStatement == null ? transactions.commit(transaction) : asStatement.test(transaction);
  }

  @Override
  public void abort(UUID transaction) {
    connection.await("abort a transaction", transactions.abort(transaction));
  }

  @Override
  public void awaitVisible(UUID transaction) {
    connection.await("finish a commit to stream '" + stream + "'", whenVisible(transaction));
  }

  CompletableFuture<?> whenVisible(UUID transaction) {
    if (!transaction.equals(watched)) {
      watched = transaction;
      watchedVisible = transactions.whenVisible(transaction);
    }
    return watchedVisible;
  }

  @Override
  public UUID replay(PendingLog log) throws IOException, InterruptedException {
    Transactions.Open transaction = beginReplay(log);
    for (PendingLog part : log.parts()) {
      try {
        LogReader.over(connection).read(part, batches -> fill(transaction, batches));
      } catch (FileNotFoundException | LogFrames.CorruptLogException e) {
        abort(transaction.id());
        throw LogReader.lostSpill(log, part, e);
      }
    }
    replays.inc();
    return transaction.id();
  }

  public Transactions.Open beginReplay(PendingLog log) {
    LOG.info("Replaying {}: its transaction has expired or was never filled.", log);
    if (!new Streams(connection).exists(stream)) {
      throw new UnrecoverableException(
          "Cannot commit " + log + ": the stream no longer exists. Create it again and restore.");
    }
    return transactions.beginLasting();
  }

  public void fill(Transactions.Open transaction, Batches batches)
      throws IOException, InterruptedException {
    List<EventBatch> round = new ArrayList<>();
    int bytes = 0;
    for (EventBatch batch = batches.next(); batch != null; batch = batches.next()) {
      transaction.requireTimeLeft();
      round.add(batch);
      bytes += batch.size();
      if (bytes >= EventAccumulator.ROUND_BYTES) {
        transactions.append(transaction, round);
        round = new ArrayList<>();
        bytes = 0;
      }
    }
    transactions.append(transaction, round);
  }

  @Override
  public void close() {
    transactions.close();
  }
}
