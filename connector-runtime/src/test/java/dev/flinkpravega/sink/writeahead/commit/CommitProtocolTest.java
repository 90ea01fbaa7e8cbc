package dev.flinkpravega.sink.writeahead.commit;

import static dev.flinkpravega.sink.writeahead.commit.CommitWorld.ATTEMPT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.flinkpravega.client.watermark.WriterTime;
import dev.flinkpravega.client.write.StreamEpoch;
import dev.flinkpravega.client.write.Transactions.Status;
import dev.flinkpravega.sink.writeahead.commit.SteppedCommitter.Result;
import dev.flinkpravega.sink.writeahead.commit.SteppedCommitter.Service;
import dev.flinkpravega.sink.writeahead.ledger.CommitProgress;
import dev.flinkpravega.sink.writeahead.ledger.LedgerEntry;
import dev.flinkpravega.sink.writeahead.log.LogBody;
import dev.flinkpravega.sink.writeahead.log.PendingLog;
import dev.flinkpravega.sink.writeahead.log.StreamRows;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Tries every order of two committers' calls, with a number of faults put in at every point: a
 * crash and restart of either, a lost reply, an expired lease, Pravega forgetting ended
 * transactions, and a pruned ledger entry. Commits become visible at any time and in any order.
 */
class CommitProtocolTest {
  @ParameterizedTest(name = "{0} logs, filled early: {1}, {2} faults")
  @CsvSource({"1,true,2", "1,false,2", "2,true,1", "2,false,1"})
  void everyScheduleCommitsEachLogOnceAndInOrder(int logs, boolean early, int faults)
      throws Exception {
    Search search = new Search(logs, early, Service.SOUND);
    search.run(faults);

    assertThat(search.completed).as("schedules in which both committers finish").isPositive();
  }

  /** Here the stream also scales, and its sealed segment is truncated away, at every point. */
  @ParameterizedTest(name = "{0} logs, {1} faults")
  @CsvSource({"1,1", "2,0"})
  void soDoesEveryScheduleOfNumberedCommits(int logs, int faults) throws Exception {
    Search search = new Search(logs, false, Service.SOUND).numbered();
    search.run(faults);
    assertThat(search.completed).as("schedules in which both committers finish").isPositive();
  }

  @Tag("slow")
  @ParameterizedTest
  @CsvSource({"1,true,3", "1,false,3", "2,true,2"})
  void soDoesEveryScheduleWithOneMoreFault(int logs, boolean early, int faults) throws Exception {
    everyScheduleCommitsEachLogOnceAndInOrder(logs, early, faults);
  }

  @Tag("slow")
  @ParameterizedTest
  @CsvSource({"1,2", "2,1"})
  void soDoNumberedCommitsWithOneMoreFault(int logs, int faults) throws Exception {
    soDoesEveryScheduleOfNumberedCommits(logs, faults);
  }

  @ParameterizedTest
  @EnumSource(names = {"IGNORES_VERSIONS", "REMEMBERS_NOTHING"})
  void withoutTheLedgersCheckSomeScheduleCommitsTwice(Service broken) {
    assertThatThrownBy(() -> new Search(1, false, broken).run(0))
        .hasMessageContaining("committed twice");
  }

  @Test
  void crashLoopPushesNoAttemptOutOfAnEntryButCommittingAttemptsDo() {
    CommitProgress done = CommitProgress.START.at(3, CommitProgress.State.DONE, null);
    LedgerEntry entry = CommitWorld.REGISTERED.with(ATTEMPT, done);
    for (int restart = 0; restart < 2 * LedgerEntry.MAX_WRITER_ATTEMPTS; restart++) {
      entry = entry.withNewAttempt("");
    }
    assertThat(entry.progressOf(ATTEMPT)).contains(done);

    for (int restart = 0; restart < LedgerEntry.MAX_WRITER_ATTEMPTS; restart++) {
      entry = entry.withNewAttempt("");
      entry = entry.with(entry.lastAttempt(), done);
    }
    assertThat(entry.progressOf(ATTEMPT)).as("unknown, and not 'nothing committed'").isEmpty();
    assertThat(entry.toBytes(0).length).isLessThan(16 << 10);
  }

  @Test
  void entryMadeAgainKnowsNothingOfEarlierAttempts() {
    assertThat(
            LedgerEntry.create(ATTEMPT.stream, ATTEMPT.ledgerKey, 8)
                .withNewAttempt("")
                .progressOf(ATTEMPT))
        .isEmpty();
  }

  private static final class Search {
    private final Set<String> visited = new HashSet<>();
    int completed;

    private final CommitWorld start = new CommitWorld();
    private final List<PendingLog> logs = new ArrayList<>();
    private final Service service;
    private final Deque<State> open = new ArrayDeque<>();

    Search(int count, boolean early, Service service) {
      this.service = service;
      for (long log = 1; log <= count; log++) {
        LogBody body = new LogBody(1, 1, List.of(), "file");
        logs.add(
            new PendingLog(
                ATTEMPT, log, body, early ? start.fill(log) : null, WriterTime.NONE, false));
      }
    }

