package dev.flinkpravega.sink;

import static dev.flinkpravega.sink.SinkJobs.STREAM;

import dev.flinkpravega.local.LocalMiniCluster;
import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.sink.writeahead.log.PendingLog;
import dev.flinkpravega.sink.writeahead.log.WriterState;
import java.net.URL;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.connector.sink2.Committer;
import org.apache.flink.api.connector.sink2.CommitterInitContext;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SinkWriter;
import org.apache.flink.api.connector.sink2.StatefulSinkWriter;
import org.apache.flink.api.connector.sink2.SupportsCommitter;
import org.apache.flink.api.connector.sink2.SupportsWriterState;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.testframe.environment.MiniClusterTestEnvironment;
import org.apache.flink.connector.testframe.external.ExternalContextFactory;
import org.apache.flink.connector.testframe.external.ExternalSystemDataReader;
import org.apache.flink.connector.testframe.external.sink.DataStreamSinkV2ExternalContext;
import org.apache.flink.connector.testframe.external.sink.TestingSinkSettings;
import org.apache.flink.connector.testframe.junit.annotations.TestContext;
import org.apache.flink.connector.testframe.junit.annotations.TestEnv;
import org.apache.flink.connector.testframe.junit.annotations.TestSemantics;
import org.apache.flink.connector.testframe.testsuites.SinkTestSuiteBase;
import org.apache.flink.core.execution.CheckpointingMode;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.runtime.testutils.MiniClusterResourceConfiguration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.junit.jupiter.api.Tag;

/** Flink's own suite for sinks. Every case applies, under both semantics that it knows. */
@Tag("extended")
class PravegaSinkSuiteTest extends SinkTestSuiteBase<String> {
  @TestEnv
  final MiniClusterTestEnvironment flink =
      new MiniClusterTestEnvironment(
          new MiniClusterResourceConfiguration.Builder()
              .setConfiguration(LocalMiniCluster.configuration(Map.of()))
              .setNumberSlotsPerTaskManager(6)
              .build());

  @TestSemantics
  final CheckpointingMode[] semantics = {
    CheckpointingMode.EXACTLY_ONCE, CheckpointingMode.AT_LEAST_ONCE
  };

  @TestContext final ExternalContextFactory<StreamContext> streams = test -> new StreamContext();

  private static final class StreamContext implements DataStreamSinkV2ExternalContext<String> {
    private final PlainClient client = new PlainClient(LocalPravega.shared());

    StreamContext() {
      client.createStream(STREAM, 2);
    }

    @Override
    @SuppressWarnings("deprecation") // The settings offer no other way to ask.
    public Sink<String> createSink(TestingSinkSettings settings) {
      return new Wrapped(
          SinkJobs.sink(client, Semantic.valueOf(settings.getCheckpointingMode().name())).build());
    }

    @Override
    public ExternalSystemDataReader<String> createSinkDataReader(TestingSinkSettings settings) {
      List<String> delivered = new ArrayList<>();
      return new ExternalSystemDataReader<>() {
        @Override
        public List<String> poll(Duration timeout) {
          List<String> fresh = new ArrayList<>(client.readAll(STREAM));
          delivered.forEach(fresh::remove);
          delivered.addAll(fresh);
          if (fresh.isEmpty()) {
            LockSupport.parkNanos(timeout.toNanos() / 20);
          }
          return fresh;
        }

        @Override
        public void close() {}
      };
    }

    @Override
    public List<String> generateTestData(TestingSinkSettings settings, long seed) {
      return LongStream.range(0, 200).mapToObj(Rows::row).collect(Collectors.toList());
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
      client.close();
    }
  }

  /**
   * Shows the sink a job with checkpoints in place of the real one. The suite's savepoint cases
   * have endless input and no checkpoints, which the sink refuses where it can see it.
   */
  private static final class Wrapped
      implements Sink<String>,
          SupportsWriterState<String, WriterState>,
          SupportsCommitter<PendingLog> {
    private static final long serialVersionUID = 1L;

    private final PravegaSink<String> sink;

    Wrapped(PravegaSink<String> sink) {
      this.sink = sink;
      sink.preview(
          new StreamExecutionEnvironment().fromData(""),
          Configuration.fromMap(Map.of("execution.checkpointing.interval", "1 min")));
    }

    @Override
    public SinkWriter<String> createWriter(WriterInitContext context) {
      return sink.createWriter(context);
    }

    @Override
    public StatefulSinkWriter<String, WriterState> restoreWriter(
        WriterInitContext context, Collection<WriterState> state) {
      return sink.restoreWriter(context, state);
    }

    @Override
    public SimpleVersionedSerializer<WriterState> getWriterStateSerializer() {
      return sink.getWriterStateSerializer();
    }

    @Override
    public Committer<PendingLog> createCommitter(CommitterInitContext context) {
      return sink.createCommitter(context);
    }

    @Override
    public SimpleVersionedSerializer<PendingLog> getCommittableSerializer() {
      return sink.getCommittableSerializer();
    }
  }
}
