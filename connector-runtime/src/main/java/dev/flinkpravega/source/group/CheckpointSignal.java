package dev.flinkpravega.source.group;

import org.apache.flink.api.connector.source.SourceEvent;

/** One step of an externally induced checkpoint. */
final class CheckpointSignal implements SourceEvent {
  private static final long serialVersionUID = 1L;

  enum Kind {
    /**
     * To a reader: the group has a marker for it. This signal saves readers from polling the group.
     */
    MARKER,
    /** To a reader: every reader has acknowledged the marker. */
    GO,
    /** To a reader: {@link #MARKER} and {@link #GO} in one, sent when nothing is left to read. */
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
