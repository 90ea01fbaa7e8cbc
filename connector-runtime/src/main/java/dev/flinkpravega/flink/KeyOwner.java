package dev.flinkpravega.flink;

import org.apache.flink.annotation.Internal;

/**
 * A source that decides which of its subtasks reads a routing key, as a sink of its job sees it.
 */
@Internal
public interface KeyOwner {
  /**
   * For a sink that commits in another task, and gets a key's rows from whichever subtask reads
   * them: a key then changes subtask a checkpoint later, once its rows are committed. Called before
   * the job is submitted.
   */
  void moveKeysOnlyAfterCommits();
}
