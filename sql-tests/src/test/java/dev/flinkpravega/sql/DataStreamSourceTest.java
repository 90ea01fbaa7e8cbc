package dev.flinkpravega.sql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.source.Position;
import dev.flinkpravega.source.PravegaSource;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.serialization.AbstractDeserializationSchema;
import org.apache.flink.api.java.tuple.Tuple1;
import org.apache.flink.streaming.api.functions.ProcessFunction;
import org.apache.flink.util.Collector;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The source in programs that use it as they would any other of Flink's. */
@Tag("every-flink")
class DataStreamSourceTest {
  // The cluster runs in the test's JVM.
  private static final Map<String, Integer> SUBTASK_OF_KEY = new ConcurrentHashMap<>();
  private static final Queue<String> LATE = new ConcurrentLinkedQueue<>();

  @RegisterExtension final SqlSession sql = new SqlSession();
  private final PlainClient pravega = sql.pravega();

  @Test
  void aDeserializerMayReuseItsObject() throws Exception {
    pravega.createStream("t", 1);
    pravega.write("t", "a b c");
    PravegaSource<Tuple1<String>> source =
        PravegaSource.<Tuple1<String>>builder()
            .connection(ConnectionSettings.of(pravega.controllerUri().toString()))
            .streams(List.of(StreamName.of(pravega.scope(), "t")))
            .deserializer(new Words())
            .endAt(Position.latest())
            .build();
    assertThat(
            sql.execution()
                .fromSource(source, WatermarkStrategy.noWatermarks(), "in")
                .executeAndCollect(4))
        .extracting(word -> word.f0)
        .containsExactly("a", "b", "c");
  }

  @Test
  void aStrategyGivenToFlinkMakesNoRowLateWhenItsSegmentMoves() {
    pravega.createStream("fast", 1);
    pravega.createStream("slow", 1);
    pravega.write("fast", "ahead,1000000");
    PravegaSource<String> source =
        StringSources.of(pravega, "fast")
            .streams(
                List.of(
                    StreamName.of(pravega.scope(), "fast"), StreamName.of(pravega.scope(), "slow")))
            .build();
    WatermarkStrategy<String> times =
        WatermarkStrategy.<String>forMonotonousTimestamps()
            .withTimestampAssigner((row, none) -> Long.parseLong(row.split(",")[1]));
    RunningJob job =
        StringSources.start(
            sql,
            sql.checkpointing().execution().fromSource(source, times, "in").process(new Probe()));
    job.awaitThat("the fast stream is read", () -> SUBTASK_OF_KEY.containsKey("ahead"));

    pravega.scale("slow", 4);
    AtomicLong time = new AtomicLong();
    job.awaitThat(
        "a slow segment moves to the fast stream's subtask",
        () -> {
          long now = time.incrementAndGet();
          pravega.write("slow", 24, i -> "k" + i, i -> "k" + i + "," + now);
          int fast = SUBTASK_OF_KEY.get("ahead");
          return SUBTASK_OF_KEY.values().stream().filter(subtask -> subtask == fast).count() > 1;
        });
    assertThat(LATE).isEmpty();
  }

  private static final class Words extends AbstractDeserializationSchema<Tuple1<String>> {
    private static final long serialVersionUID = 1L;

    @Override
    public Tuple1<String> deserialize(byte[] event) {
      return Tuple1.of(new String(event, UTF_8));
    }

    @Override
    public void deserialize(byte[] event, Collector<Tuple1<String>> out) {
      Tuple1<String> reused = deserialize(event);
      for (String word : reused.f0.split(" ")) {
        reused.f0 = word;
        out.collect(reused);
      }
    }
  }

  private static final class Probe extends ProcessFunction<String, String> {
    private static final long serialVersionUID = 1L;

    @Override
    public void processElement(String row, Context context, Collector<String> out) {
      if (context.timestamp() <= context.timerService().currentWatermark()) {
        LATE.add(row);
      }
      SUBTASK_OF_KEY.put(
          row.split(",")[0], getRuntimeContext().getTaskInfo().getIndexOfThisSubtask());
    }
  }
}
