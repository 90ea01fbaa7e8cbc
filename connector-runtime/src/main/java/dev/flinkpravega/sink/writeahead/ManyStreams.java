package dev.flinkpravega.sink.writeahead;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.connection.SideBySide;
import dev.flinkpravega.client.write.EventBatch;
import dev.flinkpravega.client.write.TransactionFiller;
import dev.flinkpravega.client.write.Transactions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The destination of a sink whose rows name their streams. One log holds them all, each batch after
 * one that names its stream. Each stream's share is committed as a log of its own, under an attempt
 * in that stream's ledger entry.
 *
 * <p>A streaming job fills a transaction for each share on the side. A batch job's committer writes
 * the shares of all writers from their logs.
 */
final class ManyStreams implements Destination {
  static final int MOST_STREAMS = 5000;
  private static final Logger LOG = LoggerFactory.getLogger(ManyStreams.class);

  private final PravegaConnection connection;
  private final Consumer<StreamName> provide;
  private final String ledgerKey;
  private final Duration lease;
  private final boolean streaming;
  private final TableLedger ledger;
  private final TransactionFiller filler;
  private final Map<StreamName, Lane> lanes = new ConcurrentHashMap<>();

  // Of the log under way.
  private final Map<StreamName, Long> events = new HashMap<>();
  private final Map<StreamName, Transactions.Open> begun = new ConcurrentHashMap<>();
  private boolean filling;

  ManyStreams(
      PravegaConnection connection,
      Consumer<StreamName> provide,
      String ledgerKey,
      Duration lease,
      boolean streaming) {
    this.connection = connection;
    this.provide = provide;
    this.ledgerKey = ledgerKey;
    this.lease = lease;
    this.streaming = streaming;
    ledger = new TableLedger(connection);
    filler = new TransactionFiller(connection);
  }

  @Override
  public void open() {
    filling = streaming;
  }

  @Override
  public List<EventBatch> logged(Map<StreamName, List<EventBatch>> round) {
    List<EventBatch> logged = new ArrayList<>();
    round.forEach(
        (stream, batches) -> {
          EventBatch name = new EventBatch(0);
          name.add(0, stream.toString().getBytes(UTF_8));
          for (EventBatch batch : batches) {
            logged.add(name);
            logged.add(batch.trimmed());
          }
        });
    return logged;
  }

  /** The stream that the first of a pair of {@link #logged} batches names. */
  static StreamName nameIn(EventBatch batch) {
    return StreamName.parse(
        new String(
            batch.array(), EventBatch.HEADER_BYTES, batch.size() - EventBatch.HEADER_BYTES, UTF_8),
        null);
  }

  @Override
  public void append(Map<StreamName, List<EventBatch>> round) throws InterruptedException {
    round.forEach(
        (stream, batches) ->
            events.merge(stream, batches.stream().mapToLong(EventBatch::count).sum(), Long::sum));
    if (events.size() > MOST_STREAMS) {
      throw new UnrecoverableException(
          "One subtask's rows name more than "
              + MOST_STREAMS
              + " streams "
              + (streaming ? "between two checkpoints" : "in a batch job")
              + ", and each takes a transaction. Use fewer streams, or set 'sink.semantic' = 'at-least-once'.");
    }
    SideBySide.run(
        connection, missingFrom(lanes, round), stream -> lanes.put(stream, new Lane(stream)));
    if (filling) {
      fill(round);
    }
  }

  /** As in {@link EarlyTransaction}, a failure costs only the short cut. */
  private void fill(Map<StreamName, List<EventBatch>> round) throws InterruptedException {
    try {
      SideBySide.run(
          connection,
          missingFrom(begun, round),
          stream ->
              begun.put(
                  stream,
                  connection.await("begin a transaction", lane(stream).transactions.begin())));
      Map<Transactions.Open, List<EventBatch>> byTransaction = new HashMap<>();
      round.forEach(
          (stream, batches) ->
              byTransaction.put(Objects.requireNonNull(begun.get(stream)), batches));
      filler.append(byTransaction);
    } catch (PravegaException e) {
      if (e instanceof UnrecoverableException || Thread.currentThread().isInterrupted()) {
        throw e;
      }
      filling = false;
      PravegaConnection.onCompletion(
          abort(),
          (aborted, failure) ->
              LOG.warn(
                  "The transactions are lost, so their rows will be written from the log. {}",
                  e.getMessage()));
    }
  }

  private static List<StreamName> missingFrom(Map<StreamName, ?> known, Map<StreamName, ?> round) {
    return round.keySet().stream()
        .filter(stream -> !known.containsKey(stream))
        .collect(Collectors.toList());
  }

  private Lane lane(StreamName stream) {
    return Objects.requireNonNull(lanes.get(stream));
  }

  @Override
  public PendingLog finish(
      WriterAttempt attempt, long sequence, LogBody body, long time, boolean last) {
    List<PendingLog> shares = new ArrayList<>();
    events.forEach(
        (stream, count) -> {
          Lane lane = lane(stream);
          Transactions.Open transaction = begun.remove(stream);
          shares.add(
              PendingLog.share(
                  lane.attempt,
                  ++lane.sequence,
                  count,
                  transaction == null ? null : transaction.id()));
        });
    if (lanes.size() > MOST_STREAMS) {
      for (StreamName idle : missingFrom(events, lanes)) {
        Objects.requireNonNull(lanes.remove(idle)).transactions.close();
      }
    }
    events.clear();
    return new PendingLog(attempt, sequence, body, null, time, last).sharedOut(shares);
  }

  @Override
  public void committed(PendingLog done) {
    for (PendingLog share : done.shares) {
      Lane lane = lanes.get(share.attempt.stream);
      if (lane != null && share.transaction != null) {
        lane.transactions.release(share.transaction);
      }
    }
  }

  @Override
  public CompletableFuture<?> abort() {
    List<CompletableFuture<Boolean>> aborted = new ArrayList<>();
    begun.forEach(
        (stream, transaction) -> aborted.add(lane(stream).transactions.abort(transaction.id())));
    begun.clear();
    return CompletableFuture.allOf(aborted.toArray(new CompletableFuture<?>[0]));
  }

  @Override
  public void close() {
    lanes.values().forEach(lane -> lane.transactions.close());
    filler.close();
    ledger.close();
  }

  /** One stream as this writer knows it. It has no thread and no socket. */
  private final class Lane {
    final WriterAttempt attempt;
    final Transactions transactions;
    long sequence;

    Lane(StreamName stream) {
      provide.accept(stream);
      transactions = new Transactions(connection, stream, lease);
      attempt =
          streaming
              ? ledger.register(stream, ledgerKey, entry -> entry.withNewAttempt("")).lastAttempt()
              : new WriterAttempt(stream, ledgerKey, 0, 0);
    }
  }
}
