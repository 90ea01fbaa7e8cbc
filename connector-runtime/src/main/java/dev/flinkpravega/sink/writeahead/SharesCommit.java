package dev.flinkpravega.sink.writeahead;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.connection.SideBySide;
import dev.flinkpravega.client.write.EventAccumulator;
import dev.flinkpravega.client.write.EventBatch;
import dev.flinkpravega.client.write.TransactionFiller;
import dev.flinkpravega.client.write.Transactions;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.flink.metrics.Counter;
import org.jspecify.annotations.Nullable;

/**
 * Commits one log whose rows name their streams: {@link CommitProtocol} runs for each stream's
 * share, several at a time. When one share has to be written again, all that need it are, in one
 * reading of the log.
 */
final class SharesCommit implements AutoCloseable {
  private final PravegaConnection connection;
  private final Ledger ledger;
  private final StreamTarget home;
  private final PendingLog log;
  private final Counter replays;
  private final Set<UUID> knownVisible;
  private final List<Share> shares = new ArrayList<>();
  private final Map<UUID, Share> carriers = new ConcurrentHashMap<>();

  /**
   * @param home reads the log
   * @param knownVisible transactions that need no look
   */
  SharesCommit(
      PravegaConnection connection,
      Ledger ledger,
      StreamTarget home,
      PendingLog log,
      Counter replays,
      Set<UUID> knownVisible) {
    this.connection = connection;
    this.ledger = ledger;
    this.home = home;
    this.log = log;
    this.replays = replays;
    this.knownVisible = knownVisible;
  }

  /** A streaming job's log. The sink's own entry learns of it first, for {@link RewindCheck}. */
  boolean commitCheckpoint(Duration lease) throws InterruptedException {
    ledger.update(
        log.attempt.stream,
        log.attempt.ledgerKey,
        entry ->
            entry
                .progressOf(log.attempt)
                .filter(progress -> !progress.covers(log.sequence))
                .map(
                    progress ->
                        entry.with(
                            log.attempt,
                            progress.at(log.sequence, CommitProgress.Stage.DONE, null)))
                .orElse(entry));
    return commit(log.shares, lease);
  }

  /** A batch job's logs. A share's name is the same whichever attempts wrote its rows. */
  boolean commitJob(Duration lease) throws InterruptedException {
    Map<StreamName, Long> events = new HashMap<>();
    for (PendingLog part : log.parts()) {
      part.shares.forEach(
          share -> events.merge(share.attempt.stream, share.body.events, Long::sum));
    }
    Queue<PendingLog> whole = new ConcurrentLinkedQueue<>();
    SideBySide.run(
        connection,
        events.entrySet(),
        stream -> {
          LedgerEntry entry = ledger.update(stream.getKey(), log.attempt.ledgerKey, same -> same);
          whole.add(
              PendingLog.share(
                  new WriterAttempt(entry.stream, entry.ledgerKey, entry.generation, 1),
                  1,
                  stream.getValue(),
                  null));
        });
    return commit(whole, lease);
  }

  /** Returns false if every share had been committed before. */
  private boolean commit(Collection<PendingLog> logs, Duration lease) throws InterruptedException {
    logs.forEach(share -> shares.add(new Share(share, lease)));
    AtomicBoolean any = new AtomicBoolean();
    SideBySide.run(
        connection,
        shares,
        share -> {
          CommitProtocol.Outcome outcome = CommitProtocol.commit(ledger, share, share.own);
          any.compareAndSet(false, !outcome.alreadyCommitted);
          if (outcome.transaction != null) {
            carriers.put(outcome.transaction, share);
          }
        });
    SideBySide.run(connection, shares, Share::abortUnused);
    return any.get();
  }

  Set<UUID> transactions() {
    return Set.copyOf(carriers.keySet());
  }

  CompletableFuture<?> whenVisible() {
    return SideBySide.start(
        connection,
        carriers.entrySet(),
        carrier -> carrier.getValue().awaitVisible(carrier.getKey()));
  }

  private synchronized UUID replayOf(Share asking) throws IOException, InterruptedException {
    if (asking.filled == null) {
      Map<StreamName, Transactions.Open> begun = new ConcurrentHashMap<>();
      SideBySide.run(
          connection,
          shares,
          share -> {
            if (share.equals(asking) || share.willAsk()) {
              begun.put(share.own.attempt.stream, share.target.beginReplay(share.own));
            }
          });
      fill(begun, asking.own);
      for (Share share : shares) {
        Transactions.Open transaction = begun.get(share.own.attempt.stream);
        share.filled = transaction == null ? share.filled : transaction.id();
      }
    }
    UUID transaction = Objects.requireNonNull(asking.filled);
    asking.filled = null;
    asking.replayed = true;
    replays.inc();
    return transaction;
  }

  private void fill(Map<StreamName, Transactions.Open> begun, PendingLog asking)
      throws IOException, InterruptedException {
    try (TransactionFiller filler = new TransactionFiller(connection)) {
      for (PendingLog part : log.parts()) {
        try {
          home.read(part, batches -> fill(begun, batches, filler));
        } catch (FileNotFoundException | LogFrames.CorruptLogException e) {
          throw StreamTarget.lostSpill(asking, part, e);
        }
      }
    }
  }

  private static void fill(
      Map<StreamName, Transactions.Open> begun,
      StreamTarget.Batches batches,
      TransactionFiller filler)
      throws IOException, InterruptedException {
    Map<Transactions.Open, List<EventBatch>> round = new HashMap<>();
    int bytes = 0;
    for (EventBatch name = batches.next(); name != null; name = batches.next()) {
      Transactions.Open transaction = begun.get(ManyStreams.nameIn(name));
      EventBatch batch = Objects.requireNonNull(batches.next());
      if (transaction != null) {
        round.computeIfAbsent(transaction, first -> new ArrayList<>()).add(batch);
        bytes += batch.size();
      }
      if (bytes >= EventAccumulator.ROUND_BYTES) {
        filler.append(round);
        round.clear();
        bytes = 0;
      }
    }
    filler.append(round);
  }

  @Override
  public void close() {
    shares.forEach(share -> share.target.close());
  }

  /** One stream's side of the commit. */
  private final class Share implements CommitProtocol.Target {
    final PendingLog own;
    final StreamTarget target;

    /** Holds all its rows, and has not been given to the protocol. */
    volatile @Nullable UUID filled;

    volatile boolean replayed;

    Share(PendingLog own, Duration lease) {
      this.own = own;
      target = new StreamTarget(connection, own.attempt.stream, lease, replays);
    }

    /** A wrong guess costs only time. */
    boolean willAsk() {
      if (filled != null || replayed) {
        return false;
      }
      Transactions.Status status =
          own.transaction == null ? Transactions.Status.ABORTED : status(own.transaction);
      return (status == Transactions.Status.ABORTED || status == Transactions.Status.FORGOTTEN)
          && ledger
              .read(own.attempt.stream, own.attempt.ledgerKey)
              .entry()
              .flatMap(entry -> entry.progressOf(own.attempt))
              .filter(progress -> !progress.covers(own.sequence))
              .isPresent();
    }

    void abortUnused() {
      UUID unused = filled;
      if (unused != null) {
        abort(unused);
      }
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
    public UUID replay(PendingLog share) throws IOException, InterruptedException {
      return replayOf(this);
    }

    @Override
    public void abort(UUID transaction) {
      target.abort(transaction);
    }

    @Override
    public void awaitVisible(UUID transaction) {
      if (!knownVisible.contains(transaction)) {
        target.awaitVisible(transaction);
      }
    }
  }
}
