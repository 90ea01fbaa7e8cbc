package dev.flinkpravega.sink.writeahead.log;

import java.util.List;
import java.util.UUID;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** The committable: what one writer was given between two checkpoints, or in a whole batch job. */
@Internal
public final class PendingLog {
  public final WriterAttempt attempt;

  /**
   * The log's number within its attempt. A log without rows repeats the previous number, and only
   * carries a time, ancestors or the end of input.
   */
  public final long sequence;

  public final LogBody body;

  /** A transaction that already holds every row, if the writer managed to fill one. */
  public final @Nullable UUID transaction;

  /** The time to report to Pravega once the rows are visible, or {@code WriterTime.NONE}. */
  public final long time;

  /** Whether the attempt's input has ended. */
  public final boolean last;

  /** The attempts whose checkpoints are out of date once this log is committed. */
  public final List<WriterAttempt> ancestors;

  /** In a batch job, the number of writers whose logs are committed together; else 0. */
  public final int writers;

  /** If the rows name their streams, each stream's epoch and number of events. */
  public final List<StreamRows> streams;

  // The logs that were combined into this one. Only the committer has them; they are not stored.
  private final List<PendingLog> parts;

  public PendingLog(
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
      List<StreamRows> streams,
      List<PendingLog> parts) {
    this.streams = List.copyOf(streams);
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
   * Combines the logs of all writers of a batch job. The result has the same name whichever
   * attempts wrote them.
   */
  public static PendingLog whole(List<PendingLog> parts, @Nullable UUID transaction) {
    WriterAttempt first = parts.get(0).attempt;
    long events = parts.stream().mapToLong(part -> part.body.events).sum();
    long time = parts.stream().mapToLong(part -> part.time).max().orElseThrow();
    WriterAttempt attempt = new WriterAttempt(first.stream, first.ledgerKey, first.generation, 1);
    LogBody body = new LogBody(events, 0, List.of(), "");
    return new PendingLog(
        attempt, 1, body, transaction, time, true, List.of(), 0, List.of(), parts);
  }

  public PendingLog withStreams(List<StreamRows> byStream) {
    return new PendingLog(
        attempt, sequence, body, transaction, time, last, ancestors, writers, byStream, parts);
  }

  public PendingLog after(List<WriterAttempt> attempts) {
    return new PendingLog(
        attempt, sequence, body, transaction, time, last, attempts, writers, streams, parts);
  }

  public PendingLog oneOf(int count) {
    return new PendingLog(
        attempt, sequence, body, transaction, time, last, ancestors, count, streams, parts);
  }

  /** The logs that hold this one's rows. */
  public List<PendingLog> parts() {
    return parts.isEmpty() ? List.of(this) : parts;
  }

  public String name() {
    return attempt.logName(sequence);
  }

  @Override
  public String toString() {
    return "log " + name() + " (" + body.events + " rows for stream '" + attempt.stream + "')";
  }

  /** Returns the advice for an error that cannot tell whether this log was committed. */
  public String howToSettle() {
    return "Check whether those rows are in the stream. Then run CALL sys.settle_commit('"
        + attempt.stream
        + "', '"
        + name()
        + "', TRUE) to skip them, or with FALSE to have them written (in Java: CommitLedger.settle),"
        + " and restore again.";
  }
}
