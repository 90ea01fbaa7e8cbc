package dev.flinkpravega.sink;

import static dev.flinkpravega.local.Waits.until;
import static dev.flinkpravega.sink.SinkJobs.STREAM;
import static dev.flinkpravega.sink.SinkJobs.start;
import static dev.flinkpravega.sink.SinkJobs.withRareCheckpoints;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamCreation;
import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.PlainClient;
import io.pravega.client.SynchronizerClientFactory;
import io.pravega.client.state.RevisionedStreamClient;
import io.pravega.client.state.SynchronizerConfig;
import io.pravega.client.watermark.WatermarkSerializer;
import io.pravega.shared.watermarks.Watermark;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.test.junit5.InjectMiniCluster;
import org.apache.flink.test.junit5.MiniClusterExtension;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Needs a server of its own for quick watermarks, so that one also has TLS and passwords on. */
@Tag("extended")
class SinkTimeTest {
  @RegisterExtension
  static final MiniClusterExtension FLINK = SinkJobs.cluster(new Configuration());

  private static LocalPravega pravega;

  private final PlainClient client = new PlainClient(pravega);
  private final Feed feed = new Feed();

  @BeforeAll
  static void startServer() {
    pravega =
        LocalPravega.builder()
            .secured()
            .property("controller.watermarking.frequency.seconds", "1")
            .start();
  }

  @AfterAll
  static void stopServer() {
    pravega.close();
  }

  @AfterEach
  void closeClient() {
    client.close();
  }

  @ParameterizedTest
  @EnumSource(names = {"EXACTLY_ONCE", "AT_LEAST_ONCE"})
  void pravegasWatermarksFollowFlinksAndLieAfterTheirRows(
      Semantic semantic, @InjectMiniCluster MiniCluster flink) throws Exception {
    PravegaSinkBuilder<String> sink =
        sink(semantic, pravega.security().adminToken())
            .autoCreate(StreamCreation.withSegments(2))
            .writeAheadBufferSize(MemorySize.ZERO)
            .propagateWatermarks(true);
    feed.release(1000);
    JobClient job = start(withRareCheckpoints(2, null), feed, sink);
    until(
        "the stream is made",
        () ->
            client
                .controller()
                .getCurrentSegments(client.scope(), STREAM)
                .handle((found, e) -> e == null)
                .get());
    until("there is a watermark", () -> !marks().isEmpty());
    if (semantic == Semantic.EXACTLY_ONCE) {
      assertThat(marks()).as("before any commit").allMatch(mark -> mark.getUpperTimeBound() < 0);
      until("the rows have left the source", () -> feed.position() == 1000);
      until(
          "a checkpoint completes",
          () -> flink.triggerCheckpoint(job.getJobID()).handle((path, e) -> e == null).get());
    }
    until("the watermark reaches Flink's", () -> latestTime() == 999);
    feed.release(1050);
    feed.end();
    job.getJobExecutionResult().get();
    until("it reaches the last row, and not the end of time", () -> latestTime() == 1049);

    Rows.assertExactlyOnce(client.readAll(STREAM), 1050);
    Map<Long, List<String>> segments = client.readBySegment(STREAM);
    for (Watermark mark : marks()) {
      mark.getStreamCut()
          .forEach(
              (segment, cut) -> {
                long offset = 0;
                for (String row : segments.getOrDefault(segment.getSegmentId(), List.of())) {
                  if (offset >= cut) {
                    assertThat(Rows.numberOf(row))
                        .as("a row after %s", mark)
                        .isGreaterThan(mark.getLowerTimeBound());
                  }
                  offset += 8 + row.length();
                }
              });
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"EXACTLY_ONCE", "AT_LEAST_ONCE"})
  void userWhoMayOnlyReadFailsTheJobForGood(Semantic semantic) {
    client.createStream(STREAM, 1);
    feed.release(1);
    assertThatThrownBy(
            () ->
                start(
                        withRareCheckpoints(1, null),
                        feed,
                        sink(semantic, pravega.security().readerToken()))
                    .getJobExecutionResult()
                    .get())
        .hasStackTraceContaining("permission denied")
        .hasStackTraceContaining(
            semantic == Semantic.EXACTLY_ONCE ? "set 'sink.semantic'" : "write to stream");
  }

  private PravegaSinkBuilder<String> sink(Semantic semantic, String token) {
    return SinkJobs.sink(client, semantic)
        .connection(
            ConnectionSettings.of(client.controllerUri().toString())
                .withTrustStore(pravega.security().certificate().toString())
                .withCredentials("Basic", token));
  }

  private long latestTime() {
    return marks().stream().mapToLong(Watermark::getLowerTimeBound).max().orElse(Long.MIN_VALUE);
  }

  private List<Watermark> marks() {
    List<Watermark> marks = new ArrayList<>();
    try (RevisionedStreamClient<Watermark> stream =
        ((SynchronizerClientFactory) client.clientFactory())
            .createRevisionedStreamClient(
                "_MARK" + STREAM,
                new WatermarkSerializer(),
                SynchronizerConfig.builder().build())) {
      stream
          .readFrom(stream.fetchOldestRevision())
          .forEachRemaining(mark -> marks.add(mark.getValue()));
    }
    return marks;
  }
}
