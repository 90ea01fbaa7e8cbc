package dev.flinkpravega.sink.writeahead;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamCreation;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.rewrite.Rewrite;
import dev.flinkpravega.client.watermark.WriterTime;
import dev.flinkpravega.client.write.NumberedAppender;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.sink2.Committer;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.MetricGroup;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Commits the logs of completed checkpoints, each to the stream that it was written for. Flink
 * forgets a log when {@link #commit} returns, so by then Pravega has accepted its commit for good;
 * only the wait for readers to see it may remain. Runs on the task's thread.
 */
@Internal
public final class LogCommitter implements Committer<PendingLog> {
  private static final Logger LOG = LoggerFactory.getLogger(LogCommitter.class);
  private static final Duration LAST_WAIT = Duration.ofSeconds(3);

  private final ConnectionSettings settings;
  private final WriteAheadSettings writeAhead;
  private final Counter commits;
  private final Counter replays;
  private @Nullable StreamCreation creation;
  private @Nullable Rewrite rewrite;
  private @Nullable KeyConflicts keys;
  // Made for the first log: under the other semantics there is none, except after a restore.
  private @Nullable Connected connected;

  public LogCommitter(
      ConnectionSettings settings, WriteAheadSettings writeAhead, MetricGroup metrics) {
    this.settings = settings;
    this.writeAhead = writeAhead;
    commits = metrics.counter("commits");
    replays = metrics.counter("replays");
  }

  /** Unless null, how to make a stream again that rows name and that has been deleted. */
  public LogCommitter creating(@Nullable StreamCreation how) {
    creation = how;
    return this;
  }

  /** For a batch job that replaces rows. A table without a key has no conflicts. */
  public LogCommitter rewriting(Rewrite statement, @Nullable KeyConflicts conflicts) {
    rewrite = statement;
    keys = conflicts;
    return this;
  }

  @Override
  public void commit(Collection<CommitRequest<PendingLog>> requests)
      throws IOException, InterruptedException {
    if (requests.isEmpty()) {
      return;
    }
    if (connected == null) {
      connected = new Connected();
    }
    List<CommitRequest<PendingLog>> ordered = new ArrayList<>(requests);
    ordered.sort(Comparator.comparingLong(request -> request.getCommittable().sequence));
    if (ordered.get(0).getCommittable().writers > 0) {
      connected.commitBatch(
          ordered.stream().map(CommitRequest::getCommittable).collect(Collectors.toList()));
      return;
    }
    for (CommitRequest<PendingLog> request : ordered) {
      connected.commit(request);
    }
  }

  @Override
  public void close() {
    if (connected != null) {
      connected.close();
    }
  }

  private final class Connected {
    private final PravegaConnection connection = PravegaConnection.open(settings);
    private final TableLedger ledger = new TableLedger(connection);
    private final Map<StreamName, StreamTarget> targets = new HashMap<>();
    private final Map<WriterAttempt, WriterTime> times = new HashMap<>();
    private CompletableFuture<?> visible = CompletableFuture.completedFuture(null);
    private final NumberedAppender appender = new NumberedAppender(connection, creation);

    void commit(CommitRequest<PendingLog> request) throws IOException, InterruptedException {
      PendingLog log = request.getCommittable();
      Optional<LiveWriters.Listener> writer = LiveWriters.writerOf(log.attempt);
      if (writer.isPresent()) {
        writer.get().committing();
      } else if (log.body.events > 0 && !writeAhead.mayRepeat) {
        RewindCheck.checkNotSuperseded(ledger, log);
      }
      RewindCheck.markContinued(ledger, log.ancestors);
      if (!commitRows(log)) {
        request.signalAlreadyCommitted();
      }
      if (log.body.isSpilled()) {
        Spills.release(log.body.spill, connection);
      }
      writer.ifPresent(live -> live.committed(log, visible));
      if (log.last || writer.isEmpty()) {
        awaitVisible(log);
      }
      noteTime(log);
      if (log.last) {
        spillsOf(log).ifPresent(spills -> spills.sweepAtEnd(log.attempt));
      }
    }

    void commitBatch(List<PendingLog> logs) throws IOException, InterruptedException {
      PendingLog whole = BatchCommit.gather(ledger, targetOf(logs.get(0)), logs);
      if (rewrite == null) {
        commitRows(whole);
      } else {
        commitRewrite(rewrite, whole);
      }
      awaitVisible(whole);
      noteTime(whole);
      spillsOf(whole).ifPresent(Spills::clear);
    }

    private void commitRewrite(Rewrite statement, PendingLog whole)
        throws IOException, InterruptedException {
      try (RewriteCommit commit =
          new RewriteCommit(connection, targetOf(whole), statement, keys, whole)) {
        if (commit.run(ledger)) {
          commits.inc();
        }
      } catch (UnrecoverableException e) {
        spillsOf(whole).ifPresent(Spills::clear);
        throw e;
      }
    }

    /** Returns false if the rows had been committed before. */
    private boolean commitRows(PendingLog log) throws IOException, InterruptedException {
      if (log.body.events == 0) {
        return true;
      }
      if (log.parts().stream().anyMatch(part -> !part.shares.isEmpty())) {
        return commitShares(log);
      }
      StreamTarget target = targetOf(log);
      CommitProtocol.Outcome outcome = CommitProtocol.commit(ledger, target, log);
      if (!outcome.alreadyCommitted) {
        commits.inc();
      }
      if (outcome.transaction != null) {
        visible = target.whenVisible(outcome.transaction);
      }
      return !outcome.alreadyCommitted;
    }

    private boolean commitShares(PendingLog log) throws IOException, InterruptedException {
      boolean fresh;
      if (log.shares.isEmpty()) {
        try (BatchShares job = new BatchShares(connection, ledger, targetOf(log), log)) {
          fresh =
              job.run(stream -> new StreamTarget(connection, stream, writeAhead.lease, replays));
        }
      } else {
        fresh = new NumberedCommit(ledger, appender, log).run(targetOf(log));
      }
      commits.inc(fresh ? 1 : 0);
      return fresh;
    }

    private StreamTarget targetOf(PendingLog log) {
      return targets.computeIfAbsent(
          log.attempt.stream,
          stream -> new StreamTarget(connection, stream, writeAhead.lease, replays));
    }

    private void awaitVisible(PendingLog log) {
      connection.await("finish a commit to stream '" + log.attempt.stream + "'", visible);
    }

    private void noteTime(PendingLog log) {
      if (log.time == WriterTime.NONE) {
        return;
      }
      WriterTime notes =
          times.computeIfAbsent(
              log.attempt,
              attempt -> new WriterTime(connection, attempt.stream, attempt.ledgerKey));
      if (log.last) {
        notes.finish(log.time);
        return;
      }
      PravegaConnection.onCompletion(
          visible,
          (done, failure) -> {
            if (failure == null) {
              notes.advance(log.time);
            }
          });
    }

    private Optional<Spills> spillsOf(PendingLog log) {
      return ledger
          .read(log.attempt.stream, log.attempt.ledgerKey)
          .value()
          .map(entry -> entry.spills)
          .filter(place -> !place.isEmpty())
          .map(place -> Spills.at(place, connection));
    }

    void close() {
      try {
        // So that whoever stopped the job with a savepoint finds its rows in the stream.
        connection.await("finish the last commit", visible, LAST_WAIT);
      } catch (PravegaException e) {
        LOG.debug("Pravega will finish the last commit on its own.", e);
      } finally {
        targets.values().forEach(StreamTarget::close);
        appender.close();
        ledger.close();
        connection.close();
      }
    }
  }
}
