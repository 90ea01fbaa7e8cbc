package dev.flinkpravega.client.history;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.flinkpravega.client.history.SteppedUser.Service;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.write.Transactions.Status;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Two users of a log, in every order of their calls and of Pravega's own steps. A user may never be
 * scheduled again, so every state is also a crash point.
 */
class ClaimsTest {
  /** One way to use the log. */
  private interface Work extends Consumer<SteppedUser> {}

  private static Work statement(String id, int transaction) {
    Write write = Write.of(new Author(id, Operation.UPDATE, "", ""), 1);
    return user -> {
      boolean committed =
          new Claims(user)
              .commit(write, ClaimsWorld.idOf(transaction), once(user, id), () -> {}, () -> {});
      if (committed) {
        assertThat(user.call(Long.class, world -> snapshotsOf(id, world.log.stream())))
            .as("snapshots once it has returned")
            .isOne();
      }
    };
  }

  private static Claims.Check once(SteppedUser user, String id) {
    return (last, tail) ->
        user.call(
            Boolean.class,
            world ->
                snapshotsOf(id, world.log.stream().filter(entry -> entry.end <= last.end)) == 0);
  }

  private static long snapshotsOf(String id, Stream<Entry> entries) {
    return entries.filter(entry -> entry.isSnapshot() && entry.write.author.id.equals(id)).count();
  }

  private static final Work READER =
      user -> {
        long committed = user.call(Long.class, world -> world.last().cut.offsetIn(0));
        Cut tail = new Claims(user).view(true).look.tail;
        assertWhole(tail);
        assertThat(tail.offsetIn(0) & committed)
            .as("what was committed before the read")
            .isEqualTo(committed);
      };

  private static final Work STREAMING_SINK =
      user ->
          new Claims(user)
              .record(
                  Write.of(new Author("job", Operation.STREAMING, "", ""), 1),
                  null,
                  once(user, "job"));

  private static void assertWhole(Cut cut) {
    if (cut.offsetIn(0) != cut.offsetIn(1)) {
      throw new AssertionError("A cut has a part of a statement: " + cut);
    }
  }

  static Stream<Arguments> rivals() {
    return Stream.of(
        Arguments.of("another statement", statement("b", 1), Service.SOUND),
        Arguments.of("a restart with another transaction", statement("a", 1), Service.SOUND),
        Arguments.of("a restart with the same transaction", statement("a", 0), Service.SOUND),
        Arguments.of(
            "a statement whose replies are lost", statement("b", 1), Service.LOSES_THE_REPLY),
        Arguments.of("a reader", READER, Service.SOUND),
        Arguments.of("a reader who may not write", READER, Service.ONLY_READS),
        Arguments.of("a streaming sink", STREAMING_SINK, Service.LOSES_THE_REPLY));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("rivals")
  void statementIsWholeAndOnceBeside(String name, Work rival, Service service) {
    assertThat(explore(rival, service)).as("states in which both have ended").isPositive();
  }

  @Test
  void logWithoutItsConditionIsCaught() {
    assertThatThrownBy(() -> explore(statement("b", 1), Service.IGNORES_THE_LENGTH))
        .isInstanceOf(AssertionError.class);
  }

  private static int explore(Work rival, Service service) {
    List<Work> works = List.of(statement("a", 0), rival);
    List<Service> services = List.of(Service.SOUND, service);
    Set<String> seen = new HashSet<>();
    Deque<State> open =
        new ArrayDeque<>(List.of(new State(new ClaimsWorld(), List.of(List.of(), List.of()))));
    int ended = 0;
    while (!open.isEmpty()) {
      State state = open.pop();
      if (!seen.add(state.toString())) {
        continue;
      }
      check(state.world);
      ended += state.answers.stream().allMatch(State.ENDED::equals) ? 1 : 0;
      for (int who = 0; who < 2; who++) {
        state.world.advanced(who).ifPresent(world -> open.push(new State(world, state.answers)));
        if (!State.ENDED.equals(state.answers.get(who))) {
          ClaimsWorld world = state.world.copy();
          SteppedUser user = new SteppedUser(world, services.get(who), state.answers.get(who));
          List<List<Object>> answers = new ArrayList<>(state.answers);
          answers.set(who, user.step(works.get(who)) ? State.ENDED : user.answers);
          open.push(new State(world, answers));
        }
      }
    }
    return ended;
  }

  /**
   * Each committed transaction has the last entry's claim or one snapshot, and no statement has
   * two.
   */
  private static void check(ClaimsWorld world) {
    world.log.forEach(entry -> assertWhole(entry.cut));
    Entry last = world.last();
    long accounted = last.cut.offsetIn(0);
    for (int transaction = 0; transaction < 2; transaction++) {
      Status status = world.transactions[transaction];
      boolean inLog = (accounted & (1L << transaction)) != 0;
      boolean committed = status == Status.COMMITTING || status == Status.COMMITTED;
      if (inLog
          ? status != Status.COMMITTED
          : committed && !last.claims(ClaimsWorld.idOf(transaction))) {
        throw new AssertionError(
            "The log is wrong about transaction " + transaction + ": " + world);
      }
    }
    long ofA = snapshotsOf("a", world.log.stream());
    long ofB = snapshotsOf("b", world.log.stream());
    if (ofA > 1
        || ofB > 1
        || ofA + ofB != Long.bitCount(accounted)
        || snapshotsOf("job", world.log.stream()) > 1) {
      throw new AssertionError("The snapshots are not those of the commits: " + world);
    }
  }

  private static final class State {
    static final List<Object> ENDED = List.of("ended");

    final ClaimsWorld world;
    final List<List<Object>> answers;

    State(ClaimsWorld world, List<List<Object>> answers) {
      this.world = world;
      this.answers = answers;
    }

    @Override
    public String toString() {
      return world
          + answers.stream()
              .map(own -> own.stream().map(ClaimsWorld::describe).collect(Collectors.joining(",")))
              .collect(Collectors.joining("|"));
    }
  }
}
