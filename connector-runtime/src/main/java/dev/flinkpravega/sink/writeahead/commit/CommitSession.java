package dev.flinkpravega.sink.writeahead.commit;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamCreation;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.history.History;
import dev.flinkpravega.client.history.SnapshotTaker;
import dev.flinkpravega.client.watermark.WriterTime;
import dev.flinkpravega.client.write.NumberedAppender;
import dev.flinkpravega.sink.writeahead.ledger.TableLedger;
import dev.flinkpravega.sink.writeahead.log.PendingLog;
import dev.flinkpravega.sink.writeahead.log.WriterAttempt;
import dev.flinkpravega.sink.writeahead.spill.LogReader;
import dev.flinkpravega.sink.writeahead.spill.Spills;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.common.JobInfo;
import org.apache.flink.metrics.Counter;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A committer's connection to Pravega, and the steps that all kinds of commit share. */
final class CommitSession implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(CommitSession.class);
  private static final Duration LAST_WAIT = Duration.ofSeconds(3);

  final PravegaConnection connection;
  final TableLedger ledger;
  private final NumberedAppender appender;

  final Duration lease;
  final JobInfo job;
  final SnapshotTaker snapshots;
  private final Counter commits;
  private final Counter replays;
  private final Map<StreamName, StreamTarget> targets = new HashMap<>();
  private final Map<WriterAttempt, WriterTime> times = new HashMap<>();
  private CompletableFuture<?> visible = CompletableFuture.completedFuture(null);

  CommitSession(
      ConnectionSettings settings,
      @Nullable StreamCreation creation,
      Duration lease,
      JobInfo job,
      Counter commits,
      Counter replays) {
    this.lease = lease;
    this.commits = commits;
    this.replays = replays;
    connection = PravegaConnection.open(settings);
    this.job = job;
    snapshots = new SnapshotTaker(connection, job, false);
    ledger = new TableLedger(connection);
    appender = new NumberedAppender(connection, creation);
  }

  /** Commits a log to its own stream. Returns false if it had been committed before. */
  boolean inTransaction(PendingLog log) throws IOException, InterruptedException {
    StreamName stream = log.attempt.stream;
    StreamTarget target = targetOf(log);
    snapshots.beforeWriting(stream);
    CommitProtocol.Outcome outcome = CommitProtocol.commit(ledger, target, log);
    if (outcome.transaction != null) {
      visible = target.whenVisible(outcome.transaction);
    }
    if (!outcome.alreadyCommitted) {
      visible = visible.thenRun(() -> snapshots.written(stream, log.body.events));
    }
    return counted(!outcome.alreadyCommitted);
  }

  /** Appends a log whose rows name their streams. Returns false if that had been done before. */
  boolean inRounds(PendingLog log) throws IOException, InterruptedException {
    boolean fresh =
        new NumberedCommit(ledger, appender::append, log, UUID.randomUUID())
            .run(LogReader.over(connection));
    if (fresh) {
      log.streams.forEach(rows -> snapshots.written(rows.stream, rows.events));
    }
    return counted(fresh);
  }

  /** Counts the commit in the metric if it is new, and returns {@code fresh}. */
  boolean counted(boolean fresh) {
    commits.inc(fresh ? 1 : 0);
    return fresh;
  }

  StreamTarget targetOf(PendingLog log) {
    return targets.computeIfAbsent(
        log.attempt.stream, stream -> new StreamTarget(connection, stream, lease, replays));
  }

  /**
   * Returns a target that commits a batch job's rows under a claim in the stream's history, so that
   * no reader sees only some of them. The caller closes it.
   */
  StreamTarget statementTarget(StreamName stream, long rows) {
    return new StreamTarget(
        connection,
        stream,
        lease,
        replays,
        transaction -> {
          try (History history = new History(connection, stream)) {
            return history.commitInsert(job, rows, transaction);
          }
        });
  }

  /** Completes when readers see the latest transaction. */
  CompletableFuture<?> visible() {
    return visible;
  }

  void awaitVisible(PendingLog log) {
    connection.await("finish a commit to stream '" + log.attempt.stream + "'", visible);
  }

  void noteTime(PendingLog log) {
    if (log.time == WriterTime.NONE) {
      return;
    }
    WriterTime notes =
        times.computeIfAbsent(
            log.attempt, attempt -> new WriterTime(connection, attempt.stream, attempt.ledgerKey));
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

  Optional<Spills> spillsOf(PendingLog log) {
    return ledger
        .read(log.attempt.stream, log.attempt.ledgerKey)
        .value()
        .map(entry -> entry.spills)
        .filter(place -> !place.isEmpty())
        .map(place -> Spills.at(place, connection));
  }

  @Override
  public void close() {
    try {
      // Wait, so that a user who stops the job with a savepoint finds its rows in the stream.
      connection.await("finish the last commit", visible, LAST_WAIT);
    } catch (PravegaException e) {
      LOG.debug("Pravega will finish the last commit on its own.", e);
    } finally {
      snapshots.close();
      targets.values().forEach(StreamTarget::close);
      appender.close();
      ledger.close();
      connection.close();
    }
  }
}
