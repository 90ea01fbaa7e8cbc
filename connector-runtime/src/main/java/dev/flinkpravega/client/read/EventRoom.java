package dev.flinkpravega.client.read;

import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import org.apache.flink.annotation.Internal;

/**
 * The memory that one reader's segments share for large events that have arrived in part. One such
 * event always fits, and waiting segments are served in order. One thread uses it.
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

  /** Reserves memory. If this returns false, {@code claimant} is run when it should ask again. */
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

  /** Releases the claimant's memory, or its place in the queue. */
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
