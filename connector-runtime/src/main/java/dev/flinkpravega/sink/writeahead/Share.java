package dev.flinkpravega.sink.writeahead;

import dev.flinkpravega.client.StreamName;

/** One stream's part of a log whose rows name their streams. */
final class Share {
  final StreamName stream;

  /** The stream's, some time before the log ended. */
  final int epoch;

  final long events;

  Share(StreamName stream, int epoch, long events) {
    this.stream = stream;
    this.epoch = epoch;
    this.events = events;
  }
}
