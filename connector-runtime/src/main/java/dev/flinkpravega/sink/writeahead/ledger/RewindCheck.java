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
 * Detects a restore of state that is older than the last commit. Such a restore would write the
 * rows since then again, so it is refused unless the user has allowed it.
 *
 * <p>The restored attempt's progress in the ledger shows whether that attempt committed more logs.
 * To show commits by later attempts and jobs, a restored writer's first log names the attempts that
 * it was restored from (its ancestors), and the commit of that log marks them as continued.
 */
@Internal
public final class RewindCheck {
  private static final Logger LOG = LoggerFactory.getLogger(RewindCheck.class);

  private final WriterIdentity writer;
  private final boolean rewound;
  private List<WriterState> states;

  /** Checks the restored state. {@code own} is the ledger entry of the writer's own key. */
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
    // A job without checkpoints restarts from the beginning. With checkpoints, a subtask that had
    // finished may also restart without state, but that is harmless because it gets no rows.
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

  /**
   * Refuses a restored log if a job has committed since, from state that did not include the log.
   */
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

  /** Records that a writer that was restored from these attempts is committing. */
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

  /**
   * Returns the restored states, which checkpoints keep instead of the writer's own state until
   * {@link #handOn} is called.
   */
  public List<WriterState> states() {
    return states.stream()
        .map(state -> new WriterState(state.attempt, state.sequence, writer.parallelism))
        .collect(Collectors.toList());
  }

  /**
   * Whether the ancestors must be marked even without a row to commit. That is so after a scale-up,
   * because the new subtasks may commit and have no ancestors to mark.
   */
  public boolean isDue() {
    return states.stream().anyMatch(state -> state.writers < writer.parallelism);
  }

  /** Returns the ancestors that the next log must name. Later calls return none. */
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
    // An attempt that failed before its first checkpoint is never marked as continued, yet a
    // savepoint may hold its state, so later commits under its ledger key count as a rewind. That
    // does not hold within one run, where an idle subtask may validly hold state with the ledger
    // key of a busy one.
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
