package dev.flinkpravega.source.group;

import dev.flinkpravega.client.Causes;
import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.connection.UnreachableException;
import dev.flinkpravega.client.group.GroupLeader;
import dev.flinkpravega.client.group.ReadersLeftException;
import dev.flinkpravega.client.stream.RowOffset;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.source.ScanSettings;
import dev.flinkpravega.source.plan.Closing;
import dev.flinkpravega.source.plan.EnumeratorCore;
import dev.flinkpravega.source.plan.FirstStart;
import dev.flinkpravega.source.plan.GroupSweeper;
import dev.flinkpravega.source.split.PravegaSplit;
import dev.flinkpravega.source.split.ReaderSplit;
import dev.flinkpravega.source.split.SourceState;
import dev.flinkpravega.source.split.StreamState;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs a Pravega reader group, and takes a Pravega checkpoint for each Flink checkpoint. That
 * checkpoint holds the positions of all readers, so they can only be restored together: any failure
 * restarts the whole job.
 */
@Internal
public final class GroupEnumerator implements SplitEnumerator<PravegaSplit, SourceState> {
  private static final Logger LOG = LoggerFactory.getLogger(GroupEnumerator.class);
  private static final int LONGEST_PREFIX = 200;
  private static final long LONGEST_POLL_MILLIS = 100;
  private static final int MOST_DOUBLINGS = 6;

  /**
   * The readers' head start. A reader ends only if it announces the last call before Flink's
   * trigger arrives.
   */
  private static final long STRAGGLERS_LEAD_MILLIS = 200;

  private final SplitEnumeratorContext<PravegaSplit> context;
  private final EnumeratorCore core;
  private final Duration markerTimeout;
  private final StreamName family;
  private final Set<Integer> listening = new HashSet<>();
  // Subtasks that have left the group, and get no more signals. A signal to a task that is ending
  // is lost, and Flink would report that loss instead of the task's failure.
  private final Set<Integer> departed = new HashSet<>();
  private volatile @Nullable OwnedGroup group;
  private volatile boolean closed;
  private int missedInARow;

  public GroupEnumerator(
      SplitEnumeratorContext<PravegaSplit> context,
      EnumeratorCore core,
      ScanSettings settings,
      FirstStart firstStart) {
    this.context = context;
    this.core = core;
    markerTimeout = settings.markerTimeout();
    String prefix =
        settings
            .groupPrefix()
            .substring(0, Math.min(settings.groupPrefix().length(), LONGEST_PREFIX));
    family = StreamName.of(settings.streams().scope(), prefix + "-" + firstStart.id());
  }

  @Override
  public void start() {
    core.start();
  }

  @Override
  public void addReader(int subtask) {
    core.addReader(subtask);
    listening.add(subtask);
    context.assignSplit(new ReaderSplit((group == null ? openGroup() : group).name()), subtask);
  }

  private synchronized OwnedGroup openGroup() {
    if (closed) {
      throw new PravegaException("The source was closed.");
    }
    PravegaConnection connection = core.connection();
    OwnedGroup fresh = new OwnedGroup(connection, family);
    Set<StreamName> streams = core.streamNames();
    List<Map<SegmentId, Long>> assignedSegments = core.assignedSegments();
    StreamName restoredFamily = core.restored().groupFamily();
    inBackground(
        () -> {
          fresh.create(streams, assignedSegments);
          GroupSweeper.sweep(connection, family, fresh.name().name()::equals);
          if (restoredFamily != null && !restoredFamily.equals(family)) {
            GroupSweeper.sweep(connection, restoredFamily, name -> false);
          }
        });
    group = fresh;
    core.noteGroup(fresh.name());
    return fresh;
  }

  /** A failure of the work restarts the job. */
  private void inBackground(Runnable work) {
    context.callAsync(
        Executors.callable(work),
        (done, failure) -> {
          if (failure != null && !closed) {
            Causes.rethrow(failure);
          }
        });
  }

  @Override
  public void handleSplitRequest(int subtask, @Nullable String host) {
    // Splits are pushed, and readers never ask.
  }

  @Override
  public void addSplitsBack(List<PravegaSplit> splits, int subtask) {
    throw new PravegaException(
        "Subtask "
            + subtask
            + " was restarted, so the whole job restarts: the readers of a reader group"
            + " can only be restored together. For the cause, see the previous failure.");
  }

  @Override
  public void handleSourceEvent(int subtask, SourceEvent event) {
    if (event instanceof CheckpointSignal) {
      listening.remove(subtask);
    } else {
      core.handle(subtask, event);
    }
  }

  @Override
  public SourceState snapshotState(long checkpointId) throws InterruptedException {
    if (!core.hasBegun()) {
      return core.restored();
    }
    List<StreamState> streams = core.beforeCheckpoint(checkpointId);
    Map<SegmentId, RowOffset> offsets =
        listening.size() < context.currentParallelism()
            ? callStragglers(checkpointId)
            : checkpoint(checkpointId);
    // An unaligned checkpoint holds rows in flight from each subtask, so a restore gives each its
    // own segments back. Pravega's checkpoint does not tell whose they were.
    boolean readersKeepSplits = core.job().hasUnalignedCheckpoints();
    return SourceState.of(
        streams.stream()
            .map(stream -> readersKeepSplits ? stream : stream.at(offsets))
            .collect(Collectors.toList()),
        false,
        family);
  }

