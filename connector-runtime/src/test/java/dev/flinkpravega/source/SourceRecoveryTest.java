package dev.flinkpravega.source;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.TreeMap;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("extended")
class SourceRecoveryTest {
  @RegisterExtension final SourceRig rig = new SourceRig();

  private static Assignment other(Assignment assignment) {
    return assignment == Assignment.SEGMENTS ? Assignment.READER_GROUP : Assignment.SEGMENTS;
  }

  private void failAtNextRows(SourceJob job, String stream) {
    int before = rig.seen().failures.get();
    rig.seen().failOnce.set(row -> true);
    rig.write(stream, 2000);
    job.until("a task fails", () -> rig.seen().failures.get() > before);
  }

  @BothAssignments
  void rowsComeOnceAndInOrderThroughFailuresScalingAndRescaling(Assignment assignment) {
    rig.pravega.createStream("in", 1);
    rig.write("in", 2000);
    SourceJob job = rig.start(rig.source(assignment, "in"), 3);
    job.awaitCheckpoint();
    rig.pravega.scale("in", 4);
    failAtNextRows(job, "in");
    job.until(
        "the segments are spread",
        () -> {
          rig.write("in", 200);
          return new HashSet<>(rig.seen().lastSubtaskOfKey.values()).size() == 3;
        });
    failAtNextRows(job, "in");
    job.awaitCheckpoint();
    rig.pravega.scale("in", 2);
    rig.write("in", 2000);

    job = rig.restore(rig.source(other(assignment), "in"), 2, job.stopWithSavepoint());
    failAtNextRows(job, "in");
    rig.expectAll(job);
  }

  @BothAssignments
  void failureBeforeTheFirstCheckpointGoesBackToTheSameLatest(Assignment assignment) {
    rig.pravega.createStream("in", 2);
    rig.write("in", 48);
    rig.checkpointEvery("10 min");
    rig.seen().failOnce.set(row -> row.equals("k3:3"));
    SourceJob job = rig.start(rig.source(assignment, "in").startAt(Position.latest()), 2);
    job.savepoint(); // It can complete only once the start is chosen, and no restart uses it.
    List<String> rows = rig.write("in", 240);

    job.until(
        "all rows are read after the failure",
        () ->
            rig.seen().failures.get() == 1
                && rig.seen().starts.values().stream().anyMatch(n -> n > 1)
                && rig.seen().seen.containsAll(rows));
    job.stopWithSavepoint();
    assertThat(rig.seen().seen).isSubsetOf(rows);
  }

  @BothAssignments
  void checkpointsFromTheFirstInstantDoNotStall(Assignment assignment) {
    rig.pravega.createStream("in", 3);
    rig.write("in", 3000);
    rig.checkpointEvery("10 ms");
    rig.config.setString("execution.checkpointing.min-pause", "0 ms");
    rig.config.setString("execution.checkpointing.max-concurrent-checkpoints", "3");
    SourceJob job = rig.start(rig.source(assignment, "in"), 4);
    job.awaitCheckpoint();
    rig.write("in", 3000);
    rig.expectAll(job);
    assertThat(rig.seen().starts.values()).containsOnly(1);
  }

  @BothAssignments
  void checkpointsThatTimeOutLoseNothingAndBlockNothing(Assignment assignment) {
    rig.pravega.createStream("in", 2);
    rig.config.setString("execution.checkpointing.timeout", "500 ms");
    rig.config.setString("execution.checkpointing.tolerable-failed-checkpoints", "1000");
    SourceJob job = rig.start(rig.source(assignment, "in"), 2);
    job.awaitCheckpoint();
    long failed = job.failedCheckpoints();
    rig.seen().slowSnapshots.set(3);
    job.until(
        "checkpoints time out",
        () -> {
          rig.write("in", 100);
          return job.failedCheckpoints() >= failed + 3;
        });
    failAtNextRows(job, "in");
    rig.expectAll(job);
  }

