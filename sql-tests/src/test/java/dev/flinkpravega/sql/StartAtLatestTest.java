package dev.flinkpravega.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.local.LocalMiniCluster;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.source.Position;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.highavailability.HighAvailabilityServices;
import org.apache.flink.runtime.highavailability.HighAvailabilityServicesFactory;
import org.apache.flink.runtime.highavailability.nonha.embedded.EmbeddedHaServices;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.testutils.CommonTestUtils;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.streaming.util.TestStreamEnvironment;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** The adaptive scheduler makes the source anew at each restart, as a new job manager does. */
@Tag("every-flink")
@Tag("extended")
class StartAtLatestTest {
  // The cluster runs in the test's JVM.
  private static final Set<String> SEEN = ConcurrentHashMap.newKeySet();
  private static final AtomicBoolean ARMED = new AtomicBoolean();

  @RegisterExtension final SqlSession sql = new SqlSession();
  private final PlainClient pravega = sql.pravega();

  @Test
  void aRestartBeforeTheFirstCheckpointSkipsNothing() throws Exception {
    SEEN.clear();
    ARMED.set(true);
    pravega.createStream("t", 1);
    pravega.write("t", "old");
    MiniCluster cluster = clusterWith("jobmanager.scheduler", "adaptive");
    try {
      JobID job = submit(cluster);
      CommonTestUtils.waitForAllTaskRunning(cluster, job, false);
      pravega.write("t", 10, i -> "key", i -> "new" + i);

      await().atMost(Duration.ofSeconds(30)).until(() -> SEEN.size() >= 20);
      assertThat(SEEN).hasSize(20).allMatch(row -> row.contains("new"));
      assertThat(ARMED).isFalse();
    } finally {
      cluster.close();
    }
  }

  @Test
  void latestThatOnlyTheJobManagerCanLookUpIsRefusedWhereAnotherCouldTakeOver(@TempDir Path folder)
      throws Exception {
    pravega.createStream("t", 1);
    Path token = folder.resolve("token");
    ConnectionSettings connection =
        ConnectionSettings.of(pravega.controllerUri().toString())
            .withCredentialsFile("Basic", token.toString());
    StreamExecutionEnvironment env = new StreamExecutionEnvironment().setParallelism(1);
    env.fromSource(
            StringSources.of(pravega, "t")
                .connection(connection)
                .startAt(Position.latest())
                .build(),
            WatermarkStrategy.noWatermarks(),
            "in")
        .sinkTo(new DiscardingSink<>());
    JobGraph job = env.getStreamGraph().getJobGraph();
    Files.writeString(token, "dXNlcjpzZWNyZXQ="); // Only the cluster has it.

    MiniCluster cluster =
        clusterWith("high-availability.type", InProcessHighAvailability.class.getName());
    try {
      assertThat(SqlSession.failureOf(() -> cluster.executeJobBlocking(job)))
          .contains("could not look up 'latest'");
    } finally {
      cluster.close();
    }
  }

  /** Flink makes this by its name. */
  public static final class InProcessHighAvailability implements HighAvailabilityServicesFactory {
    @Override
    public HighAvailabilityServices createHAServices(
        Configuration configuration, Executor executor) {
      return new EmbeddedHaServices(executor);
    }
  }

  private JobID submit(MiniCluster cluster) throws Exception {
    StreamExecutionEnvironment env =
        new TestStreamEnvironment(cluster, new Configuration(), 1, List.of(), List.of());
    env.configure(
        Configuration.fromMap(
            Map.of(
                "restart-strategy.type", "fixed-delay",
                "restart-strategy.fixed-delay.attempts", "5",
                "restart-strategy.fixed-delay.delay", "500 ms",
                "execution.checkpointing.interval", "1 h",
                "execution.checkpointing.min-pause", "1 h")));
    StreamTableEnvironment tables = StreamTableEnvironment.create(env);
    tables.executeSql(
        "CREATE TABLE t (v STRING)" + sql.with("t", "format=raw", "scan.startup.mode=latest"));
    env.fromSource(
            StringSources.of(pravega, "t").startAt(Position.latest()).build(),
            WatermarkStrategy.noWatermarks(),
            "in")
        .union(tables.toDataStream(tables.from("t")).map(row -> "sql " + row))
        .map(StartAtLatestTest::failOnce)
        .sinkTo(new DiscardingSink<>());
    return env.executeAsync().getJobID();
  }

  private static boolean failOnce(String row) {
    if (ARMED.getAndSet(false)) {
      throw new IllegalStateException("The test fails this task at " + row);
    }
    return SEEN.add(row);
  }

  private static MiniCluster clusterWith(String key, String value) {
    return LocalMiniCluster.start(1, Map.of(key, value));
  }
}
