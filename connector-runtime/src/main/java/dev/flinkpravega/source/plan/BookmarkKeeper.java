package dev.flinkpravega.source.plan;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.bookmark.Bookmarks;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.connection.SideBySide;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.RowOffset;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.flink.HostJob;
import dev.flinkpravega.source.split.SegmentSplit;
import dev.flinkpravega.source.split.SourceEvents;
import dev.flinkpravega.source.split.StreamState;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Moves {@code scan.commit.bookmark} to the readers' positions in the last checkpoint whose rows
 * are all committed. A completed checkpoint is not enough: if the job died before its commit, a
 * read from the bookmark would miss those rows.
 *
 * <p>Any of three things proves that a checkpoint's rows are committed: every reader reports it, a
 * checkpoint that began after its completion also completes, or the whole job finishes. The end of
 * a reader proves nothing, since a sink in another task may still fail.
 */
final class BookmarkKeeper implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(BookmarkKeeper.class);
  private static final long WAIT_SECONDS = 5;

  private final SplitEnumeratorContext<?> context;
  private final PravegaConnection connection;
  private final Bookmarks bookmarks;
  private final String name;
  private final boolean holdRetention;
  private final Progress progress;
  private final @Nullable Checkpoint inherited;
  private final TreeMap<Long, Checkpoint> checkpoints = new TreeMap<>();
  private final Map<StreamName, Map.Entry<Cut, Long>> saved = new ConcurrentHashMap<>();
  private final ReentrantLock saving = new ReentrantLock();
  private final Map<Integer, Long> commits = new HashMap<>();
  private long savedCheckpoint = -1;

  /**
   * State that outlives an enumerator. After a restart, a source that had finished has no readers
   * to report their positions.
   */
  static final class Progress {
    private final AtomicBoolean awaitsFinish = new AtomicBoolean();
    private volatile @Nullable BookmarkKeeper keeper;
    private volatile @Nullable Checkpoint completed;

    private void jobFinishes() {
      BookmarkKeeper current = keeper;
      if (current != null) {
        current.awaitLastSave();
      }
    }
  }

  BookmarkKeeper(
      SplitEnumeratorContext<?> context,
      PravegaConnection connection,
      String name,
      boolean holdRetention,
      Progress progress) {
    this.context = context;
    this.connection = connection;
    this.bookmarks = new Bookmarks(connection);
    this.name = name;
    this.holdRetention = holdRetention;
    this.progress = progress;
    inherited = progress.completed;
    progress.keeper = this;
  }

  /** Until the first checkpoint completes, retention must keep all from the start. */
  void begin(List<StreamState> streams) {
    if (!progress.awaitsFinish.getAndSet(true)) {
      HostJob.beforeFinish(context, progress::jobFinishes);
    }
    if (holdRetention) {
      SideBySide.forEach(
          connection,
          streams,
          stream -> {
            Cut position = stream.position();
            if (position != null) {
              bookmarks.holdRetention(name, position);
            }
          });
    }
  }

  /** {@code reporters} are the subtasks that may still hold unread splits. */
  void beforeCheckpoint(
      long checkpointId, Collection<StreamState> streams, Set<Integer> reporters) {
    checkpoints.put(
        checkpointId, new Checkpoint(checkpointId, streams, reporters, progress.completed));
  }

  void noteReport(int subtask, SourceEvents.Checkpointed report) {
    Checkpoint checkpoint = checkpoints.get(report.checkpointId);
    if (checkpoint != null) {
      checkpoint.note(subtask, report);
    }
  }

  void noteCommit(int subtask, SourceEvents.Committed commit) {
    commits.put(subtask, commit.checkpointId);
    if (commits.size() == context.currentParallelism()) {
      save(checkpoints.get(Collections.min(commits.values())));
    }
  }

  void checkpointCompleted(long checkpointId) {
    checkpoints.headMap(checkpointId).clear();
    Checkpoint checkpoint = checkpoints.get(checkpointId);
    if (checkpoint == null) {
      save(inherited);
      return;
    }
    if (checkpoint.isWhole()) {
      progress.completed = checkpoint;
    }
    save(checkpoint.completedBefore);
    checkpoint.completedBefore = null;
  }

  /**
   * Saves the final position, and waits for that. It runs on the job manager's main thread, which
   * reports the job's end only afterwards, so a query that then starts from the bookmark repeats no
   * row. Every task has finished, so the rows of every checkpoint are committed, even if the
   * notification of its completion has not arrived yet.
   */
  private void awaitLastSave() {
    Runnable last =
        () ->
            save(
                checkpoints.descendingMap().values().stream()
                    .filter(Checkpoint::isWhole)
                    .findFirst()
                    .orElse(progress.completed));
    try {
      CompletableFuture.runAsync(last, context::runInCoordinatorThread)
          .get(WAIT_SECONDS, TimeUnit.SECONDS);
    } catch (ExecutionException | TimeoutException e) {
      LOG.warn("Bookmark '{}' may not have reached the job's last checkpoint.", name, e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Forgets a stream that was deleted, since its bookmark is no longer valid. */
  void forget(StreamName stream) {
    Stream.concat(
            Stream.of(inherited, progress.completed),
            checkpoints.values().stream().flatMap(one -> Stream.of(one, one.completedBefore)))
        .filter(Objects::nonNull)
        .forEach(checkpoint -> checkpoint.streams.removeIf(state -> state.stream().equals(stream)));
    saved.remove(stream);
    bookmarks.forget(stream, name);
  }

  void readerLost(int subtask) {
    commits.remove(subtask);
  }

  void checkpointAborted(long checkpointId) {
    checkpoints.remove(checkpointId);
  }

  private void save(@Nullable Checkpoint checkpoint) {
    if (checkpoint == null || !checkpoint.isWhole() || checkpoint.id <= savedCheckpoint) {
      return;
    }
    savedCheckpoint = checkpoint.id;
    Map<SegmentId, RowOffset> offsets = SegmentSplit.positionsOf(checkpoint.splits);
    saving.lock();
    try {
      Map<Cut, Long> moved = new HashMap<>();
      for (StreamState stream : checkpoint.streams) {
        Cut end = stream.end();
        boolean done =
            checkpoint.splits.stream()
                .allMatch(s -> s.isAtEnd() || !s.segment().stream().equals(stream.stream()));
        // Finished subtasks report no splits, so the end position stands in for theirs.
        Map<Long, RowOffset> position =
            new HashMap<>(done && end != null ? end.positions() : Map.of());
        position.putAll(Objects.requireNonNull(stream.at(offsets).position()).positions());
        Cut cut = Cut.at(stream.stream(), position);
        if (!Map.entry(cut, stream.overwrites()).equals(saved.get(cut.stream()))) {
          moved.put(cut, stream.overwrites());
        }
      }
      SideBySide.forEach(connection, moved.entrySet(), one -> save(one.getKey(), one.getValue()));
    } finally {
      saving.unlock();
    }
  }

  private void save(Cut cut, long overwrites) {
    bookmarks.save(name, cut, overwrites);
    if (holdRetention) {
      bookmarks.holdRetention(name, cut);
    }
    saved.put(cut.stream(), Map.entry(cut, overwrites));
  }

  /**
   * Waits for a save in progress, then closes. Another thread calls this as the job ends, when the
   * last checkpoint's bookmark may still be being saved.
   */
  @Override
  public void close() {
    if (progress.keeper == this) {
      progress.keeper = null;
    }
    try {
      if (saving.tryLock(WAIT_SECONDS, TimeUnit.SECONDS)) {
        try {
          bookmarks.close();
        } finally {
          saving.unlock();
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private static final class Checkpoint extends ReportedSplits {
    /** The last checkpoint that was complete when this one began. */
    @Nullable Checkpoint completedBefore;

    Checkpoint(
        long id,
        Collection<StreamState> streams,
        Set<Integer> reporters,
        @Nullable Checkpoint completedBefore) {
      super(id, streams, reporters);
      this.completedBefore = completedBefore;
    }
  }
}
