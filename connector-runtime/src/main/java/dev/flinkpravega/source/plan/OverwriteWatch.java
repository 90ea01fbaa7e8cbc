package dev.flinkpravega.source.plan;

import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.rewrite.Overwrites;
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
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Notices that a stream was overwritten under an unbounded read. A reader at the tail misses no
 * event then, but the rows that it has given out are no longer the table's.
 */
final class OverwriteWatch {
  static final long INTERVAL_MILLIS = 1000;

  private static final Logger LOG = LoggerFactory.getLogger(OverwriteWatch.class);
  private static final int STREAMS_PER_LOOK = 50;

  private final Overwrites overwrites;
  private final Deque<StreamState> due = new ArrayDeque<>();
  private final Map<StreamState, CompletableFuture<Long>> asked = new HashMap<>();

  OverwriteWatch(PravegaConnection connection) {
    overwrites = new Overwrites(connection);
  }

  /**
   * Returns the streams that the last look found overwritten, with their counts, and begins the
   * next. It never waits. A look that fails is made again in its turn: the readers report outages.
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
    }
    while (asked.size() < STREAMS_PER_LOOK && !due.isEmpty()) {
      asked.computeIfAbsent(due.remove(), state -> overwrites.begun(state.stream()));
    }
    return found;
  }

  /** Does what {@code scan.on-truncation} says if the stream now has a greater count. */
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
              + ", and it cannot take back those that it has read. Start it anew without its state, or set 'scan.on-truncation' = 'skip' to keep them and go on with the new ones.");
    }
    LOG.warn("{}. Going on with the new ones.", news);
  }
}