  @BothAssignments
  void restoreInTheMiddleOfAMergeCarriesOn(Assignment assignment) throws InterruptedException {
    rig.pravega.createStream("in", 2);
    rig.write("in", 24);
    List<String> ofSecond = new TreeMap<>(rig.pravega.readBySegment("in")).lastEntry().getValue();
    String slowKey = SourceRig.key(ofSecond.get(0));
    SourceJob job = rig.start(rig.source(assignment, "in"), 2);
    rig.expectAll(job);

    // One predecessor gets a long, slow backlog, so the other finishes first.
    List<String> backlog =
        IntStream.range(0, 20_000)
            .mapToObj(n -> slowKey + ":backlog" + n)
            .collect(Collectors.toList());
    rig.seen().onRow = row -> LockSupport.parkNanos(5_000_000);
    List<String> expected = new ArrayList<>(rig.written());
    rig.pravega.write("in", backlog, SourceRig::key);
    expected.addAll(backlog);
    rig.pravega.scale("in", 1);
    expected.addAll(rig.write("in", 240));
    job.awaitCheckpoint();
    String savepoint = job.stopWithSavepoint();
    assertThat(rig.committed.count()).isLessThan(backlog.size());

    rig.seen().onRow = row -> {};
    rig.expect(rig.restore(rig.source(assignment, "in"), 3, savepoint), expected);
  }

  @BothAssignments
  void withUnalignedCheckpointsKeysStayWithTheirSubtask(Assignment assignment) {
    rig.pravega.createStream("in", 1);
    rig.write("in", 240);
    rig.pravega.scale("in", 4);
    rig.config.setString("execution.checkpointing.unaligned.enabled", "true");
    SourceJob job = rig.start(rig.source(assignment, "in"), 2);
    rig.expectAll(job);
    job.awaitCheckpoint();
    failAtNextRows(job, "in");
    rig.expectAll(job);
    assertThat(rig.seen().lastSubtaskOfKey.values()).containsOnly(0);
  }

  @Test
  void segmentsRecoverByRegion() {
    rig.pravega.createStream("in", 2);
    SourceJob job = rig.start(rig.source(Assignment.SEGMENTS, "in"), 2);
    job.awaitCheckpoint();
    failAtNextRows(job, "in");
    rig.expectAll(job);
    assertThat(rig.seen().starts.values()).containsExactlyInAnyOrder(1, 2);
  }

  @Test
  void aReaderGroupRestartsWhole() {
    rig.pravega.createStream("in", 2);
    SourceJob job = rig.start(rig.source(Assignment.READER_GROUP, "in"), 2);
    job.awaitCheckpoint();
    failAtNextRows(job, "in");
    rig.expectAll(job);
    assertThat(rig.seen().starts.values()).hasSize(2).allMatch(starts -> starts > 1);
  }

  @BothAssignments
  void quietSegmentKeepsItsPlaceAfterAStartAtLatest(Assignment assignment) {
    rig.pravega.createStream("in", 4);
    rig.write("in", 240);
    SourceJob job = rig.start(rig.source(assignment, "in").startAt(Position.latest()), 2);
    job.awaitCheckpoint();
    List<String> expected = new ArrayList<>(rig.write("in", 1));
    rig.expect(job, expected);
    String savepoint = job.stopWithSavepoint();

    expected.addAll(rig.write("in", 240));
    rig.expect(
        rig.restore(rig.source(assignment, "in").startAt(Position.latest()), 2, savepoint),
        expected);
  }

  @BothAssignments
  void editedStreamListDropsResumesAndStarts(Assignment assignment) {
    List.of("a", "b", "c").forEach(stream -> rig.pravega.createStream(stream, 2));
    rig.pravega.write("a", "a:0");
    rig.pravega.write("b", "b:0");
    rig.pravega.write("c", "c:0");
    SourceJob job = rig.start(rig.source(assignment, "a", "b"), 2);
    rig.expect(job, List.of("a:0", "b:0"));
    String savepoint = job.stopWithSavepoint();

    List.of("a", "b", "c").forEach(stream -> rig.pravega.write(stream, stream + ":1"));
    job = rig.restore(rig.source(assignment, "b", "c").startAt(Position.latest()), 2, savepoint);
    rig.expect(job, List.of("a:0", "b:0", "b:1", "c:0", "c:1"));
  }

