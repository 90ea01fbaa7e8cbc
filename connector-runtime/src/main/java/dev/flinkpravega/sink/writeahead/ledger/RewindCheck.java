package dev.flinkpravega.sink.writeahead.ledger;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.table.ConditionalUpdate;
import dev.flinkpravega.sink.writeahead.log.PendingLog;
import dev.flinkpravega.sink.writeahead.log.WriteAheadSettings;
import dev.flinkpravega.sink.writeahead.log.WriterAttempt;
import dev.flinkpravega.sink.writeahead.log.WriterIdentity;
import dev.flinkpravega.sink.writeahead.log.WriterState;
import java.util.Collection;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The attempts that a writer was restored from. Restoring state from before the last commit would
 * write the rows since then again, so that is refused unless the user has allowed it.
 *
 * <p>An attempt's own progress tells of later commits in its own attempt. For those of later
 * attempts and jobs, the first log of a successor names its ancestors, and its commit marks them as
 * continued.
 */
@Internal
public final class RewindCheck {
  private static final Logger LOG = LoggerFactory.getLogger(RewindCheck.class);

  private final WriterIdentity writer;
  private final boolean rewound;
  private List<WriterState> states;

  /** {@code own} is the entry of the writer's ledger key. */
  public RewindCheck(
      Ledger ledger,
      LedgerEntry own,
      WriterIdentity writer,
      Collection<WriterState> restored,
      WriteAheadSettings settings) {
    this.writer = writer;
    states =
        restored.stream()
            .filter(state -> state.attempt.stream.equals(own.stream))
            .collect(Collectors.toList());
    // With checkpoints, a subtask that had finished may come back without state, and gets no row.
    boolean startsOver = !settings.checkpointing && own.hasCommitsAfter(0);
    rewound = states.removeIf(state -> isOvertaken(ledger, state)) || startsOver;
    if (rewound && !settings.mayRepeat) {
      throw startsOver ? startingOver(own.stream) : rewind(own.stream);
    } else if (rewound) {
      LOG.warn(
          "Rows that were committed to stream '{}' will be written again, as 'sink.on-rewind' allows.",
          own.stream);
    }
  }

  /** Refuses a restored log if a job has committed since, from state that did not hold the log. */
  public static void checkNotSuperseded(Ledger ledger, PendingLog log) {
    LedgerEntry entry = ledger.read(log.attempt.stream, log.attempt.ledgerKey).value().orElse(null);
    CommitProgress progress = entry == null ? null : entry.progressOf(log.attempt).orElse(null);
    if (entry != null
        && progress != null
        && progress.sequence < log.sequence
        && (progress.continued || hasLaterCommits(entry, log.attempt))) {
      throw rewind(log.attempt.stream);
    }
  }

  /** Records that a successor of these attempts commits. */
  public static void markContinued(Ledger ledger, List<WriterAttempt> attempts) {
    for (WriterAttempt attempt : attempts) {
      ledger.decide(
          attempt.stream,
          attempt.ledgerKey,
          stored ->
              stored
                  .flatMap(entry -> entry.progressOf(attempt))
                  .filter(progress -> !progress.continued)
                  .map(progress -> stored.orElseThrow().with(attempt, progress.asContinued()))
                  .map(ConditionalUpdate::set)
                  .orElseGet(ConditionalUpdate::none));
    }
  }

  /** Whether rows that come after the restored state are in the stream already. */
  public boolean isRewound() {
    return rewound;
  }

  /** What checkpoints hold in place of the writer's own state, until {@link #handOn}. */
  public List<WriterState> states() {
    return states.stream()
        .map(state -> new WriterState(state.attempt, state.sequence, writer.parallelism))
        .collect(Collectors.toList());
  }

  /**
   * The new subtasks of a larger job have no ancestors to mark, so the others cannot wait for a
   * row.
   */
  public boolean isDue() {
    return states.stream().anyMatch(state -> state.writers < writer.parallelism);
  }

  /** The attempts for the next log to name; none from then on. */
  public List<WriterAttempt> handOn() {
    List<WriterAttempt> attempts =
        states.stream().map(state -> state.attempt).collect(Collectors.toList());
    states = List.of();
    return attempts;
  }

  private boolean isOvertaken(Ledger ledger, WriterState state) {
    LedgerEntry entry =
        ledger.read(state.attempt.stream, state.attempt.ledgerKey).value().orElse(null);
    CommitProgress progress = entry == null ? null : entry.progressOf(state.attempt).orElse(null);
    if (entry == null || progress == null) {
      return false;
    }
    // An attempt that failed before its first checkpoint is nobody's ancestor, yet a savepoint may
    // hold it. Within one run, an idle subtask may rightly hold the state of a busy one's ledger
    // key.
    boolean orphan = state.sequence == 0 && !writer.isOfSameRun(state.attempt);
    return progress.sequence > state.sequence
        || progress.continued
        || (orphan && hasLaterCommits(entry, state.attempt));
  }

  private static boolean hasLaterCommits(LedgerEntry entry, WriterAttempt attempt) {
    return attempt.generation == entry.generation && entry.hasCommitsAfter(attempt.number);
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
