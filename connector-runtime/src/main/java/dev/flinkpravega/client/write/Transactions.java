package dev.flinkpravega.client.write;

import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.connection.Failures;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.connection.Retries;
import dev.flinkpravega.client.internals.ErrorText;
import io.pravega.client.stream.Transaction.PingStatus;
import io.pravega.client.stream.TxnFailedException;
import io.pravega.client.stream.impl.TxnSegments;
import io.pravega.shared.NameUtils;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.apache.flink.annotation.Internal;

/**
 * Begins, fills and ends the transactions of one stream, and renews the leases of those it began.
 * One thread at a time may {@link #append}; the rest is thread-safe.
 */
@Internal
public final class Transactions implements AutoCloseable {
  private static final long FIRST_POLL_MILLIS = 10;
  private static final long LAST_POLL_MILLIS = 100;

  /**
   * A transaction can last 1,000 times its first lease. This one gives over a day, which is the
   * default limit of Pravega's servers.
   */
  private static final long LASTING_LEASE_MILLIS = 90_000;

  /**
   * The default minimum lease of Pravega's servers, which check it only when a transaction begins.
   */
  private static final long LEAST_LEASE_MILLIS = 10_000;

  /** The state of a transaction. In every state except {@code OPEN}, its outcome is decided. */
  public enum Status {
    OPEN,
    COMMITTING,
    COMMITTED,
    ABORTED,
    /**
     * Pravega no longer knows the outcome: it ended a day or more ago, or its stream was deleted.
     */
    FORGOTTEN
  }

  /** A transaction that can take events. */
  public static final class Open {
    private final UUID id;
    private final Route route;
    private volatile boolean tooOld;

    private Open(UUID id, Route route) {
      this.id = id;
      this.route = route;
    }

    public UUID id() {
      return id;
    }

    /**
     * Fails the job if the transaction has reached Pravega's time limit. This is for a writer that
     * has nothing to fall back on, and whose next try would take just as long.
     *
     * @throws UnrecoverableException if Pravega no longer renews the lease
     */
    public void requireTimeLeft() {
      if (tooOld) {
        throw new UnrecoverableException(
            "Writing one transaction to stream '"
                + route.stream()
                + "' takes longer than Pravega keeps it open, so none of its rows were committed. Raise the server's 'controller.transaction.execution.timeBound.days', and set 'sink.txn-lease-renewal.interval' to at least 90 s for each of those days. Or write the rows in several statements.");
      }
    }

    public Route route() {
      return route;
    }
  }

  private final PravegaConnection connection;
  private final StreamName stream;
  private final long leaseMillis;
  private final Appender appender;
  private final Set<UUID> leased = ConcurrentHashMap.newKeySet();

  public Transactions(PravegaConnection connection, StreamName stream, Duration lease) {
    this.connection = connection;
    this.stream = stream;
    leaseMillis = lease.toMillis();
    appender = new Appender(connection);
  }

  /** Begins a transaction. If a reply is lost, an empty one stays behind until its lease ends. */
  public CompletableFuture<Open> begin() {
    return begin(this::create);
  }

  /**
   * Begins a transaction that may take many hours to fill. Pravega ends a transaction after 1,000
   * times the lease that it began with, so this one begins with a longer lease. Its first renewal
   * sets the usual one.
   */
  public Open beginLasting() {
    boolean lengthen = leaseMillis >= LEAST_LEASE_MILLIS && leaseMillis < LASTING_LEASE_MILLIS;
    return connection.await(action("begin"), begin(lengthen ? this::createLasting : this::create));
  }

  private CompletableFuture<Open> begin(Supplier<CompletableFuture<TxnSegments>> create) {
    return connection
        .requestAsync(action("begin"), create)
        .thenApply(
            begun -> {
              UUID id = begun.getTxnId();
              Open open = new Open(id, new Route(stream, begun.getStreamSegments(), id));
              leased.add(id);
              renewLater(open);
              return open;
            });
  }

  /** Opens a transaction that another writer began, and helps to renew its lease. */
  public CompletableFuture<Open> join(UUID id) {
    return connection
        .requestAsync(
            action("open"),
            () ->
                connection
                    .controller()
                    .getEpochSegments(stream.scope(), stream.name(), NameUtils.getEpoch(id)))
        .thenApply(
            segments -> {
              Open open = new Open(id, new Route(stream, segments, id));
              leased.add(id);
              renew(open);
              return open;
            });
  }

  private CompletableFuture<TxnSegments> create() {
    CompletableFuture<TxnSegments> begun =
        connection.controller().createTransaction(stream.toPravega(), leaseMillis);
    return begun
        .handle((segments, failure) -> failure)
        .thenCompose(failure -> failure == null ? begun : explainRefusal(failure));
  }

  /** Begins with the longer lease, and falls back to the usual one if the server refuses it. */
  private CompletableFuture<TxnSegments> createLasting() {
    CompletableFuture<TxnSegments> begun =
        connection.controller().createTransaction(stream.toPravega(), LASTING_LEASE_MILLIS);
    return begun
        .handle((segments, failure) -> failure)
        .thenCompose(
            failure -> {
              if (failure == null) {
                return begun;
              }
              return ErrorText.LEASE_TOO_LONG.isIn(failure) ? create() : explainRefusal(failure);
            });
  }

