package dev.flinkpravega.client.connection;

import dev.flinkpravega.client.Causes;
import dev.flinkpravega.client.PravegaException;
import java.io.IOException;
import java.util.Arrays;
import java.util.Collection;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import org.apache.flink.annotation.Internal;

/** Does blocking work for many streams, a few at a time. Each piece has deadlines of its own. */
@Internal
public final class SideBySide {
  private static final int AT_ONCE = 16;

  /** What is done for one item. */
  public interface Work<T> {
    void run(T item) throws IOException, InterruptedException;
  }

  private SideBySide() {}

  /** After a failure, nothing more is begun. It is thrown once the work under way has ended. */
  public static <T> void run(PravegaConnection connection, Collection<T> items, Work<T> work)
      throws InterruptedException {
    run(connection, items, AT_ONCE, work);
  }

  /** As the other, for work that takes much memory or time of the processor. */
  public static <T> void run(
      PravegaConnection connection, Collection<T> items, int atOnce, Work<T> work)
      throws InterruptedException {
    CompletableFuture<Void> done = start(connection, items, atOnce, work);
    try {
      done.get();
    } catch (ExecutionException e) {
      Throwable cause = Causes.unwrap(e);
      throw cause instanceof RuntimeException
          ? (RuntimeException) cause
          : new PravegaException(cause.toString(), cause);
    }
  }

  /** As {@link #run}, without the wait. Closing the connection ends the work. */
  public static <T> CompletableFuture<Void> start(
      PravegaConnection connection, Collection<T> items, int atOnce, Work<T> work) {
    Queue<T> left = new ConcurrentLinkedQueue<>(items);
    CompletableFuture<?>[] workers = new CompletableFuture<?>[Math.min(atOnce, items.size())];
    Arrays.setAll(
        workers,
        i -> CompletableFuture.runAsync(() -> drain(left, work), connection.blockingCalls()));
    return CompletableFuture.allOf(workers);
  }

  private static <T> void drain(Queue<T> left, Work<T> work) {
    try {
      for (T item = left.poll(); item != null; item = left.poll()) {
        work.run(item);
      }
    } catch (IOException | InterruptedException e) {
      throw new CompletionException(e);
    } finally {
      left.clear();
    }
  }
}
