package dev.flinkpravega.source.split;

import dev.flinkpravega.client.UnrecoverableException;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.SourceEvent;

/**
 * Asks the enumerator to fail the job while the reader pauses. If the task failed by itself, a
 * source event on its way to the task would count as lost. Flink would report that loss instead of
 * the failure, and restart the job, possibly forever.
 */
@Internal
public final class FatalFailure implements SourceEvent {
  private static final long serialVersionUID = 1L;

  public final UnrecoverableException failure;

  public FatalFailure(UnrecoverableException failure) {
    this.failure = failure;
  }
}
