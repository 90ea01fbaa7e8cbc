package dev.flinkpravega.source.group;

import java.util.Optional;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * Holds a reader still from a checkpoint's marker to its barrier, so that the position in Pravega's
 * checkpoint is exactly the one at Flink's. It has no threads and does no I/O.
 *
 * <p>Flink's barrier follows {@link #announce()}. That must wait for {@link #go}: Flink blocks the
 * input until an announced checkpoint is triggered, and one that fails in the enumerator never is.
 */
final class CheckpointGate {
  private enum Phase {
    MARKED,
    CLEARED,
    ANNOUNCED
  }

  /** How many aborted checkpoints to remember, for a marker or a barrier that comes late. */
  private static final int ABORTS_KEPT = 1024;

  /** Nothing is emitted while there is one, so they all stand at the same position. */
  private final TreeMap<Long, Phase> markers = new TreeMap<>();

  private final TreeSet<Long> aborted = new TreeSet<>();

  /** Whether records may be emitted. */
  boolean isOpen() {
    return markers.isEmpty();
  }

  /** The marker of a checkpoint that has been aborted already is dropped. */
  void marker(long checkpointId) {
    if (!aborted.contains(checkpointId)) {
      markers.putIfAbsent(checkpointId, Phase.MARKED);
    }
  }

  /** Pravega's checkpoint is complete, so Flink's trigger is on its way. */
  void go(long checkpointId) {
    markers.replace(checkpointId, Phase.MARKED, Phase.CLEARED);
  }

  /** Flink or the enumerator gave the checkpoint up. Either may say so, in any order, or both. */
  void abort(long checkpointId) {
    markers.remove(checkpointId);
    aborted.add(checkpointId);
    if (aborted.size() > ABORTS_KEPT) {
      aborted.pollFirst();
    }
  }

  /** Whether this checkpoint's marker has come, and neither its barrier nor its abort. */
  boolean holds(long checkpointId) {
    return markers.containsKey(checkpointId);
  }

  boolean canAnnounce() {
    return firstIs(Phase.CLEARED);
  }

  /** The checkpoint that Flink may take now, each once and in order. */
  Optional<Long> announce() {
    if (!canAnnounce()) {
      return Optional.empty();
    }
    markers.put(markers.firstKey(), Phase.ANNOUNCED);
    return Optional.of(markers.firstKey());
  }

  /** Whether a checkpoint has been announced, and its barrier has not come yet. */
  boolean awaitsBarrier() {
    return firstIs(Phase.ANNOUNCED);
  }

  private boolean firstIs(Phase phase) {
    return !markers.isEmpty() && markers.firstEntry().getValue() == phase;
  }

  /** Returns false if the barrier stands anywhere but at its marker, and can still complete. */
  boolean barrier(long checkpointId) {
    boolean atMarker = markers.containsKey(checkpointId);
    markers.headMap(checkpointId, true).clear();
    return atMarker || aborted.contains(checkpointId);
  }
}
