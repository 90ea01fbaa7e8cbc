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
 * Runs blocking work for many streams, segments or entries in parallel. The work for each item must
 * have its own deadlines.
 *
 * <p>The caller's thread works through the items, and more threads join it while the connection has
 * free ones. Nobody waits for a thread, so nested use cannot deadlock. Besides the callers'
 * threads, all work on one connection uses at most {@link #EXTRA_THREADS}.
 */
@Internal
public final class SideBySide<T> {
  /** The most threads that one connection adds to those of the callers. */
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
   * Runs the work for each item, and starts no more after a failure. The failure of the earliest
   * item is thrown once the running work has ended. An interrupted caller does not wait for that.
   */
  public static <T> void run(PravegaConnection connection, Collection<T> items, Work<T> work)
      throws InterruptedException {
    run(connection, items, Integer.MAX_VALUE, work);
  }

  /** Runs at most {@code atOnce} items at a time, for work that needs much memory or CPU. */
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

  /** Like {@link #run}, but reports an interrupt as a {@link PravegaException}. */
  public static <T> void forEach(PravegaConnection connection, Collection<T> items, Work<T> work) {
    try {
      run(connection, items, work);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new PravegaException(
          "The requests to " + connection.settings() + " were interrupted.", e);
    }
  }

  /** Like {@link #forEach}, and returns the results in the order of the items. */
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

  /** Like {@link #map}, but returns a map from each item to its result. */
  public static <T, R> Map<T, R> toMap(
      PravegaConnection connection, Collection<T> items, Function<T, R> work) {
    Map<T, R> results = new ConcurrentHashMap<>();
    forEach(connection, items, item -> results.put(item, work.apply(item)));
    return results;
  }

  /** Like {@link #map}, but returns the items that pass the test. */
  public static <T> List<T> filter(
      PravegaConnection connection, Collection<T> items, Predicate<T> test) {
    return map(connection, items, item -> Optional.of(item).filter(test)).stream()
        .flatMap(Optional::stream)
        .collect(Collectors.toList());
  }

  /**
   * Like {@link #run}, but another thread takes the place of the caller's. Closing the connection
   * ends the work.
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

  /**
   * Works on another thread with the caller's class loader, because the work may load a format or a
   * credentials plugin.
   */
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

  /**
   * Tries to add one thread. This runs for each item, so it picks up threads that other work has
   * released.
   */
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
