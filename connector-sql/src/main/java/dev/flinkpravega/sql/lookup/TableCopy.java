package dev.flinkpravega.sql.lookup;

import dev.flinkpravega.client.Causes;
import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.history.History;
import dev.flinkpravega.client.history.TableState;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.CutGeometry;
import dev.flinkpravega.client.stream.Streams;
import dev.flinkpravega.flink.HeldInput;
import dev.flinkpravega.source.Event;
import dev.flinkpravega.source.ScanSettings;
import dev.flinkpravega.source.read.EventDecoding;
import dev.flinkpravega.source.scan.Ranges;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Predicate;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The rows of one stream's table, or a share of them. A thread of its own reads from tail to tail.
 * Lookups wait while it loads, applies a batch statement, or reads anew a table that was truncated
 * past the copy. Where the task's input can be held, the rows wait there instead, and checkpoints
 * go on. A failure of that thread, such as an outage beyond {@code connection.timeout}, fails every
 * later lookup.
 */
final class TableCopy implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(TableCopy.class);
  private static final long POLL_MILLIS = 250;
  private static final int MOST_LOADS = 20;
  private static final long CLOSE_MILLIS = 2000;
  private static final long HOLD_MILLIS = 1000;

  private final ScanSettings settings;
  private final StreamName stream;
  private final EventDecoding<RowData> decoding;
  private final CopiedRows rows;
  private final PravegaConnection connection;
  private final Streams streams;

  /** Completes with the share that the copy then holds. */
  private volatile CompletableFuture<Share> loaded = new CompletableFuture<>();

  /** Completes when the copy holds every key. */
  private final CompletableFuture<Share> widened = new CompletableFuture<>();

  private volatile Share share;
  private volatile long currentAsOf = System.nanoTime();
  private @Nullable Thread thread;
  private @Nullable HeldInput input;

  /** Closes the decoding and the rows with itself. */
  TableCopy(ScanSettings settings, EventDecoding<RowData> decoding, CopiedRows rows, Share share) {
    this.settings = settings;
    this.decoding = decoding;
    this.rows = rows;
    this.share = share;
    stream = settings.streams().listed().get(0);
    connection = PravegaConnection.open(settings.connection());
    streams = new Streams(connection);
  }

  /** Without an input to hold, it returns when the copy has reached the tail. */
  @SuppressWarnings("FutureReturnValueIgnored") // The task has no row yet.
  void start(boolean follows, @Nullable HeldInput held, MetricGroup metrics) {
    input = held;
    metrics.gauge("lookupRows", rows::size);
    metrics.gauge("lookupMemoryBytes", rows::memoryBytes);
    metrics.gauge("lookupDiskBytes", rows::diskBytes);
    metrics.gauge(
        "lookupLag", () -> TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - currentAsOf));
    thread = PravegaConnection.threads("pravega-lookup").newThread(() -> run(follows));
    CompletableFuture<Share> first = loaded;
    if (held != null) {
      held.until(first);
    }
    thread.start();
    if (held == null) {
      await(first);
    }
  }

  /** Keeps lookups from the copy until it is whole again. */
  private void pause() throws InterruptedException, ExecutionException {
    CompletableFuture<Share> next = new CompletableFuture<>();
    try {
      if (input != null) {
        input.until(next).get(HOLD_MILLIS, TimeUnit.MILLISECONDS);
      }
    } catch (TimeoutException e) {
      LOG.debug("The task stays at one row, as in a lookup's retry. That lookup will wait.", e);
    } finally {
      loaded = next;
    }
  }

  /** The row of a primary key. It takes no lock. */
  @SuppressWarnings("ReferenceEquality")
  byte @Nullable [] get(Object key) {
    while (true) {
      CompletableFuture<Share> load = loadWith(key);
      byte[] row = ((KeyedRows) rows).get(key);
      if (load == loaded) {
        return row;
      }
    }
  }

  /**
   * Gives the rows with this value while the visitor returns true. The copy stands still meanwhile.
   */
  @SuppressWarnings("ReferenceEquality")
  void visit(Object value, Predicate<byte[]> visitor) {
    while (true) {
      CompletableFuture<Share> load = loadWith(value);
      synchronized (rows) {
        if (load == loaded) {
          rows.visit(value, visitor);
          return;
        }
      }
    }
  }

  /**
   * Waits until the copy is whole and holds this value's rows. A value of another share comes where
   * Flink has dealt out an unaligned checkpoint's rows at a new parallelism.
   */
  private CompletableFuture<Share> loadWith(Object value) {
    while (true) {
      CompletableFuture<Share> load = loaded;
      Share held = await(load);
      if (held.has(value)) {
        return load;
      }
      LOG.warn(
          "A lookup in '{}' is outside this subtask's share, so it copies the whole table.",
          stream);
      share = held.widened();
      await(widened);
    }
  }

  /** Each call of the thread that is waited for has a deadline. */
  private Share await(CompletableFuture<Share> load) {
    try {
      return load.get();
    } catch (ExecutionException e) {
      throw (PravegaException) Objects.requireNonNull(e.getCause());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new PravegaException(
          "Interrupted while stream '" + stream + "' was read for lookups.", e);
    }
  }

  private void run(boolean follows) {
    try (decoding;
        History history = new History(connection, stream)) {
      streams.require(stream, "stream", settings.creation());
      StreamName letters = settings.deadLetterStream();
      if (letters != null) {
        streams.require(letters, "scan.dead-letter.stream", settings.deadLetterCreation());
      }
      for (int loads = 1; !follow(history, follows); loads++) {
        if (loaded.isDone()) {
          pause();
          loads = 0;
        } else if (loads == MOST_LOADS) {
          throw new PravegaException("It keeps being overwritten or truncated while it is read.");
        }
        synchronized (rows) {
          rows.clear();
        }
      }
    } catch (Throwable e) {
      PravegaException failure =
          new PravegaException(
              "The copy of stream '"
                  + stream
                  + "' cannot answer lookups. "
                  + Causes.unwrap(e).getMessage(),
              e);
      loaded.completeExceptionally(failure);
      loaded = CompletableFuture.failedFuture(failure);
      widened.completeExceptionally(failure);
    }
  }

  /** Reads from the table's start. Returns false if the copy has to be made anew. */
  private boolean follow(History history, boolean forEver)
      throws InterruptedException, ExecutionException {
    Share held = share;
    TableState last = null;
    while (true) {
      long asked = System.nanoTime();
      TableState now = forEver ? history.follow(true) : history.state(true);
      if (last != null && (isReplaced(last, now) || held.isWhole() != share.isWhole())) {
        return false;
      }
      if (last != null && history.hasStatementBetween(last, now)) {
        pause();
      }
      Cut reached = last == null ? now.start : last.tail();
      if (!now.tail().equals(reached) && !read(reached, now.tail(), held)) {
        return false;
      }
      last = now;
      currentAsOf = asked;
      loaded.complete(held);
      if (held.isWhole()) {
        widened.complete(held);
      }
      if (!forEver) {
        return true;
      }
      Thread.sleep(
          Math.max(0, POLL_MILLIS - TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - asked)));
    }
  }

  /** Without a key, the start moves only when rows go, as by retention. */
  private boolean isReplaced(TableState last, TableState now) {
    return now.overwrites != last.overwrites
        || (rows instanceof KeylessRows && !now.start.equals(last.start));
  }

  /** Returns false if some of the events are gone. */
  private boolean read(Cut from, Cut until, Share held) {
    try {
      Ranges.read(connection, from, until, event -> apply(event, held));
    } catch (UnrecoverableException e) {
      if (new CutGeometry(connection).isAtOrBefore(streams.head(stream), from)) {
        throw e;
      }
      return false;
    }
    synchronized (rows) {
      rows.settle();
    }
    decoding.flush();
    return true;
  }

  private boolean apply(Event event, Share held) {
    List<RowData> changes = decoding.decode(event);
    synchronized (rows) {
      for (RowData change : changes) {
        if (held.hasRow(change)) {
          rows.apply(change);
        }
      }
    }
    return true;
  }

  @Override
  public void close() {
    try (rows) {
      connection.close();
      if (thread != null) {
        thread.interrupt();
        thread.join(CLOSE_MILLIS);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
