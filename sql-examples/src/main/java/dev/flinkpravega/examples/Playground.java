package dev.flinkpravega.examples;

import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.localflink.Flink;
import dev.flinkpravega.localflink.FlinkCluster;
import java.nio.file.Path;

/** A Pravega server, and a Flink cluster with the jar in lib/ whose tables default to it. */
final class Playground implements AutoCloseable {
  private final LocalPravega pravega;
  private final FlinkCluster flink;

  Playground(Path connectorJar, LocalPravega.Builder server) {
    System.out.println("Starting Pravega ...");
    pravega = server.start();
    System.out.println("Starting Flink's job manager and task manager ...");
    flink =
        FlinkCluster.builder(Flink.fromMaven())
            .lib(connectorJar)
            .slots(8)
            .environment("PRAVEGA_CONTROLLER_URI", pravega.controllerUri().toString())
            .config("sql-client.execution.result-mode", "tableau")
            .config("execution.checkpointing.interval", "1 s")
            // So that Flink notices a killed task manager within seconds.
            .config("heartbeat.interval", "1 s")
            .start();
  }

  LocalPravega pravega() {
    return pravega;
  }

  FlinkCluster flink() {
    return flink;
  }

  @Override
  public void close() {
    flink.close();
    pravega.close();
  }
}
