package dev.flinkpravega.client.connection;

import dev.flinkpravega.client.PravegaException;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Tracks futures that the Pravega client waits for uninterruptibly. Closing a connection drops the
 * tasks that would complete them, so this class fails them. Otherwise their threads would wait
 * forever.
 */
@SuppressWarnings("CollectionUndefinedEquality") // Futures are told apart by identity.
final class PendingFutures {
  private final Set<CompletableFuture<?>> futures = ConcurrentHashMap.newKeySet();
  private volatile boolean closed;

  <T> CompletableFuture<T> track(CompletableFuture<T> future) {
    futures.add(future);
    PravegaConnection.onCompletion(future, (value, failure) -> futures.remove(future));
    if (closed) {
      failAll();
    }
    return future;
  }

  /** Also fails every future that is tracked from now on. */
  void failAll() {
    closed = true;
    futures.forEach(
        future -> future.completeExceptionally(new PravegaException("The connection was closed.")));
  }
}
