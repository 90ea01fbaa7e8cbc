package dev.flinkpravega.source.read;

import dev.flinkpravega.client.SegmentId;
import dev.flinkpravega.source.ScanSettings;
import dev.flinkpravega.source.split.Messages;
import dev.flinkpravega.source.split.SegmentSplit;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.flink.api.connector.source.SourceReaderContext;

/** A reader's side of the talk with the enumerator. It belongs to the task's thread. */
final class Reporter {
  private static final long NEVER = Long.MAX_VALUE;

  private final SourceReaderContext context;
  private final Holdings<?> holdings;
  private final ScanSettings settings;
  private final CommitWatch commits;
  private long commitSent = CommitWatch.NONE;
  private int changesSeen;
  private boolean listening;
  private List<Object> lastSent = List.of();

  private boolean releasing;
  private boolean releaseAtOnce;
  private long coveringCheckpoint = NEVER;

  Reporter(
      SourceReaderContext context,
      Holdings<?> holdings,
      ScanSettings settings,
      CommitWatch commits) {
    this.settings = settings;
    this.commits = commits;
    this.context = context;
    this.holdings = holdings;
  }

  /** After an {@code Assign} or a {@code Forget}. */
  void noteChange() {
    changesSeen++;
    listening = true;
  }

  /** The enumerator has no more to say, and must not answer a task that may have ended. */
  void hangUp() {
    listening = false;
  }

  void noteRelease(boolean afterCheckpoint) {
    releasing = true;
    releaseAtOnce = !afterCheckpoint;
    coveringCheckpoint = NEVER;
  }

  void noteSnapshot(long checkpointId) {
    coveringCheckpoint = Math.min(coveringCheckpoint, checkpointId);
    commits.noteSnapshot(checkpointId);
  }

  void noteCheckpointComplete(long checkpointId) {
    commits.noteCheckpointComplete(checkpointId);
  }

  /**
   * The reader waits for its own task's notice, not the enumerator's: a chained sink gets it in the
   * same step, and so commits this subtask's rows of a key before another subtask has any.
   */
  private boolean isReleaseCovered() {
    long reached = settings.movesAfterCommits() ? commits.committed() : commits.completed();
    return releaseAtOnce || reached >= coveringCheckpoint;
  }

  /** Lets the bookmark move as far as the sinks have committed. */
  void reportCommits() {
    if (settings.commitBookmark() != null && commits.committed() > commitSent) {
      commitSent = commits.committed();
      context.sendSourceEventToCoordinator(new Messages.Committed(commitSent, false));
    }
  }

  /** For a task that ends well: no later checkpoint will come to prove its last commit. */
  void reportLastCommit() {
    context.sendSourceEventToCoordinator(new Messages.Committed(commits.completed(), true));
  }

  /** Sends what is new. Only while Flink polls, so that a task that is stopping says nothing. */
  void report(boolean limitReached, boolean askFloor) {
    reportCommits();
    if (!listening) {
      return;
    }
    if (releasing && isReleaseCovered()) {
      releasing = false;
      context.sendSourceEventToCoordinator(new Messages.Released(holdings.released()));
    }
    List<SegmentSplit> splits = holdings.splits();
    Set<SegmentId> idle = holdings.segmentsWhere(cursor -> cursor.output.isIdle());
    Set<SegmentId> lasting = holdings.segmentsWhere(Cursor::isLasting);
    // Offsets alone are no news.
    Set<List<Object>> shape =
        splits.stream()
            .map(s -> List.<Object>of(s.segment(), s.waitingFor(), s.isAtEnd(), s.watermark()))
            .collect(Collectors.toSet());
    List<Object> news = List.of(changesSeen, shape, idle, lasting, limitReached);
    if (!news.equals(lastSent)) {
      lastSent = news;
      context.sendSourceEventToCoordinator(
          new Messages.Report(changesSeen, splits, idle, lasting, limitReached));
    }
    if (askFloor) {
      context.sendSourceEventToCoordinator(new Messages.AskFloor());
    }
  }
}
