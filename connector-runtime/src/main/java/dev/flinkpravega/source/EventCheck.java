package dev.flinkpravega.source;

import java.io.Serializable;
import org.apache.flink.annotation.Internal;

/** Sees each event that a statement reads from the stream that it rewrites. */
@Internal
public interface EventCheck extends Serializable {
  EventCheck NONE = event -> {};

  /** Throws to fail the job, whatever {@code scan.on-decode-error} says. */
  void check(Event event);
}
