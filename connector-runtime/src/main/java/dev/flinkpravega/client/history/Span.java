package dev.flinkpravega.client.history;

import dev.flinkpravega.client.stream.Cut;
import org.apache.flink.annotation.Internal;

/** The events that give a table's rows at one moment. Immutable. */
@Internal
public final class Span {
  public final Cut start;
  public final Cut end;

  public Span(Cut start, Cut end) {
    this.start = start;
    this.end = end;
  }
}
