package dev.flinkpravega.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.flinkpravega.client.stream.Cut;
import io.pravega.client.ClientConfig;
import io.pravega.client.admin.ReaderGroupManager;
import io.pravega.client.stream.ReaderGroup;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The reader group as Pravega's own client sees it. */
@Tag("extended")
class ReaderGroupTest {
  @RegisterExtension final SourceRig rig = new SourceRig();

  @BeforeEach
  void createStream() {
    rig.pravega.createStream("in", 4);
    rig.write("in", 240);
  }

  private PravegaSourceBuilder<String> source() {
    return rig.source(Assignment.AUTO, "in").readerGroupPrefix("mine");
  }

  @Test
  void groupShowsItsReadersSegmentsAndPositionAndGoesWithTheJob() {
    SourceJob job = rig.start(source(), 2);
    rig.expectAll(job);
    assertThat(job.metric("checkpointMarkerWait")).hasSize(2);
    assertThat(rig.pravega.readerGroups()).singleElement().asString().startsWith("mine-");

    ClientConfig config = ClientConfig.builder().controllerURI(rig.pravega.controllerUri()).build();
    try (ReaderGroupManager manager = ReaderGroupManager.withScope(rig.pravega.scope(), config);
        ReaderGroup group = manager.getReaderGroup(rig.pravega.readerGroups().get(0))) {
      assertThat(group.getReaderSegmentDistribution().getReaderSegmentDistribution())
          .isEqualTo(Map.of("subtask-0", 2, "subtask-1", 2));
      assertThat(Cut.parse(group.getStreamCuts().get(rig.pravega.stream("in")).asText()))
          .isEqualTo(Cut.parse(rig.pravega.tailCut("in")));
    }

    job.cancel();
    await().atMost(Duration.ofSeconds(60)).until(() -> rig.pravega.readerGroups().isEmpty());
  }

  @Test
  void jobCarriesOnWhenASecondOneStartsFromItsSavepoint() {
    SourceJob first = rig.start(source(), 2);
    rig.expectAll(first);
    String group = rig.pravega.readerGroups().get(0);

    SourceJob second = rig.restore(source(), 2, first.savepoint());
    first.until(
        "the first job has a new group",
        () -> {
          List<String> groups = rig.pravega.readerGroups();
          return groups.size() == 2 && !groups.contains(group);
        });
    first.awaitCheckpoint();
    second.awaitCheckpoint();
    assertThat(rig.seen().starts.values()).as("each job started once").containsOnly(2);
    second.cancel();
    rig.write("in", 240);
    rig.expectAll(first);
  }

  @Test
  void groupsDoNotPileUpOverRestarts() {
    restartAndCount(3);
  }

  @Test
  @Tag("slow")
  @Timeout(900)
  void groupsDoNotPileUpOver200Restarts() {
    restartAndCount(200);
  }

  private void restartAndCount(int restarts) {
    SourceJob job = rig.start(source(), 2);
    for (int n = 1; n <= restarts; n++) {
      int failures = n;
      rig.seen().failOnce.set(row -> true);
      rig.write("in", 24);
      job.until("a task fails", () -> rig.seen().failures.get() == failures);
    }
    rig.expectAll(job);
    job.until("one group is left", () -> rig.pravega.readerGroups().size() == 1);
  }
}
