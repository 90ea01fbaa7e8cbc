package dev.flinkpravega.sql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.local.LocalMiniCluster;
import java.util.List;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.streaming.util.TestStreamEnvironment;
import org.junit.jupiter.api.Test;

class SharedClusterTest {
  @Test
  void jobsGoOnAfterTheTaskManagerHasEnded() throws Exception {
    try (MiniCluster cluster = LocalMiniCluster.start(1, Map.of())) {
      for (int life = 0; life < 2; life++) {
        cluster.terminateTaskManager(life).get();
        assertThat(
                new TestStreamEnvironment(cluster, new Configuration(), 1, List.of(), List.of())
                    .fromData(life)
                    .executeAndCollect(1))
            .containsExactly(life);
      }
    }
  }
}
