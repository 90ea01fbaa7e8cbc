package dev.flinkpravega.source.plan;

import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.stream.RowOffset;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.flink.JobTraits;
import dev.flinkpravega.source.ScanSettings;
import dev.flinkpravega.source.split.GlobalWatermark;
import dev.flinkpravega.source.split.PravegaSplit;
import dev.flinkpravega.source.split.SegmentSplit;
import dev.flinkpravega.source.split.SourceEvents;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.api.connector.source.SplitsAssignment;
import org.jspecify.annotations.Nullable;

/**
 * The enumerator's side of the protocol with its readers: it assigns splits, moves them between
 * subtasks, distributes the global watermark and ends the read. It runs on the coordinator's
 * thread.
 *
 * <p>A segment moves to another subtask only across a completed checkpoint, because only a barrier
 * orders the rows of two subtasks. Without aligned checkpoints, a stream's splits are gathered in
 * one subtask before any of them emits a row. If key order is not required either, a split moves
 * only for a merge.
 */
final class SplitAssigner {
  private static final long UNCOVERED = Long.MAX_VALUE;

  /** How splits reach readers, and what is asked of them. */
  enum Mode {
    /** Splits are sent as source events, and the enumerator's state holds the positions. */
    GROUP,
    /** Splits are assigned through Flink, which returns them when a subtask fails. */
    SEGMENTS,
    /**
     * Splits are assigned once, through Flink. Each subtask ends on its own, so the subtasks need
     * not run at the same time.
     */
    INDEPENDENT
  }

  private final SplitEnumeratorContext<PravegaSplit> context;
  private final Mode mode;
  private final ScanSettings settings;
  private final List<Subtask> subtasks = new ArrayList<>();
  private final Map<SegmentId, Integer> destinations = new HashMap<>();
  private final JobTraits job;

  /** Whether the readers are paused until each stream's restored splits are in one subtask. */
  private boolean gathering;

  private @Nullable GlobalWatermark globalWatermark;

  /** The first checkpoint that comes after every move; zero once that has completed. */
  private long movesCoveredBy;

  SplitAssigner(
      SplitEnumeratorContext<PravegaSplit> context,
      Mode mode,
      ScanSettings settings,
      JobTraits job,
      boolean restored) {
    this.context = context;
    this.mode = mode;
    this.settings = settings;
    this.job = job;
    gathering = restored && settings.confinesStreams(job);
    for (int index = 0; index < context.currentParallelism(); index++) {
      subtasks.add(new Subtask(index));
    }
  }

  /** Gives each group of splits to the subtask that has the fewest. */
  void offer(List<List<SegmentSplit>> groups) {
    for (List<SegmentSplit> group : groups) {
      Subtask owner =
          settings.isLimited()
              ? subtasks.get(0)
              : Collections.min(subtasks, Comparator.comparingInt(Subtask::load));
      owner.pending.addAll(group);
    }
    Set<Integer> running = context.registeredReaders().keySet();
    subtasks.stream()
        .filter(s -> s.registered && running.contains(s.index) && !s.pending.isEmpty())
        .forEach(this::deliver);
  }

  void readerAdded(int index) {
    Subtask subtask = subtasks.get(index);
    subtask.registered = true;
    deliver(subtask);
    if (!gathering && !subtask.ended) {
      context.sendEventToSourceReader(index, new SourceEvents.Proceed());
    }
  }

  private void deliver(Subtask subtask) {
    shareRate();
    List<SegmentSplit> splits = List.copyOf(subtask.pending);
    subtask.pending.clear();
    subtask.known.addAll(splits);
    if (mode != Mode.GROUP && !splits.isEmpty()) {
      context.assignSplits(
          new SplitsAssignment<>(Map.of(subtask.index, List.<PravegaSplit>copyOf(splits))));
    }
    if (mode == Mode.INDEPENDENT) {
      end(subtask);
    } else {
      change(subtask, new SourceEvents.Assign(mode == Mode.GROUP ? splits : List.of()));
    }
  }

