package dev.flinkpravega.sink.writeahead.commit;

import dev.flinkpravega.sink.writeahead.ledger.RewindCheck;
import dev.flinkpravega.sink.writeahead.log.PendingLog;
import dev.flinkpravega.sink.writeahead.spill.Spills;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.sink2.Committer.CommitRequest;

/**
 * Commits a streaming job's logs one by one. Each log says whether its rows name their streams,
 * because a restored one may have been written under other options.
 */
@Internal
public final class CheckpointCommit implements Commit {
  private final boolean mayRepeat;

  /**
   * Creates the commit for a streaming job.
   *
   * @param mayRepeat whether state from before the last commit may be restored
   */
  public CheckpointCommit(boolean mayRepeat) {
    this.mayRepeat = mayRepeat;
  }

  @Override
  public void run(CommitSession session, List<CommitRequest<PendingLog>> requests)
      throws IOException, InterruptedException {
    for (CommitRequest<PendingLog> request : requests) {
      if (!commit(session, request.getCommittable())) {
        request.signalAlreadyCommitted();
      }
    }
  }

  /** Returns false if the rows had been committed before. */
  private boolean commit(CommitSession session, PendingLog log)
      throws IOException, InterruptedException {
    Optional<LiveWriters.Listener> writer = LiveWriters.writerOf(log.attempt);
    if (writer.isPresent()) {
      writer.get().committing();
    } else if (log.body.events > 0 && !mayRepeat) {
      RewindCheck.checkNotSuperseded(session.ledger, log);
    }
    RewindCheck.markContinued(session.ledger, log.ancestors);
    boolean fresh =
        log.body.events == 0
            || (log.streams.isEmpty() ? session.inTransaction(log) : session.inRounds(log));
    if (log.body.isSpilled()) {
      Spills.release(log.body.spill, session.connection);
    }
    writer.ifPresent(live -> live.committed(log, session.visible()));
    if (log.last || writer.isEmpty()) {
      session.awaitVisible(log);
    }
    session.noteTime(log);
    if (log.last) {
      session.snapshots.finish();
      session.spillsOf(log).ifPresent(spills -> spills.sweepAtEnd(log.attempt));
    }
    return fresh;
  }
}
