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
import dev.flinkpravega.flink.table.RowBytes;
import dev.flinkpravega.source.Event;
import dev.flinkpravega.source.ScanSettings;
import dev.flinkpravega.source.read.EventDecoding;
import dev.flinkpravega.source.scan.Ranges;
import dev.flinkpravega.sql.keyed.Fold;
import dev.flinkpravega.sql.keyed.SpillingMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The latest row of each key of one stream. A thread of its own reads from tail to tail. Lookups
 * wait while it loads, applies a batch statement, or reads anew a table that was truncated past the
 * copy. Where the task's source can be held, the rows wait there instead, and checkpoints go on. A
 * failure of that thread, such as an outage beyond {@code connection.timeout}, fails every later
 * lookup.
 */
final class TableCopy implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(TableCopy.class);
  private static final long POLL_MILLIS = 250;
  private static final int MOST_LOADS = 20;
  private static final int REMOVALS_HELD = 10_000;
  private static final long CLOSE_MILLIS = 2000;
  private static final long HOLD_MILLIS = 1000;

  private final ScanSettings settings;
  private final StreamName stream;
  private final EventDecoding<RowData> decoding;
  private final LookupKey key;
  private final RowBytes bytes;
  private final SpillingMap rows;
  private final PravegaConnection connection;
  private final Streams streams;

  /** An update may be a deletion and an insertion in two events, and no lookup may see the gap. */
  private final Set<Object> removals = new LinkedHashSet<>();

  private volatile CompletableFuture<Void> loaded = new CompletableFuture<>();
  private volatile long currentAsOf = System.nanoTime();
  private @Nullable Thread thread;
  private @Nullable HeldInput input;

  /** Closes the decoding and the map with itself. */
  TableCopy(
      ScanSettings settings,
      EventDecoding<RowData> decoding,
      LookupKey key,
      RowBytes bytes,
      SpillingMap rows) {
    this.settings = settings;
    this.decoding = decoding;
    this.key = key;
    this.bytes = bytes;
    this.rows = rows;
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
    CompletableFuture<Void> first = loaded;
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
    CompletableFuture<Void> next = new CompletableFuture<>();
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

  @SuppressWarnings("ReferenceEquality")
  @Nullable RowData get(Object wanted) {
    while (true) {
      CompletableFuture<Void> load = loaded;
      await(load);
      byte[] row = rows.get(wanted);
      if (load == loaded) {
        return row == null ? null : bytes.rowOf(row);
      }
    }
  }

  /** Each call of the thread that is waited for has a deadline. */
  private void await(CompletableFuture<Void> load) {
    try {
      load.get();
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
        removals.clear();
        rows.clear();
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
    }
  }

  /** Reads from the table's start. Returns false if the copy has to be made anew. */
  private boolean follow(History history, boolean forEver)
      throws InterruptedException, ExecutionException {
    TableState last = null;
    while (true) {
      long asked = System.nanoTime();
      TableState now = forEver ? history.follow(true) : history.state(true);
      if (last != null && now.overwrites != last.overwrites) {
        return false;
      }
      if (last != null && history.hasStatementBetween(last, now)) {
        pause();
      }
      Cut reached = last == null ? now.start : last.tail();
      if (!now.tail().equals(reached) && !read(reached, now.tail())) {
        return false;
      }
      last = now;
      currentAsOf = asked;
      loaded.complete(null);
      if (!forEver) {
        return true;
      }
      Thread.sleep(
          Math.max(0, POLL_MILLIS - TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - asked)));
    }
  }

  /** Returns false if some of the events are gone. */
  private boolean read(Cut from, Cut until) {
    try {
      Ranges.read(connection, from, until, this::apply);
    } catch (UnrecoverableException e) {
      if (new CutGeometry(connection).isAtOrBefore(streams.head(stream), from)) {
        throw e;
      }
      return false;
    }
    removals.forEach(rows::remove);
    removals.clear();
    decoding.flush();
    return true;
  }

  private boolean apply(Event event) {
    for (RowData change : decoding.decode(event)) {
      Object changed = Objects.requireNonNull(key.ofRow(change));
      if (!Fold.leavesRow(change)) {
        removals.add(changed);
      } else {
        removals.remove(changed);
        rows.put(changed, bytes.of(change));
      }
    }
    for (Iterator<Object> oldest = removals.iterator();
        removals.size() > REMOVALS_HELD;
        oldest.remove()) {
      rows.remove(oldest.next());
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
