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
 * A local copy of a table's rows, or of a share of them. A background thread keeps reading up to
 * the stream's current tail. Lookups wait while that thread loads the table, applies a batch
 * statement, or reloads a table that was truncated past the copy's position. If the task's input
 * can be held, rows wait there instead, so checkpoints continue. If the thread fails, as after an
 * outage longer than {@code connection.timeout}, every later lookup fails.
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

  /** Takes ownership of the decoding and the rows, and closes them when it is closed. */
  TableCopy(ScanSettings settings, EventDecoding<RowData> decoding, CopiedRows rows, Share share) {
    this.settings = settings;
    this.decoding = decoding;
    this.rows = rows;
    this.share = share;
    stream = settings.streams().listed().get(0);
    connection = PravegaConnection.open(settings.connection());
    streams = new Streams(connection);
  }

  /**
   * Starts the background thread. If {@code held} is null, blocks until the copy has reached the
   * tail.
   */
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

  /** Blocks lookups until the copy is consistent again. Runs on the background thread. */
  private void pause() throws InterruptedException, ExecutionException {
    CompletableFuture<Share> next = new CompletableFuture<>();
    try {
      if (input != null) {
        input.until(next).get(HOLD_MILLIS, TimeUnit.MILLISECONDS);
      }
    } catch (TimeoutException e) {
      LOG.debug(
          "Could not hold the input, because the task is busy with one row, as in a lookup's"
              + " retry. That lookup will wait.",
          e);
    } finally {
      loaded = next;
    }
  }

  /**
   * Returns the row of a primary key. It does not lock the rows, but retries if the copy was paused
   * meanwhile.
   */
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
   * Visits the rows with this value while the visitor returns true. The copy does not change
   * meanwhile.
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
   * Waits until the copy is loaded and holds this value's rows. A value of another share can arrive
   * when Flink redistributes an unaligned checkpoint's rows after rescaling; the copy then loads
   * the whole table.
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

  /**
   * Waits for a load. This needs no timeout, because every request of the background thread has
   * one.
   */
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

  /** Reads from the table's start. Returns false if the copy has to be reloaded. */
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

  /**
   * Whether rows that the copy holds may have been removed. Without a key, the table's start moves
   * only when rows are removed, such as by retention.
   */
  private boolean isReplaced(TableState last, TableState now) {
    return now.overwrites != last.overwrites
        || (rows instanceof KeylessRows && !now.start.equals(last.start));
  }

  /**
   * Applies the events between two stream cuts. Returns false if some of them have been truncated.
   */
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
