package dev.flinkpravega.source.plan;

import dev.flinkpravega.client.Causes;
import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.flink.JobTraits;
import dev.flinkpravega.source.ScanSettings;
import dev.flinkpravega.source.split.FatalFailure;
import dev.flinkpravega.source.split.PravegaSplit;
import dev.flinkpravega.source.split.SegmentSplit;
import dev.flinkpravega.source.split.SourceEvents;
import dev.flinkpravega.source.split.SourceState;
import dev.flinkpravega.source.split.StreamState;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The work that both enumerators share: planning, stream discovery, split assignment and the
 * bookmark. It runs on the coordinator's thread and may block it. {@link #close()} is called from
 * another thread, and ends any wait.
 */
@Internal
public final class EnumeratorCore implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(EnumeratorCore.class);

  private final SplitEnumeratorContext<PravegaSplit> context;
  private final ScanSettings settings;
  private final SourceState restored;
  private final FirstStart firstStart;
  private final boolean inGroup;
  private final boolean looksUpLatest;
  private final PravegaConnection connection;
  private final ScanPlanner planner;
  private final @Nullable BookmarkKeeper bookmark;
  private final CompletableFuture<Plan> firstPlan = new CompletableFuture<>();
  private final Map<StreamName, StreamState> streams = new ConcurrentHashMap<>();
  private JobTraits job;
  private @Nullable SplitAssigner assigner;
  private volatile @Nullable ReaderRecorder recorder;
  private boolean closed;
  private volatile List<StreamState> finished = List.of();

  public EnumeratorCore(
      SplitEnumeratorContext<PravegaSplit> context,
      ScanSettings settings,
      SourceState restored,
      FirstStart firstStart,
      boolean inGroup) {
    this.context = context;
    this.settings = settings;
    this.restored = restored;
    this.firstStart = firstStart;
    this.inGroup = inGroup;
    job = settings.assumedJob(inGroup);
    looksUpLatest =
        !restored.isStarted()
            && settings.start().followsTheTail()
            && firstStart.latest() == null
            && firstStart.streams() == null;
    JobLookups lookups = JobLookups.of(context);
    connection = PravegaConnection.open(settings.connection());
    planner = new ScanPlanner(connection, settings, lookups);
    String name = settings.commitBookmark();
    bookmark =
        name == null
            ? null
            : new BookmarkKeeper(
                context, connection, name, settings.holdRetention(), firstStart.bookmark());
  }

  private SplitAssigner.Mode mode() {
    if (inGroup) {
      return SplitAssigner.Mode.GROUP;
    }
    return isIndependent() ? SplitAssigner.Mode.INDEPENDENT : SplitAssigner.Mode.SEGMENTS;
  }

  /**
   * Whether each subtask can finish on its own. That is never so after a restore, because restored
   * splits may have to move between running readers.
   */
  private boolean isIndependent() {
    return !restored.isStarted()
        && settings.commitBookmark() == null
        && !settings.discovers()
        && (settings.isLimited() || (settings.end() != null && !job.takesCheckpoints()));
  }

  /** Returns the job's traits, which are only assumed until a reader has reported them. */
  public JobTraits job() {
    return job;
  }

  public PravegaConnection connection() {
    return connection;
  }

  /**
   * Starts planning while the tasks are deployed. A failure is thrown only when the first reader
   * registers, because Flink also starts the enumerator of a source that had finished before a
   * restore, and such a source gets no readers.
   */
  public void start() {
    int subtasks = context.currentParallelism();
    context.callAsync(
        () -> {
          try {
            return firstPlan.complete(
                plan(
                    restored.isStarted() ? planner.resume(restored) : planner.begin(firstStart),
                    subtasks));
          } catch (
              Throwable e) { // The coordinator's thread may be waiting, so no handler would run.
            return firstPlan.completeExceptionally(e);
          }
        },
        (done, failure) -> {});
  }

  private Plan plan(List<StreamState> states, int subtasks) {
    if (confines(settings.assumedJob(inGroup))) {
      planner.prepareToConfine(states);
    }
    return new Plan(
        states,
        restored.isStarted() ? planner.groupsOf(states) : planner.firstGroups(states, subtasks),
        List.of());
  }

  /**
   * Finds new and deleted streams, on a worker thread. A stream that was deleted and created again
   * is found as new by the next check.
   */
  private Plan discover() {
    List<StreamState> added = planner.added(Set.copyOf(streams.keySet()));
    return new Plan(added, planner.groupsOf(added), planner.deleted(finished));
  }

  /** Fails if the streams cannot be read. */
  public void addReader(int subtask) {
    if (assigner == null) {
      Plan plan = awaitFirstPlan();
      if (looksUpLatest && (job.isRestarted() || job.isHighlyAvailable())) {
        throw new UnrecoverableException(
            "The process that submitted this job could not look up 'latest'. A restart before the"
                + " first checkpoint has to look it up again, and would skip rows. Submit "
                + "the job from a"
                + " process that can reach Pravega, or start at a bookmark.");
      }
      assigner = new SplitAssigner(context, mode(), settings, job, restored.isStarted());
      if (inGroup || job.takesCheckpoints()) {
        startRecording();
      }
      adopt(plan);
      if (settings.discovers()) {
        long interval = settings.streams().discoveryInterval().toMillis();
        context.callAsync(this::discover, this::discovered, interval, interval);
      }
      if (settings.end() == null) {
        OverwriteWatch watch = new OverwriteWatch(connection);
        long interval = OverwriteWatch.INTERVAL_MILLIS;
        context.callAsync(
            () -> watch.look(streams.values()), this::overwritten, interval, interval);
      }
    }
    assigner.readerAdded(subtask);
  }

  private synchronized void startRecording() {
    if (!closed) {
      recorder = new ReaderRecorder(connection, context.metricGroup(), job);
    }
  }

  private void record(Consumer<ReaderRecorder> news) {
    Optional.ofNullable(recorder).ifPresent(news);
  }

  /** Lets {@code sys.reader_groups} name the group's job. */
  public void noteGroup(StreamName group) {
    record(to -> to.noteGroup(group));
  }

  private Plan awaitFirstPlan() {
    try {
      return firstPlan.get(); // Each call in it has a deadline.
    } catch (ExecutionException e) {
      throw e.getCause() instanceof RuntimeException
          ? (RuntimeException) e.getCause()
          : new CompletionException(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new PravegaException("The source was closed while it started.", e);
    }
  }

  private void overwritten(List<StreamState> found, @Nullable Throwable failure) {
    if (failure != null) {
      Causes.rethrow(failure);
    }
    for (StreamState now : found) {
      StreamState read = streams.get(now.stream());
      if (read != null && read.incarnation() == now.incarnation()) {
        OverwriteWatch.check(read, now.overwrites(), settings.onTruncation());
        streams.put(
            now.stream(), read.withOverwrites(Math.max(read.overwrites(), now.overwrites())));
      }
    }
  }

  private void discovered(Plan plan, @Nullable Throwable failure) {
    if (failure != null) {
      // A stream that is being created or deleted can fail one check. A lasting fault also fails
      // the readers, so a warning is enough here.
      if (Causes.find(failure, UnrecoverableException.class).isPresent()) {
        Causes.rethrow(failure);
      }
      LOG.warn("Could not check for new streams; trying again at the next interval.", failure);
    } else if (plan.states.stream().noneMatch(state -> streams.containsKey(state.stream()))) {
      // Otherwise this check overlapped the previous one, and the next check finds its new streams.
      forget(plan.deleted);
      adopt(plan);
    }
  }

  /** Forgets the streams that were sealed, read to their end and then deleted. */
  private void forget(List<StreamState> deleted) {
    Set<StreamName> unread = assigner().streamsBeingRead().orElseGet(this::streamNames);
    for (StreamState state : deleted) {
      if (!unread.contains(state.stream()) && streams.remove(state.stream(), state)) {
        record(to -> to.forget(state.stream()));
        if (bookmark != null) {
          bookmark.forget(state.stream());
        }
      }
    }
    finished =
        streams.values().stream()
            .filter(state -> !unread.contains(state.stream()))
            .collect(Collectors.toList());
  }

  private void adopt(Plan plan) {
    plan.states.forEach(state -> LOG.info("Reading {}", state));
    if (bookmark != null) {
      bookmark.begin(plan.states);
    }
    plan.states.forEach(state -> streams.put(state.stream(), state.withoutPosition()));
    record(to -> to.add(plan.states));
    assigner().offer(confines(job) ? planner.confine(plan.groups) : plan.groups);
  }

  /**
   * Whether each stream must stay in one subtask. A bounded read does not need that, because its
   * plan already knows all merges.
   */
  private boolean confines(JobTraits traits) {
    return settings.confinesStreams(traits) && settings.end() == null;
  }

  public void readerLost(int subtask, List<PravegaSplit> splits) {
    if (assigner != null) {
      assigner.readerLost(subtask, splits);
    }
    if (bookmark != null) {
      bookmark.readerLost(subtask);
    }
  }

  public void handle(int subtask, SourceEvent event) {
    if (event instanceof FatalFailure) {
      throw ((FatalFailure) event).failure;
    } else if (event instanceof JobTraits) {
      job = (JobTraits) event;
    } else if (event instanceof SourceEvents.Checkpointed) {
      SourceEvents.Checkpointed report = (SourceEvents.Checkpointed) event;
      record(to -> to.noteReport(subtask, report));
      if (bookmark != null) {
        bookmark.noteReport(subtask, report);
      }
    } else if (bookmark != null && event instanceof SourceEvents.Committed) {
      bookmark.noteCommit(subtask, (SourceEvents.Committed) event);
    } else {
      assigner().handle(subtask, event);
    }
  }

  /**
   * Whether a reader has registered. Until then nothing has been read, and the restored state is
   * still current.
   */
  public boolean hasBegun() {
    return assigner != null;
  }

  public SourceState restored() {
    return restored;
  }

  /** Prepares a checkpoint. Returns the streams, without their positions. */
  public List<StreamState> beforeCheckpoint(long checkpointId) {
    if (!assigner().isSettled()) {
      // Not an IOException, so Flink does not count it against the tolerable failures.
      throw new IllegalStateException(
          "Not every reader has joined yet; this checkpoint is skipped.");
    }
    assigner().beforeCheckpoint(checkpointId);
    List<StreamState> states = List.copyOf(new TreeMap<>(streams).values());
    if (bookmark != null) {
      bookmark.beforeCheckpoint(checkpointId, states, unfinished());
    }
    record(to -> to.beforeCheckpoint(checkpointId, states, unfinished()));
    return states;
  }

  /**
   * Returns the subtasks that must report their splits for a checkpoint. With a limit that is all
   * of them, because a subtask may end with splits unread.
   */
  private Set<Integer> unfinished() {
    return IntStream.range(0, context.currentParallelism())
        .filter(subtask -> settings.isLimited() || !assigner().hasEnded(subtask))
        .boxed()
        .collect(Collectors.toSet());
  }

  public boolean isPartial() {
    return restored.isPartial()
        || settings.sharesSegments()
        || mode() == SplitAssigner.Mode.INDEPENDENT;
  }

  /** Whether every reader has been told that there is no more to read. */
  public boolean isDrained() {
    return IntStream.range(0, context.currentParallelism()).allMatch(assigner()::hasEnded);
  }

  public Set<StreamName> streamNames() {
    return Set.copyOf(streams.keySet());
  }

  /** Returns each subtask's segments, as last reported. */
  public List<Map<SegmentId, Long>> assignedSegments() {
    return assigner().assignedSegments();
  }

  public void checkpointCompleted(long checkpointId) {
    if (assigner != null) {
      assigner.checkpointCompleted(checkpointId);
    }
    record(to -> to.checkpointCompleted(checkpointId));
    if (bookmark != null) {
      bookmark.checkpointCompleted(checkpointId);
    }
  }

  public void checkpointAborted(long checkpointId) {
    record(to -> to.checkpointAborted(checkpointId));
    if (bookmark != null) {
      bookmark.checkpointAborted(checkpointId);
    }
  }

  private SplitAssigner assigner() {
    return Objects.requireNonNull(assigner, "No reader has registered.");
  }

  @Override
  public void close() {
    synchronized (this) {
      closed = true;
    }
    try (connection;
        bookmark) {
      firstPlan.cancel(false);
      record(ReaderRecorder::close);
    }
  }

  private static final class Plan {
    final List<StreamState> states;
    final List<List<SegmentSplit>> groups;
    final List<StreamState> deleted;

    Plan(List<StreamState> states, List<List<SegmentSplit>> groups, List<StreamState> deleted) {
      this.deleted = deleted;
      this.states = states;
      this.groups = groups;
    }
  }
}
