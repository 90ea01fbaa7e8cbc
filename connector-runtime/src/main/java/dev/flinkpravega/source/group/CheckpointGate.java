package dev.flinkpravega.source.group;

import java.util.Optional;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * Pauses a reader from a checkpoint's marker until its barrier, so that the Pravega checkpoint and
 * the Flink checkpoint have exactly the same position. It has no threads and does no I/O.
 *
 * <p>Flink's barrier follows {@link #announce()}, which must wait for {@link #go}. Flink blocks the
 * input until an announced checkpoint is triggered, and a checkpoint that fails in the enumerator
 * is never triggered.
 */
final class CheckpointGate {
  private enum Phase {
    MARKED,
    CLEARED,
    ANNOUNCED
  }

  /** How many aborted checkpoints to remember, for a marker or a barrier that comes late. */
  private static final int ABORTS_KEPT = 1024;

  /**
   * The pending markers by checkpoint id. Nothing is emitted while one is pending, so all are at
   * the same position.
   */
  private final TreeMap<Long, Phase> markers = new TreeMap<>();

  private final TreeSet<Long> aborted = new TreeSet<>();

  /** Whether records may be emitted. */
  boolean isOpen() {
    return markers.isEmpty();
  }

  /** Records a marker, unless its checkpoint has already been aborted. */
  void marker(long checkpointId) {
    if (!aborted.contains(checkpointId)) {
      markers.putIfAbsent(checkpointId, Phase.MARKED);
    }
  }

  /** Records that the Pravega checkpoint is complete, so that Flink's trigger will follow. */
  void go(long checkpointId) {
    markers.replace(checkpointId, Phase.MARKED, Phase.CLEARED);
  }

  /**
   * Records that the checkpoint was aborted. Flink, the enumerator or both may report that, in any
   * order.
   */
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

  /** Returns the checkpoint that Flink may take now. Each is returned once, in order. */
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

  /**
   * Records a barrier. Returns false if the barrier is not at its marker and the checkpoint can
   * still complete.
   */
  boolean barrier(long checkpointId) {
    boolean atMarker = markers.containsKey(checkpointId);
    markers.headMap(checkpointId, true).clear();
    return atMarker || aborted.contains(checkpointId);
  }
}
