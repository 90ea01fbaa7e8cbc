package dev.flinkpravega.sink;

import static dev.flinkpravega.local.Waits.until;
import static dev.flinkpravega.sink.SinkJobs.STREAM;
import static dev.flinkpravega.sink.SinkJobs.cancel;
import static dev.flinkpravega.sink.SinkJobs.environment;
import static dev.flinkpravega.sink.SinkJobs.filesIn;
import static dev.flinkpravega.sink.SinkJobs.savepoint;
import static dev.flinkpravega.sink.SinkJobs.sink;
import static dev.flinkpravega.sink.SinkJobs.start;
import static dev.flinkpravega.sink.SinkJobs.withRareCheckpoints;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.PlainClient;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.test.junit5.MiniClusterExtension;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class SinkRecoveryTest {
  @RegisterExtension
  static final MiniClusterExtension FLINK = SinkJobs.cluster(new Configuration());

  private final PlainClient client = new PlainClient(LocalPravega.shared());
  private final Feed feed = new Feed();

  @AfterEach
  void closeClient() {
    client.close();
  }

  @ParameterizedTest
  @EnumSource(names = {"EXACTLY_ONCE", "AT_LEAST_ONCE"})
  void keysKeepTheirOrderThroughFailuresScalingAndRescaling(
      Semantic semantic, @TempDir Path directory) throws Exception {
    client.createStream(STREAM, 1);
    PravegaSinkBuilder<String> sink =
        sink(client, semantic)
            .writeAheadBufferSize(MemorySize.parse("32 kb"))
            .spillDirectory(directory.resolve("spills").toString());
    JobClient job = start(environment(2, null).enableCheckpointing(100), feed, sink);
    int rows = 0;
    for (int segments : new int[] {4, 2, 3}) {
      rows += 20_000;
      feed.release(rows);
      client.scale(STREAM, segments);
      int checkpoints = feed.completedCheckpoints();
      until("a checkpoint completes", () -> feed.completedCheckpoints() > checkpoints);
      rows += 20_000;
      feed.release(rows);
      long midway = rows - 10_000;
      until("rows are under way", () -> feed.position() > midway);
      int starts = feed.starts();
      feed.failOnce();
      until("the job restarts", () -> feed.starts() > starts);
    }
    int checkpoints = feed.completedCheckpoints();
    until("a checkpoint completes", () -> feed.completedCheckpoints() > checkpoints);
    feed.release(rows + 20_000);
    String savepoint =
        job.stopWithSavepoint(false, directory.toUri().toString(), SavepointFormatType.CANONICAL)
            .get();

    feed.release(rows + 40_000);
    feed.end();
    start(environment(3, savepoint).enableCheckpointing(100), feed, sink)
        .getJobExecutionResult()
        .get();

    if (semantic == Semantic.EXACTLY_ONCE) {
      Rows.assertExactlyOnce(client.readAll(STREAM), rows + 40_000);
    } else {
      Rows.assertAtLeastOnce(client.readAll(STREAM), rows + 40_000);
    }
  }

  @ParameterizedTest
  @CsvSource({"EXACTLY_ONCE,AT_LEAST_ONCE", "AT_LEAST_ONCE,EXACTLY_ONCE"})
  void savepointRestoresUnderAnotherSemantic(
      Semantic before, Semantic after, @TempDir Path directory) throws Exception {
    client.createStream(STREAM, 2);
    String savepoint = savepointAfter500Rows(sink(client, before), directory);
    assertThat(client.readAll(STREAM)).hasSize(before == Semantic.EXACTLY_ONCE ? 0 : 500);

    finishAt1000Rows(environment(2, savepoint), sink(client, after));

    Rows.assertExactlyOnce(client.readAll(STREAM), 1000);
  }

  @Test
  void pendingRowsReachTheStreamTheyWereWrittenFor(@TempDir Path directory) throws Exception {
    client.createStream(STREAM, 2);
    client.createStream("other", 2);
    String savepoint =
        savepointAfter500Rows(
            sink(client, Semantic.EXACTLY_ONCE)
                .writeAheadBufferSize(MemorySize.ZERO)
                .spillDirectory(directory.resolve("spills").toString()),
            directory);
    assertThat(filesIn(directory.resolve("spills"))).hasSize(2);

    finishAt1000Rows(
        environment(1, savepoint),
        sink(client, Semantic.EXACTLY_ONCE).stream(StreamName.of(client.scope(), "other")));

    Rows.assertExactlyOnce(client.readAll(STREAM), 500);
    List<String> later =
        LongStream.range(500, 1000).mapToObj(Rows::row).collect(Collectors.toList());
    assertThat(client.readAll("other")).containsExactlyInAnyOrderElementsOf(later);
    assertThat(filesIn(directory.resolve("spills"))).isEmpty();
  }

  @Test
  void restoringOneSavepointTwiceCommitsItsRowsOnce(@TempDir Path directory) throws Exception {
    client.createStream(STREAM, 2);
    PravegaSinkBuilder<String> sink = sink(client, Semantic.EXACTLY_ONCE);
    String savepoint = savepointAfter500Rows(sink, directory);
    feed.end();

    start(environment(2, savepoint).enableCheckpointing(100), feed, sink)
        .getJobExecutionResult()
        .get();
    start(environment(1, savepoint).enableCheckpointing(100), feed, sink)
        .getJobExecutionResult()
        .get();

    Rows.assertExactlyOnce(client.readAll(STREAM), 500);
  }

  private String savepointAfter500Rows(PravegaSinkBuilder<String> sink, Path directory)
      throws Exception {
    feed.release(500);
    JobClient job = start(withRareCheckpoints(2, null), feed, sink);
    until("the rows have left the source", () -> feed.position() == 500);
    String savepoint = savepoint(job, directory);
    cancel(job);
    return savepoint;
  }

  private void finishAt1000Rows(StreamExecutionEnvironment env, PravegaSinkBuilder<String> sink)
      throws Exception {
    feed.release(1000);
    feed.end();
    start(env.enableCheckpointing(100), feed, sink).getJobExecutionResult().get();
  }
}
