package dev.flinkpravega.source.read;

import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.flink.HostTask;
import dev.flinkpravega.source.ScanSettings;
import dev.flinkpravega.source.scan.SplitCursor;
import dev.flinkpravega.source.scan.StreamScanner;
import dev.flinkpravega.source.split.SegmentSplit;
import dev.flinkpravega.source.split.SourceEvents;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.flink.api.connector.source.SourceReaderContext;

/** A reader's side of the protocol with the enumerator. It runs on the task's thread. */
final class SplitReporter<T> {
  private static final long NEVER = Long.MAX_VALUE;

  private final SourceReaderContext context;
  private final StreamScanner<SegmentOutput<T>> scanner;
  private final ScanSettings settings;
  private final CommitWatch commits;
  private final boolean movesAfterCommits;
  private long commitSent = CommitWatch.NONE;
  private int changesSeen;
  private boolean listening;
  private List<Object> lastSent = List.of();

  private boolean releasing;
  private boolean releaseAtOnce;
  private long coveringCheckpoint = NEVER;

  SplitReporter(
      SourceReaderContext context,
      StreamScanner<SegmentOutput<T>> scanner,
      ScanSettings settings,
      HostTask task) {
    this.settings = settings;
    commits = new CommitWatch(task.holdsTheSinks());
    movesAfterCommits = task.feedsATaskWithoutShuffle();
    this.context = context;
    this.scanner = scanner;
  }

  /** Records that the reader has handled an {@code Assign} or a {@code Forget}. */
  void noteChange() {
    changesSeen++;
    listening = true;
  }

  /**
   * Stops the reports after the last split, so that the enumerator does not answer a task that may
   * have ended.
   */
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
   * Whether the released splits may be handed over. The reader waits for its own task's checkpoint
   * notification, not the enumerator's. A chained sink is notified in the same step, so it commits
   * this subtask's rows of a key before another subtask reads any. If rows go to another task
   * without a shuffle, the reader waits one more checkpoint.
   */
  private boolean isReleaseCovered() {
    long reached = movesAfterCommits ? commits.committed() : commits.completed();
    return releaseAtOnce || reached >= coveringCheckpoint;
  }

  /** Lets the bookmark move as far as the sinks have committed. */
  void reportCommits() {
    if (settings.commitBookmark() != null && commits.committed() > commitSent) {
      commitSent = commits.committed();
      context.sendSourceEventToCoordinator(new SourceEvents.Committed(commitSent));
    }
  }

  /**
   * Sends the enumerator what has changed. Call it only while Flink polls, so that a stopping task
   * sends nothing.
   */
  void report(boolean limitReached, boolean askForWatermark) {
    reportCommits();
    if (!listening) {
      return;
    }
    if (releasing && isReleaseCovered()) {
      releasing = false;
      context.sendSourceEventToCoordinator(new SourceEvents.Released(scanner.released()));
    }
    List<SegmentSplit> splits = scanner.splits();
    Set<SegmentId> idle = segmentsWhere(cursor -> cursor.output().isIdle());
    Set<SegmentId> lasting = segmentsWhere(SplitCursor::isLasting);
    // A change of offsets alone does not cause a report.
    Set<List<Object>> shape =
        splits.stream()
            .map(s -> List.<Object>of(s.splitId(), s.waitingFor(), s.isAtEnd(), s.watermark()))
            .collect(Collectors.toSet());
    List<Object> news = List.of(changesSeen, shape, idle, lasting, limitReached);
    if (!news.equals(lastSent)) {
      lastSent = news;
      context.sendSourceEventToCoordinator(
          new SourceEvents.Report(changesSeen, splits, idle, lasting, limitReached));
    }
    if (askForWatermark) {
      context.sendSourceEventToCoordinator(new SourceEvents.RequestGlobalWatermark());
    }
  }

  private Set<SegmentId> segmentsWhere(Predicate<SplitCursor<SegmentOutput<T>>> condition) {
    return scanner.cursors().stream()
        .filter(condition)
        .map(SplitCursor::segment)
        .collect(Collectors.toSet());
  }
}
