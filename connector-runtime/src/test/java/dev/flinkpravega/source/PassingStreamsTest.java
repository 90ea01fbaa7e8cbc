package dev.flinkpravega.source;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.CutGeometry;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A pattern's streams come and go, and their names are used again. */
@Tag("extended")
class PassingStreamsTest {
  @RegisterExtension final SourceRig rig = new SourceRig();

  private PravegaSourceBuilder<String> days(Assignment assignment, Duration looks) {
    return rig.source(assignment)
        .streamPattern(rig.pravega.scope(), Pattern.compile("day-.*"), looks);
  }

  private void readToItsSeal(SourceJob job) {
    rig.write("day-1", 100);
    rig.pravega.seal("day-1");
    rig.expectAll(job);
    job.awaitCheckpoint();
  }

  @BothAssignments
  void streamThatWasReadAndDeletedDoesNotHoldUpARestore(Assignment assignment) {
    rig.pravega.createStream("day-1", 2);
    SourceJob first = rig.start(days(assignment, Duration.ofHours(1)), 2);
    readToItsSeal(first);
    rig.pravega.delete("day-1");
    String savepoint = first.stopWithSavepoint();

    SourceJob second = rig.restore(days(assignment, Duration.ofMillis(100)), 2, savepoint);
    second.awaitCheckpoint();
    rig.pravega.createStream("day-1", 3);
    rig.write("day-1", 100);
    rig.expectAll(second);
  }

  @BothAssignments
  void nameThatIsUsedAgainWhileTheJobRunsIsANewStream(Assignment assignment) {
    rig.config.setString("restart-strategy.type", "none");
    rig.pravega.createStream("day-1", 2);
    SourceJob job =
        rig.start(days(assignment, Duration.ofMillis(200)).commitBookmark("seen", false), 2);
    readToItsSeal(job);
    rig.pravega.delete("day-1");
    rig.pravega.createStream("day-1", 1);
    rig.write("day-1", 100);
    rig.expectAll(job);
  }

  @BothAssignments
  void streamThatWasDeletedWithUnreadRowsFailsTheRestore(Assignment assignment) {
    rig.pravega.createStream("day-1", 1);
    rig.write("day-1", 100);
    SourceJob first = rig.start(days(assignment, Duration.ofMillis(100)), 1);
    rig.expectAll(first);
    String savepoint = first.stopWithSavepoint();
    rig.write("day-1", 100);
    rig.pravega.delete("day-1");

    assertThat(rig.restore(days(assignment, Duration.ofMillis(100)), 1, savepoint).awaitFailure())
        .contains("UnrecoverableException", "day-1");
  }

  @BothAssignments
  void holdOnRetentionFollowsASealedStreamWhoseSegmentsEndOneByOne(Assignment assignment) {
    rig.config.setString("restart-strategy.type", "none");
    rig.pravega.createStream("in", 3);
    rig.pravega.write("in", 1500, n -> "k", n -> "k:" + n);
    rig.pravega.seal("in");
    rig.seen().onRow = row -> LockSupport.parkNanos(1_000_000);

    rig.start(rig.source(assignment, "in").commitBookmark("held", true), 1).awaitFinished();

    assertThat(rig.committed.count()).isEqualTo(1500);
  }

  @Test
  void holdOnRetentionNamesTheLastSegmentsThatAReaderHasFinished() {
    rig.pravega.createStream("in", 3);
    rig.write("in", 100);
    Map<Long, Long> expected = new HashMap<>(Cut.parse(rig.pravega.tailCut("in")).offsets());
    expected.put(1L, 0L);
    rig.pravega.seal("in");

    try (PravegaConnection connection = PravegaConnection.open(rig.connection())) {
      assertThat(
              new CutGeometry(connection)
                  .validAtOrBefore(new Cut(rig.name("in"), Map.of(1L, 0L)))
                  .offsets())
          .isEqualTo(expected);
    }
  }
}
