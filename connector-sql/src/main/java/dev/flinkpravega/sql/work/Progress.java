package dev.flinkpravega.sql.work;

import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.read.EventFrames;
import dev.flinkpravega.source.Event;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import org.apache.flink.annotation.Internal;

/** A worker's progress, for Flink's metrics. Thread-safe. */
@Internal
public final class Progress {
  final LongAdder events = new LongAdder();
  final LongAdder bytes = new LongAdder();
  private final AtomicLong bytesAtEnd = new AtomicLong();

  Progress() {}

  /** Sets how many bytes are still to be read. */
  public void expect(long pending) {
    bytesAtEnd.set(bytesWithHeaders() + pending);
  }

  /**
   * Counts an event. Throws if the thread is interrupted, so that work that never blocks can be
   * cancelled.
   */
  public void read(Event event) {
    if (Thread.currentThread().isInterrupted()) {
      throw new PravegaException("The work on stream '" + event.stream() + "' was cancelled.");
    }
    events.increment();
    bytes.add(event.payload().length);
  }

  long pendingBytes() {
    return Math.max(0, bytesAtEnd.get() - bytesWithHeaders());
  }

  private long bytesWithHeaders() {
    return bytes.sum() + EventFrames.HEADER * events.sum();
  }
}
