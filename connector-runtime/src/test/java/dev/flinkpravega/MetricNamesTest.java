package dev.flinkpravega;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.local.LocalMiniCluster;
import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.local.Waits;
import dev.flinkpravega.sink.PravegaSink;
import dev.flinkpravega.source.Assignment;
import dev.flinkpravega.source.PravegaSource;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.serialization.SimpleStringSchema;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.base.DeliveryGuarantee;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.testutils.InMemoryReporter;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.util.TestStreamEnvironment;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Dashboards depend on these names. Add new ones; never change or remove one. */
class MetricNamesTest {
  private static final List<String> OF_THE_SOURCE =
      List.of(
          "numRecordsIn",
          "numBytesIn",
          "numRecordsOut",
          "numRecordsInErrors",
          "numDeadLetters",
          "numTruncations",
          "numBytesTruncated",
          "numBytesSkipped",
          "numRowsSkipped",
          "pendingBytes",
          "currentFetchEventTimeLag",
          "currentEmitEventTimeLag",
          "watermarkLag",
          "sourceIdleTime",
          "checkpointMarkerWait");
  private static final List<String> OF_THE_SINK =
      List.of(
          "numRecordsSend",
          "numBytesSend",
          "numRecordsOutErrors",
          "currentSendTime",
          "pravega.writeAheadPendingBytes",
          "pravega.writeAheadSpilledBytes",
          "pravega.commits",
          "pravega.replays",
          "pravega.restoredBehindLastCommit");

  private static final List<String> OF_THE_DIRECT_SINK = List.of("pravega.unconfirmedRecords");

  private static final List<String> OF_A_LOOKUP =
      List.of(
          "pravega.lookupRows",
          "pravega.lookupMemoryBytes",
          "pravega.lookupDiskBytes",
          "pravega.lookupLag",
          "pravega.numDecodeErrors",
          "pravega.numDeadLetters");

  private static final List<String> OF_MAINTENANCE = List.of("numFailingTables");

  private static Stream<Long> lags(InMemoryReporter reporter, JobID job) {
    return reporter.findMetrics(job, "watermarkLag$").values().stream()
        .map(gauge -> (Long) ((Gauge<?>) gauge).getValue());
  }

  @Test
  void theManualListsExactlyTheseNames() throws IOException {
    assertThat(
            Files.readAllLines(Path.of("../docs/metrics.md")).stream()
                .filter(line -> line.startsWith("| `"))
                .flatMap(
                    line -> Stream.of(line.split("\\|")[1].replace("`", "").strip().split(", "))))
        .containsExactlyElementsOf(
            Stream.of(OF_THE_SOURCE, OF_THE_SINK, OF_THE_DIRECT_SINK, OF_A_LOOKUP, OF_MAINTENANCE)
                .flatMap(List::stream)
                .collect(Collectors.toList()));
  }

  @Test
  @Tag("extended")
  void aRunningJobHasThemAll() throws Exception {
    InMemoryReporter reporter = InMemoryReporter.create();
    try (PlainClient client = new PlainClient(LocalPravega.shared());
        MiniCluster flink =
            LocalMiniCluster.start(2, reporter.addToConfiguration(new Configuration()).toMap())) {
      client.createStream("in", 1);
      client.createStream("out", 1);
      client.write("in", "a");
      ConnectionSettings server = ConnectionSettings.of(client.controllerUri().toString());
      StreamExecutionEnvironment env = new TestStreamEnvironment(flink, 2).enableCheckpointing(100);
      env.fromSource(
              PravegaSource.<String>builder()
                  .connection(server)
                  .streams(List.of(StreamName.of(client.scope(), "in")))
                  .deserializer(new SimpleStringSchema())
                  .assignment(Assignment.READER_GROUP)
                  .build(),
              WatermarkStrategy.<String>forMonotonousTimestamps()
                  .withTimestampAssigner((row, none) -> System.currentTimeMillis()),
              "in")
          .sinkTo(
              PravegaSink.<String>builder().connection(server).stream(
                      StreamName.of(client.scope(), "out"))
                  .serializer(new SimpleStringSchema())
                  .deliveryGuarantee(DeliveryGuarantee.EXACTLY_ONCE)
                  .build());
      JobID job = env.executeAsync().getJobID();
      Waits.until(
          "both subtasks have a watermark",
          () -> lags(reporter, job).filter(lag -> lag > 0).count() == 2);

      // One subtask has no segment, and has been idle since before this row's time.
      client.write("in", "b");
      Waits.until("the row is copied", () -> client.readAll("out").size() == 2);
      assertThat(lags(reporter, job)).hasSize(2).allMatch(lag -> lag >= 0);

      assertThat(OF_THE_SOURCE)
          .allMatch(name -> reporter.findMetric(job, "Source: in\\.0\\." + name + "$").isPresent());
      assertThat(OF_THE_SINK)
          .allMatch(
              name ->
                  reporter.findMetric(job, "(Writer|Committer)\\.0\\." + name + "$").isPresent());
    }
  }
}
