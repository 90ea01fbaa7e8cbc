package dev.flinkpravega.client.read;

import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import org.apache.flink.annotation.Internal;

/**
 * The memory that one reader's segments share for large events which have arrived in part. One such
 * event always fits, and segments that wait get their turns in order. It belongs to one thread.
 */
@Internal
public final class EventRoom {
  private final long capacity;
  private final Map<Runnable, Integer> held = new HashMap<>();
  private final Set<Runnable> waiting = new LinkedHashSet<>();
  private long used;

  public EventRoom(long capacity) {
    this.capacity = capacity;
  }

  /** If it returns false, {@code claimant} is run when it is worth asking again. */
  boolean take(Runnable claimant, int bytes) {
    waiting.add(claimant);
    if (!waiting.iterator().next().equals(claimant) || (used > 0 && used + bytes > capacity)) {
      return false;
    }
    waiting.remove(claimant);
    held.put(claimant, bytes);
    used += bytes;
    wakeNext();
    return true;
  }

  /** Gives up the claimant's room, or its place in the queue. */
  void leave(Runnable claimant) {
    Integer bytes = held.remove(claimant);
    if (bytes != null) {
      used -= bytes;
    }
    if (waiting.remove(claimant) || bytes != null) {
      wakeNext();
    }
  }

  private void wakeNext() {
    if (!waiting.isEmpty()) {
      waiting.iterator().next().run();
    }
  }
}
