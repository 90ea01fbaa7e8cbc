package dev.flinkpravega.client.history;

import dev.flinkpravega.client.stream.Cut;

/** Where a stream began and ended at one moment. */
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
