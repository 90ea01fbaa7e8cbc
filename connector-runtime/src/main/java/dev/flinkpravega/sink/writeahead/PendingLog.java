package dev.flinkpravega.sink.writeahead;

import java.util.UUID;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** The committable: what one writer was given between two checkpoints. */
@Internal
public final class PendingLog {
  final Lane lane;

  /** A log without rows only carries a time or the end, and repeats the last number. */
  final long sequence;

  final LogBody body;

  /** A transaction that already holds every row, if the writer managed to fill one. */
  final @Nullable UUID transaction;

  /** The time to note once the rows are visible, or {@code TimeNotes.NONE}. */
  final long time;

  /** Whether the lane's input has ended. */
  final boolean last;

  PendingLog(
      Lane lane, long sequence, LogBody body, @Nullable UUID transaction, long time, boolean last) {
    this.lane = lane;
    this.sequence = sequence;
    this.body = body;
    this.transaction = transaction;
    this.time = time;
    this.last = last;
  }

  String name() {
    return lane.logName(sequence);
  }

  @Override
  public String toString() {
    return "log " + name() + " (" + body.events + " rows for stream '" + lane.stream + "')";
  }
}
