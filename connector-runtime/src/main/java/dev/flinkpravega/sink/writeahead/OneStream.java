package dev.flinkpravega.sink.writeahead;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.write.EventBatch;
import dev.flinkpravega.client.write.Route;
import dev.flinkpravega.client.write.Transactions;
import dev.flinkpravega.sink.writeahead.log.LogBody;
import dev.flinkpravega.sink.writeahead.log.PendingLog;
import dev.flinkpravega.sink.writeahead.log.WriterAttempt;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The destination of a sink whose rows all go to one stream, with one transaction for each log. */
final class OneStream implements Destination {
  private final PravegaConnection connection;
  private final Transactions transactions;
  private final @Nullable Supplier<CompletableFuture<Transactions.Open>> begin;
  private volatile @Nullable EarlyTransaction transaction;

  /** Takes ownership of {@code transactions}. If {@code begin} is null, fills no transaction. */
  OneStream(
      PravegaConnection connection,
      Transactions transactions,
      @Nullable Supplier<CompletableFuture<Transactions.Open>> begin) {
    this.connection = connection;
    this.transactions = transactions;
    this.begin = begin;
  }

  @Override
  public void open() {
    transaction =
        begin == null ? null : new EarlyTransaction(connection, transactions, begin.get());
  }

  @Override
  public @Nullable Route routeOf(StreamName stream) {
    EarlyTransaction early = transaction;
    return early == null ? null : early.route();
  }

  @Override
  public List<EventBatch> logged(Map<StreamName, List<EventBatch>> round) {
    return round.values().iterator().next();
  }

  @Override
  public void append(Map<StreamName, List<EventBatch>> round) throws InterruptedException {
    EarlyTransaction early = transaction;
    if (early != null) {
      early.append(logged(round));
    }
  }

  @Override
  public PendingLog finish(
      WriterAttempt attempt, long sequence, LogBody body, long time, boolean last) {
    EarlyTransaction early = transaction;
    UUID id = early == null ? null : early.id();
    transaction = null;
    return new PendingLog(attempt, sequence, body, id, time, last);
  }

  @Override
  public void committed(PendingLog done) {
    if (done.transaction != null) {
      transactions.release(done.transaction);
    }
  }

  @Override
  public CompletableFuture<?> abort() {
    EarlyTransaction early = transaction;
    return early == null ? CompletableFuture.completedFuture(null) : early.abort();
  }

  @Override
  public void close() {
    transactions.close();
  }
}
