package dev.flinkpravega.sink.writeahead;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.client.write.NumberedAppender;
import dev.flinkpravega.client.write.StreamEpoch;
import dev.flinkpravega.sink.writeahead.CommitProgress.Stage;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Commits a streaming job's log whose rows name their streams, by writing it with a {@link
 * NumberedAppender}. The segments themselves know what they have. The ledger spares a restore the
 * asking, and knows whether a segment that is gone could have had anything.
 */
final class NumberedCommit {
  /** A round's number is its log's, followed by this many bits for its place there. */
  private static final int ROUND_BITS = 24;

  /** Stands for the transaction in the ledger once a try may have written. */
  private static final UUID BEGUN = new UUID(0, 0);

  private final Ledger ledger;
  private final NumberedAppender appender;
  private final PendingLog log;
  private final Set<StreamName> ended = new TreeSet<>();
  private long number;
  private boolean done;
  private boolean untried;

  NumberedCommit(Ledger ledger, NumberedAppender appender, PendingLog log) {
    this.ledger = ledger;
    this.appender = appender;
    this.log = log;
    number = log.sequence << ROUND_BITS;
  }

  /** Returns false if the log had been committed before. */
  boolean run(StreamTarget reader) throws IOException, InterruptedException {
    ledger.update(log.attempt.stream, log.attempt.ledgerKey, this::begin);
    if (done) {
      return false;
    }
    Map<StreamName, StreamEpoch> epochs =
        log.shares.stream().collect(Collectors.toMap(share -> share.stream, share -> share.epoch));
    String writer = log.attempt.logName(0);
    try {
      reader.read(
          log,
          batches ->
              ManyStreams.readRounds(
                  batches,
                  round -> {
                    round.keySet().removeAll(ended);
                    ended.addAll(
                        appender.append(writer, ++number, epochs, round, this::requireUntried));
                  }));
    } catch (FileNotFoundException | LogFrames.CorruptLogException e) {
      throw StreamTarget.lostSpill(log, log, e);
    }
    if (!ended.isEmpty()) {
      throw new UnrecoverableException(
          String.format(
              "Cannot write rows of a completed checkpoint to %s: sealed or deleted. The other streams have theirs. Create a deleted one again and restore, or run CALL sys.settle_commit('%s', '%s', TRUE) to go on without those rows.",
              ended, log.attempt.stream, log.name()));
    }
    ledger.update(
        log.attempt.stream, log.attempt.ledgerKey, entry -> advanced(entry, Stage.DONE, null));
    return true;
  }

  private LedgerEntry begin(LedgerEntry entry) {
    CommitProgress progress = entry.progressOf(log.attempt).orElse(null);
    done = progress != null && progress.covers(log.sequence);
    untried = false;
    if (progress != null && progress.stage != Stage.VOUCHED) {
      untried = progress.sequence < log.sequence || progress.transaction == null;
      if (!progress.covers(log.sequence - 1)) {
        throw CommitProtocol.gapBefore(log);
      }
    }
    return advanced(entry, Stage.PENDING, BEGUN);
  }

  private LedgerEntry advanced(LedgerEntry entry, Stage stage, @Nullable UUID carrier) {
    return entry
        .progressOf(log.attempt)
        .filter(progress -> !progress.covers(log.sequence) && progress.stage != Stage.VOUCHED)
        .map(progress -> entry.with(log.attempt, progress.at(log.sequence, stage, carrier)))
        .orElse(entry);
  }

  private void requireUntried(SegmentId gone) {
    if (!untried) {
      throw new UnrecoverableException(
          "Cannot tell what segment "
              + gone
              + " had of "
              + log
              + ": its commit was cut off, and the segment has since been deleted. "
              + CommitLedger.howToSettle(log));
    }
  }
}
