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
 * NumberedAppender}. The segments themselves know what they have. The ledger spares a restore the
 * asking, and knows whether a segment that is gone could have had anything.
 */
final class NumberedCommit {
  /** A round's number is its log's, followed by this many bits for its place there. */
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

  /** Stands for the transaction in the ledger, where it names the try that began last. */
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
              "Cannot write rows of a completed checkpoint to %s: sealed or deleted. The other streams have theirs. Create a deleted one again and restore, or run CALL sys.settle_commit('%s', '%s', TRUE) to go on without those rows.",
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
      // After a lost reply, this try finds itself in the entry.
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
   * A segment that is gone had nothing of this log if no other try has begun, before this one or
   * since. The segment takes no more, so the answer stays true.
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
