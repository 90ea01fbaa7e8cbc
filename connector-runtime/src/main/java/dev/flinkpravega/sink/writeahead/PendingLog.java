package dev.flinkpravega.sink.writeahead;

import java.util.List;
import java.util.UUID;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** The committable: what one writer was given between two checkpoints, or in a whole batch job. */
@Internal
public final class PendingLog {
  final WriterAttempt attempt;

  /** A log without rows only carries a time, ancestors or the end, and repeats the last number. */
  final long sequence;

  final LogBody body;

  /** A transaction that already holds every row, if the writer managed to fill one. */
  final @Nullable UUID transaction;

  /** The time to note once the rows are visible, or {@code TimeNotes.NONE}. */
  final long time;

  /** Whether the attempt's input has ended. */
  final boolean last;

  /** The attempts whose checkpoints are out of date once this log is committed. */
  final List<WriterAttempt> ancestors;

  /** In a batch job, the number of writers whose logs are committed together; else 0. */
  final int writers;

  /** If the rows name their streams, what each stream has of the body. */
  final List<Share> shares;

  // Only ever in the committer's memory.
  private final List<PendingLog> parts;

  PendingLog(
      WriterAttempt attempt,
      long sequence,
      LogBody body,
      @Nullable UUID transaction,
      long time,
      boolean last) {
    this(attempt, sequence, body, transaction, time, last, List.of(), 0, List.of(), List.of());
  }

  private PendingLog(
      WriterAttempt attempt,
      long sequence,
      LogBody body,
      @Nullable UUID transaction,
      long time,
      boolean last,
      List<WriterAttempt> ancestors,
      int writers,
      List<Share> shares,
      List<PendingLog> parts) {
    this.shares = List.copyOf(shares);
    this.attempt = attempt;
    this.sequence = sequence;
    this.body = body;
    this.transaction = transaction;
    this.time = time;
    this.last = last;
    this.ancestors = List.copyOf(ancestors);
    this.writers = writers;
    this.parts = List.copyOf(parts);
  }

  /**
   * The logs of all writers of a batch job as one. Its name is the same whichever attempts wrote.
   */
  static PendingLog whole(List<PendingLog> parts, @Nullable UUID transaction) {
    WriterAttempt first = parts.get(0).attempt;
    long events = parts.stream().mapToLong(part -> part.body.events).sum();
    long time = parts.stream().mapToLong(part -> part.time).max().orElseThrow();
    WriterAttempt attempt = new WriterAttempt(first.stream, first.ledgerKey, first.generation, 1);
    LogBody body = new LogBody(events, 0, List.of(), "");
    return new PendingLog(
        attempt, 1, body, transaction, time, true, List.of(), 0, List.of(), parts);
  }

  PendingLog sharedOut(List<Share> byStream) {
    return new PendingLog(
        attempt, sequence, body, transaction, time, last, ancestors, writers, byStream, parts);
  }

  PendingLog after(List<WriterAttempt> attempts) {
    return new PendingLog(
        attempt, sequence, body, transaction, time, last, attempts, writers, shares, parts);
  }

  PendingLog oneOf(int count) {
    return new PendingLog(
        attempt, sequence, body, transaction, time, last, ancestors, count, shares, parts);
  }

  /** The logs that hold this one's rows. */
  List<PendingLog> parts() {
    return parts.isEmpty() ? List.of(this) : parts;
  }

  String name() {
    return attempt.logName(sequence);
  }

  @Override
  public String toString() {
    return "log " + name() + " (" + body.events + " rows for stream '" + attempt.stream + "')";
  }
}
