package dev.flinkpravega.source.plan;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.bookmark.Bookmarks;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.source.split.SegmentSplit;
import dev.flinkpravega.source.split.SourceEvents;
import dev.flinkpravega.source.split.StreamState;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Moves {@code scan.commit.bookmark} to the readers' positions in the last checkpoint whose rows
 * are all committed. A completed checkpoint is not enough: if the job died before its commit, a
 * read from the bookmark would miss those rows.
 */
final class BookmarkKeeper implements AutoCloseable {
  private static final long CLOSE_WAIT_SECONDS = 5;

  private final Bookmarks bookmarks;
  private final String name;
  private final boolean holdRetention;
  private final TreeMap<Long, Checkpoint> checkpoints = new TreeMap<>();
  private final Map<StreamName, Cut> saved = new HashMap<>();
  private final ReentrantLock saving = new ReentrantLock();
  private final Map<Integer, SourceEvents.Committed> commits = new HashMap<>();

  BookmarkKeeper(PravegaConnection connection, String name, boolean holdRetention) {
    this.bookmarks = new Bookmarks(connection);
    this.name = name;
    this.holdRetention = holdRetention;
  }

  /** Until the first checkpoint completes, retention must keep all from the start. */
  void begin(List<StreamState> streams) {
    for (StreamState stream : streams) {
      Cut position = stream.position();
      if (holdRetention && position != null) {
        bookmarks.holdRetention(name, position);
      }
    }
  }

  /** {@code reporters} are the subtasks that may still hold unread splits. */
  void beforeCheckpoint(
      long checkpointId, Collection<StreamState> streams, Set<Integer> reporters) {
    checkpoints.put(checkpointId, new Checkpoint(streams, reporters));
  }

  void noteReport(int subtask, SourceEvents.Checkpointed report) {
    Checkpoint checkpoint = checkpoints.get(report.checkpointId);
    if (checkpoint != null && checkpoint.missing.remove(subtask)) {
      checkpoint.splits.addAll(report.splits);
    }
  }

  void noteCommit(int subtask, SourceEvents.Committed commit, int parallelism) {
    commits.put(subtask, commit);
    if (commits.size() == parallelism) {
      long newest = commits.values().stream().mapToLong(c -> c.checkpointId).max().orElseThrow();
      long committed =
          commits.values().stream()
              .mapToLong(c -> c.last ? newest : c.checkpointId)
              .min()
              .orElseThrow();
      checkpoints.headMap(committed).clear();
      saveIfWhole(committed);
    }
  }

  /** The stream was deleted, so its bookmark is void. */
  void forget(StreamName stream) {
    checkpoints
        .values()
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

  private void saveIfWhole(long checkpointId) {
    Checkpoint checkpoint = checkpoints.get(checkpointId);
    if (checkpoint == null || !checkpoint.missing.isEmpty()) {
      return;
    }
    Map<SegmentId, Long> offsets = SegmentSplit.offsetsOf(checkpoint.splits);
    saving.lock();
    try {
      for (StreamState stream : checkpoint.streams) {
        Cut end = stream.end();
        boolean done =
            checkpoint.splits.stream()
                .allMatch(s -> s.isAtEnd() || !s.segment().stream().equals(stream.stream()));
        // Subtasks that have finished no longer report their part of the end.
        Map<Long, Long> position = new HashMap<>(done && end != null ? end.offsets() : Map.of());
        position.putAll(Objects.requireNonNull(stream.at(offsets).position()).offsets());
        save(new Cut(stream.stream(), position));
      }
    } finally {
      saving.unlock();
    }
  }

  private void save(Cut cut) {
    if (!cut.equals(saved.get(cut.stream()))) {
      bookmarks.save(name, cut);
      if (holdRetention) {
        bookmarks.holdRetention(name, cut);
      }
      saved.put(cut.stream(), cut);
    }
  }

  /**
   * Called from another thread as the job ends: the last checkpoint's bookmark may be under way.
   */
  @Override
  public void close() {
    try {
      if (saving.tryLock(CLOSE_WAIT_SECONDS, TimeUnit.SECONDS)) {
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

  private static final class Checkpoint {
    final List<StreamState> streams;
    final Set<Integer> missing;
    final List<SegmentSplit> splits = new ArrayList<>();

    Checkpoint(Collection<StreamState> streams, Set<Integer> reporters) {
      this.streams = new ArrayList<>(streams);
      missing = new HashSet<>(reporters);
    }
  }
}
