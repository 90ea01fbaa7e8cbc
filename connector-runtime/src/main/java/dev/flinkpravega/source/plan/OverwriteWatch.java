package dev.flinkpravega.source.plan;

import com.google.common.collect.Sets;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.connection.SideBySide;
import dev.flinkpravega.client.history.History;
import dev.flinkpravega.source.OnTruncation;
import dev.flinkpravega.source.split.StreamState;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Detects that a stream was overwritten during an unbounded read. A reader at the tail misses no
 * event then, but the rows that it has emitted are no longer in the table.
 */
final class OverwriteWatch {
  static final long INTERVAL_MILLIS = 1000;

  private static final Logger LOG = LoggerFactory.getLogger(OverwriteWatch.class);
  private static final int STREAMS_PER_LOOK = 50;
  private static final int AT_ONCE = 4;

  private final PravegaConnection connection;
  private final Map<StreamName, History> histories = new ConcurrentHashMap<>();
  private final Deque<StreamState> due = new ArrayDeque<>();
  private final Map<StreamState, CompletableFuture<Long>> asked = new HashMap<>();

  /** Needs no close of its own: closing the connection releases everything that it opens. */
  OverwriteWatch(PravegaConnection connection) {
    this.connection = connection;
  }

  /**
   * Returns the streams that the previous check found overwritten, with their overwrite counts, and
   * starts the next check. It never blocks. A failed check is simply repeated in the stream's next
   * turn, because the readers report outages.
   */
  List<StreamState> look(Collection<StreamState> streams) {
    List<StreamState> found = new ArrayList<>();
    for (StreamState state : List.copyOf(asked.keySet())) {
      CompletableFuture<Long> answer = Objects.requireNonNull(asked.get(state));
      if (answer.isDone()) {
        asked.remove(state);
        long count = answer.exceptionally(failure -> 0L).join();
        if (count > state.overwrites()) {
          found.add(state.withOverwrites(count));
        }
      }
    }
    if (due.isEmpty()) {
      due.addAll(streams);
      Set<StreamName> names = due.stream().map(StreamState::stream).collect(Collectors.toSet());
      Sets.difference(histories.keySet(), names)
          .immutableCopy()
          .forEach(gone -> Objects.requireNonNull(histories.remove(gone)).close());
    }
    List<StreamState> next = new ArrayList<>();
    while (asked.size() < STREAMS_PER_LOOK && !due.isEmpty()) {
      StreamState state = due.remove();
      if (asked.putIfAbsent(state, new CompletableFuture<>()) == null) {
        next.add(state);
      }
    }
    Map<StreamState, CompletableFuture<Long>> answers = Map.copyOf(asked);
    var unused =
        SideBySide.start(
            connection,
            next,
            AT_ONCE,
            state -> count(state.stream(), Objects.requireNonNull(answers.get(state))));
    return found;
  }

  private void count(StreamName stream, CompletableFuture<Long> answer) {
    try {
      History history = histories.computeIfAbsent(stream, same -> new History(connection, stream));
      synchronized (history) {
        answer.complete(history.follow(false).overwrites);
      }
    } catch (RuntimeException e) {
      answer.completeExceptionally(e);
    }
  }

  /** Applies {@code scan.on-truncation} if the stream's overwrite count has grown. */
  static void check(StreamState read, long count, OnTruncation action) {
    if (count <= read.overwrites()) {
      return;
    }
    String news =
        "The rows of stream '"
            + read.stream()
            + "' were replaced by INSERT OVERWRITE or TRUNCATE TABLE after this job began to read them";
    if (action == OnTruncation.FAIL) {
      throw new UnrecoverableException(
          news
              + ", and the job cannot retract the rows that it has read. Start it again "
              + "without its state, or set 'scan.on-truncation' = 'skip' to keep those rows"
              + " and continue with the new ones.");
    }
    LOG.warn("{}. Continuing with the new rows.", news);
  }
}
