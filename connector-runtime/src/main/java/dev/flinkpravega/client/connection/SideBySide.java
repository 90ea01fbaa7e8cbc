package dev.flinkpravega.client.connection;

import com.google.common.base.Throwables;
import dev.flinkpravega.client.Causes;
import dev.flinkpravega.client.PravegaException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * Does blocking work for many streams, segments or entries side by side. Each piece has deadlines
 * of its own.
 *
 * <p>The caller's thread works through the items, and others join it while the connection has any
 * to spare. Nobody waits for a thread, so work may itself use this class, and all of it together
 * has at most {@link #EXTRA_THREADS} beside those of the callers.
 */
@Internal
public final class SideBySide<T> {
  /** For each connection. */
  public static final int EXTRA_THREADS = 31;

  /** What is done for one item. */
  public interface Work<T> {
    void run(T item) throws IOException, InterruptedException;
  }

  private final PravegaConnection connection;
  private final List<T> items;
  private final int atOnce;
  private final Work<T> work;
  private final ClassLoader loader = Thread.currentThread().getContextClassLoader();
  private final CompletableFuture<Void> done = new CompletableFuture<>();

  // Guarded by this.
  private int next;
  private int threads = 1;
  private int failedItem = Integer.MAX_VALUE;
  private @Nullable Throwable failure;

  private SideBySide(PravegaConnection connection, Collection<T> items, int atOnce, Work<T> work) {
    this.connection = connection;
    this.items = new ArrayList<>(items);
    this.atOnce = atOnce;
    this.work = work;
  }

  /**
   * After a failure, nothing more is begun. That of the earliest item is thrown once the work under
   * way has ended, or at once if the caller is interrupted.
   */
  public static <T> void run(PravegaConnection connection, Collection<T> items, Work<T> work)
      throws InterruptedException {
    run(connection, items, Integer.MAX_VALUE, work);
  }

  /** As the other, for work that takes much memory or time of the processor. */
  public static <T> void run(
      PravegaConnection connection, Collection<T> items, int atOnce, Work<T> work)
      throws InterruptedException {
    SideBySide<T> all = new SideBySide<>(connection, items, atOnce, work);
    all.drain(() -> {});
    if (Thread.interrupted()) {
      throw new InterruptedException();
    }
    try {
      all.done.get();
    } catch (ExecutionException e) {
      Throwable cause = Causes.unwrap(e);
      Throwables.throwIfUnchecked(cause);
      throw new PravegaException(cause.toString(), cause);
    }
  }

  /** As {@link #run}, but reports an interrupt as a request does. */
  public static <T> void forEach(PravegaConnection connection, Collection<T> items, Work<T> work) {
    try {
      run(connection, items, work);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new PravegaException(
          "The requests to " + connection.settings() + " were interrupted.", e);
    }
  }

  /** As {@link #forEach}, with each item's result in the items' order. */
  public static <T, R> List<R> map(
      PravegaConnection connection, Collection<T> items, Function<T, R> work) {
    List<T> all = new ArrayList<>(items);
    Map<Integer, R> results = new ConcurrentSkipListMap<>();
    forEach(
        connection,
        IntStream.range(0, all.size()).boxed().collect(Collectors.toList()),
        number -> results.put(number, work.apply(all.get(number))));
    return new ArrayList<>(results.values());
  }

  /** As {@link #map}, by item. */
  public static <T, R> Map<T, R> toMap(
      PravegaConnection connection, Collection<T> items, Function<T, R> work) {
    Map<T, R> results = new ConcurrentHashMap<>();
    forEach(connection, items, item -> results.put(item, work.apply(item)));
    return results;
  }

  /** As {@link #map}, with the items that pass. */
  public static <T> List<T> filter(
      PravegaConnection connection, Collection<T> items, Predicate<T> test) {
    return map(connection, items, item -> Optional.of(item).filter(test)).stream()
        .flatMap(Optional::stream)
        .collect(Collectors.toList());
  }

  /**
   * As {@link #run}, with another thread for the caller's. Closing the connection ends the work.
   */
  public static <T> CompletableFuture<Void> start(
      PravegaConnection connection, Collection<T> items, int atOnce, Work<T> work) {
    if (items.isEmpty()) {
      return CompletableFuture.completedFuture(null);
    }
    SideBySide<T> all = new SideBySide<>(connection, items, atOnce, work);
    all.drainElsewhere(() -> {});
    return all.done;
  }

  /** Work may open a format or a credentials plugin, which only the caller's class loader has. */
  private void drainElsewhere(Runnable atEnd) {
    connection
        .blockingCalls()
        .execute(
            () -> {
              Thread thread = Thread.currentThread();
              ClassLoader own = thread.getContextClassLoader();
              thread.setContextClassLoader(loader);
              try {
                drain(atEnd);
              } finally {
                thread.setContextClassLoader(own);
              }
            });
  }

  private void drain(Runnable atEnd) {
    for (int number = take(); number >= 0; number = take()) {
      try {
        recruit();
        if (Thread.interrupted()) {
          throw new InterruptedException();
        }
        work.run(items.get(number));
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        fail(number, e);
      } catch (IOException | RuntimeException | Error e) {
        fail(number, e);
      }
    }
    atEnd.run();
    leave();
  }

  private synchronized int take() {
    return failure == null && next < items.size() ? next++ : -1;
  }

  private synchronized void fail(int number, Throwable cause) {
    if (number < failedItem) {
      failedItem = number;
      failure = cause;
    }
  }

  /** One more for each item that is taken, so threads that other work gives back are used. */
  private void recruit() {
    Semaphore spare = connection.spareThreads();
    synchronized (this) {
      if (next == items.size() || threads >= atOnce || !spare.tryAcquire()) {
        return;
      }
      threads++;
    }
    boolean begun = false;
    try {
      drainElsewhere(spare::release);
      begun = true;
    } catch (RejectedExecutionException e) {
      // The connection is closed, which the work's own requests report.
    } finally {
      if (!begun) {
        spare.release();
        leave();
      }
    }
  }

  private void leave() {
    Throwable cause;
    synchronized (this) {
      if (--threads > 0) {
        return;
      }
      cause = failure;
    }
    if (cause == null) {
      done.complete(null);
    } else {
      done.completeExceptionally(cause);
    }
  }
}
