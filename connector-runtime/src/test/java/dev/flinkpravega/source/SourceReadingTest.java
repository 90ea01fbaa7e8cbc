package dev.flinkpravega.source;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("extended")
class SourceReadingTest {
  @RegisterExtension final SourceRig rig = new SourceRig();

  @BothAssignments
  void sealingTheStreamEndsTheJob(Assignment assignment) {
    rig.pravega.createStream("in", 2);
    rig.write("in", 100);
    SourceJob job = rig.start(rig.source(assignment, "in"), 3);
    rig.expectAll(job);
    rig.write("in", 100);
    rig.pravega.seal("in");
    job.awaitFinished();
    rig.expectAll(job);
    assertThat(rig.seen().starts.values()).containsOnly(1);
  }

  @BothAssignments
  void jobWithoutCheckpointsFollowsScalingToTheSeal(Assignment assignment) {
    rig.checkpointEvery(null);
    rig.pravega.createStream("in", 4);
    rig.write("in", 240);
    SourceJob job = rig.start(rig.source(assignment, "in").keyOrder(false), 3);
    for (int segments : new int[] {1, 3}) {
      job.until("all so far is read", () -> rig.seen().seen.size() == rig.written().size());
      rig.pravega.scale("in", segments);
      rig.write("in", 240);
    }
    rig.pravega.seal("in");
    job.awaitFinished();
    assertThat(SourceRig.byKey(rig.seen().seen)).isEqualTo(SourceRig.byKey(rig.written()));
  }

  @Test
  void backlogOfManyEpochsIsReadWithoutACheckpoint() {
    readBacklog(12);
  }

  @Test
  @Tag("slow")
  @Timeout(600)
  void backlogOfAHundredEpochsIsReadWithoutACheckpoint() {
    readBacklog(100);
  }

  private void readBacklog(int epochs) {
    rig.checkpointEvery("5 min");
    rig.pravega.createStream("in", 3);
    for (int epoch = 0; epoch < epochs; epoch++) {
      rig.write("in", SourceRig.KEYS);
      rig.pravega.scale("in", 1 + epoch % 3);
    }
    for (Assignment assignment : List.of(Assignment.READER_GROUP, Assignment.SEGMENTS)) {
      rig.seen().seen.clear();
      SourceJob job = rig.start(rig.source(assignment, "in"), 3);
      job.until("the backlog is read", () -> rig.seen().seen.size() >= rig.written().size());
      assertThat(job.completedCheckpoints()).isZero();
      assertThat(SourceRig.byKey(rig.seen().seen)).isEqualTo(SourceRig.byKey(rig.written()));
      job.cancel();
    }
  }

  @BothAssignments
  void oneSubtaskReads256Segments(Assignment assignment) {
    rig.pravega.createStream("in", 256);
    List<String> rows =
        IntStream.range(0, 20_000).mapToObj(n -> n % 5000 + ":" + n).collect(Collectors.toList());
    rig.pravega.write("in", rows, SourceRig::key);
    rig.expect(rig.start(rig.source(assignment, "in"), 1), rows);
  }

  @BothAssignments
  void emptyAndHugeEventsArriveAtOnce(Assignment assignment) {
    rig.pravega.createStream("in", 1);
    String huge = "x".repeat(8 << 20);
    rig.pravega.write("in", "a", "", huge, "");
    SourceJob job = rig.start(rig.source(assignment, "in"), 1);
    job.until("the last event, which is empty, comes", () -> rig.committed.count() == 4);
    assertThat(rig.committed.rows().equals(List.of("a", "", huge, ""))).isTrue();
    assertThat(job.total("numRecordsIn")).isEqualTo(4);
    assertThat(job.total("numBytesIn")).isEqualTo(1 + huge.length());
    assertThat(job.metric("pendingBytes")).containsExactly(0L);
  }

