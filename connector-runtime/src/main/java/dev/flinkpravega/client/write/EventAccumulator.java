package dev.flinkpravega.client.write;

import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * Passes events from the thread that produces them to an I/O thread, in rounds. A round takes all
 * that has gathered during the previous one, so rounds are small and prompt at low rates, and large
 * at high rates. Rounds never overlap, so retries cannot reorder events.
 *
 * <p>One thread adds and flushes. Between its {@link #flush()} and its next {@link #add}, the
 * handler does not run, and that thread may use the handler's state.
 */
@Internal
public final class EventAccumulator implements AutoCloseable {
  /** A round ends with the event that passes this size, so it fits Pravega's 16 MiB commands. */
  public static final int ROUND_BYTES = 4 << 20;

  // This is under half of G1's smallest region, so that batches are not humongous objects.
  static final int BATCH_BYTES = 256 << 10;
  private static final int FIRST_BATCH_BYTES = 1 << 10;
  // Rounds are spaced out, because each costs the server an append per segment, however few events
  // it has.
  private static final long SPACING_PER_STREAM_NANOS = TimeUnit.MILLISECONDS.toNanos(2);
  private static final long LONGEST_SPACING_NANOS = TimeUnit.MILLISECONDS.toNanos(200);
  private static final long CLOSE_MILLIS = 2000;

  /** Does a round's I/O, within deadlines of its own. It may keep the batches. */
  public interface Handler {
    void handle(Map<StreamName, List<EventBatch>> round) throws IOException, InterruptedException;
  }

  /** Decides when a round starts. A flush always starts one. */
  public enum Pace {
    AT_ONCE,
    FULL_BATCHES,
    /** Waits for a full round. Packed rows take fewer bytes when more of them share an event. */
    FULL_ROUNDS
  }

  private final KeyHasher hasher = new KeyHasher();
  private final Pace pace;
  private final Handler handler;
  private final Consumer<PravegaException> onFailure;
  private final Thread thread;
  private volatile long lastRoundMillis;

  // All guarded by this.
  private Map<StreamName, List<EventBatch>> gathered = new HashMap<>();
  private int gatheredBytes;
  private @Nullable Runnable afterGathered;
  private boolean handling;
  private boolean flushing;
  private @Nullable PravegaException failure;
  private boolean closed;

  /** {@code onFailure} runs on the accumulator's thread. Later calls throw the failure too. */
  public EventAccumulator(Pace pace, Handler handler, Consumer<PravegaException> onFailure) {
    this.pace = pace;
    this.handler = handler;
    this.onFailure = onFailure;
    thread = PravegaConnection.threads("pravega-writer").newThread(this::run);
    thread.start();
  }

  /** Copies the event. Waits while a whole round has gathered behind the one under way. */
  public void add(StreamName stream, @Nullable String key, byte[] event)
      throws InterruptedException {
    double hash = hasher.hash(key);
    synchronized (this) {
      while (gatheredBytes >= ROUND_BYTES && failure == null) {
        notifyAll();
        wait();
      }
      checkFailure();
      List<EventBatch> batches = gathered.computeIfAbsent(stream, first -> new ArrayList<>());
      EventBatch batch = batches.isEmpty() ? null : batches.get(batches.size() - 1);
      if (batch == null || !batch.fits(event.length)) {
        int capacity =
            Math.min(BATCH_BYTES, batch == null ? FIRST_BATCH_BYTES : 4 * batch.array().length);
        batch = new EventBatch(Math.max(capacity, EventBatch.HEADER_BYTES + event.length));
        batches.add(batch);
        // The I/O thread wakes only after this method has left the monitor, so it sees the event
        // that is added below.
        if (gatheredBytes == 0 || gatheredBytes >= fullRound()) {
          notifyAll();
        }
      }
      batch.add(hash, event);
      gatheredBytes += EventBatch.HEADER_BYTES + event.length;
    }
  }

  /** Runs a short task once all events so far are handled, unless a later task replaces it. */
  synchronized void afterHandled(Runnable task) {
    afterGathered = task;
    notifyAll();
  }

  /** Waits until every event has been handled. */
  public void flush() throws InterruptedException {
    flush(Long.MAX_VALUE);
  }

  /** Like {@link #flush()}, but waits at most this long. */
  synchronized void flush(long millis) throws InterruptedException {
    long start = System.nanoTime();
    flushing = true;
    notifyAll();
    try {
      long left = millis;
      while ((handling || !gathered.isEmpty()) && failure == null && left > 0) {
        wait(left);
        left = millis - TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start);
      }
    } finally {
      flushing = false;
    }
    checkFailure();
  }

  public synchronized void checkFailure() {
    if (failure != null) {
      throw failure;
    }
  }

  public long lastRoundMillis() {
    return lastRoundMillis;
  }

  private void run() {
    try {
      long start = System.nanoTime() - LONGEST_SPACING_NANOS;
      while (true) {
        Map<StreamName, List<EventBatch>> round;
        Runnable task;
        synchronized (this) {
          handling = false;
          notifyAll();
          awaitRound(start);
          round = gathered;
          task = afterGathered;
          gathered = new HashMap<>();
          gatheredBytes = 0;
          afterGathered = null;
          handling = true;
          notifyAll();
        }
        start = System.nanoTime();
        if (!round.isEmpty()) {
          handler.handle(round);
          lastRoundMillis = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start);
        }
        if (task != null) {
          task.run();
        }
      }
    } catch (Throwable t) {
      fail(t);
    }
  }

  private void awaitRound(long lastStart) throws InterruptedException {
    while (!closed) {
      boolean any = !gathered.isEmpty() || afterGathered != null;
      long early =
          lastStart
              + Math.min(LONGEST_SPACING_NANOS, gathered.size() * SPACING_PER_STREAM_NANOS)
              - System.nanoTime();
      if (gatheredBytes >= fullRound() || (any && flushing)) {
        return;
      } else if (!any || pace != Pace.AT_ONCE) {
        wait();
      } else if (early > 0) {
        TimeUnit.NANOSECONDS.timedWait(this, early);
      } else {
        return;
      }
    }
    throw new InterruptedException();
  }

  /**
   * Returns the size at which a round starts without waiting. It grows with the number of streams,
   * because each stream costs its own appends.
   */
  private int fullRound() {
    return pace == Pace.FULL_ROUNDS
        ? ROUND_BYTES
        : Math.min(ROUND_BYTES, 2 * BATCH_BYTES * Math.max(1, gathered.size() / 8));
  }

  private void fail(Throwable cause) {
    PravegaException reported =
        cause instanceof PravegaException
            ? (PravegaException) cause
            : new PravegaException("Could not write: " + cause, cause);
    synchronized (this) {
      if (closed) {
        return;
      }
      failure = reported;
      notifyAll();
    }
    onFailure.accept(reported);
  }

  /** Drops what has gathered. Waits briefly for the handler, which is interrupted. */
  @Override
  public void close() {
    synchronized (this) {
      closed = true;
      failure = new PravegaException("The writer is closed.");
      notifyAll();
    }
    thread.interrupt();
    boolean interrupted = Thread.interrupted();
    try {
      thread.join(CLOSE_MILLIS);
    } catch (InterruptedException e) {
      interrupted = true;
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
