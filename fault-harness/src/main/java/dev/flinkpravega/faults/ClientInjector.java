package dev.flinkpravega.faults;

import dev.flinkpravega.faults.checker.Action;
import dev.flinkpravega.faults.checker.Outcome;
import dev.flinkpravega.faults.checker.Request;
import dev.flinkpravega.faults.clients.Client;
import dev.flinkpravega.local.ChildProcess;
import dev.flinkpravega.localflink.Job;
import dev.flinkpravega.localflink.Rest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.function.BiConsumer;

/**
 * As {@link Injector}, for the faults that aim at a client's statement, since a blind one would
 * seldom meet a commit. Their time runs until a later statement is acknowledged.
 */
final class ClientInjector {
  /** They come in turn. */
  private enum Blow {
    TASK_MANAGER_KILLED("task manager killed in a client's commit"),
    GATEWAY_KILLED("gateway killed in a client's statement"),
    TASK_MANAGER_FROZEN("task manager frozen in a client's commit");

    final String kind;

    Blow(String kind) {
      this.kind = kind;
    }
  }

  private static final Duration AIM_WAIT = Duration.ofSeconds(20);

  /** Those that the gateway runs itself. */
  private static final List<Action> IN_GATEWAY =
      List.of(Action.RESTORE, Action.RESTORE, Action.ALTER, Action.COMPACT);

  private final Rig rig;
  private final CheckedHistory history;
  private final Aim aim;
  private final Random random;
  private int faults;

  ClientInjector(Rig rig, CheckedHistory history, Aim aim, long seed) {
    this.rig = rig;
    this.history = history;
    this.aim = aim;
    random = new Random(seed);
  }

  /**
   * Waits until the clients have got over another injector's fault. After every second one it
   * strikes too, and gives the kind of its fault and the evidence to {@code count}.
   */
  void afterFault(BiConsumer<String, Optional<String>> count) {
    history.recover();
    if (faults % 2 == 0) {
      Blow blow = Blow.values()[faults / 2 % Blow.values().length];
      count.accept(blow.kind, blow == Blow.GATEWAY_KILLED ? killGateway() : strikeCommit(blow));
    }
    faults++;
  }

  private Optional<String> killGateway() {
    List<Client> clients = history.ofSecondGateway();
    Action action = IN_GATEWAY.get(random.nextInt(IN_GATEWAY.size()));
    clients.forEach(client -> client.prefer(action));
    Wait.closely(
        AIM_WAIT.dividedBy(2),
        () -> underWay(clients).stream().anyMatch(request -> IN_GATEWAY.contains(request.action)));
    Wait.millis(random.nextInt(600));
    List<Request> cutOff = underWay(clients);
    aim.noteStrike();
    history.replaceGateway();
    clients.forEach(client -> client.prefer(Action.INSERT));
    history.awaitStatement(
        request -> clients.stream().anyMatch(client -> client.name().equals(request.client)));
    aim.noteFlow();
    cutOff.removeIf(request -> request.outcome != Outcome.UNKNOWN);
    return Optional.of(cutOff + " got no answer").filter(text -> !cutOff.isEmpty());
  }

  private static List<Request> underWay(List<Client> clients) {
    List<Request> requests = new ArrayList<>();
    clients.forEach(client -> client.current().ifPresent(requests::add));
    return requests;
  }

  /** A frozen one wakes as its successor commits, or after the job has failed. */
  private Optional<String> strikeCommit(Blow blow) {
    List<Job> committing = new ArrayList<>();
    List<ChildProcess> hosts = new ArrayList<>();
    if (!Wait.atMost(AIM_WAIT, () -> findCommitter(committing, hosts))) {
      return Optional.empty();
    }
    Job job = committing.get(0);
    ChildProcess victim = hosts.get(0);
    Wait.millis(random.nextInt(300));
    aim.noteStrike();
    if (blow == Blow.TASK_MANAGER_KILLED) {
      victim.close();
    } else {
      victim.pause();
    }
    try {
      Wait.atMost(AIM_WAIT, () -> job.hasEnded() || hasFailures(job));
      Wait.millis(random.nextInt(1500));
    } finally {
      victim.resume();
    }
    history.awaitStatement(request -> true);
    aim.noteFlow();
    return Optional.of("the statement's job lost a task").filter(text -> hasFailures(job));
  }

  private static boolean hasFailures(Job job) {
    try {
      return !job.exceptions().isEmpty();
    } catch (Rest.RefusedException e) {
      return false; // Flink can lose sight of a job for a moment as it ends.
    }
  }

  private boolean findCommitter(List<Job> committing, List<ChildProcess> hosts) {
    for (Client client : history.clients()) {
      Optional<Job> job = client.job().map(rig.flink::job);
      try {
        if (job.isPresent()
            && rig.runs(job.get(), "Committer")
            && hosts.addAll(rig.hostsOf(job.get()))) {
          return committing.add(job.get());
        }
      } catch (Rest.RefusedException e) {
        return false; // The job has just ended.
      }
    }
    return false;
  }
}
