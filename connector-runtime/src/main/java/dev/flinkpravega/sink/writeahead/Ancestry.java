package dev.flinkpravega.sink.writeahead;

import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import java.util.Collection;
import java.util.List;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The lanes that a writer was restored from. Restoring state from before the last commit would
 * write the rows since then again, so that is refused unless the user has allowed it.
 *
 * <p>A lane's own progress tells of later commits in its own life. For those of later lives and
 * jobs, the first log of a successor names its ancestors, and its commit marks them as continued.
 */
final class Ancestry {
  private static final Logger LOG = LoggerFactory.getLogger(Ancestry.class);

  private final WriterIdentity writer;
  private final boolean rewound;
  private List<LaneMark> marks;

  /** {@code own} is the entry of the writer's slot. */
  Ancestry(
      Ledger ledger,
      LedgerEntry own,
      WriterIdentity writer,
      Collection<LaneMark> restored,
      WriteAheadSettings settings) {
    this.writer = writer;
    marks =
        restored.stream()
            .filter(mark -> mark.lane.stream.equals(own.stream))
            .collect(Collectors.toList());
    // With checkpoints, a subtask that had finished may come back without state, and gets no row.
    boolean startsOver = !settings.checkpointing && own.hasCommitsAfter(0);
    rewound = marks.removeIf(mark -> isOvertaken(ledger, mark)) || startsOver;
    if (rewound && !settings.mayRepeat) {
      throw startsOver ? startingOver(own.stream) : rewind(own.stream);
    } else if (rewound) {
      LOG.warn(
          "Rows that were committed to stream '{}' will be written again, as 'sink.on-rewind' allows.",
          own.stream);
    }
  }

  /** Refuses a restored log if a job has committed since, from state that did not hold the log. */
  static void checkNotSuperseded(Ledger ledger, PendingLog log) {
    LedgerEntry entry = ledger.read(log.lane.stream, log.lane.slot).entry().orElse(null);
    Progress progress = entry == null ? null : entry.progressOf(log.lane).orElse(null);
    if (entry != null
        && progress != null
        && progress.sequence < log.sequence
        && (progress.continued || hasLaterCommits(entry, log.lane))) {
      throw rewind(log.lane.stream);
    }
  }

  /** Records that a successor of these lanes commits. */
  static void markContinued(Ledger ledger, List<Lane> lanes) {
    for (Lane lane : lanes) {
      if (!tryToMark(ledger, lane)) {
        throw new PravegaException("The commit ledger's entry " + lane.slot + " keeps changing.");
      }
    }
  }

  /** Whether rows that come after the restored state are in the stream already. */
  boolean isRewound() {
    return rewound;
  }

  /** What checkpoints hold in place of the writer's own mark, until {@link #handOn}. */
  List<LaneMark> marks() {
    return marks.stream()
        .map(mark -> new LaneMark(mark.lane, mark.sequence, writer.parallelism))
        .collect(Collectors.toList());
  }

  /**
   * The new subtasks of a larger job have no ancestors to mark, so the others cannot wait for a
   * row.
   */
  boolean isDue() {
    return marks.stream().anyMatch(mark -> mark.writers < writer.parallelism);
  }

  /** The lanes for the next log to name; none from then on. */
  List<Lane> handOn() {
    List<Lane> lanes = marks.stream().map(mark -> mark.lane).collect(Collectors.toList());
    marks = List.of();
    return lanes;
  }

  private boolean isOvertaken(Ledger ledger, LaneMark mark) {
    LedgerEntry entry = ledger.read(mark.lane.stream, mark.lane.slot).entry().orElse(null);
    Progress progress = entry == null ? null : entry.progressOf(mark.lane).orElse(null);
    if (entry == null || progress == null) {
      return false;
    }
    // A life that failed before its first checkpoint is nobody's ancestor, yet a savepoint may
    // hold it. Within one run, an idle subtask may rightly hold the mark of a busy one's slot.
    boolean orphan = mark.sequence == 0 && !writer.isOfSameRun(mark.lane);
    return progress.sequence > mark.sequence
        || progress.continued
        || (orphan && hasLaterCommits(entry, mark.lane));
  }

  private static boolean hasLaterCommits(LedgerEntry entry, Lane lane) {
    return lane.generation == entry.generation && entry.hasCommitsAfter(lane.life);
  }

  private static boolean tryToMark(Ledger ledger, Lane lane) {
    for (int attempt = 0; attempt < Ledger.MAX_ATTEMPTS; attempt++) {
      Ledger.Cell cell = ledger.read(lane.stream, lane.slot);
      LedgerEntry entry = cell.entry().orElse(null);
      Progress progress = entry == null ? null : entry.progressOf(lane).orElse(null);
      if (entry == null
          || progress == null
          || progress.continued
          || cell.set(entry.with(lane, progress.asContinued())).isPresent()) {
        return true;
      }
    }
    return false;
  }

  private static UnrecoverableException rewind(StreamName stream) {
    return new UnrecoverableException(
        "The restored checkpoint or savepoint is older than the last commit to stream '"
            + stream
            + "', so the rows since then would be written twice.\nRestore the job's latest state,"
            + " as stop-with-savepoint gives it, or set 'sink.on-rewind' = 'repeat' (in Java:"
            + " onRewind(OnRewind.REPEAT)) to write them again.");
  }

  private static UnrecoverableException startingOver(StreamName stream) {
    return new UnrecoverableException(
        "The job has restarted without a checkpoint after it had committed rows to stream '"
            + stream
            + "', which would be written twice.\nTurn on checkpoints or run in batch mode, so that"
            + " a failure leaves nothing to repeat, or set 'sink.on-rewind' = 'repeat' (in Java:"
            + " onRewind(OnRewind.REPEAT)).");
  }
}
