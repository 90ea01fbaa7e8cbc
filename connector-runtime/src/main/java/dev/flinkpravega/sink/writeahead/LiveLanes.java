package dev.flinkpravega.sink.writeahead;

import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The lanes whose writers run in this process. Flink gives a committer no way to reach its writer,
 * and only the writer can hold up the next checkpoint. So a committer that finds the writer here
 * leaves it the wait for a commit to become visible; one that does not, waits itself.
 */
final class LiveLanes {
  /** Called on the committer's thread. */
  interface Listener {
    void committed(PendingLog log, CompletableFuture<?> visible);
  }

  private static final Map<Lane, Listener> WRITERS = new ConcurrentHashMap<>();

  private LiveLanes() {}

  static void add(Lane lane, Listener writer) {
    WRITERS.put(lane, writer);
  }

  static void remove(Lane lane) {
    WRITERS.remove(lane);
  }

  /** Returns false if the log's writer is gone or elsewhere. */
  static boolean handOver(PendingLog log, CompletableFuture<?> visible) {
    Listener writer = WRITERS.get(log.lane);
    if (writer != null) {
      writer.committed(log, visible);
    }
    return writer != null;
  }
}
