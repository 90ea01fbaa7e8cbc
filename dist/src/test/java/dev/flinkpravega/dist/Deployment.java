package dev.flinkpravega.dist;

import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.localflink.Flink;
import dev.flinkpravega.localflink.FlinkCluster;
import dev.flinkpravega.localflink.Gateway;
import dev.flinkpravega.localflink.Session;
import java.nio.file.Path;
import java.time.Duration;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/** A Flink cluster and its SQL Gateway, whose tables default to the shared Pravega server. */
final class Deployment implements AutoCloseable {
  static final Duration PATIENCE = Duration.ofSeconds(Long.getLong("patience.seconds", 120));
  private static Deployment shared;

  private final FlinkCluster cluster;
  private Gateway gateway;

  Deployment(FlinkCluster.Builder builder) {
    cluster = builder.start();
    gateway = cluster.startGateway();
  }

  /** Flink 2.2 with the jar in lib/, for the whole JVM. Tests leave no job running on it. */
  static synchronized Deployment shared() {
    if (shared == null) {
      shared = new Deployment(withJar(Flink.fromMaven()));
    }
    return shared;
  }

  static FlinkCluster.Builder withJar(Flink flink) {
    return withoutJar(flink).lib(Jars.connector());
  }

  static FlinkCluster.Builder withoutJar(Flink flink) {
    return FlinkCluster.builder(flink)
        .environment("PRAVEGA_CONTROLLER_URI", LocalPravega.shared().controllerUri().toString())
        .config("execution.checkpointing.interval", "500 ms")
        .config("restart-strategy.type", "none")
        .config("web.refresh-interval", "100 ms")
        .config("metrics.fetcher.update-interval", "100 ms");
  }

  static ConditionFactory await() {
    return Awaitility.await().atMost(PATIENCE).pollInterval(Duration.ofMillis(200));
  }

  FlinkCluster cluster() {
    return cluster;
  }

  Gateway gateway() {
    return gateway;
  }

  Session openSession() {
    return gateway.openSession();
  }

  Session openCatalog(Path connector, String database) {
    return openCatalog(gateway, connector, database);
  }

  /** A session in the Pravega catalog that brings its own connector, to a cluster without one. */
  static Session openCatalog(Gateway gateway, Path connector, String database) {
    Session session = gateway.openSession();
    session.execute("ADD JAR '" + connector + "'");
    session.execute(
        "CREATE CATALOG p WITH ('type' = 'pravega', 'default-database' = '" + database + "')");
    session.execute("USE CATALOG p");
    return session;
  }

  void restartGateway() {
    gateway.close();
    gateway = cluster.startGateway();
  }

  @Override
  public void close() {
    cluster.close();
  }
}
