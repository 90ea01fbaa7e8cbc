package dev.flinkpravega.local;

import java.lang.reflect.Field;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.runtime.taskexecutor.TaskExecutor;

/** Flink inside this JVM, on free ports of loopback. The caller brings Flink's jars. */
public final class LocalMiniCluster {
  private LocalMiniCluster() {}

  /** For JUnit extensions of Flink's that start the cluster themselves. */
  public static Configuration configuration(Map<String, String> settings) {
    Configuration configuration = Configuration.fromMap(Loopback.FLINK);
    configuration.setString("rest.bind-port", "0");
    // A pause of the one JVM is no failure of a task manager.
    configuration.setString("heartbeat.timeout", "3 min");
    settings.forEach(configuration::setString);
    return configuration;
  }

  /** Returns a running cluster with one task manager, which is replaced if it ends. */
  public static MiniCluster start(int slots, Map<String, String> settings) {
    Configuration configuration = configuration(settings);
    // For this long, a job waits for a task manager and does not fail without one.
    configuration.setString("resourcemanager.standalone.start-up-time", "86400000");
    MiniCluster cluster =
        new MiniCluster(
            new MiniClusterConfiguration.Builder()
                .setConfiguration(configuration)
                .setCommonBindAddress("localhost")
                .setNumSlotsPerTaskManager(slots)
                .build());
    try {
      cluster.start();
      keepTaskManager(cluster);
    } catch (Exception e) {
      throw new IllegalStateException("Could not start Flink", e);
    }
    return cluster;
  }

  /** Flink ends a task manager whose collecting sink is cancelled before it has made its buffer. */
  private static void keepTaskManager(MiniCluster cluster) throws ReflectiveOperationException {
    Field field = MiniCluster.class.getDeclaredField("taskManagers");
    field.setAccessible(true);
    List<?> all = (List<?>) field.get(cluster);
    CompletableFuture<Void> ended = ((TaskExecutor) all.get(all.size() - 1)).getTerminationFuture();
    Thread keeper =
        new Thread(
            () -> {
              ended.exceptionally(failure -> null).join();
              try {
                if (cluster.isRunning()) {
                  cluster.startTaskManager();
                  keepTaskManager(cluster);
                }
              } catch (Exception e) {
                throw new IllegalStateException("Could not replace the task manager", e);
              }
            },
            "task-manager-keeper");
    keeper.setDaemon(true);
    keeper.start();
  }
}
