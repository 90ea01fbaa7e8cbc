package dev.flinkpravega.source.group;

import dev.flinkpravega.client.UnrecoverableException;
import org.apache.flink.api.connector.source.SourceEvent;

/**
 * Asks the enumerator to end the job, while the reader stands still. Were the task to fail by
 * itself, a marker on its way would count as lost, and Flink would report that instead and restart
 * the job, perhaps for ever.
 */
final class FatalFailure implements SourceEvent {
  private static final long serialVersionUID = 1L;

  final UnrecoverableException failure;

  FatalFailure(UnrecoverableException failure) {
    this.failure = failure;
  }
}
