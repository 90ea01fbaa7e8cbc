package dev.flinkpravega.sql.compaction;

import dev.flinkpravega.source.Event;
import java.util.List;

/** An event that is the latest of its keys, and is to be appended again. */
final class Copy {
  final Event event;
  final List<String> keys;

  /** Of each of its rows' routing keys. */
  final double[] hashes;

  Copy(Event event, List<String> keys, double[] hashes) {
    this.event = event;
    this.keys = keys;
    this.hashes = hashes;
  }
}