  /**
   * Tells the readers how many of them share the rate limit. Subtasks without a segment do not
   * count.
   */
  private void shareRate() {
    if (settings.rateLimit() == 0) {
      return;
    }
    int busy = Math.max(1, (int) subtasks.stream().filter(Subtask::isBusy).count());
    for (Subtask subtask : subtasks) {
      if (subtask.registered && !subtask.ended && subtask.sharersSent != busy) {
        subtask.sharersSent = busy;
        // Sends to each attempt, as a batch job with speculative execution requires.
        for (int attempt :
            context.registeredReadersOfAttempts().getOrDefault(subtask.index, Map.of()).keySet()) {
          context.sendEventToSourceReader(subtask.index, attempt, new SourceEvents.Sharers(busy));
        }
      }
    }
  }

  private void change(Subtask subtask, SourceEvent message) {
    subtask.changesSent++;
    subtask.report = null;
    globalWatermark = null;
    context.sendEventToSourceReader(subtask.index, message);
  }

  private void end(Subtask subtask) {
    subtask.ended = true;
    context.signalNoMoreSplits(subtask.index);
  }

  /**
   * Handles a subtask's reset to the last checkpoint. {@code splits} are those assigned to it since
   * then.
   */
  void readerLost(int index, List<PravegaSplit> splits) {
    if (movesCoveredBy != 0) {
      throw new PravegaException(
          "Subtask "
              + index
              + " failed while segments were moving between subtasks, so all of them restart.");
    }
    Subtask fresh = new Subtask(index);
    fresh.pending.addAll(subtasks.get(index).pending);
    splits.forEach(split -> fresh.pending.add((SegmentSplit) split));
    subtasks.set(index, fresh);
    globalWatermark = null;
  }

  void handle(int index, SourceEvent event) {
    Subtask subtask = subtasks.get(index);
    if (event instanceof SourceEvents.Report) {
      SourceEvents.Report report = (SourceEvents.Report) event;
      if (report.changesSeen == subtask.changesSent) {
        subtask.report = report;
        subtask.known = new ArrayList<>(report.splits);
        shareRate();
        globalWatermark = null;
        reports().ifPresent(this::review);
      }
    } else if (event instanceof SourceEvents.Released) {
      hand(subtask, ((SourceEvents.Released) event).splits);
    } else if (event instanceof SourceEvents.RequestGlobalWatermark && !subtask.ended) {
      if (globalWatermark == null) {
        globalWatermark = reports().map(GlobalWatermark::of).orElse(null);
      }
      if (globalWatermark != null && !globalWatermark.equals(subtask.watermarkSent)) {
        subtask.watermarkSent = globalWatermark;
        context.sendEventToSourceReader(index, globalWatermark);
      }
    }
  }

  /** Every subtask's report, if all are up to date. */
  private Optional<List<SourceEvents.Report>> reports() {
    List<SourceEvents.Report> reports = new ArrayList<>();
    for (Subtask subtask : subtasks) {
      if (subtask.report == null || !subtask.pending.isEmpty()) {
        return Optional.empty();
      }
      reports.add(subtask.report);
    }
    return Optional.of(reports);
  }

  private void review(List<SourceEvents.Report> reports) {
    if (isMoving()) {
      return;
    }
    if (gathering) {
      Map<SegmentId, Integer> moves = SplitMoves.gather(reports);
      if (!moves.isEmpty()) {
        // This move needs no checkpoint: after a restore, Flink processes in-flight rows before new
        // ones.
        move(moves, false);
        return;
      }
      gathering = false;
      subtasks.forEach(s -> context.sendEventToSourceReader(s.index, new SourceEvents.Proceed()));
    }
    boolean limitReached = reports.stream().anyMatch(report -> report.limitReached);
    boolean drained =
        !settings.discovers()
            && reports.stream().flatMap(r -> r.splits.stream()).allMatch(SegmentSplit::isAtEnd);
    if (limitReached || drained) {
      for (Subtask subtask : subtasks) {
        if (!subtask.ended) {
          if (limitReached) {
            context.sendEventToSourceReader(subtask.index, new SourceEvents.Stop());
          }
          end(subtask);
        }
      }
    } else if (!job.takesCheckpoints()) {
      move(SplitMoves.merges(reports), false);
    }
  }

