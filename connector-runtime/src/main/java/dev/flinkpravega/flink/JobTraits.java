package dev.flinkpravega.flink;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.SourceEvent;

/**
 * What a source must know of its job. Only a task can find it out, so each reader sends it to the
 * enumerator before it registers.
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

  /** Whether checkpoints come by themselves, so that one can be waited for. */
  public boolean takesCheckpoints() {
    return checkpoints;
  }

  public boolean hasUnalignedCheckpoints() {
    return checkpoints && unaligned;
  }

  /** Whether barriers come and stay behind rows. Nothing else orders two subtasks' rows. */
  public boolean hasAlignedCheckpoints() {
    return checkpoints && !unaligned;
  }

  /** Whether the task has run before. A new job manager does not know. */
  public boolean isRestarted() {
    return restarted;
  }

  /** Whether a new job manager would take the job over. */
  public boolean isHighlyAvailable() {
    return highlyAvailable;
  }
}
