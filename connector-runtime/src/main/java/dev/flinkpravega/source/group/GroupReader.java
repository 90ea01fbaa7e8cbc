package dev.flinkpravega.source.group;

import dev.flinkpravega.client.Causes;
import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.connection.UnreachableException;
import dev.flinkpravega.client.group.GroupMember;
import dev.flinkpravega.client.stream.RowOffset;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.flink.HeldInput;
import dev.flinkpravega.flink.HostTask;
import dev.flinkpravega.flink.JobTraits;
import dev.flinkpravega.source.read.ReaderCore;
import dev.flinkpravega.source.split.FatalFailure;
import dev.flinkpravega.source.split.PravegaSplit;
import dev.flinkpravega.source.split.ReaderSplit;
import dev.flinkpravega.source.split.SegmentSplit;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.ExternallyInducedSourceReader;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.metrics.Gauge;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A reader in a Pravega reader group. The enumerator stores its position, so the reader delays
 * Flink's barrier until the Pravega checkpoint has that position. It runs on the task's thread, and
 * calls the group from a second thread.
 */
@Internal
public final class GroupReader<T>
    implements ExternallyInducedSourceReader<T, PravegaSplit>, HeldInput.Announcer {
  private static final Logger LOG = LoggerFactory.getLogger(GroupReader.class);
  private static final Duration LEAVE_WAIT = Duration.ofSeconds(2);

  private final SourceReaderContext context;
  private final ReaderCore<T> core;
  private final HostTask task;
  private final boolean checkpointing;
  private final boolean keepsSplits;
  private final CheckpointGate gate = new CheckpointGate();
  private final ExecutorService groupCalls =
      Executors.newSingleThreadExecutor(PravegaConnection.threads("pravega-group"));
  private @Nullable GroupMember member;

  private CompletableFuture<Void> gateChanged = new CompletableFuture<>();
  private volatile @Nullable RuntimeException failure;
  private @Nullable UnrecoverableException fatal;
  private boolean drained;
  private boolean ended;
  private long lastAnnounced;
  private long heldSinceNanos;
  private volatile long lastHoldMillis;

  public GroupReader(
      SourceReaderContext context, ReaderCore<T> core, JobTraits job, HostTask task) {
    this.task = task;
    this.context = context;
    this.core = core;
    checkpointing = job.takesCheckpoints();
    keepsSplits = job.hasUnalignedCheckpoints();
  }

  @Override
  public void start() {
    core.start();
    context.metricGroup().gauge("checkpointMarkerWait", (Gauge<Long>) () -> lastHoldMillis);
  }

  @Override
  public InputStatus pollNext(ReaderOutput<T> output) {
    if (failure != null) {
      throw failure;
    }
    if (fatal == null) {
      try {
        return poll(output);
      } catch (RuntimeException e) {
        // The exception may come from a chained operator, such as the sink.
        fail(e);
      }
    }
    return InputStatus.NOTHING_AVAILABLE;
  }

  @Override
  public void fail(RuntimeException thrown) {
    if (fatal == null) {
      UnrecoverableException cause =
          Causes.find(thrown, UnrecoverableException.class).orElseThrow(() -> thrown);
      fatal = cause;
      context.sendSourceEventToCoordinator(new FatalFailure(cause));
    }
  }

  private InputStatus poll(ReaderOutput<T> output) {
    if (gate.isOpen()) {
      InputStatus status = core.poll(output);
      if (status != InputStatus.END_OF_INPUT || !checkpointing) {
        return status;
      }
    }
    // Flink never asks a finished reader for a marker, but still waits for its final checkpoint.
    // The reader therefore ends in the one poll between a trigger and its barrier, when no trigger
    // is waiting for a marker. Later checkpoints then run without markers, in case this one is
    // aborted.
    if (drained && gate.awaitsBarrier()) {
      ended = true;
      task.stopWaitingForMarkers();
      context.sendSourceEventToCoordinator(
          new CheckpointSignal(CheckpointSignal.Kind.ENDED, lastAnnounced));
      return core.end(output);
    }
    return InputStatus.NOTHING_AVAILABLE;
  }

  @Override
  public CompletableFuture<Void> isAvailable() {
    if (failure != null || gate.canAnnounce()) {
      return CompletableFuture.completedFuture(null);
    }
    return gate.isOpen() && fatal == null ? core.available() : gateChanged;
  }

  @Override
  public boolean needsPollWithoutRows() {
    return failure != null || !gate.isOpen();
  }

  @Override
  public Optional<Long> shouldTriggerCheckpoint() {
    Optional<Long> checkpoint = gate.announce();
    if (checkpoint.isPresent()) {
      lastAnnounced = checkpoint.get();
      if (drained) {
        // Acknowledged only now, so that the trigger arrives after the announcement; see poll.
        acknowledge(lastAnnounced);
      }
    }
    return checkpoint;
  }

  @Override
  public void addSplits(List<PravegaSplit> splits) {
    for (PravegaSplit split : splits) {
      if (split instanceof ReaderSplit) {
        if (member != null) {
          member.close();
        }
        member =
            new GroupMember(
                core.connection(), ((ReaderSplit) split).group(), context.getIndexOfSubtask());
      }
    }
    // Segment splits come from a savepoint that was taken under the other assignment.
    core.addSplits(splits);
  }

  @Override
  public void handleSourceEvents(SourceEvent event) {
    if (!(event instanceof CheckpointSignal)) {
      core.handle(event);
      return;
    }
    long checkpointId = ((CheckpointSignal) event).checkpointId;
    switch (((CheckpointSignal) event).kind) {
      case MARKER:
        // Acknowledges even a checkpoint that Flink has aborted, because the enumerator does not
        // know that yet and is waiting.
        hold(checkpointId);
        acknowledge(checkpointId);
        break;
      case LAST_CALL:
        hold(checkpointId);
        gate.go(checkpointId);
        // A last call is normally acknowledged when it is announced. That never happens if the
        // reader has ended or the checkpoint was aborted.
        if (ended || !gate.holds(checkpointId)) {
          acknowledge(checkpointId);
        }
        break;
      case GO:
        gate.go(checkpointId);
        break;
      default:
        gate.abort(checkpointId);
    }
    noteGateChange();
  }

  private void hold(long checkpointId) {
    heldSinceNanos = System.nanoTime();
    gate.marker(checkpointId);
  }

  private void acknowledge(long checkpointId) {
    GroupMember current = Objects.requireNonNull(member, "A marker came before the split.");
    Map<SegmentId, RowOffset> offsets = SegmentSplit.positionsOf(core.positions());

    groupCalls.execute(
        () -> {
          try {
            current.acknowledge(checkpointId, offsets);
          } catch (UnreachableException | UnrecoverableException e) {
            // Thrown at the next poll, when the enumerator gives up on this checkpoint.
            failure = e;
          } catch (PravegaException e) {
            LOG.warn(
                "Could not acknowledge checkpoint {}; the enumerator replaces a broken group.",
                checkpointId,
                e);
          }
        });
  }

  private void noteGateChange() {
    gateChanged.complete(null);
    gateChanged = new CompletableFuture<>();
    core.wake();
  }

  @Override
  public List<PravegaSplit> snapshotState(long checkpointId) {
    if (fatal != null) {
      throw fatal; // The position may be past the row that failed.
    }

    if (!gate.barrier(checkpointId) && !ended) {
      throw new UnrecoverableException(
          "Checkpoint "
              + checkpointId
              + " reached a reader that was not at its Pravega checkpoint, and would repeat or"
              + " lose rows. Set 'scan.assignment' = 'segments'.");
    }
    lastHoldMillis = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - heldSinceNanos);
    noteGateChange();
    List<PravegaSplit> splits = core.snapshot(checkpointId);
    return keepsSplits ? splits : List.of();
  }

  @Override
  public void notifyCheckpointComplete(long checkpointId) {
    core.checkpointCompleted(checkpointId);
  }

  @Override
  public void notifyCheckpointAborted(long checkpointId) {
    // The enumerator may still be waiting for a last call that was not announced. Later checkpoints
    // would queue behind it and time out too.
    if (drained && gate.holds(checkpointId)) {
      acknowledge(checkpointId);
    }
    gate.abort(checkpointId);
    noteGateChange();
  }

  /** The enumerator signals this only when all readers have read everything. */
  @Override
  public void notifyNoMoreSplits() {
    drained = true;
    core.noMoreSplits();
  }

  @Override
  public void pauseOrResumeSplits(Collection<String> toPause, Collection<String> toResume) {
    throw new UnrecoverableException(
        "Watermark alignment does not work with a reader group. Give the strategy to the source's"
            + " builder, or choose Assignment.SEGMENTS.");
  }

  @Override
  public void close() {
    boolean interrupted = Thread.interrupted();
    try (core;
        GroupMember last = member) {
      if (last != null && !drained) {
        core.connection()
            .await(
                "leave the group", CompletableFuture.runAsync(last::leave, groupCalls), LEAVE_WAIT);
      }
    } catch (PravegaException e) {
      LOG.debug("Could not leave the reader group; a checkpoint may wait until its deadline.", e);
    } finally {
      groupCalls.shutdownNow();
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
