package dev.flinkpravega.faults;

import dev.flinkpravega.local.ChildProcess;
import dev.flinkpravega.localflink.Job;
import dev.flinkpravega.localflink.Rest;
import dev.flinkpravega.localflink.Session;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A streaming job that is submitted again when a job manager has taken it along. */
final class StandingJob {
  private final Rig rig;
  private final Function<Map<String, String>, Session> sessions;
  private final List<String> statements;
  private Map<String, String> recovery = Map.of();
  private volatile @Nullable ChildProcess jobManager;
  private volatile @Nullable Job job;

  /**
   * @param sessions opens one with further options
   * @param statements of which the last starts the job
   */
  StandingJob(Rig rig, Function<Map<String, String>, Session> sessions, List<String> statements) {
    this.rig = rig;
    this.sessions = sessions;
    this.statements = statements;
  }

  /** The present submission. */
  Job job() {
    return Objects.requireNonNull(job);
  }

  /** Call it between faults, so that no submission is in doubt. */
  void revive() {
    if (!rig.isCluster && !Objects.requireNonNull(jobManager).isAlive()) {
      long newest = checkpoints().newestCompleted();
      if (newest > 0) {
        recovery =
            Map.of("execution.state-recovery.path", checkpoints().path(newest).toUri().toString());
      }
      submit();
    }
  }

  /** Waits until this submission has completed a checkpoint. Throws if it has ended. */
  void awaitCheckpoint() {
    Wait.until(
        "a checkpoint of job " + job().id(),
        () -> {
          rig.revive();
          if (job().hasEnded()) {
            throw new IllegalStateException(
                "Job " + job().id() + " has ended:\n" + job().exceptions());
          }
          return checkpoints().newestCompleted() > 0;
        });
  }

  private Checkpoints checkpoints() {
    return new Checkpoints(rig.flink.home().resolve("checkpoints").resolve(job().id()));
  }

  void submit() {
    jobManager = rig.flink.jobManager();
    try (Session session = sessions.apply(recovery)) {
      statements.subList(0, statements.size() - 1).forEach(session::execute);
      Wait.until("the job to be planned", () -> submits(session));
    }
  }

  private boolean submits(Session session) {
    try {
      job = session.submit(statements.get(statements.size() - 1));
      return true;
    } catch (Rest.RefusedException e) {
      // Flink looks an INSERT's table up twice, and refuses it if an ALTER came in between.
      if (String.valueOf(e.getMessage()).contains("Different number of columns")) {
        return false;
      }
      throw e;
    }
  }
}
