package dev.flinkpravega.local;

import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;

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

  /**
   * Returns a running cluster with one task manager. If anything but a known fault of Flink's ends
   * that, the cluster stops, and each later call of it fails with the cause.
   */
  public static MiniCluster start(int slots, Map<String, String> settings) {
    Configuration configuration = configuration(settings);
    // For this long, a job waits for a task manager and does not fail without one.
    configuration.setString("resourcemanager.standalone.start-up-time", "86400000");
    MiniCluster cluster =
        new WatchedMiniCluster(
            new MiniClusterConfiguration.Builder()
                .setConfiguration(configuration)
                .setCommonBindAddress("localhost")
                .setNumSlotsPerTaskManager(slots)
                .build());
    try {
      cluster.start();
    } catch (Exception e) {
      throw new IllegalStateException("Could not start Flink", e);
    }
    return cluster;
  }
}
