package dev.flinkpravega.dist;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.localflink.Flink;
import dev.flinkpravega.localflink.Session;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The main job, on a Flink that has nothing added but the jar in lib/. */
class PipelineTest {
  static Stream<Flink> distributions() {
    return Arrays.stream(System.getProperty("flink.homes").split(","))
        .map(home -> Flink.fromDistribution(Path.of(home.trim())));
  }

  @ParameterizedTest
  @MethodSource("distributions")
  @EnabledIfSystemProperty(named = "flink.homes", matches = ".+")
  void runsOnADistributionFromSqlClientAndGateway(Flink flink) throws IOException {
    try (Deployment deployment = new Deployment(Deployment.withJar(flink))) {
      runFromSqlClient(deployment);
      runFromGateway(deployment);
      CatalogThroughGatewayTest.backfillThenFollow(deployment);
      CatalogInTheJarTest.check(deployment);
    }
  }

  @Test
  @Tag("extended")
  void runsOnTheNewestFlink() {
    try (Deployment deployment = new Deployment(Deployment.withJar(Flink.fromMaven("2.3")))) {
      assertThat(deployment.cluster().rest().get("/config").path("flink-version").asText())
          .startsWith("2.3");
      runFromGateway(deployment);
      String start = "Pravega connector \\d+\\.\\d+\\.\\d+ ";
      assertThat(deployment.cluster().logs())
          .containsPattern(
              start + "reads \\S+/input: assignment reader-group, start earliest, end unbounded")
          .containsPattern(
              start + "writes \\S+/output: semantic exactly-once, commits at checkpoints");
    }
  }

  private static void runFromGateway(Deployment deployment) {
    try (PlainClient pravega = new PlainClient(LocalPravega.shared());
        Session session = deployment.openSession()) {
      new Pipeline(pravega).runIn(session);
    }
  }

  private static void runFromSqlClient(Deployment deployment) throws IOException {
    try (PlainClient pravega = new PlainClient(LocalPravega.shared())) {
      Pipeline pipeline = new Pipeline(pravega);
      pipeline.write(1000);
      pravega.seal("input");
      Path script = deployment.cluster().home().resolve("pipeline.sql");
      Files.writeString(script, pipeline.script());

      String output =
          deployment.cluster().runSqlClient(Deployment.PATIENCE, "-f", script.toString());

      assertThat(output).doesNotContain("[ERROR]");
      pipeline.assertCopied();
    }
  }
}