  @BothAssignments
  void streamThatWasMadeAgainIsRefused(Assignment assignment) {
    rig.pravega.createStream("in", 1);
    rig.write("in", 10);
    SourceJob job = rig.start(rig.source(assignment, "in"), 1);
    rig.expectAll(job);
    String savepoint = job.stopWithSavepoint();
    List<String> before = rig.written();

    rig.pravega.delete("in");
    rig.pravega.createStream("in", 1);
    rig.write("in", 100);
    job = rig.restore(rig.source(assignment, "in").onTruncation(OnTruncation.SKIP), 1, savepoint);
    assertThat(job.awaitFailure()).contains("'" + rig.name("in") + "' was deleted after");
    assertThat(rig.seen().seen).containsExactlyElementsOf(before);
  }

  @BothAssignments
  void positionBeforeTheTruncationPointFailsUnlessSkipped(Assignment assignment) {
    rig.pravega.createStream("in", 1);
    List<String> expected = new ArrayList<>(rig.write("in", 10));
    SourceJob job = rig.start(rig.source(assignment, "in"), 1);
    rig.expectAll(job);
    String savepoint = job.stopWithSavepoint();
    // The first segment goes whole, and its successor in part.
    rig.write("in", 10);
    rig.pravega.scale("in", 1);
    rig.write("in", 10);
    rig.pravega.truncate("in", rig.pravega.tailCut("in"));
    expected.addAll(rig.write("in", 10));

    assertThat(rig.restore(rig.source(assignment, "in"), 1, savepoint).awaitFailure())
        .contains("stream '" + rig.name("in") + "'", "'scan.on-truncation' = 'skip'");
    job = rig.restore(rig.source(assignment, "in").onTruncation(OnTruncation.SKIP), 1, savepoint);
    rig.expect(job, expected);
    assertThat(job.total("numTruncations")).isEqualTo(2);
    assertThat(job.total("numBytesTruncated")).isPositive();
  }

  @Test
  void boundedJobThatIsRestoredMidwayFinishesAtItsFirstEnd() {
    rig.pravega.createStream("in", 1);
    rig.write("in", 5000);
    rig.pravega.scale("in", 3);
    rig.write("in", 5000);
    List<String> expected = rig.written();
    rig.seen().onRow = row -> LockSupport.parkNanos(5_000_000);
    SourceJob job = rig.start(rig.source(Assignment.AUTO, "in").endAt(Position.latest()), 2);
    job.until("some rows are committed", () -> rig.committed.count() > 0);
    String savepoint = job.stopWithSavepoint();
    assertThat(rig.committed.count()).isLessThan(expected.size());

    rig.write("in", 100);
    rig.seen().onRow = row -> {};
    job = rig.restore(rig.source(Assignment.AUTO, "in").endAt(Position.latest()), 3, savepoint);
    job.awaitFinished();
    rig.expect(job, expected);
    assertThat(rig.restore(rig.source(Assignment.AUTO, "in"), 1, savepoint).awaitFailure())
        .contains("'scan.bounded.mode'");
  }

  @BothAssignments
  void finalCheckpointThatExpiresIsTakenAgainWithoutARestart(Assignment assignment) {
    rig.config.setString("restart-strategy.type", "none");
    rig.config.setString("execution.checkpointing.timeout", "400 ms");
    rig.config.setString("execution.checkpointing.tolerable-failed-checkpoints", "1000");
    rig.pravega.createStream("in", 2);
    rig.write("in", 240);
    rig.pravega.seal("in");
    rig.seen().slowSnapshots.set(4);

    SourceJob job = rig.start(rig.source(assignment, "in"), 2);

    job.awaitFinished();
    assertThat(rig.seen().slowSnapshots).hasValue(0);
    rig.expectAll(job);
  }
}
