package dev.flinkpravega.faults;

import com.fasterxml.jackson.databind.JsonNode;
import dev.flinkpravega.local.ChildProcess;
import dev.flinkpravega.local.FaultProxy;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.localflink.Rest;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletionException;
import java.util.function.BooleanSupplier;

/**
 * Strikes a running job. Each method returns the evidence that its fault took effect, or nothing if
 * there is none; such a fault is not counted.
 */
final class Injector {
  static final Duration BITE_WAIT = Duration.ofSeconds(15);
  private static final Duration PAST_LEASE = CopyJob.LEASE.plusSeconds(1);

  private final Rig rig;
  private final PlainClient client;
  private final CopyJob copy;
  private final FaultProxy proxy;
  private final Aim aim;

  Injector(Rig rig, PlainClient client, CopyJob copy, Aim aim) {
    this.aim = aim;
    this.rig = rig;
    this.client = client;
    this.copy = copy;
    proxy = rig.pravega.proxy();
  }

  /** When it returns, the fault is over, and the job is free to recover. */
  Optional<String> inject(Fault fault) {
    switch (fault.kind) {
      case TASK_MANAGER_KILLED:
        return killTaskManager(fault);
      case TASK_MANAGER_FROZEN:
        return freezeTaskManager(fault);
      case JOB_MANAGER_KILLED:
        return killJobManager(fault);
      case PRAVEGA_PAUSED_PAST_LEASE:
        return outlastLease(fault, rig.pravega::pause, rig.pravega::resume);
      case PRAVEGA_CUT_OFF_PAST_LEASE:
        return outlastLease(fault, proxy::cut, proxy::heal);
      case CONNECTIONS_CUT:
        return disturb(fault, proxy::cut, fault.choose(600));
      case NETWORK_STALLED:
        // Some stalls outlast 'connection.timeout'; each stops replies in mid-message.
        return disturb(fault, () -> proxy.stallRepliesAfter(fault.choose(97)), fault.choose(4000));
      case REPLIES_LOST:
        return disturb(fault, proxy::dropReplies, fault.choose(600));
      case CHECKPOINT_DECLINED:
        return declineCheckpoint();
      case CHECKPOINT_TIMED_OUT:
        return timeOutCheckpoint(fault);
      case CRASH_UNDER_BACKPRESSURE:
        return crashUnderBackpressure(fault);
      case SOURCE_STREAM_SCALED:
        return scale(fault, CopyJob.INPUT);
      case SINK_STREAM_SCALED:
        return scale(fault, CopyJob.OUTPUT);
      case JOB_RESCALED:
        return rescale(fault);
      case STOPPED_WITH_SAVEPOINT:
        return stopWithSavepoint(fault, copy.parallelism());
      default:
        throw new AssertionError(fault);
    }
  }

  private Optional<String> killTaskManager(Fault fault) {
    ChildProcess victim = victim(fault);
    int restores = copy.restores();
    aim.at(fault);
    victim.close();
    return evidence(() -> copy.restores() > restores, "the job went back to a checkpoint");
  }

  private Optional<String> freezeTaskManager(Fault fault) {
    ChildProcess victim = victim(fault);
    int restores = copy.restores();
    aim.at(fault);
    victim.pause();
    try {
      Optional<String> replaced =
          evidence(() -> copy.restores() > restores, "woke after its tasks were replaced");
      // The zombie either races its successors' first commits, or wakes long after them.
      if (replaced.isPresent() && fault.choose(5) < 3) {
        copy.awaitProgress();
        aim.noteFlow();
      }
      return replaced;
    } finally {
      victim.resume();
    }
  }

  private Optional<String> killJobManager(Fault fault) {
    aim.at(fault);
    rig.flink.restartJobManager();
    if (rig.isCluster) {
      copy.awaitProgress();
      aim.noteFlow();
      return Optional.of("the next leader recovered the job");
    }
    return restoreNewestCheckpoint(copy.parallelism());
  }

  private Optional<String> outlastLease(Fault fault, Runnable begin, Runnable end) {
    int restores = copy.restores();
    long replays = rig.replays(client.scope());
    aim.at(fault);
    begin.run();
    try {
      Wait.millis(PAST_LEASE.toMillis());
    } finally {
      end.run();
    }
    return evidence(
        () -> copy.restores() > restores || rig.replays(client.scope()) > replays,
        "the job went back to a checkpoint, or replayed a log");
  }

  private Optional<String> disturb(Fault fault, Runnable begin, int millis) {
    aim.at(fault);
    begin.run();
    try {
      boolean bit = Wait.closely(BITE_WAIT, () -> proxy.disturbances() > 0);
      Wait.millis(millis);
      return Optional.of(millis + " ms, " + proxy.disturbances() + " times").filter(text -> bit);
    } finally {
      proxy.heal();
    }
  }

