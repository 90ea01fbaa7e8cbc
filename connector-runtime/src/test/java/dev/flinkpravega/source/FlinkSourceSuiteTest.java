package dev.flinkpravega.source;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.local.LocalMiniCluster;
import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.PlainClient;
import java.net.URL;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.api.common.serialization.SimpleStringSchema;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.configuration.MetricOptions;
import org.apache.flink.connector.testframe.environment.MiniClusterTestEnvironment;
import org.apache.flink.connector.testframe.external.ExternalContextFactory;
import org.apache.flink.connector.testframe.external.ExternalSystemSplitDataWriter;
import org.apache.flink.connector.testframe.external.source.DataStreamSourceExternalContext;
import org.apache.flink.connector.testframe.external.source.TestingSourceSettings;
import org.apache.flink.connector.testframe.junit.annotations.TestContext;
import org.apache.flink.connector.testframe.junit.annotations.TestEnv;
import org.apache.flink.connector.testframe.junit.annotations.TestSemantics;
import org.apache.flink.connector.testframe.testsuites.SourceTestSuiteBase;
import org.apache.flink.core.execution.CheckpointingMode;
import org.apache.flink.runtime.minicluster.RpcServiceSharing;
import org.apache.flink.runtime.testutils.MiniClusterResourceConfiguration;
import org.junit.jupiter.api.Tag;

/** Flink's own suite for sources. A split of the suite is a stream with one segment. */
@Tag("extended")
class FlinkSourceSuiteTest extends SourceTestSuiteBase<String> {
  @TestEnv
  final MiniClusterTestEnvironment flink =
      new MiniClusterTestEnvironment(
          new MiniClusterResourceConfiguration.Builder()
              .setConfiguration(
                  LocalMiniCluster.configuration(Map.of())
                      .set(MetricOptions.METRIC_FETCHER_UPDATE_INTERVAL, Duration.ofSeconds(1)))
              .setNumberTaskManagers(1)
              .setNumberSlotsPerTaskManager(6)
              .setRpcServiceSharing(RpcServiceSharing.DEDICATED)
              .withHaLeadershipControl()
              .build());

  @TestSemantics final CheckpointingMode[] semantics = {CheckpointingMode.EXACTLY_ONCE};

  @TestContext
  final ExternalContextFactory<Streams> readerGroup = test -> new Streams(Assignment.READER_GROUP);

  @TestContext
  final ExternalContextFactory<Streams> segments = test -> new Streams(Assignment.SEGMENTS);

  private static final class Streams implements DataStreamSourceExternalContext<String> {
    private final PlainClient pravega = new PlainClient(LocalPravega.shared());
    private final Assignment assignment;
    private int count;

    Streams(Assignment assignment) {
      this.assignment = assignment;
    }

    @Override
    public Source<String, ?, ?> createSource(TestingSourceSettings settings) {
      PravegaSourceBuilder<String> builder =
          PravegaSource.<String>builder()
              .connection(ConnectionSettings.of(pravega.controllerUri().toString()))
              .streamPattern(pravega.scope(), Pattern.compile("split-.*"), Duration.ZERO)
              .deserializer(new SimpleStringSchema());
      // A reader group does not serve bounded reads, so those cases use segments both times.
      return settings.getBoundedness() == Boundedness.BOUNDED
          ? builder.endAt(Position.latest()).build()
          : builder.assignment(assignment).build();
    }

    @Override
    public ExternalSystemSplitDataWriter<String> createSourceSplitDataWriter(
        TestingSourceSettings settings) {
      String stream = "split-" + count++;
      pravega.createStream(stream, 1);
      return new ExternalSystemSplitDataWriter<>() {
        @Override
        public void writeRecords(List<String> records) {
          pravega.write(stream, records, record -> "key");
        }

        @Override
        public void close() {}
      };
    }

    @Override
    public List<String> generateTestData(TestingSourceSettings settings, int split, long seed) {
      return IntStream.range(0, 200)
          .mapToObj(n -> split + "-" + seed + "-" + n)
          .collect(Collectors.toList());
    }

    @Override
    public TypeInformation<String> getProducedType() {
      return Types.STRING;
    }

    @Override
    public List<URL> getConnectorJarPaths() {
      return List.of();
    }

    @Override
    public void close() {
      pravega.close();
    }

    @Override
    public String toString() {
      return assignment.name();
    }
  }
}
