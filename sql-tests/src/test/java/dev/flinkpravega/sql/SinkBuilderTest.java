package dev.flinkpravega.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.local.Waits;
import dev.flinkpravega.sink.PravegaSink;
import dev.flinkpravega.sink.PravegaSinkBuilder;
import dev.flinkpravega.sink.Semantic;
import dev.flinkpravega.source.Assignment;
import dev.flinkpravega.source.Position;
import dev.flinkpravega.source.PravegaSource;
import dev.flinkpravega.source.PravegaSourceBuilder;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.api.common.serialization.SimpleStringSchema;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.streaming.api.operators.StreamMap;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** The DataStream sink finds out what it needs to know of its job. */
@Tag("every-flink")
@Tag("extended")
class SinkBuilderTest {
  @RegisterExtension final SqlSession sql = new SqlSession();
  private final PlainClient pravega = sql.pravega();
  private final StreamExecutionEnvironment env = sql.execution();

  @BeforeEach
  void createStreams() {
    pravega.createStream("src", 2);
    pravega.createStream("t", 3);
  }

  @Test
  void routedSinkOfAnotherParallelismKeepsEachKeysOrder() throws Exception {
    Numbered.write(pravega, "src", 0, 40_000);
    read(source().endAt(Position.latest())).sinkTo(sink().build()).setParallelism(3);
    env.execute();
    Numbered.assertCopied(pravega, "t", 40_000);
  }

  @Test
  void exactlyOnceOnEndlessInputWithoutCheckpointsIsRefused() {
    read(source()).sinkTo(sink().semantic(Semantic.EXACTLY_ONCE).build());
    assertThatThrownBy(env::execute)
        .hasMessageContainingAll("enableCheckpointing", "semantic(Semantic.AT_LEAST_ONCE)");
  }

  @Test
  void oneSinkCannotServeTwoSemantics() {
    PravegaSink<String> sink = sink().build();
    read(source()).sinkTo(sink);
    env.fromData("a").sinkTo(sink);
    assertThatThrownBy(env::execute).hasMessageContaining("Build a sink for each");
  }

  @Test
  void sinkInATaskOfItsOwnKeepsEachKeysOrderWhileSegmentsMove() throws Exception {
    env.enableCheckpointing(100);
    read(source()).sinkTo(sink().build()).disableChaining();
    JobClient job = env.executeAsync();

    for (int round = 0; round < 4; round++) {
      int done = 2000 * (round + 1);
      Numbered.write(pravega, "src", done - 2000, done - 1000);
      pravega.scale("src", round % 2 == 0 ? 1 : 2);
      Numbered.write(pravega, "src", done - 1000, done);
      Waits.until("the rows are copied", () -> Numbered.count(pravega, "t") >= done);
    }
    pravega.seal("src");
    job.getJobExecutionResult().get(1, TimeUnit.MINUTES);

    Numbered.assertCopied(pravega, "t", 8000);
  }

  @Test
  void backlogSpillsBesideTheJobsCheckpoints(@TempDir Path checkpoints) throws Exception {
    env.configure(
        Configuration.fromMap(
            Map.of("execution.checkpointing.dir", checkpoints.toUri().toString())));
    env.enableCheckpointing(60_000).setParallelism(1);
    env.getCheckpointConfig().setMinPauseBetweenCheckpoints(3000);
    env.fromSequence(1, 20)
        .map(n -> "x".repeat(1 << 20))
        .sinkTo(sink().routingKey(row -> "k").build());
    env.execute();
    assertThat(Numbered.count(pravega, "t")).isEqualTo(20);
    assertThat(checkpoints.resolve("pravega-write-ahead")).isEmptyDirectory();
  }

  /**
   * A checkpoint begins, the last rows come and the input ends, that checkpoint completes, and the
   * job fails before the next. Flink 1.20.1 by itself would commit the last rows twice.
   */
  @Test
  void checkpointFromBeforeTheEndOfInputDoesNotCommitTheLastRows() throws Exception {
    env.configure(
        Configuration.fromMap(
            Map.of(
                "restart-strategy.type",
                "fixed-delay",
                "restart-strategy.fixed-delay.attempts",
                "3",
                "restart-strategy.fixed-delay.delay",
                "10 ms")));
    env.enableCheckpointing(100).setParallelism(1);
    env.getCheckpointConfig().setMinPauseBetweenCheckpoints(500);
    DataStream<String> rows =
        read(source().assignment(Assignment.SEGMENTS))
            .transform("fail", Types.STRING, new FailAfterTheEnd());
    rows.sinkTo(sink().build());
    rows.rebalance().map(new SlowSnapshot()).sinkTo(new DiscardingSink<>());
    JobClient job = env.executeAsync();

    assertThat(SlowSnapshot.BEGUN.await(1, TimeUnit.MINUTES)).isTrue();
    Numbered.write(pravega, "src", 0, 10);
    pravega.seal("src");
    assertThat(FailAfterTheEnd.ENDED.await(1, TimeUnit.MINUTES)).isTrue();
    SlowSnapshot.MAY_END.countDown();

    job.getJobExecutionResult().get(1, TimeUnit.MINUTES);
    assertThat(FailAfterTheEnd.FAILED).isTrue();
    Numbered.assertCopied(pravega, "t", 10);
  }

  private PravegaSourceBuilder<String> source() {
    return PravegaSource.<String>builder()
        .connection(ConnectionSettings.of(pravega.controllerUri().toString()))
        .streams(List.of(StreamName.of(pravega.scope(), "src")))
        .deserializer(new SimpleStringSchema());
  }

  private DataStream<String> read(PravegaSourceBuilder<String> source) {
    return env.fromSource(source.build(), WatermarkStrategy.noWatermarks(), "src");
  }

  private PravegaSinkBuilder<String> sink() {
    return PravegaSink.<String>builder()
        .connection(ConnectionSettings.of(pravega.controllerUri().toString()))
        .stream(StreamName.of(pravega.scope(), "t"))
        .serializer(new SimpleStringSchema())
        .routingKey(row -> row.split("\"")[3]);
  }

  private static final class SlowSnapshot
      implements MapFunction<String, String>, CheckpointedFunction {
    static final CountDownLatch BEGUN = new CountDownLatch(1);
    static final CountDownLatch MAY_END = new CountDownLatch(1);
    private static final long serialVersionUID = 1L;

    @Override
    public String map(String row) {
      return row;
    }

    @Override
    public void snapshotState(FunctionSnapshotContext context) throws InterruptedException {
      BEGUN.countDown();
      MAY_END.await();
    }

    @Override
    public void initializeState(FunctionInitializationContext context) {}
  }

  private static final class FailAfterTheEnd extends StreamMap<String, String> {
    static final CountDownLatch ENDED = new CountDownLatch(1);
    static final AtomicBoolean FAILED = new AtomicBoolean();
    private static final long serialVersionUID = 1L;

    FailAfterTheEnd() {
      super(row -> row);
    }

    @Override
    public void finish() {
      ENDED.countDown();
    }

    @Override
    public void prepareSnapshotPreBarrier(long checkpointId) {
      if (ENDED.getCount() == 0 && !FAILED.getAndSet(true)) {
        throw new IllegalStateException("The test fails the first checkpoint after the end.");
      }
    }
  }
}