  /**
   * Sends another last call to the readers that did not end with the others. It takes no Pravega
   * checkpoint, because the group no longer has all readers.
   */
  private Map<SegmentId, RowOffset> callStragglers(long checkpointId) throws InterruptedException {
    if (!listening.isEmpty()) {
      signal(CheckpointSignal.Kind.LAST_CALL, checkpointId);
      Thread.sleep(STRAGGLERS_LEAD_MILLIS);
    }
    return Map.of();
  }

  /**
   * Takes the Pravega checkpoint. Its exceptions contain no {@code IOException}, which Flink would
   * count against the tolerable checkpoint failures.
   */
  private Map<SegmentId, RowOffset> checkpoint(long checkpointId) throws InterruptedException {
    try {
      Map<SegmentId, RowOffset> offsets = checkpointInAnyGroup(checkpointId);
      signal(CheckpointSignal.Kind.GO, checkpointId);
      missedInARow = 0;
      return offsets;
    } catch (RuntimeException e) {
      if (e instanceof ReadersLeftException) {
        departed.addAll(((ReadersLeftException) e).subtasks());
      }
      signal(CheckpointSignal.Kind.CANCEL, checkpointId);
      if (e instanceof PravegaException) {
        inBackground(
            () -> {
              throw e;
            });
      }
      throw new IllegalStateException(
          "Checkpoint " + checkpointId + " is skipped. " + e.getMessage());
    }
  }

  /**
   * Takes the checkpoint in a new group if the current one is broken. It may have been deleted, for
   * example by a second job that started from this job's savepoint.
   */
  private Map<SegmentId, RowOffset> checkpointInAnyGroup(long checkpointId)
      throws InterruptedException {
    GroupLeader leader = Objects.requireNonNull(group).leader();
    try {
      return checkpointIn(leader, checkpointId);
    } catch (UnreachableException | UnrecoverableException e) {
      throw e;
    } catch (PravegaException e) {
      LOG.info("Creating a new reader group. {}", e.getMessage());
      leader.close();
      OwnedGroup fresh = openGroup();
      listening.forEach(subtask -> context.assignSplit(new ReaderSplit(fresh.name()), subtask));
      return checkpointIn(fresh.leader(), checkpointId);
    }
  }

  private Map<SegmentId, RowOffset> checkpointIn(GroupLeader leader, long checkpointId)
      throws InterruptedException {
    leader.beginCheckpoint(checkpointId, core.assignedSegments());
    signal(
        core.isDrained() ? CheckpointSignal.Kind.LAST_CALL : CheckpointSignal.Kind.MARKER,
        checkpointId);
    return awaitPositions(leader, checkpointId);
  }

  /**
   * Waits for all readers to acknowledge. The timeout is short at first, because the notification
   * of a failed task queues behind this wait. It doubles after each miss, for jobs whose tasks are
   * merely slow.
   */
  private Map<SegmentId, RowOffset> awaitPositions(GroupLeader leader, long checkpointId)
      throws InterruptedException {
    long limitMillis = markerTimeout.toMillis() << Math.min(missedInARow, MOST_DOUBLINGS);
    long begun = System.nanoTime();
    for (long waited = 0;
        waited <= limitMillis;
        waited = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - begun)) {
      Thread.sleep(Math.min(LONGEST_POLL_MILLIS, 3 + waited / 4));
      Optional<Map<SegmentId, RowOffset>> offsets = leader.positionsAt(checkpointId);
      if (offsets.isPresent()) {
        return offsets.get();
      }
    }
    missedInARow++;
    throw new IllegalStateException(
        "Not every reader acknowledged its marker within "
            + limitMillis
            + " ms. The next checkpoint"
            + " waits longer; 'scan.reader-group.checkpoint-initiate-timeout.interval' sets the first wait.");
  }

  private void signal(CheckpointSignal.Kind kind, long checkpointId) {
    Set<Integer> running = context.registeredReaders().keySet();
    listening.stream()
        .filter(subtask -> running.contains(subtask) && !departed.contains(subtask))
        .forEach(
            subtask ->
                context.sendEventToSourceReader(subtask, new CheckpointSignal(kind, checkpointId)));
  }

  @Override
  public void notifyCheckpointComplete(long checkpointId) {
    core.checkpointCompleted(checkpointId);
  }

  /** Flink tells the readers too, but only on a best-effort basis. */
  @Override
  public void notifyCheckpointAborted(long checkpointId) {
    core.checkpointAborted(checkpointId);
    signal(CheckpointSignal.Kind.CANCEL, checkpointId);
  }

  @Override
  public void close() {
    Closing.beforeExit(this::deleteGroupAndClose);
  }

  private void deleteGroupAndClose() {
    OwnedGroup last;
    synchronized (this) {
      closed = true;
      last = group;
    }
    try (core) {
      if (last != null) {
        last.close();
      }
    }
  }
}
