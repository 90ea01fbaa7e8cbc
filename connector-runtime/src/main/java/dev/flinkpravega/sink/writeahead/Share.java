package dev.flinkpravega.sink.writeahead;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.write.StreamEpoch;

/** One stream's part of a log whose rows name their streams. */
final class Share {
  final StreamName stream;

  /** The stream's, some time before the log ended. */
  final StreamEpoch epoch;

  final long events;

  Share(StreamName stream, StreamEpoch epoch, long events) {
    this.stream = stream;
    this.epoch = epoch;
    this.events = events;
  }
}
