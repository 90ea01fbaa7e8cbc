package dev.flinkpravega.flink;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.SourceEvent;

/**
 * The properties of a job that a source depends on. Only a task can find them out, so each reader
 * sends them to the enumerator before it registers.
 */
@Internal
public final class JobTraits implements SourceEvent {
  private static final long serialVersionUID = 1L;

  private final boolean checkpoints;
  private final boolean unaligned;
  private final boolean restarted;
  private final boolean highlyAvailable;

  public JobTraits(
      boolean checkpoints, boolean unaligned, boolean restarted, boolean highlyAvailable) {
    this.checkpoints = checkpoints;
    this.unaligned = unaligned;
    this.restarted = restarted;
    this.highlyAvailable = highlyAvailable;
  }

  /** Whether the job takes periodic checkpoints, so that the source can wait for one. */
  public boolean takesCheckpoints() {
    return checkpoints;
  }

  public boolean hasUnalignedCheckpoints() {
    return checkpoints && unaligned;
  }

  /**
   * Whether the job takes aligned checkpoints. Only their barriers order the rows of two subtasks.
   */
  public boolean hasAlignedCheckpoints() {
    return checkpoints && !unaligned;
  }

  /** Whether the task has run before. A new job manager does not know of earlier attempts. */
  public boolean isRestarted() {
    return restarted;
  }

  /** Whether a new job manager would take the job over. */
  public boolean isHighlyAvailable() {
    return highlyAvailable;
  }
}
