package dev.flinkpravega.sql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.source.Position;
import dev.flinkpravega.source.PravegaSource;
import java.time.Duration;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.ResourceLock;

/** A read that ends must fire the windows that are still open. An event is a time. */
@Tag("every-flink")
@Tag("extended")
@ResourceLock(Throttle.LOCK)
class EndOfReadTest {
  private static final String COLUMNS =
      "ms INT, ts AS TO_TIMESTAMP_LTZ(ms, 3), WATERMARK FOR ts AS ts - INTERVAL '5' SECOND";
  private static final String WINDOWS =
      "SELECT COUNT(*) FROM t GROUP BY TUMBLE(ts, INTERVAL '1' MINUTE)";

  @RegisterExtension final SqlSession sql = new SqlSession().checkpointing();
  private final PlainClient pravega = sql.pravega();

  @BeforeEach
  void writeThreeRowsOfOneMinute() {
    pravega.createStream("t", 1);
    pravega.write("t", "1", "2", "3");
  }

  @Test
  void theLastWindowFiresAtABoundAndAtASeal() {
    sql.table("t", COLUMNS, "format=csv", "scan.bounded.mode=latest");
    assertThat(sql.rows(WINDOWS)).containsExactly("+I[3]");

    pravega.seal("t");
    sql.set("parallelism.default", 1).table("t", COLUMNS, "format=csv");
    assertThat(sql.rows(WINDOWS)).containsExactly("+I[3]");
  }

  @Test
  void aReaderGroupEndsWhileUnalignedBarriersOvertakeItsLastRows() throws Exception {
    pravega.write("t", 600, i -> "", i -> "4");
    pravega.seal("t");
    sql.set("execution.checkpointing.unaligned.enabled", true).table("t", "n INT", "format=csv");
    Throttle.engage(sql);
    RunningJob query = sql.start("SELECT throttle(CAST(COUNT(*) AS INT)) FROM t");
    query.awaitEnd();
    assertThat(query.takeUntil(rows -> rows.contains("+U[603]"))).hasSize(2 * 603 - 1);
  }

  @Test
  void theLastWindowFiresWhereverTheStrategyIsGiven() throws Exception {
    WatermarkStrategy<String> times =
        WatermarkStrategy.<String>forMonotonousTimestamps()
            .withTimestampAssigner((row, none) -> Long.parseLong(row));
    PravegaSource<String> plain =
        StringSources.of(pravega, "t").endAt(Position.latest()).checkpointing(true).build();
    PravegaSource<String> timed =
        StringSources.of(pravega, "t").endAt(Position.latest()).watermarks(times).build();
    StreamExecutionEnvironment env = sql.execution();
    env.enableCheckpointing(200);

    DataStream<String> windows =
        joined(env.fromSource(timed, timed.watermarkStrategy(), "builder"))
            .union(joined(env.fromSource(plain, times, "fromSource")))
            .union(
                joined(
                    env.fromSource(plain, WatermarkStrategy.noWatermarks(), "later")
                        .assignTimestampsAndWatermarks(times)));
    assertThat(windows.executeAndCollect(4)).containsExactly("123", "123", "123");
  }

  private static DataStream<String> joined(DataStream<String> rows) {
    return rows.windowAll(TumblingEventTimeWindows.of(Duration.ofMinutes(1)))
        .reduce(String::concat);
  }
}
