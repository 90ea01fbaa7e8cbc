package dev.flinkpravega.sink.writeahead.log;

import org.apache.flink.annotation.Internal;

/** Which subtask of which sink a writer is, and what it started from. */
@Internal
public final class WriterIdentity {
  /** One sink in one submission of a job: the same through its restarts, and for all subtasks. */
  public final String run;

  final int subtask;
  public final int parallelism;

  /** 0 if there is none. */
  public final long restoredCheckpoint;

  public WriterIdentity(String run, int subtask, int parallelism, long restoredCheckpoint) {
    this.run = run;
    this.subtask = subtask;
    this.parallelism = parallelism;
    this.restoredCheckpoint = restoredCheckpoint;
  }

  /** The name of the subtask's ledger entry in a streaming job. A batch job's is the run. */
  public String ledgerKey() {
    return run + "-" + subtask;
  }

  public String run() {
    return run;
  }

  /** Whether a ledger key is a batch job's: a job's id, an operator's, and a submission's. */
  public static boolean isRun(String ledgerKey) {
    return ledgerKey.matches("\\p{XDigit}{32}-\\p{Alnum}+-\\p{XDigit}{8}");
  }

  public boolean isOfSameRun(WriterAttempt attempt) {
    return attempt.ledgerKey.startsWith(run + "-");
  }
}
