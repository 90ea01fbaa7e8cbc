package dev.flinkpravega.sql;

import static dev.flinkpravega.local.Waits.until;
import static dev.flinkpravega.sql.SqlSession.failureOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.flinkpravega.flink.FlinkRelease;
import dev.flinkpravega.local.LocalMiniCluster;
import java.lang.reflect.Field;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.util.TestStreamEnvironment;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("every-flink")
@Tag("extended")
class SharedClusterTest {
  @Test
  void jobsGoOnAfterFlinksCollectingSinkHasEndedTheTaskManager() throws Exception {
    assumeFlinkEndsATaskManagerWhoseTaskFailsToClose();
    try (MiniCluster cluster = LocalMiniCluster.start(1, Map.of())) {
      for (int round = 0; round < 2; round++) {
        int index = round;
        DataStream<Integer> rows = on(cluster).fromData(1);
        // In whichever order Flink opens the branches, one fails before the sink has its buffer.
        rows.map(new FailsToOpen());
        rows.collectAsync();
        rows.map(new FailsToOpen());
        failureOf(rows.getExecutionEnvironment()::execute);

        until("the task manager is replaced", () -> taskManagersStarted(cluster) == index + 2);
        assertThat(on(cluster).fromData(round).executeAndCollect(1)).containsExactly(round);
      }
    }
  }

  @Test
  void anyOtherFatalErrorFailsEachLaterJobWithItsCause() throws Exception {
    assumeFlinkEndsATaskManagerWhoseTaskFailsToClose();
    MiniCluster cluster = LocalMiniCluster.start(1, Map.of());
    StreamExecutionEnvironment env = on(cluster);
    env.fromData(1).map(new FailsToClose());

    env.executeAsync();

    assertStopsWith(cluster, "NullPointerException: Not Flink's");
  }

  @Test
  void taskManagerThatIsClosedIsNotReplaced() throws Exception {
    MiniCluster cluster = LocalMiniCluster.start(1, Map.of());

    cluster.terminateTaskManager(0).get(1, TimeUnit.MINUTES);

    assertStopsWith(cluster, "closed without an error");
  }

  private static void assertStopsWith(MiniCluster cluster, String cause) {
    try {
      until("the cluster stops", () -> !cluster.isRunning());
      assertThat(failureOf(() -> on(cluster).fromData(1).executeAndCollect(1)))
          .contains("The task manager has ended", cause);
    } finally {
      assertThat(failureOf(cluster::close)).contains(cause);
    }
  }

  private static int taskManagersStarted(MiniCluster cluster) throws ReflectiveOperationException {
    Field all = MiniCluster.class.getDeclaredField("taskManagers");
    all.setAccessible(true);
    return ((List<?>) all.get(cluster)).size();
  }

  private static void assumeFlinkEndsATaskManagerWhoseTaskFailsToClose() {
    assumeFalse(FlinkRelease.running().mayBeBefore(2, 2));
  }

  private static StreamExecutionEnvironment on(MiniCluster cluster) {
    return new TestStreamEnvironment(cluster, new Configuration(), 1, List.of(), List.of());
  }

  private static final class FailsToOpen extends RichMapFunction<Integer, Integer> {
    private static final long serialVersionUID = 1L;

    @Override
    public void open(OpenContext context) {
      throw new IllegalStateException("The test fails the task as it starts.");
    }

    @Override
    public Integer map(Integer row) {
      return row;
    }
  }

  private static final class FailsToClose extends RichMapFunction<Integer, Integer> {
    private static final long serialVersionUID = 1L;

    @Override
    public Integer map(Integer row) {
      throw new IllegalStateException("The test fails the task.");
    }

    @Override
    public void close() {
      throw new NullPointerException("Not Flink's");
    }
  }
}
