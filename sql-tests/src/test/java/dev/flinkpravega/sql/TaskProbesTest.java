package dev.flinkpravega.sql;

import static dev.flinkpravega.sql.SqlSession.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.flink.FlinkInternals;
import dev.flinkpravega.flink.HostJob;
import dev.flinkpravega.flink.HostTask;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.source.PravegaSourceBuilder;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.api.connector.source.lib.NumberSequenceSource;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.base.source.hybrid.HybridSource;
import org.apache.flink.metrics.groups.SourceReaderMetricGroup;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each question that a reader asks of Flink's task gets both its answers on this Flink. */
@Tag("every-flink")
@Tag("extended")
class TaskProbesTest {
  // The cluster runs in the test's JVM. By source, the questions that got a yes.
  private static final Map<String, Set<String>> YES = new ConcurrentHashMap<>();

  @RegisterExtension final SqlSession sql = new SqlSession();

  private final StreamExecutionEnvironment env = sql.execution();

  @BeforeEach
  void forget() {
    YES.clear();
  }

  @Test
  void readerFindsOutWhereItsRowsGo() throws Exception {
    end(read("chained").map(n -> n));
    end(read("shuffled").keyBy(n -> n).map(n -> n));
    end(read("new chain").map(n -> n).startNewChain());
    end(read("other slots").map(n -> n).slotSharingGroup("other"));
    end(read("union").union(read("other input")));
    read("unchained sink").sinkTo(new DiscardingSink<>()).disableChaining();

    env.execute();

    assertThat(YES.get("chained")).containsOnly("holds the sinks");
    assertThat(YES.get("shuffled")).isEmpty();
    for (String source : List.of("new chain", "other slots", "union", "unchained sink")) {
      assertThat(YES.get(source)).as(source).containsOnly("feeds a task without shuffle");
    }
  }

  @Test
  void readerFindsOutHowItsJobRuns() throws Exception {
    env.setRuntimeMode(RuntimeExecutionMode.BATCH);
    assertThat(run("batch")).containsOnly("batch");

    env.setRuntimeMode(RuntimeExecutionMode.STREAMING).enableCheckpointing(100);
    assertThat(run("aligned")).containsOnly("checkpoints");

    env.getCheckpointConfig().enableUnalignedCheckpoints();
    assertThat(run("unaligned")).containsOnly("checkpoints", "unaligned");
  }

  @Test
  void readerFindsOutThatItsTaskRestarts() {
    env.configure(
        Configuration.fromMap(
            Map.of(
                "restart-strategy.type", "fixed-delay",
                "restart-strategy.fixed-delay.attempts", "1",
                "restart-strategy.fixed-delay.delay", "10 ms")));
    end(read("failing").setParallelism(1).map(n -> n / (n - n)).setParallelism(1));

    assertThat(failureOf(env::execute)).contains("by zero");

    assertThat(YES.get("failing")).contains("restarted");
  }

  @Test
  void readerFindsOutThatItIsNestedOrHasWatermarks() throws Exception {
    HybridSource<Long> hybrid = HybridSource.builder(new Asking("nested")).build();
    end(env.fromSource(hybrid, WatermarkStrategy.noWatermarks(), "nested", Types.LONG));
    end(env.fromSource(new Asking("timed"), WatermarkStrategy.forMonotonousTimestamps(), "timed"));

    env.execute();

    assertThat(YES.get("nested")).containsOnly("holds the sinks", "nested");
    assertThat(YES.get("timed")).containsOnly("holds the sinks", "watermarks");
  }

  @Test
  void whatIsNotFlinksOwnIsRefused() {
    assertThat(failureOf(() -> source().build().createReader(foreign(SourceReaderContext.class))))
        .contains("cannot find its task", "pass on Flink's own SourceReaderContext");
    assertThat(
            failureOf(
                () ->
                    FlinkInternals.measureWatermarkLagByTheClock(
                        foreign(SourceReaderMetricGroup.class))))
        .contains("cannot find a reader's watermarkLag", "Use a version of Flink");
    assertThat(
            failureOf(() -> HostJob.beforeFinish(foreign(SplitEnumeratorContext.class), () -> {})))
        .contains("cannot find how a job ends");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void nestedSourceThatExpectsOtherCheckpointsIsRefusedWithTheWayOut(boolean unaligned)
      throws Exception {
    PlainClient pravega = sql.pravega();
    pravega.createStream("t", 1);
    pravega.write("t", "a", "b");
    if (unaligned) {
      env.enableCheckpointing(100).getCheckpointConfig().enableUnalignedCheckpoints();
    }
    PravegaSourceBuilder<String> source = source().checkpointing(true);

    assertThat(failureOf(() -> readNested(source)))
        .contains(unaligned ? "Call unalignedCheckpoints(true)" : "Call checkpointing(false)");

    assertThat(
            readNested(unaligned ? source.unalignedCheckpoints(true) : source.checkpointing(false)))
        .containsExactly("a", "b");
  }

  /** The first two rows of an endless read. */
  private List<String> readNested(PravegaSourceBuilder<String> source) throws Exception {
    HybridSource<String> hybrid = HybridSource.builder(source.build()).build();
    return env.fromSource(hybrid, WatermarkStrategy.noWatermarks(), "hybrid", Types.STRING)
        .executeAndCollect(2);
  }

  private PravegaSourceBuilder<String> source() {
    return StringSources.of(sql.pravega(), "t");
  }

  private static <T> T foreign(Class<T> type) {
    return type.cast(
        Proxy.newProxyInstance(
            type.getClassLoader(), new Class<?>[] {type}, (self, method, arguments) -> null));
  }

  /** Without the answer on the sinks, which is the same for all. */
  private Set<String> run(String name) throws Exception {
    end(read(name));
    env.execute();
    assertThat(YES.get(name).remove("holds the sinks")).isTrue();
    return YES.get(name);
  }

  private SingleOutputStreamOperator<Long> read(String name) {
    return env.fromSource(new Asking(name), WatermarkStrategy.noWatermarks(), name);
  }

  private static void end(DataStream<Long> rows) {
    rows.sinkTo(new DiscardingSink<>());
  }

  private static final class Asking extends NumberSequenceSource {
    private static final long serialVersionUID = 1L;

    private final String name;

    Asking(String name) {
      super(1, 4);
      this.name = name;
    }

    @Override
    public SourceReader<Long, NumberSequenceSplit> createReader(SourceReaderContext context) {
      try {
        ask(HostTask.of(context));
      } catch (ReflectiveOperationException e) {
        throw new AssertionError(e);
      }
      FlinkInternals.measureWatermarkLagByTheClock(context.metricGroup());
      return super.createReader(context);
    }

    private void ask(HostTask task) throws ReflectiveOperationException {
      Map<String, Boolean> answers =
          Map.of(
              "nested", task.isNested(),
              "batch", task.isBatch(),
              "checkpoints", task.job().takesCheckpoints(),
              "unaligned", task.job().hasUnalignedCheckpoints(),
              "restarted", task.job().isRestarted(),
              "highly available", task.job().isHighlyAvailable(),
              "holds the sinks", task.holdsTheSinks(),
              "feeds a task without shuffle", task.feedsATaskWithoutShuffle(),
              "watermarks", task.takeWatermarkStrategy().isPresent());
      task.stopWaitingForMarkers();
      YES.put(name, answers.keySet().stream().filter(answers::get).collect(Collectors.toSet()));
    }
  }
}
