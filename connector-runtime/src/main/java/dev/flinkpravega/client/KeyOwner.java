package dev.flinkpravega.client;

import org.apache.flink.annotation.Internal;

/**
 * A source that decides which of its subtasks reads a routing key, as a sink of its job sees it.
 */
@Internal
public interface KeyOwner {
  /**
   * Says that a checkpoint does not order what two subtasks emit, so no key may pass from one to
   * another. Called while Flink translates the job.
   */
  void keepKeysInPlace();
}