  /** What is sent here reaches the readers before this checkpoint's barrier. */
  void beforeCheckpoint(long checkpointId) {
    if (isMoving()) {
      return;
    }
    if (movesCoveredBy == UNCOVERED) {
      movesCoveredBy = checkpointId;
    }
    if (job.takesCheckpoints()
        && !gathering
        && subtasks.stream().noneMatch(subtask -> subtask.ended)) {
      reports()
          .ifPresent(
              reports -> {
                Map<SegmentId, Integer> moves = SplitMoves.merges(reports);
                boolean spread =
                    !settings.isLimited()
                        && !settings.sharesSegments()
                        && job.hasAlignedCheckpoints();
                move(moves.isEmpty() && spread ? SplitMoves.balance(reports) : moves, true);
              });
    }
  }

  void checkpointCompleted(long checkpointId) {
    if (checkpointId >= movesCoveredBy) {
      movesCoveredBy = 0;
    }
  }

  private void move(Map<SegmentId, Integer> owners, boolean afterCheckpoint) {
    destinations.clear();
    destinations.putAll(owners);
    for (Subtask subtask : subtasks) {
      Set<SegmentId> leaving =
          subtask.known.stream()
              .map(SegmentSplit::segment)
              .filter(segment -> owners.getOrDefault(segment, subtask.index) != subtask.index)
              .collect(Collectors.toSet());
      if (!leaving.isEmpty()) {
        subtask.releasing = true;
        movesCoveredBy = UNCOVERED;
        context.sendEventToSourceReader(
            subtask.index, new SourceEvents.Release(leaving, afterCheckpoint));
      }
    }
  }

  /**
   * Passes released splits to their new owners. The old and new owners get their events on the same
   * side of every checkpoint, so exactly one of them stores each split.
   */
  private void hand(Subtask from, List<SegmentSplit> splits) {
    from.releasing = false;
    change(from, new SourceEvents.Forget());
    splits.stream()
        .collect(
            Collectors.groupingBy(
                split -> Objects.requireNonNull(destinations.get(split.segment()))))
        .forEach((index, own) -> change(subtasks.get(index), new SourceEvents.Assign(own)));
  }

  private boolean isMoving() {
    return subtasks.stream().anyMatch(subtask -> subtask.releasing);
  }

  /** Whether all readers have registered and all splits have been assigned. */
  boolean isSettled() {
    return subtasks.stream().allMatch(subtask -> subtask.registered && subtask.pending.isEmpty());
  }

  /**
   * Returns the streams that subtasks hold splits of, or empty until every subtask has reported.
   */
  Optional<Set<StreamName>> streamsBeingRead() {
    return subtasks.stream().allMatch(subtask -> subtask.report != null)
        ? Optional.of(
            assignedSegments().stream()
                .flatMap(held -> held.keySet().stream())
                .map(SegmentId::stream)
                .collect(Collectors.toSet()))
        : Optional.empty();
  }

  boolean hasEnded(int index) {
    return subtasks.get(index).ended;
  }

  /** Returns each subtask's segments, as last reported. The offsets may be stale. */
  List<Map<SegmentId, Long>> assignedSegments() {
    List<Map<SegmentId, Long>> assignedSegments = new ArrayList<>();
    for (Subtask subtask : subtasks) {
      Map<SegmentId, RowOffset> held = new HashMap<>(SegmentSplit.positionsOf(subtask.known));
      held.putAll(SegmentSplit.positionsOf(subtask.pending));
      assignedSegments.add(RowOffset.offsetsOf(held));
    }
    return assignedSegments;
  }

  private static final class Subtask {
    final int index;
    final List<SegmentSplit> pending = new ArrayList<>();
    List<SegmentSplit> known = new ArrayList<>();
    SourceEvents.@Nullable Report report;
    @Nullable GlobalWatermark watermarkSent;
    int changesSent;
    int sharersSent;
    boolean registered;
    boolean releasing;
    boolean ended;

    Subtask(int index) {
      this.index = index;
    }

    boolean isBusy() {
      return !pending.isEmpty() || !known.stream().allMatch(SegmentSplit::isAtEnd);
    }

    int load() {
      return known.size() + pending.size();
    }
  }
}
