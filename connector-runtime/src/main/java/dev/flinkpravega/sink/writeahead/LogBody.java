package dev.flinkpravega.sink.writeahead;

import dev.flinkpravega.client.write.EventBatch;
import java.util.List;

/** A log's rows: either batches in memory, or the location of a spill that has them all. */
final class LogBody {
  static final LogBody EMPTY = new LogBody(0, 0, List.of(), "");

  final long events;
  final long bytes;
  final List<EventBatch> batches;
  final String spill;

  LogBody(long events, long bytes, List<EventBatch> batches, String spill) {
    this.events = events;
    this.bytes = bytes;
    this.batches = List.copyOf(batches);
    this.spill = spill;
  }

  long bytesInMemory() {
    return isSpilled() ? 0 : bytes;
  }

  boolean isSpilled() {
    return !spill.isEmpty();
  }
}
