package dev.flinkpravega.faults;

import dev.flinkpravega.local.PlainClient;
import io.pravega.client.stream.EventStreamWriter;
import io.pravega.client.stream.EventWriterConfig;
import io.pravega.client.stream.impl.ByteArraySerializer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Writes numbered rows at a steady rate on a thread of its own, round the proxy. For format
 * pravega-arrow, a key's rows come in turns as JSON events and as one event of columns.
 */
final class Feeder implements AutoCloseable {
  static final int KEYS = 64;
  private static final int ROWS_PER_CALL = 16;
  private static final int TICK_MILLIS = 25;

  private final CompletableFuture<int[]> written = new CompletableFuture<>();
  private final AtomicLong acknowledged = new AtomicLong();
  private final int rowsPerSecond;
  private final boolean packs;
  private volatile boolean stopped;

  Feeder(PlainClient client, String stream, int rowsPerSecond, TableFormat format) {
    packs = format == TableFormat.PRAVEGA_ARROW;
    this.rowsPerSecond = rowsPerSecond;
    Thread thread = new Thread(() -> feed(client, stream), "feeder");
    thread.setDaemon(true);
    thread.start();
  }

  int eventsPerSecond() {
    return packs ? (rowsPerSecond + rowsPerSecond / ROWS_PER_CALL) / 2 : rowsPerSecond;
  }

  /** How many calls the server has answered. */
  long acknowledged() {
    return acknowledged.get();
  }

  /** Stops, and returns how many rows of each key the server has acknowledged. */
  int[] finish() {
    stopped = true;
    return written.orTimeout(Wait.PATIENCE.toSeconds(), TimeUnit.SECONDS).join();
  }

  @Override
  public void close() {
    stopped = true;
  }

  private List<byte[]> events(int key, int first) {
    if (packs && (key + first / ROWS_PER_CALL) % 2 == 0) {
      return List.of(ArrowEvents.of(key, first, ROWS_PER_CALL));
    }
    List<byte[]> rows = new ArrayList<>();
    for (int i = 0; i < ROWS_PER_CALL; i++) {
      rows.add(History.row(key, first + i));
    }
    return rows;
  }

  private void feed(PlainClient client, String stream) {
    int[] counts = new int[KEYS];
    long begun = System.nanoTime();
    try (EventStreamWriter<byte[]> writer =
        client
            .clientFactory()
            .createEventWriter(
                stream,
                new ByteArraySerializer(),
                EventWriterConfig.builder()
                    .retryAttempts(Integer.MAX_VALUE)
                    .maxBackoffMillis(500)
                    .build())) {
      for (long calls = 0; !stopped; Wait.millis(TICK_MILLIS)) {
        long millis = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - begun);
        for (; !stopped && calls * ROWS_PER_CALL < millis * rowsPerSecond / 1000; calls++) {
          int key = (int) (calls % KEYS);
          List<byte[]> events = events(key, counts[key]);
          counts[key] += ROWS_PER_CALL;
          var unused =
              writer
                  .writeEvents(Integer.toString(key), events)
                  .whenComplete(
                      (done, failure) -> {
                        acknowledged.incrementAndGet();
                        if (failure != null) {
                          written.completeExceptionally(failure);
                        }
                      });
        }
      }
      writer.flush();
      written.complete(counts);
    } catch (RuntimeException e) {
      written.completeExceptionally(e);
    }
  }
}
