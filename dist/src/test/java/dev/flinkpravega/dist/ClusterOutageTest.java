package dev.flinkpravega.dist;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.local.Cluster;
import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.Loopback;
import dev.flinkpravega.local.Node;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.localflink.Flink;
import dev.flinkpravega.localflink.Job;
import dev.flinkpravega.localflink.Rest;
import dev.flinkpravega.localflink.Session;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** No option is set, and the jobs may not restart: a failure of any task fails the test. */
@Tag("slow")
class ClusterOutageTest {
  private static final Duration FAILOVER = Duration.ofMinutes(6);

  @Test
  @Timeout(1200)
  void jobsGoOnThroughTheLossOfAStoreOrAControllerAndThroughARollingRestart() {
    try (LocalPravega server = LocalPravega.builder().cluster().start();
        PlainClient first = new PlainClient(server);
        PlainClient second = new PlainClient(server);
        Deployment flink = new Deployment(Deployment.withJar(Flink.fromMaven()).slots(5));
        Session grouped = flink.openSession();
        Session direct = flink.openSession()) {
      Cluster cluster = server.cluster();
      String uri = "'controller-uri' = '" + server.controllerUri() + "',";
      Map<Pipeline, Job> jobs = new LinkedHashMap<>();
      Pipeline exact = new Pipeline(first, uri);
      Pipeline prompt =
          new Pipeline(
              second, uri + "'scan.assignment' = 'segments', 'sink.semantic' = 'at-least-once',");
      jobs.put(exact, exact.submit(grouped));
      jobs.put(prompt, prompt.submit(direct));
      copyMore(jobs);
      assertThat(cluster.nodes())
          .flatMap(node -> Loopback.listeners(ProcessHandle.of(node.pid()).orElseThrow()))
          .hasSizeGreaterThanOrEqualTo(6)
          .allMatch(address -> address.getAddress().isLoopbackAddress());

      freeze(cluster.controllers().get(0), jobs);
      Job impatient = startImpatientReader(exact, direct);
      freeze(first.storesOf("input").get(0), jobs);
      assertThat(impatient.exceptions())
          .contains("its segment store localhost:", "'connection.timeout'");
      copyMore(jobs);
      Node killed = first.storesOf("output").get(0);
      killed.kill();
      copyMore(jobs);
      killed.start();
      for (List<Node> tier : List.of(cluster.controllers(), cluster.stores())) {
        for (Node node : tier) {
          node.stop();
          node.start();
          copyMore(jobs);
        }
      }

      jobs.forEach(Pipeline::finish);
    }
  }

  private static Job startImpatientReader(Pipeline pipeline, Session session) {
    session.execute(
        pipeline.table(
            "brief",
            "'stream' = 'input', 'scan.assignment' = 'segments', 'connection.timeout' = '4 s'"));
    session.execute("CREATE TABLE nowhere (k STRING, n INT) WITH ('connector' = 'blackhole')");
    session.set("parallelism.default", "1");
    Job job = session.submit("INSERT INTO nowhere SELECT * FROM brief");
    Deployment.await()
        .ignoreException(Rest.RefusedException.class)
        .until(() -> job.checkpoints().at("/counts/completed").asInt() > 2);
    return job;
  }

  private static void freeze(Node node, Map<Pipeline, Job> jobs) {
    node.pause();
    copyMore(jobs);
    node.kill();
    node.start();
  }

  private static void copyMore(Map<Pipeline, Job> jobs) {
    jobs.keySet().forEach(pipeline -> pipeline.write(100));
    jobs.forEach((pipeline, job) -> pipeline.awaitCopied(job, FAILOVER));
  }
}
