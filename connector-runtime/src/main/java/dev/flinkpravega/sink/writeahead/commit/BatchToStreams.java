package dev.flinkpravega.sink.writeahead.commit;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.connection.SideBySide;
import dev.flinkpravega.client.watermark.WriterTime;
import dev.flinkpravega.client.write.TransactionFiller;
import dev.flinkpravega.client.write.Transactions;
import dev.flinkpravega.sink.writeahead.ledger.Ledger;
import dev.flinkpravega.sink.writeahead.ledger.LedgerEntry;
import dev.flinkpravega.sink.writeahead.log.LogBody;
import dev.flinkpravega.sink.writeahead.log.LogFrames;
import dev.flinkpravega.sink.writeahead.log.NamedBatches;
import dev.flinkpravega.sink.writeahead.log.PendingLog;
import dev.flinkpravega.sink.writeahead.log.WriterAttempt;
import dev.flinkpravega.sink.writeahead.spill.LogReader;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * Commits a batch job whose rows name their streams, with one transaction and one run of {@link
 * CommitProtocol} for each stream. {@link NumberedCommit} cannot be used, because a restarted
 * writer may produce its rows in another order. All transactions are filled in one pass over the
 * logs, before any is committed.
 */
final class BatchToStreams implements AutoCloseable {
  private final PravegaConnection connection;
  private final Ledger ledger;
  private final PendingLog whole;
  private final Queue<OneTarget> streams = new ConcurrentLinkedQueue<>();

  BatchToStreams(PravegaConnection connection, Ledger ledger, PendingLog whole) {
    this.connection = connection;
    this.ledger = ledger;
    this.whole = whole;
  }

  /** Commits, and waits until readers see the rows. Returns false if all were already committed. */
  boolean run(BiFunction<StreamName, Long, StreamTarget> newTarget)
      throws IOException, InterruptedException {
    Map<StreamName, Long> events = new HashMap<>();
    whole
        .parts()
        .forEach(
            part ->
                part.streams.forEach(rows -> events.merge(rows.stream, rows.events, Long::sum)));
    Queue<OneTarget> due = new ConcurrentLinkedQueue<>();
    SideBySide.run(
        connection,
        events.entrySet(),
        count -> {
          LedgerEntry entry = ledger.update(count.getKey(), whole.attempt.ledgerKey, same -> same);
          // A fixed attempt number gives the log the same name whichever attempts wrote it.
          WriterAttempt attempt =
              new WriterAttempt(entry.stream, entry.ledgerKey, entry.generation, 1);
          OneTarget one =
              new OneTarget(
                  new PendingLog(
                      attempt,
                      1,
                      new LogBody(count.getValue(), 0, List.of(), ""),
                      null,
                      WriterTime.NONE,
                      true),
                  newTarget.apply(entry.stream, count.getValue()));
          streams.add(one);
          if (!entry.hasCommitsAfter(0)) {
            due.add(one);
          }
        });
    fill(due);
    SideBySide.run(connection, streams, OneTarget::commitOnce);
    SideBySide.run(connection, streams, OneTarget::finish);
    return !due.isEmpty();
  }

  private void fill(Collection<OneTarget> due) throws IOException, InterruptedException {
    if (due.isEmpty()) {
      return;
    }
    Map<StreamName, Transactions.Open> begun = new ConcurrentHashMap<>();
    SideBySide.run(
        connection, due, one -> begun.put(one.log.attempt.stream, one.target.beginReplay(one.log)));
    try (TransactionFiller filler = new TransactionFiller(connection)) {
      for (PendingLog part : whole.parts()) {
        try {
          LogReader.over(connection)
              .read(
                  part,
                  batches ->
                      NamedBatches.readRounds(batches, round -> filler.append(begun, round)));
        } catch (FileNotFoundException | LogFrames.CorruptLogException e) {
          throw LogReader.lostSpill(due.iterator().next().log, part, e);
        }
      }
    }
    due.forEach(one -> one.filled = Objects.requireNonNull(begun.get(one.log.attempt.stream)).id());
  }

  @Override
  public void close() {
    streams.forEach(one -> one.target.close());
  }

  /** One stream's side of the commit. One thread at a time uses it. */
  private final class OneTarget implements CommitProtocol.Target {
    final PendingLog log;
    final StreamTarget target;

    /** A transaction with all of the stream's rows that the protocol has not been given yet. */
    @Nullable UUID filled;

    private @Nullable UUID latest;

    OneTarget(PendingLog log, StreamTarget target) {
      this.log = log;
      this.target = target;
    }

    void commitOnce() throws IOException, InterruptedException {
      latest = CommitProtocol.commit(ledger, this, log).transaction;
    }

    void finish() {
      if (filled != null) {
        abort(filled);
      }
      if (latest != null) {
        awaitVisible(latest);
      }
    }

    @Override
    public UUID replay(PendingLog same) throws IOException, InterruptedException {
      if (filled == null) {
        fill(List.of(this));
      }
      UUID transaction = Objects.requireNonNull(filled);
      filled = null;
      return transaction;
    }

    @Override
    public Transactions.Status status(UUID transaction) {
      return target.status(transaction);
    }

    @Override
    public boolean commit(UUID transaction) {
      return target.commit(transaction);
    }

    @Override
    public void abort(UUID transaction) {
      target.abort(transaction);
    }

    @Override
    public void awaitVisible(UUID transaction) {
      target.awaitVisible(transaction);
    }
  }
}