  @BothAssignments
  void patternFindsStreamsThatAreMadeLater(Assignment assignment) {
    rig.pravega.createStream("other", 1);
    rig.pravega.write("other", "other:0");
    SourceJob job =
        rig.start(
            rig.source(assignment)
                .streamPattern(
                    rig.pravega.scope(), Pattern.compile("in-.*"), Duration.ofMillis(100))
                .startAt(Position.latest()),
            2);
    job.awaitCheckpoint();
    for (String stream : List.of("in-1", "in-2")) {
      rig.pravega.createStream(stream, 2);
      rig.pravega.write(stream, stream + ":0", stream + ":1");
    }
    rig.expect(job, List.of("in-1:0", "in-1:1", "in-2:0", "in-2:1"));
  }

  @Test
  void batchReadBetweenCutsKeepsOrderAndRetriesOnlyTheFailedTask() {
    rig.checkpointEvery(null);
    rig.config.setString("execution.runtime-mode", "batch");
    // So little would be given to one subtask.
    rig.config.setString("execution.batch.adaptive.auto-parallelism.enabled", "false");
    rig.pravega.createStream("in", 2);
    rig.write("in", 240);
    String start = rig.pravega.tailCut("in");
    List<String> expected = new ArrayList<>(rig.write("in", 240));
    rig.pravega.scale("in", 4);
    expected.addAll(rig.write("in", 240));
    String end = rig.pravega.tailCut("in");
    rig.write("in", 240);
    rig.pravega.scale("in", 1);

    rig.seen().failOnce.set(expected.get(300)::equals);
    SourceJob job =
        rig.start(
            rig.source(Assignment.AUTO, "in")
                .startAt(Position.streamCuts(List.of(start)))
                .endAt(Position.streamCuts(List.of(end))),
            2);
    job.awaitFinished();
    rig.expect(job, expected);
    assertThat(rig.seen().starts.values()).containsExactlyInAnyOrder(1, 2);
    assertThat(rig.pravega.readerGroups()).isEmpty();

    job =
        rig.start(
            rig.source(Assignment.AUTO, "in")
                .startAt(Position.streamCuts(List.of(end)))
                .endAt(Position.streamCuts(List.of(start))),
            1);
    assertThat(job.awaitFailure()).contains("The start lies after the end");
  }

  @Test
  void limitEndsAnUnboundedReadAlsoAfterARestore() {
    rig.pravega.createStream("in", 3);
    rig.write("in", 6);
    SourceJob job = rig.start(rig.source(Assignment.AUTO, "in").limit(10), 2);
    rig.expectAll(job);
    rig.seen().failOnce.set(row -> true);
    rig.write("in", 1000);
    job.awaitFinished();
    assertThat(rig.committed.rows()).hasSize(10).doesNotHaveDuplicates();
  }

  @BothAssignments
  void bookmarkLetsAnotherJobCarryOnWhereThisOneStopped(Assignment assignment) {
    rig.pravega.createStream("in", 2);
    rig.write("in", 240);
    SourceJob job = rig.start(rig.source(assignment, "in").commitBookmark("mine", false), 2);
    rig.expectAll(job);
    rig.pravega.scale("in", 1);
    rig.write("in", 20_000);
    job.stopWithSavepoint();

    rig.write("in", 240);
    rig.expectAll(rig.start(rig.source(assignment, "in").startAt(Position.bookmark("mine")), 2));
  }

  @Test
  void boundedJobLeavesItsBookmarkAtItsEnd() {
    rig.pravega.createStream("in", 2);
    rig.write("in", 240);
    rig.pravega.scale("in", 3);
    rig.start(
            rig.source(Assignment.AUTO, "in")
                .endAt(Position.latest())
                .commitBookmark("mine", false),
            2)
        .awaitFinished();

    rig.write("in", 240);
    rig.expectAll(
        rig.start(rig.source(Assignment.AUTO, "in").startAt(Position.bookmark("mine")), 2));
  }

  @Test
  void missingStreamIsNamedWithItsNeighbours() {
    rig.pravega.createStream("readings", 1);
    assertThat(rig.start(rig.source(Assignment.AUTO, "reading"), 1).awaitFailure())
        .contains(
            "'" + rig.name("reading") + "' does not exist",
            "The scope has: readings.",
            "'stream.auto-create'");
  }
}
