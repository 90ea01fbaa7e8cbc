package dev.flinkpravega.client.history;

import dev.flinkpravega.client.stream.Cut;

/** A stream's head and tail, and the time at which they were read. */
final class Look {
  final Cut head;
  final Cut tail;
  final long time;

  Look(Cut head, Cut tail, long time) {
    this.head = head;
    this.tail = tail;
    this.time = time;
  }
}
