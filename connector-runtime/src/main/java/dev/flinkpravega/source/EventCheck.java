package dev.flinkpravega.source;

import java.io.Serializable;
import org.apache.flink.annotation.Internal;

/** Checks each event that a statement reads from the stream whose rows it changes. */
@Internal
public interface EventCheck extends Serializable {
  EventCheck NONE = event -> {};

  /** Throws to fail the job, whatever {@code scan.on-decode-error} says. */
  void check(Event event);
}
