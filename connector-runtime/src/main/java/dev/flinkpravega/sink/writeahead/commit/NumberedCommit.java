package dev.flinkpravega.sink.writeahead.commit;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.client.write.EventBatch;
import dev.flinkpravega.client.write.NumberedAppender;
import dev.flinkpravega.client.write.StreamEpoch;
import dev.flinkpravega.sink.writeahead.ledger.CommitProgress;
import dev.flinkpravega.sink.writeahead.ledger.CommitProgress.State;
import dev.flinkpravega.sink.writeahead.ledger.Ledger;
import dev.flinkpravega.sink.writeahead.ledger.LedgerEntry;
import dev.flinkpravega.sink.writeahead.log.LogFrames;
import dev.flinkpravega.sink.writeahead.log.NamedBatches;
import dev.flinkpravega.sink.writeahead.log.PendingLog;
import dev.flinkpravega.sink.writeahead.spill.LogReader;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Commits a streaming job's log whose rows name their streams, by writing it with a {@link
 * NumberedAppender}. Each segment knows which rounds it already has. The ledger lets a restore skip
 * a committed log without asking the segments, and shows whether a deleted segment could have
 * received any of its rows.
 */
final class NumberedCommit {
  /** A round's number is its log's number, followed by this many bits for its index in the log. */
  private static final int ROUND_BITS = 24;

  /** The streams' side of the commit: see {@link NumberedAppender#append}. */
  interface Appender {
    Set<StreamName> append(
        String writer,
        long number,
        Map<StreamName, StreamEpoch> epochs,
        Map<StreamName, List<EventBatch>> round,
        Consumer<SegmentId> gone)
        throws InterruptedException;
  }

  private final Ledger ledger;
  private final Appender appender;
  private final PendingLog log;

  /** Identifies this try. The ledger stores the latest try's id in place of a transaction id. */
  private final UUID thisTry;

  private final Set<StreamName> ended = new TreeSet<>();
  private long number;
  private boolean done;

  /** Whether no other try of this log had begun before this one. */
  private boolean first;

  NumberedCommit(Ledger ledger, Appender appender, PendingLog log, UUID thisTry) {
    this.ledger = ledger;
    this.appender = appender;
    this.log = log;
    this.thisTry = thisTry;
    number = log.sequence << ROUND_BITS;
  }

  /** Returns false if the log had been committed before. */
  boolean run(LogReader reader) throws IOException, InterruptedException {
    ledger.update(log.attempt.stream, log.attempt.ledgerKey, this::begin);
    if (done) {
      return false;
    }
    Map<StreamName, StreamEpoch> epochs =
        log.streams.stream().collect(Collectors.toMap(rows -> rows.stream, rows -> rows.epoch));
    String writer = log.attempt.logName(0);
    try {
      reader.read(
          log,
          batches ->
              NamedBatches.readRounds(
                  batches,
                  round -> {
                    round.keySet().removeAll(ended);
                    ended.addAll(
                        appender.append(writer, ++number, epochs, round, this::requireOnlyTry));
                  }));
    } catch (FileNotFoundException | LogFrames.CorruptLogException e) {
      throw LogReader.lostSpill(log, log, e);
    }
    if (!ended.isEmpty()) {
      throw new UnrecoverableException(
          String.format(
              "Cannot write rows of a completed checkpoint to %s: sealed or deleted. The"
                  + " other streams have received their rows. Create a deleted stream again and"
                  + " restore, or run CALL sys.settle_commit('%s', '%s', TRUE) to go on without"
                  + " those rows.",
              ended, log.attempt.stream, log.name()));
    }
    ledger.update(
        log.attempt.stream, log.attempt.ledgerKey, entry -> advanced(entry, State.DONE, null));
    return true;
  }

  private LedgerEntry begin(LedgerEntry entry) {
    CommitProgress progress = entry.progressOf(log.attempt).orElse(null);
    done = progress != null && progress.covers(log.sequence);
    if (progress == null || progress.state == State.VOUCHED) {
      first = false;
    } else {
      // If the reply to the ledger update was lost, the entry already names this try.
      if (!thisTry.equals(progress.transaction)) {
        first = progress.sequence < log.sequence || progress.transaction == null;
      }
      if (!progress.covers(log.sequence - 1)) {
        throw CommitProtocol.gapBefore(log);
      }
    }
    return advanced(entry, State.PENDING, thisTry);
  }

  private LedgerEntry advanced(LedgerEntry entry, State state, @Nullable UUID named) {
    return entry
        .progressOf(log.attempt)
        .filter(progress -> !progress.covers(log.sequence) && progress.state != State.VOUCHED)
        .map(progress -> entry.with(log.attempt, progress.at(log.sequence, state, named)))
        .orElse(entry);
  }

  /**
   * Fails unless this is the only try that has ever begun for the log, in which case the deleted
   * segment had none of its rows. A deleted segment takes no more appends, so a try that begins
   * after this check cannot change the answer.
   */
  private void requireOnlyTry(SegmentId gone) {
    if (!first
        || ledger
            .read(log.attempt.stream, log.attempt.ledgerKey)
            .value()
            .flatMap(entry -> entry.progressOf(log.attempt))
            .filter(progress -> thisTry.equals(progress.transaction))
            .isEmpty()) {
      throw new UnrecoverableException(
          "Cannot tell what segment "
              + gone
              + " had of "
              + log
              + ": its commit was cut off, and the segment has since been deleted. "
              + log.howToSettle());
    }
  }
}
