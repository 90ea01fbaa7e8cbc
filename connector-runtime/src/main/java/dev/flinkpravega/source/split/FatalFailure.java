package dev.flinkpravega.source.split;

import dev.flinkpravega.client.UnrecoverableException;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.SourceEvent;

/**
 * Asks the enumerator to end the job, while the reader stands still. Were the task to fail by
 * itself, an event on its way to it would count as lost, and Flink would report that instead and
 * restart the job, perhaps for ever.
 */
@Internal
public final class FatalFailure implements SourceEvent {
  private static final long serialVersionUID = 1L;

  public final UnrecoverableException failure;

  public FatalFailure(UnrecoverableException failure) {
    this.failure = failure;
  }
}
