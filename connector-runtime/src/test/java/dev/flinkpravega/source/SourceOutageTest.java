package dev.flinkpravega.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.readers.ReaderRecords;
import dev.flinkpravega.local.LocalPravega;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The source behind a network that fails. */
@Tag("extended")
class SourceOutageTest {
  private static LocalPravega server;

  @RegisterExtension final SourceRig rig = new SourceRig(server);

  @BeforeAll
  static void startServer() {
    server = LocalPravega.builder().behindProxy().start();
  }

  @AfterAll
  static void stopServer() {
    server.close();
  }

  @AfterEach
  void heal() {
    server.proxy().heal();
  }

  private PravegaSourceBuilder<String> source(Assignment assignment, Duration timeout) {
    return rig.source(assignment, "in").connection(rig.connection().withTimeout(timeout));
  }

  @BothAssignments
  void checkpointsAndRowsResumeAfterAPauseOfTenCheckpointTimeouts(Assignment assignment) {
    rig.pravega.createStream("in", 2);
    rig.write("in", 240);
    rig.config.setString("execution.checkpointing.timeout", "400 ms");
    rig.config.setString("execution.checkpointing.tolerable-failed-checkpoints", "1000");
    SourceJob job = rig.start(source(assignment, Duration.ofSeconds(30)), 2);
    rig.expectAll(job);
    try (PravegaConnection own = PravegaConnection.open(rig.connection());
        ReaderRecords readers = new ReaderRecords(own)) {
      job.until(
          "the job has opened all its sockets", () -> !readers.list(rig.pravega.scope()).isEmpty());
      int sockets = server.proxy().openConnections();

      server.pause();
      try {
        await("the fault's length")
            .during(Duration.ofSeconds(4))
            .atMost(Duration.ofSeconds(60))
            .until(() -> !job.status().isGloballyTerminalState());
      } finally {
        server.resume();
      }
      rig.write("in", 240);

      rig.expectAll(job);
      job.until(
          "the sockets are back at their number",
          () -> server.proxy().openConnections() <= sockets);
    }
    job.cancel();
    await("all sockets close")
        .atMost(Duration.ofSeconds(30))
        .until(() -> server.proxy().openConnections() == 0);
  }

  @Test
  void outageLongerThanTheTimeoutRestartsTheJobAndLeavesOneGroup() {
    rig.pravega.createStream("in", 2);
    rig.write("in", 240);
    SourceJob job = rig.start(source(Assignment.READER_GROUP, Duration.ofSeconds(4)), 2);
    rig.expectAll(job);

    server.proxy().cut();
    rig.write("in", 240);
    job.until("the job restarts", () -> rig.seen().starts.get(0) > 1);
    server.proxy().heal();
    rig.expectAll(job);
    job.until("one group is left", () -> rig.pravega.readerGroups().size() == 1);
  }

  @Test
  void replyThatStallsInTheMiddleOfAnEventGivesTheFullCount() {
    stallInAnEvent(Duration.ofSeconds(4), Duration.ofSeconds(8));
  }

  @Test
  @Tag("slow")
  void replyThatStallsFor40SecondsGivesTheFullCount() {
    stallInAnEvent(Duration.ofSeconds(30), Duration.ofSeconds(40));
  }

  private void stallInAnEvent(Duration timeout, Duration stall) {
    rig.config.setString("restart-strategy.type", "none");
    rig.pravega.createStream("in", 1);
    List<String> rows = new ArrayList<>(rig.write("in", 1));
    SourceJob job = rig.start(source(Assignment.SEGMENTS, timeout), 1);
    rig.expectAll(job);

    server.proxy().stallRepliesAfter(50_000);
    List<String> large =
        IntStream.range(0, 10)
            .mapToObj(n -> "large:" + n + "x".repeat(200_000))
            .collect(Collectors.toList());
    rig.pravega.write("in", large, SourceRig::key);
    rows.addAll(large);
    job.until("a reply stalls", () -> server.proxy().disturbances() > 0);
    await("the fault's length")
        .during(stall)
        .atMost(stall.plusSeconds(60))
        .until(() -> rig.committed.count() == 1);
    server.proxy().heal();
    rig.expect(job, rows);
  }

  @BothAssignments
  void cancelDoesNotWaitForAServerThatIsDown(Assignment assignment) {
    Set<Thread> others = Thread.getAllStackTraces().keySet();
    rig.pravega.createStream("in", 2);
    rig.write("in", 240);
    // Any wait for the server would outlast the test.
    SourceJob job = rig.start(source(assignment, Duration.ofHours(1)), 2);
    rig.expectAll(job);
    server.proxy().stall();
    job.until("a call stalls", () -> server.proxy().disturbances() > 0);
    job.cancel();
    await("the connector's threads end")
        .atMost(Duration.ofSeconds(60))
        .until(
            () ->
                Thread.getAllStackTraces().keySet().stream()
                    .filter(t -> !others.contains(t))
                    .noneMatch(t -> t.getName().matches("pravega-(call|group)-.*")));
  }

  @Test
  void silentAddressFailsTheJobAndIsNamed() {
    server.proxy().cut();
    assertThat(rig.start(source(Assignment.AUTO, Duration.ofSeconds(1)), 1).awaitFailure())
        .contains(
            "no answer from Pravega at " + rig.pravega.controllerUri(), "'connection.timeout'");
  }
}
