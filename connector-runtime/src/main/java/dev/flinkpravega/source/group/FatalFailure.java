package dev.flinkpravega.source.group;

import dev.flinkpravega.client.UnrecoverableException;
import org.apache.flink.api.connector.source.SourceEvent;

/**
 * A reader's failure that must end the job, sent ahead of the task's own report. A marker that
 * reaches the task while it closes counts as lost, and Flink would restart the job for that
 * instead, perhaps for ever.
 */
final class FatalFailure implements SourceEvent {
  private static final long serialVersionUID = 1L;

  final UnrecoverableException failure;

  FatalFailure(UnrecoverableException failure) {
    this.failure = failure;
  }
}
