package dev.flinkpravega.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.local.Split;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ScheduleTest {
  @Test
  void seedDecidesEverything() {
    assertThat(new Schedule(7, 3, 3)).usingRecursiveComparison().isEqualTo(new Schedule(7, 3, 3));
    assertThat(rounds(0, 100).map(round -> round.faults.toString())).doesNotHaveDuplicates();
  }

  @Test
  void sixRoundsInARowPairEachAssignmentWithEachPlan() {
    for (long first = 0; first < 12; first++) {
      assertThat(rounds(first, 6).map(round -> round.assignment + round.plan))
          .doesNotHaveDuplicates();
    }
  }

  @Test
  void scheduleOfCiHasEveryKindBothAssignmentsAndSpills() throws IOException {
    List<Schedule> rounds =
        Files.readString(Path.of("../.ci/run"))
            .replace("\\\n", "")
            .lines()
            .filter(line -> line.startsWith("fault-harness/run "))
            .map(line -> Arguments.parse(line.substring(line.indexOf(' ') + 1).split(" +")))
            .flatMap(ci -> IntStream.range(0, ci.rounds).mapToObj(ci::schedule))
            .collect(Collectors.toList());

    assertThat(rounds.stream().flatMap(ScheduleTest::kinds))
        .containsAll(
            Stream.of(Kind.values())
                .filter(kind -> kind.need == Kind.Need.NOTHING)
                .collect(Collectors.toList()));
    assertThat(rounds).map(round -> round.assignment).contains("reader-group", "segments");
    assertThat(rounds).map(round -> round.spills).contains(true);
    List<BatchFault> batches =
        rounds.stream().flatMap(round -> round.batchFaults.stream()).collect(Collectors.toList());
    assertThat(batches).map(fault -> fault.blow).contains(BatchFault.Blow.values());
    assertThat(batches).map(fault -> fault.statement).contains(BatchFault.Statement.values());
  }

  @Test
  void fourRoundsOnAClusterHaveEveryKindThatItCanTake() {
    Arguments four = Arguments.parse("--cluster", "--rounds", "4", "--seed", "5");
    Set<Kind> expected = EnumSet.range(Kind.TASK_MANAGER_KILLED, Kind.TRUNCATED_BY_RETENTION);
    expected.remove(Kind.PRAVEGA_PAUSED_PAST_LEASE);
    assertThat(IntStream.range(0, 4).mapToObj(four::schedule).flatMap(ScheduleTest::kinds))
        .hasSameElementsAs(expected);
  }

  @Test
  void fourRoundsOnALargeClusterHaveEveryKindAndEachSplitInEachDirection() {
    Arguments four = Arguments.parse("--large-cluster", "--rounds", "4", "--seed", "5");
    List<Fault> faults =
        IntStream.range(0, 4)
            .mapToObj(four::schedule)
            .flatMap(round -> round.faults.stream())
            .collect(Collectors.toList());

    assertThat(faults)
        .map(fault -> fault.kind)
        .hasSameElementsAs(EnumSet.complementOf(EnumSet.of(Kind.PRAVEGA_PAUSED_PAST_LEASE)));
    for (Kind kind : EnumSet.complementOf(EnumSet.of(Kind.PRAVEGA_PAUSED_PAST_LEASE))) {
      assertThat(faults.stream().filter(fault -> fault.kind == kind).map(fault -> fault.direction))
          .hasSameElementsAs(
              kind.isSplit() ? List.of(Split.Direction.values()) : List.of(Split.Direction.BOTH));
    }
  }

  @Test
  void roundThatIsToFillTheSpillDirectorySpills() {
    Arguments eight = Arguments.parse("--rounds", "8", "--only", "spill_directory_full");
    assertThat(IntStream.range(0, 8).mapToObj(eight::schedule))
        .allMatch(round -> round.spills && round.faults.size() == 1);
  }

  @Test
  void repeatsMultiplyOnlyTheQuickKinds() {
    Schedule round = new Schedule(7, 6, 3);
    assertThat(kinds(round).filter(Kind.REPLIES_LOST::equals)).hasSize(6);
    assertThat(kinds(round).filter(Kind.JOB_MANAGER_KILLED::equals)).hasSize(1);
  }

  @Test
  void backpressureComesOnlyWhereThereIsABrake() {
    assertThat(rounds(0, 100))
        .allSatisfy(
            round ->
                assertThat(kinds(round).anyMatch(Kind.CRASH_UNDER_BACKPRESSURE::equals))
                    .isEqualTo(round.plan == Schedule.Plan.UNALIGNED));
  }

  @Test
  void scalingAlwaysChangesTheCountAndCanReachAnyOther() {
    assertThat(
            IntStream.range(0, 20)
                .map(
                    choice ->
                        new Fault(Kind.JOB_RESCALED, Fault.Moment.ANY, 0, choice)
                            .chooseOther(3, 5)))
        .containsOnly(1, 2, 4, 5);
  }

  private static Stream<Schedule> rounds(long firstSeed, int count) {
    return LongStream.range(firstSeed, firstSeed + count)
        .mapToObj(seed -> new Schedule(seed, 1, 3));
  }

  private static Stream<Kind> kinds(Schedule round) {
    return round.faults.stream().map(fault -> fault.kind);
  }
}
