package dev.flinkpravega.sink.writeahead.log;

import org.apache.flink.annotation.Internal;

/** Which subtask of which sink a writer is, and what it started from. */
@Internal
public final class WriterIdentity {
  /** Names one sink in one submission of a job. It is the same for all subtasks and restarts. */
  public final String run;

  final int subtask;
  public final int parallelism;

  /** The id of the checkpoint that the writer was restored from, or 0 if there is none. */
  public final long restoredCheckpoint;

  public WriterIdentity(String run, int subtask, int parallelism, long restoredCheckpoint) {
    this.run = run;
    this.subtask = subtask;
    this.parallelism = parallelism;
    this.restoredCheckpoint = restoredCheckpoint;
  }

  /** Returns the subtask's ledger key in a streaming job. A batch job uses {@link #run} instead. */
  public String ledgerKey() {
    return run + "-" + subtask;
  }

  public String run() {
    return run;
  }

  /** Whether a ledger key is a batch job's: job, operator and submission ids, without a subtask. */
  public static boolean isRun(String ledgerKey) {
    return ledgerKey.matches("\\p{XDigit}{32}-\\p{Alnum}+-\\p{XDigit}{8}");
  }

  public boolean isOfSameRun(WriterAttempt attempt) {
    return attempt.ledgerKey.startsWith(run + "-");
  }
}