    /** Makes the logs' rows name their stream. */
    Search numbered() {
      StreamRows rows = new StreamRows(ATTEMPT.stream, new StreamEpoch(0, 0), 1);
      logs.replaceAll(log -> log.withStreams(List.of(rows)));
      return this;
    }

    void run(int faults) throws Exception {
      visit(new State(start, List.of(Task.START, Task.START), faults));
      while (!open.isEmpty()) {
        State state = open.pop();
        boolean moves = false;
        for (int task = 0; task < 2; task++) {
          moves |= advance(state, task, service, 0);
          if (state.faults > 0) {
            advance(state, task, Service.LOSES_THE_REPLY, 1);
            visit(state.with(state.world, task, Task.START, 1));
          }
        }
        moves |= letTimePass(state);
        if (state.tasks.stream().allMatch(task -> task.log == logs.size())) {
          completed++;
        } else {
          check(moves || state.world.amnesia, "A committer is stuck", state.world);
        }
      }
    }

    private boolean advance(State state, int index, Service ledger, int cost) throws Exception {
      Task task = state.tasks.get(index);
      if (task.log == logs.size() || task.stopped) {
        return false;
      }
      CommitWorld world = state.world.copy();
      PendingLog log = logs.get(task.log);
      SteppedCommitter committer = new SteppedCommitter(world, ledger, task.answers);
      Result result = committer.step(log);
      Task next = new Task(task.log, committer.answers(), false);
      if (result == Result.COMMITTED) {
        check(world.accepted.contains(log.sequence), "A log was dropped", world);
        next = new Task(task.log + 1, List.of(), false);
      } else if (result == Result.ASKS_THE_OPERATOR) {
        check(world.amnesia, "A committer gave up without need", world);
        next = new Task(task.log, List.of(), true);
      }
      visit(state.with(world, index, next, cost));
      return result != Result.UNDER_WAY || next.answers.size() > task.answers.size();
    }

    private boolean letTimePass(State state) {
      List<Status> statuses = state.world.statuses;
      for (int i = 0; i < statuses.size(); i++) {
        int number = i;
        if (statuses.get(i) == Status.COMMITTING) {
          change(state, 0, world -> world.reveal(number));
        } else if (statuses.get(i) == Status.OPEN) {
          change(state, 1, world -> world.abort(new UUID(0, number)));
        }
      }
      if (logs.get(0).streams.isEmpty()) {
        change(state, 1, CommitWorld::forget);
      } else if (state.world.segments.size() == 1) {
        change(state, 0, world -> world.segments.add(0L));
      } else {
        change(
            state,
            0,
            world -> {
              world.segments.set(0, CommitWorld.GONE);
              world.amnesia = true;
            });
      }
      boolean committing = statuses.contains(Status.COMMITTING);
      if (!committing && state.world.entry != null) {
        change(
            state,
            1,
            world -> {
              world.store(null);
              world.amnesia = true;
            });
      }
      return committing;
    }

    private void change(State state, int cost, Consumer<CommitWorld> change) {
      if (state.faults >= cost) {
        CommitWorld world = state.world.copy();
        change.accept(world);
        visit(new State(world, state.tasks, state.faults - cost));
      }
    }

    private void visit(State state) {
      CommitWorld world = state.world;
      check(
          new HashSet<>(world.accepted).size() == world.accepted.size(),
          "A log was committed twice",
          world);
      for (int i = 0; i < world.stream.size(); i++) {
        check(world.stream.get(i) == i + 1, "Logs are out of order", world);
      }
      // The committers are alike, so their order does not make a new state.
      List<String> tasks = new ArrayList<>(List.of(state.tasks.get(0).key, state.tasks.get(1).key));
      Collections.sort(tasks);
      if (visited.add(world + " " + tasks + state.faults)) {
        open.push(state);
      }
    }

    private static void check(boolean condition, String problem, CommitWorld world) {
      if (!condition) {
        throw new AssertionError(problem + ": " + world);
      }
    }
  }

  private static final class State {
    final CommitWorld world;
    final List<Task> tasks;
    final int faults;

    State(CommitWorld world, List<Task> tasks, int faults) {
      this.world = world;
      this.tasks = tasks;
      this.faults = faults;
    }

    State with(CommitWorld nextWorld, int index, Task task, int cost) {
      List<Task> next = new ArrayList<>(tasks);
      next.set(index, task);
      return new State(nextWorld, next, faults - cost);
    }
  }

  /** Where a committer stands: at which log, and after which answers. */
  private static final class Task {
    static final Task START = new Task(0, List.of(), false);

    final int log;
    final List<Object> answers;
    final boolean stopped;
    final String key;

    Task(int log, List<Object> answers, boolean stopped) {
      this.log = log;
      this.answers = answers;
      this.stopped = stopped;
      key =
          log
              + " "
              + stopped
              + answers.toString().replace("00000000-0000-0000-0000-0000000000", "t");
    }
  }
}
