package dev.flinkpravega.source.group;

import org.apache.flink.api.connector.source.SourceEvent;

/** One step of an externally induced checkpoint. */
final class CheckpointSignal implements SourceEvent {
  private static final long serialVersionUID = 1L;

  enum Kind {
    /** To a reader: the group has a marker for you. Waking readers spares them polling for it. */
    MARKER,
    /** To a reader: every reader has acknowledged the marker. */
    GO,
    /** To a reader: marker and go at once, when nothing is left to read. */
    LAST_CALL,
    /** To a reader: the checkpoint will not happen. */
    CANCEL,
    /** From a reader: it has ended with this checkpoint, and takes no more signals. */
    ENDED
  }

  final Kind kind;
  final long checkpointId;

  CheckpointSignal(Kind kind, long checkpointId) {
    this.kind = kind;
    this.checkpointId = checkpointId;
  }
}
