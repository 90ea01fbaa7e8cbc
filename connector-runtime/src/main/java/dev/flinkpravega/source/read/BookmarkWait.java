package dev.flinkpravega.source.read;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.bookmark.Bookmarks;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.source.split.SegmentSplit;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a reader from ending before its last checkpoint is in {@code scan.commit.bookmark}. The
 * enumerator writes that, and Flink does not wait for it: a job started from the bookmark right
 * after this one would otherwise repeat rows.
 */
final class BookmarkWait {
  private static final Logger LOG = LoggerFactory.getLogger(BookmarkWait.class);
  private static final Duration CALL_LIMIT = Duration.ofSeconds(2);
  private static final Duration LIMIT = Duration.ofSeconds(4);
  private static final long POLL_MILLIS = 20;

  private final ConnectionSettings settings;
  private final String name;
  // The first checkpoint that has these offsets.
  private long checkpoint = -1;
  private Map<SegmentId, Long> offsets = Map.of();
  private boolean completed;

  BookmarkWait(ConnectionSettings settings, String name) {
    this.settings = settings;
    this.name = name;
  }

  void noteSnapshot(long checkpointId, List<SegmentSplit> splits) {
    Map<SegmentId, Long> now = SegmentSplit.offsetsOf(splits);
    if (checkpoint < 0 || !now.equals(offsets)) {
      checkpoint = checkpointId;
      offsets = now;
      completed = false;
    }
  }

  void noteCheckpointComplete(long checkpointId) {
    completed |= checkpoint >= 0 && checkpointId >= checkpoint;
  }

  /**
   * Whether the reader has not moved since a complete checkpoint. That need not be the latest: the
   * next may begin before a task hears of its final one.
   */
  boolean isAtLastCheckpoint(List<SegmentSplit> splits) {
    return completed && offsets.equals(SegmentSplit.offsetsOf(splits));
  }

  /** The bookmark of a stream that has been read to its seal holds no segment. */
  void await(Set<StreamName> readToSeal) {
    long deadline = System.nanoTime() + LIMIT.toNanos();
    try (PravegaConnection connection = PravegaConnection.open(settings.withTimeout(CALL_LIMIT));
        Bookmarks bookmarks = new Bookmarks(connection)) {
      while (!isWritten(bookmarks) || !readToSeal.stream().allMatch(s -> isAtSeal(bookmarks, s))) {
        if (System.nanoTime() - deadline > 0) {
          LOG.warn(
              "Bookmark '{}' has not reached checkpoint {} as this task ends.", name, checkpoint);
          return;
        }
        Thread.sleep(POLL_MILLIS);
      }
    } catch (PravegaException e) {
      LOG.warn(
          "Could not check that bookmark '{}' has reached checkpoint {}.", name, checkpoint, e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private boolean isWritten(Bookmarks bookmarks) {
    Map<StreamName, Map<Long, Long>> stored = new HashMap<>();
    return offsets.entrySet().stream()
        .allMatch(
            own ->
                own.getValue()
                    .equals(
                        stored
                            .computeIfAbsent(
                                own.getKey().stream(), stream -> read(bookmarks, stream))
                            .get(own.getKey().id())));
  }

  private boolean isAtSeal(Bookmarks bookmarks, StreamName stream) {
    return bookmarks.find(stream, name).filter(cut -> cut.offsets().isEmpty()).isPresent();
  }

  private Map<Long, Long> read(Bookmarks bookmarks, StreamName stream) {
    return bookmarks.find(stream, name).<Map<Long, Long>>map(Cut::offsets).orElse(Map.of());
  }
}
