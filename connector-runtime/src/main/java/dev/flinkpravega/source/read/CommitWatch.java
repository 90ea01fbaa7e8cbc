package dev.flinkpravega.source.read;

import java.util.TreeMap;

/**
 * Works out up to which checkpoint the job's sinks have committed a reader's rows.
 *
 * <p>A sink commits when its task is notified that a checkpoint is complete, and fails the task if
 * it cannot. So a sink in the reader's own task has committed if that task keeps running. A sink in
 * another task has committed once the job completes a checkpoint that began after the notification.
 */
final class CommitWatch {
  static final long NONE = -1;

  private final boolean sinksInTask;
  private final TreeMap<Long, Long> completedAtSnapshot = new TreeMap<>();
  private long completed = NONE;
  private long committed = NONE;

  CommitWatch(boolean sinksInTask) {
    this.sinksInTask = sinksInTask;
  }

  void noteSnapshot(long checkpointId) {
    completedAtSnapshot.put(checkpointId, completed);
  }

  void noteCheckpointComplete(long checkpointId) {
    completed = Math.max(completed, checkpointId);
    long proved = sinksInTask ? checkpointId : completedAtSnapshot.getOrDefault(checkpointId, NONE);
    committed = Math.max(committed, proved);
    completedAtSnapshot.headMap(checkpointId, true).clear();
  }

  long completed() {
    return completed;
  }

  /**
   * Returns the last committed checkpoint. This is valid only once the task has survived the last
   * notification, for example at Flink's next poll.
   */
  long committed() {
    return committed;
  }
}
