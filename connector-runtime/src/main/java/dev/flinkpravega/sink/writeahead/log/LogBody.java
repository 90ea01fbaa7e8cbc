package dev.flinkpravega.sink.writeahead.log;

import dev.flinkpravega.client.read.EventFrames;
import dev.flinkpravega.client.write.EventBatch;
import java.util.List;
import org.apache.flink.annotation.Internal;

/** A log's rows: either batches in memory, or the location of a spill that has them all. */
@Internal
public final class LogBody {
  public static final LogBody EMPTY = new LogBody(0, 0, List.of(), "");

  public final long events;
  public final long bytes;
  public final List<EventBatch> batches;
  public final String spill;

  /** The number of bytes that the log's events add to a stream. */
  public final long streamBytes;

  /** Creates the body of a log in which each row is an event of its own. */
  public LogBody(long events, long bytes, List<EventBatch> batches, String spill) {
    this(events, bytes, unpackedStreamBytes(events, bytes), batches, spill);
  }

  public LogBody(
      long events, long bytes, long streamBytes, List<EventBatch> batches, String spill) {
    this.streamBytes = streamBytes;
    this.events = events;
    this.bytes = bytes;
    this.batches = List.copyOf(batches);
    this.spill = spill;
  }

  static long unpackedStreamBytes(long events, long bytes) {
    return bytes - events * (EventBatch.HEADER_BYTES - EventFrames.HEADER);
  }

  /** Whether {@link #streamBytes} can be computed from {@link #events} and {@link #bytes}. */
  boolean isUnpacked() {
    return streamBytes == unpackedStreamBytes(events, bytes);
  }

  public long bytesInMemory() {
    return isSpilled() ? 0 : bytes;
  }

  public boolean isSpilled() {
    return !spill.isEmpty();
  }
}
