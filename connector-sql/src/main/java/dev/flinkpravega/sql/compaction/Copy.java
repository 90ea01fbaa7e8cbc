package dev.flinkpravega.sql.compaction;

import dev.flinkpravega.source.Event;
import java.util.List;
import org.apache.flink.annotation.Internal;

/** An event that is the latest of its keys, and is to be appended again. */
@Internal
public final class Copy {
  final Event event;
  public final List<String> keys;

  /** Of each of its rows' routing keys. */
  public final double[] hashes;

  public Copy(Event event, List<String> keys, double[] hashes) {
    this.event = event;
    this.keys = keys;
    this.hashes = hashes;
  }
}
