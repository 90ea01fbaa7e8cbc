package dev.flinkpravega.source.group;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/**
 * Runs the gate inside a model of Flink's source task, through every order in which the inputs of
 * up to three checkpoints can arrive, with a poll possible between any two.
 */
class CheckpointGateTest {
  /** How a checkpoint ends, as the messages that the enumerator sends for it, in their order. */
  private enum Fate {
    COMPLETES(true, false, "marker", "go"),
    FAILS_IN_THE_ENUMERATOR(false, true, "marker", "cancel"),
    FAILS_BEFORE_ITS_MARKER(false, true, "cancel"),
    ABORTED_BEFORE_ITS_TRIGGER(false, true, "marker", "go", "cancel"),
    ABORTED_AT_ANY_TIME(true, true, "marker", "go", "cancel"),
    FAILS_AND_FLINKS_NOTICE_IS_LOST(false, false, "marker", "cancel");

    final boolean triggered;
    final boolean noticeFromFlink;
    final List<String> messages;

    Fate(boolean triggered, boolean noticeFromFlink, String... messages) {
      this.triggered = triggered;
      this.noticeFromFlink = noticeFromFlink;
      this.messages = List.of(messages);
    }
  }

  @Test
  void barrierStandsAtItsMarkerAndInputResumesInEveryOrder() {
    int states = 0;
    for (Fate first : Fate.values()) {
      for (Fate second : Fate.values()) {
        states += explore(List.of(first, second), true);
        states += explore(List.of(first, second, Fate.COMPLETES), true);
      }
    }
    assertThat(states).isGreaterThan(5_000);
  }

  @Test
  void withoutTheHoldARecordSlipsInBeforeTheBarrier() {
    assertThatThrownBy(() -> explore(List.of(Fate.COMPLETES), false))
        .hasMessageContaining("a record slipped in");
  }

  @Test
  void barrierWithoutAMarkerIsRefused() {
    assertThat(new CheckpointGate().barrier(1)).isFalse();
  }

  private static int explore(List<Fate> fates, boolean hold) {
    Set<String> visited = new HashSet<>();
    Deque<List<String>> open = new ArrayDeque<>(List.of(List.of()));
    while (!open.isEmpty()) {
      List<String> steps = open.pop();
      Task task = new Task(fates, hold, steps);
      if (visited.add(task.fingerprint())) {
        List<String> inputs = task.possibleInputs();
        if (inputs.isEmpty()) {
          task.checkComesToRest();
        }
        inputs.add("poll 0");
        for (String input : inputs) {
          List<String> longer = new ArrayList<>(steps);
          longer.add(input);
          open.push(longer);
        }
      }
    }
    return visited.size();
  }

  /** The reader, and the part of Flink's task that waits for both an announcement and a trigger. */
  private static final class Task {
    private final CheckpointGate gate = new CheckpointGate();
    private final List<Fate> fates;
    private final boolean hold;
    private final List<String> steps;
    private final Deque<String> messages = new ArrayDeque<>();
    private final Set<String> done = new TreeSet<>();
    private final Set<Long> movedSinceMarker = new TreeSet<>();
    private final Set<Long> untriggered = new TreeSet<>();
    private final Set<Long> blockedOn = new TreeSet<>();
    private final Deque<Long> mailbox = new ArrayDeque<>();

    Task(List<Fate> fates, boolean hold, List<String> steps) {
      this.fates = fates;
      this.hold = hold;
      this.steps = steps;
      for (int id = 0; id < fates.size(); id++) {
        for (String message : fates.get(id).messages) {
          messages.add(message + " " + id);
        }
      }
      steps.forEach(this::apply);
    }

    List<String> possibleInputs() {
      List<String> inputs = new ArrayList<>();
      if (!messages.isEmpty()) {
        inputs.add(messages.peek());
      }
      if (!mailbox.isEmpty()) {
        inputs.add("barrier " + mailbox.peek());
      }
      for (int id = 0; id < fates.size(); id++) {
        if (fates.get(id).triggered
            && done.contains("go " + id)
            && !done.contains("trigger " + id)) {
          inputs.add("trigger " + id);
          break; // Flink triggers in order.
        }
      }
      for (int id = 0; id < fates.size(); id++) {
        if (fates.get(id).noticeFromFlink && !done.contains("abort " + id)) {
          inputs.add("abort " + id);
        }
      }
      return inputs;
    }

    private void apply(String step) {
      long id = Long.parseLong(step.substring(step.indexOf(' ') + 1));
      if (step.equals(messages.peek())) {
        messages.remove();
      }
      done.add(step);
      switch (step.substring(0, step.indexOf(' '))) {
        case "marker":
          gate.marker(id);
          break;
        case "go":
          gate.go(id);
          break;
        case "cancel":
          gate.abort(id);
          break;
        case "abort":
          untriggered.remove(id);
          blockedOn.remove(id);
          gate.abort(id);
          break;
        case "trigger":
          meet(id, blockedOn, untriggered);
          break;
        case "barrier":
          mailbox.remove();
          check(gate.barrier(id), "the gate refused a rightful barrier");
          check(isAborted(id) || !movedSinceMarker.contains(id), "a record slipped in");
          break;
        default:
          done.remove(step);
          poll();
      }
    }

    private void poll() {
      if (!blockedOn.isEmpty()) {
        return;
      }
      if (gate.isOpen() || (!hold && !gate.canAnnounce())) {
        LongStream.range(0, fates.size())
            .filter(
                id ->
                    done.contains("marker " + id)
                        && !done.contains("barrier " + id)
                        && !isAborted(id))
            .forEach(movedSinceMarker::add);
        return;
      }
      gate.announce()
          .ifPresent(
              id -> {
                check(
                    done.contains("go " + id) && !isAborted(id), "announced too early or too late");
                check(done.add("announce " + id), "announced twice");
                meet(id, untriggered, blockedOn);
              });
    }

    /** The later of trigger and announcement only queues the barrier. */
    private void meet(long id, Set<Long> waitingOthers, Set<Long> waitingOwn) {
      if (waitingOthers.remove(id)) {
        mailbox.add(id);
      } else {
        waitingOwn.add(id);
      }
    }

    private boolean isAborted(long id) {
      return done.contains("abort " + id) || done.contains("cancel " + id);
    }

    void checkComesToRest() {
      Task rest = new Task(fates, hold, steps);
      for (int round = 0; round <= fates.size(); round++) {
        rest.apply("poll 0");
        rest.possibleInputs().forEach(rest::apply);
      }
      check(rest.gate.isOpen() && rest.blockedOn.isEmpty(), "the input stays blocked");
      for (int id = 0; id < fates.size(); id++) {
        check(
            fates.get(id) != Fate.COMPLETES || rest.done.contains("barrier " + id),
            "a barrier never came");
      }
    }

    private void check(boolean condition, String fault) {
      if (!condition) {
        throw new AssertionError(fault + " with " + fates + " after " + steps);
      }
    }

    String fingerprint() {
      return List.of(
              done,
              movedSinceMarker,
              untriggered,
              blockedOn,
              mailbox,
              gate.isOpen(),
              gate.canAnnounce(),
              gate.awaitsBarrier())
          .toString();
    }
  }
}
