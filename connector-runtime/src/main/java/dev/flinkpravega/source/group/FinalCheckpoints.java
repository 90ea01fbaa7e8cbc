package dev.flinkpravega.source.group;

import dev.flinkpravega.client.PravegaException;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.TreeSet;

/**
 * Follows a group's readers as they end, after the last event of sealed streams.
 *
 * <p>A reader can take part in no checkpoint after the one that it ends in. If that one is aborted,
 * its task would wait for ever, and only a restart helps.
 */
final class FinalCheckpoints {
  /** Flink aborts a checkpoint that it planned for a task which has finished since. */
  private static final Duration TIME_TO_FINISH = Duration.ofSeconds(2);

  private final Set<Long> endedIn = new HashSet<>();
  private final TreeSet<Long> aborted = new TreeSet<>();
  private long completed;
  private long lastStepNanos;

  void readerEnded(long checkpointId) {
    endedIn.add(checkpointId);
    check();
  }

  /** Under unaligned checkpoints this comes well after the checkpoint, and its task ends later. */
  void readerClosed() {
    lastStepNanos = System.nanoTime();
  }

  void checkpointAborted(long checkpointId) {
    aborted.add(checkpointId);
    check();
  }

  void checkpointCompleted(long checkpointId) {
    completed = checkpointId;
    if (endedIn.removeIf(id -> id <= checkpointId)) {
      lastStepNanos = System.nanoTime();
    }
    aborted.headSet(checkpointId).clear();
  }

  /**
   * Whether the readers that have ended are surely gone, so that the others can have their turn.
   */
  boolean isQuiet() {
    return endedIn.isEmpty() && System.nanoTime() - lastStepNanos > TIME_TO_FINISH.toNanos();
  }

  private void check() {
    if (endedIn.stream().anyMatch(id -> id > completed && aborted.contains(id))) {
      throw new PravegaException(
          "The streams have ended, but the source's final checkpoint was aborted. The job restarts to"
              + " take another; no row is lost.");
    }
  }
}