  /**
   * Detects a bad lease or a sealed stream, which the controller reports like a transient failure.
   */
  private CompletableFuture<TxnSegments> explainRefusal(Throwable failure) {
    if (ErrorText.LEASE_TOO_SHORT.isIn(failure) || ErrorText.LEASE_TOO_LONG.isIn(failure)) {
      throw new UnrecoverableException(
          "Pravega refuses a transaction lease of "
              + leaseMillis
              + " ms. Set 'sink.txn-lease-renewal.interval' within the server's limits, by default"
              + " 10 s to 10 min.",
          failure);
    }
    return connection
        .controller()
        .getCurrentSegments(stream.scope(), stream.name())
        .thenApply(
            segments -> {
              throw segments.getNumberOfSegments() == 0
                  ? Route.sealed(stream)
                  : new CompletionException(failure);
            });
  }

  private void renewLater(Open transaction) {
    connection.after(leaseMillis / 4, () -> renew(transaction));
  }

  /**
   * Renews the lease, and keeps renewing after a failure, because the renewals of two writers that
   * share a transaction can collide.
   */
  private void renew(Open transaction) {
    UUID id = transaction.id;
    if (leased.contains(id)) {
      // Schedule the next renewal now, so that a lost reply cannot delay it.
      renewLater(transaction);
      PravegaConnection.onCompletion(
          connection.controller().pingTransaction(stream.toPravega(), id, leaseMillis),
          (status, failure) -> {
            if (failure == null && status != PingStatus.OPEN) {
              release(id);
            } else if (failure != null && ErrorText.TRANSACTION_TOO_OLD.isIn(failure)) {
              transaction.tooOld = true;
              release(id);
            }
          });
    }
  }

  /** Renews the lease, and returns whether the transaction is still open. */
  public boolean renewNow(UUID id) {
    Retries retries = new Retries(Duration.ofMillis(leaseMillis));
    while (true) {
      try {
        return connection.request(
                action("renew"),
                () -> connection.controller().pingTransaction(stream.toPravega(), id, leaseMillis))
            == PingStatus.OPEN;
      } catch (PravegaException e) {
        // This renewal may have collided with a scheduled one.
        if (retries.isOver()
            || e instanceof UnrecoverableException
            || Thread.currentThread().isInterrupted()) {
          throw e;
        }
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(retries.nextPauseMillis()));
      }
    }
  }

  /** Stops renewing the lease. */
  public void release(UUID id) {
    leased.remove(id);
  }

  /** Returns once the events are stored. After a failure the transaction must not be committed. */
  public void append(Open transaction, List<EventBatch> round) throws InterruptedException {
    if (!appender.append(Map.of(transaction.route, round)).isEmpty()) {
      throw new PravegaException(
          "Could not " + action("write") + ": its lease ended, or it was aborted.");
    }
  }

  /**
   * Returns true if the transaction is now committing or committed, by this call or an earlier one.
   * Readers see its events a little later; see {@link #whenVisible}.
   */
  public boolean commit(UUID id) {
    release(id);
    return connection.request(
        action("commit"),
        () ->
            connection
                .controller()
                .commitTransaction(stream.toPravega(), "", null, id)
                .handle(
                    (done, failure) -> {
                      if (failure != null && !Failures.has(failure, TxnFailedException.class)) {
                        throw new CompletionException(failure);
                      }
                      return failure == null;
                    }));
  }

  /**
   * Tries once to abort, and never fails. Pravega aborts the transaction anyway when its lease
   * ends.
   */
  public CompletableFuture<Boolean> abort(UUID id) {
    release(id);
    return CompletableFuture.completedFuture(id)
        .thenCompose(same -> connection.controller().abortTransaction(stream.toPravega(), id))
        .handle((done, failure) -> failure == null);
  }

  public Status status(UUID id) {
    return connection.await(action("look up"), statusAsync(id));
  }

  /** Looks up the status, which needs only permission to read the stream. */
  private CompletableFuture<Status> statusAsync(UUID id) {
    return connection.requestAsync(
        "look up a transaction on stream '" + stream + "'",
        () ->
            connection
                .controller()
                .checkTransactionStatus(stream.toPravega(), id)
                .handle(
                    (status, failure) -> {
                      if (failure == null) {
                        return status.name().startsWith("ABORT")
                            ? Status.ABORTED
                            : Status.valueOf(status.name());
                      }
                      if (Failures.isNotFound(failure)) {
                        return Status.FORGOTTEN;
                      }
                      throw new CompletionException(failure);
                    }));
  }

  /** Completes when the transaction is no longer committing. Wait for it with a deadline. */
  public CompletableFuture<Status> whenVisible(UUID id) {
    CompletableFuture<Status> visible = new CompletableFuture<>();
    poll(id, FIRST_POLL_MILLIS, visible);
    return visible;
  }

  private void poll(UUID id, long pause, CompletableFuture<Status> visible) {
    PravegaConnection.onCompletion(
        statusAsync(id),
        (status, failure) -> {
          if (failure != null) {
            visible.completeExceptionally(failure);
          } else if (status != Status.COMMITTING) {
            visible.complete(status);
          } else {
            connection.after(pause, () -> poll(id, Math.min(2 * pause, LAST_POLL_MILLIS), visible));
          }
        });
  }

  private String action(String verb) {
    return verb + " a transaction on stream '" + stream + "'";
  }

  /** Ends an append that is under way, and lets the leases run out. */
  @Override
  public void close() {
    leased.clear();
    appender.close();
  }
}
