package dev.flinkpravega.source;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Rows are in time order: a row's number is its time, and no row may find the watermark past it.
 */
@Tag("extended")
class SourceEventTimeTest {
  private static final WatermarkStrategy<String> ASCENDING =
      WatermarkStrategy.<String>forMonotonousTimestamps()
          .withTimestampAssigner(
              (row, ignored) -> 1 + Long.parseLong(row.substring(row.indexOf(':') + 1)));

  @RegisterExtension final SourceRig rig = new SourceRig();

  private static void awaitWatermarks(SourceJob job, int subtasks, long atLeast) {
    job.until(
        "every subtask's watermark reaches " + atLeast,
        () ->
            job.metric("currentOutputWatermark").stream().filter(time -> time >= atLeast).count()
                == subtasks);
  }

  @BothAssignments
  void segmentsThatMoveToOtherSubtasksMakeNoRowLate(Assignment assignment) {
    // The fast stream's subtask runs far ahead, and later gets segments of the slow one.
    rig.pravega.createStream("fast", 1);
    rig.pravega.write("fast", "ahead:1000000");
    rig.pravega.createStream("in", 1);
    rig.write("in", 2400);
    SourceJob job =
        rig.start(
            rig.source(assignment, "fast", "in")
                .watermarks(ASCENDING)
                .watermarkInterval(Duration.ofMillis(20)),
            3);
    awaitWatermarks(job, 3, 99);
    rig.pravega.scale("in", 4);
    job.until(
        "the segments are spread",
        () -> {
          rig.write("in", 240);
          return rig.seen().lastSubtaskOfKey.entrySet().stream()
              .anyMatch(
                  e ->
                      e.getKey().startsWith("k")
                          && e.getValue().equals(rig.seen().lastSubtaskOfKey.get("ahead")));
        });
    rig.pravega.scale("in", 1);
    rig.write("in", 2400);
    awaitWatermarks(job, 3, rig.written().size() / SourceRig.KEYS - 1);
    assertThat(rig.seen().late).hasValue(0);
  }

  @BothAssignments
  void lagIsTheAgeOfTheLatestRow(Assignment assignment) {
    rig.pravega.createStream("in", 1);
    long before = System.currentTimeMillis();
    long rowTime = before - Duration.ofHours(1).toMillis();
    rig.pravega.write("in", "older:0", "latest:" + (rowTime - 1));
    SourceJob job = rig.start(rig.source(assignment, "in").watermarks(ASCENDING), 1);
    awaitWatermarks(job, 1, rowTime - 1);

    for (String metric : List.of("currentFetchEventTimeLag", "currentEmitEventTimeLag")) {
      assertThat(job.total(metric))
          .as(metric)
          .isBetween(before - rowTime, System.currentTimeMillis() - rowTime);
    }
  }

  @BothAssignments
  void quietSegmentHoldsTimeOnlyUntilItIsIdle(Assignment assignment) {
    rig.pravega.createStream("in", 4);
    rig.pravega.write("in", "only:5", "only:500");
    SourceJob job =
        rig.start(
            rig.source(assignment, "in").watermarks(ASCENDING.withIdleness(Duration.ofMillis(300))),
            2);
    awaitWatermarks(job, 2, 500);
    rig.pravega.write("in", "only:900");
    awaitWatermarks(job, 2, 900);
    assertThat(rig.seen().late).hasValue(0);
  }

  @Test
  void alignmentGetsThroughAMergeWithAQuietPredecessor() {
    rig.pravega.createStream("in", 2);
    rig.write("in", 24);
    List<String> expected = new ArrayList<>(rig.written());
    List<String> busy =
        IntStream.range(1, 3000).mapToObj(n -> "k0:" + n).collect(Collectors.toList());
    rig.pravega.write("in", busy, SourceRig::key);
    rig.pravega.scale("in", 1);
    rig.pravega.write("in", "after:3000");
    expected.addAll(busy);
    expected.add("after:3000");

    WatermarkStrategy<String> aligned =
        ASCENDING.withWatermarkAlignment("all", Duration.ofMillis(500), Duration.ofMillis(20));
    rig.seen().onRow = row -> LockSupport.parkNanos(100_000);
    rig.expect(
        rig.start(
            rig.source(Assignment.AUTO, "in")
                .watermarks(aligned)
                .watermarkInterval(Duration.ofMillis(20)),
            2),
        expected);
    assertThat(rig.seen().late).hasValue(0);
  }

  @BothAssignments
  void strategyThatIsGivenToFlinkRunsPerSegmentToo(Assignment assignment) {
    rig.pravega.createStream("in", 4);
    rig.write("in", 48_000);
    SourceJob job = rig.run(rig.source(assignment, "in").build(), ASCENDING, 1, null);
    awaitWatermarks(job, 1, 1999);
    assertThat(rig.seen().late).hasValue(0);
  }
}
