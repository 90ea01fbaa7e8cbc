package dev.flinkpravega.sink.writeahead;

import java.util.Map;
import java.util.Optional;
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
    /** May refuse the commit. */
    void committing();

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

  /** Empty if the lane's writer is gone or elsewhere. */
  static Optional<Listener> writerOf(Lane lane) {
    return Optional.ofNullable(WRITERS.get(lane));
  }
}