  /** It is a race with the tasks, and so may take several checkpoints. */
  private Optional<String> declineCheckpoint() {
    Checkpoints checkpoints = copy.checkpoints();
    long now = System.currentTimeMillis();
    return evidence(
        () -> {
          long last = checkpoints.newestBegun();
          aim.noteStrike();
          return Wait.closely(Aim.MOMENT_WAIT, () -> checkpoints.newestBegun() > last)
              && checkpoints.obstruct(checkpoints.newestBegun())
              && Wait.atMost(
                  Duration.ofSeconds(1), () -> failedSince(now, "Asynchronous task checkpoint"));
        },
        "a task could not store its state");
  }

  /** Flink's timeout is the shorter, so a checkpoint expires before a call to Pravega fails. */
  private Optional<String> timeOutCheckpoint(Fault fault) {
    int restores = copy.restores();
    aim.at(fault);
    long now = System.currentTimeMillis();
    proxy.stall();
    try {
      Wait.atMost(BITE_WAIT, () -> failedSince(now, "expired") || copy.restores() > restores);
      return Optional.of("Flink let it expire").filter(text -> failedSince(now, "expired"));
    } finally {
      proxy.heal();
    }
  }

  private Optional<String> crashUnderBackpressure(Fault fault) {
    try {
      Files.createFile(copy.brake());
      try {
        // More than an exchange holds when it is merely busy.
        boolean inFlight = Wait.atMost(BITE_WAIT, () -> bytesInFlight() > 24 * 1024);
        long bytes = bytesInFlight();
        return killTaskManager(fault)
            .filter(text -> inFlight)
            .map(text -> "killed with " + bytes + " bytes in flight in a checkpoint");
      } finally {
        Files.delete(copy.brake());
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Optional<String> scale(Fault fault, String stream) {
    List<Long> before = client.segments(stream);
    aim.at(fault);
    try {
      client.scale(stream, fault.chooseOther(before.size(), Schedule.MOST_SEGMENTS));
    } catch (CompletionException e) {
      // The controller may refuse while it commits a transaction of an earlier epoch.
      Journal.line("  the scaling failed: " + e.getCause());
    }
    List<Long> after = client.segments(stream);
    return Optional.of(before.size() + " to " + after.size() + " segments")
        .filter(text -> after.size() != before.size());
  }

  private Optional<String> rescale(Fault fault) {
    int parallelism = fault.chooseOther(copy.parallelism(), Schedule.MOST_SUBTASKS);
    if (fault.choose(7) < 3) {
      return stopWithSavepoint(fault, parallelism);
    }
    aim.at(fault);
    copy.job().cancel();
    return restoreNewestCheckpoint(parallelism);
  }

  private Optional<String> stopWithSavepoint(Fault fault, int parallelism) {
    aim.at(fault);
    String savepoint;
    try {
      savepoint = copy.job().stopWithSavepoint();
    } catch (Rest.RefusedException e) {
      // As a checkpoint may, it timed out or met a restart, and the job runs on.
      Journal.line("  the savepoint failed: " + String.valueOf(e.getMessage()).split("\n", 2)[0]);
      return Optional.empty();
    }
    copy.job().awaitStatus("FINISHED", Wait.PATIENCE);
    return restore("a savepoint", savepoint, parallelism);
  }

  private Optional<String> restoreNewestCheckpoint(int parallelism) {
    Checkpoints checkpoints = copy.checkpoints();
    long id = checkpoints.newestCompleted();
    return restore("checkpoint " + id, checkpoints.path(id).toUri().toString(), parallelism);
  }

  private Optional<String> restore(String name, String location, int parallelism) {
    String change = "parallelism " + copy.parallelism() + " to " + parallelism;
    copy.restore(location, parallelism);
    return Optional.of("restored from " + name + ", " + change);
  }

  private ChildProcess victim(Fault fault) {
    List<ChildProcess> hosts = copy.hosts();
    return hosts.get(fault.choose(hosts.size()));
  }

  private long bytesInFlight() {
    return copy.statistics().at("/latest/completed/persisted_data").asLong();
  }

  private boolean failedSince(long epochMillis, String reason) {
    for (JsonNode checkpoint : copy.statistics().path("history")) {
      if (checkpoint.path("failure_timestamp").asLong() >= epochMillis
          && checkpoint.path("failure_message").asText().contains(reason)) {
        return true;
      }
    }
    return false;
  }

  private static Optional<String> evidence(BooleanSupplier seen, String text) {
    return Wait.atMost(BITE_WAIT, seen) ? Optional.of(text) : Optional.empty();
  }
}
