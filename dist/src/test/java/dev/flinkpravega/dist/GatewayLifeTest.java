package dev.flinkpravega.dist;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.localflink.Flink;
import dev.flinkpravega.localflink.FlinkCluster;
import dev.flinkpravega.localflink.Job;
import dev.flinkpravega.localflink.Operation;
import dev.flinkpravega.localflink.Session;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.awaitility.core.ConditionTimeoutException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Queries that end, fail or are cancelled leave nothing behind in processes that live for months.
 */
@Tag("extended")
class GatewayLifeTest {
  private static final String CONNECTOR_CLASS = "dev.flinkpravega.client.ConnectionSettings";
  private static final String CONNECTOR_THREAD =
      "(?i).*(pravega|grpc|ClientSocket|clientInternal|WatermarkReader).*";
  private static LocalPravega server;

  enum Installation {
    LIB,
    ADD_JAR
  }

  @BeforeAll
  static void start() {
    server = LocalPravega.builder().behindProxy().start();
  }

  @AfterAll
  static void stop() {
    server.close();
  }

  @Test
  void queriesWithTheJarInLibLeaveNothingBehind() {
    try (Workload workload = new Workload(Deployment.shared(), Installation.LIB)) {
      workload.runSessions(1, 10);
      workload.assertNothingLeft();
      workload.assertNoClassLoaderLeft();
    }
  }

  @Test
  @Tag("slow")
  void queriesWithAnAddedJarLeaveNothingBehind() {
    try (Deployment deployment = deploy(Installation.ADD_JAR);
        Workload workload = new Workload(deployment, Installation.ADD_JAR)) {
      workload.runSessions(2, 5);
      workload.assertNothingLeft();
      workload.assertNoClassLoaderLeft();
    }
  }

  /** Fewer with an added jar, where each job loads the connector anew and takes several seconds. */
  @Tag("slow")
  @Timeout(1200)
  @ParameterizedTest
  @CsvSource({"LIB, 20", "ADD_JAR, 3"})
  void threadsAndMetaspaceAreLevelAfterManySessions(Installation installation, int sessions) {
    try (Deployment deployment = deploy(installation);
        Workload workload = new Workload(deployment, installation)) {
      workload.runSessions(2, 5);
      workload.assertNothingLeft();
      workload.assertNoClassLoaderLeft();
      Map<String, Long> metaspace = new LinkedHashMap<>();
      Map<String, Integer> threads = new LinkedHashMap<>();
      workload.jvms.forEach((name, jvm) -> metaspace.put(name, jvm.metaspaceKilobytes()));
      workload.jvms.forEach((name, jvm) -> threads.put(name, jvm.threadNames().size()));

      workload.runSessions(sessions, 10);

      workload.assertNothingLeft();
      workload.assertNoClassLoaderLeft();
      workload.jvms.forEach(
          (name, jvm) -> {
            long kilobytes = jvm.metaspaceKilobytes();
            List<String> names = jvm.threadNames();
            System.out.printf(
                "%s, %s: metaspace %d -> %d KB, threads %d -> %d%n",
                installation,
                name,
                metaspace.get(name),
                kilobytes,
                threads.get(name),
                names.size());
            // Flink's own pools and caches are still filling; a leak would be 200 of something.
            assertThat(kilobytes).as(name).isLessThan(metaspace.get(name) + 30_000);
            assertThat(names).as(name).hasSizeLessThan(threads.get(name) + 30);
          });
    }
  }

  private static Deployment deploy(Installation installation) {
    FlinkCluster.Builder cluster =
        installation == Installation.LIB
            ? Deployment.withJar(Flink.fromMaven())
            : Deployment.withoutJar(Flink.fromMaven());
    // Otherwise soft references keep class loaders for as long as there is room.
    return new Deployment(cluster.jvmOption("-XX:SoftRefLRUPolicyMSPerMB=0"));
  }

  private static final class Workload implements AutoCloseable {
    private final PlainClient pravega = new PlainClient(server);
    private final Map<String, Jvm> jvms = new LinkedHashMap<>();
    private final Deployment deployment;
    private final Installation installation;
    private final Pipeline pipeline;

    Workload(Deployment deployment, Installation installation) {
      this.deployment = deployment;
      this.installation = installation;
      pipeline = new Pipeline(pravega, "'controller-uri' = '" + server.controllerUri() + "',");
      pipeline.write(10);
      jvms.put("gateway", new Jvm(deployment.gateway().process()));
      jvms.put("job manager", new Jvm(deployment.cluster().jobManager()));
      jvms.put("task manager", new Jvm(deployment.cluster().taskManagers().get(0)));
    }

    void runSessions(int sessions, int queriesEach) {
      for (int s = 0; s < sessions; s++) {
        try (Session session = deployment.openSession()) {
          if (installation == Installation.ADD_JAR) {
            session.execute("ADD JAR '" + Jars.connector() + "'");
          }
          session.set("execution.checkpointing.interval", "100 ms");
          pipeline.tables().forEach(session::execute);
          session.execute(pipeline.table("missing", "'stream' = 'missing'"));
          session.execute(
              String.format(
                  "CREATE CATALOG c WITH ('type' = 'pravega', 'controller-uri' = 'pravega://%s')",
                  server.controllerUri().getAuthority()));
          for (int q = 0; q < queriesEach; q++) {
            runQuery(session, q);
          }
        }
      }
    }

    private void runQuery(Session session, int number) {
      switch (number % 5) {
        case 0:
          try (Operation cancelled = session.start("SELECT * FROM origin")) {
            assertThat(cancelled.take(10)).hasSize(10);
          }
          break;
        case 1:
          assertThatThrownBy(() -> session.execute("SELECT * FROM missing"))
              .hasMessageContaining("does not exist");
          break;
        case 2:
          int before = pravega.readAll("output").size();
          Job copy = session.submit(Pipeline.INSERT);
          Deployment.await().until(() -> pravega.readAll("output").size() == before + 10);
          copy.cancel();
          break;
        case 3:
          String table = "c.`" + pravega.scope() + "`.`input`";
          String bounded = " /*+ OPTIONS('scan.bounded.mode' = 'latest') */";
          assertThat(session.execute("SELECT * FROM " + table + bounded)).hasSize(10);
          break;
        default:
          // Cancelled while it starts.
          session.submit(Pipeline.INSERT + " WHERE n < 0").cancel();
      }
    }

    void assertNothingLeft() {
      Deployment.await().until(() -> deployment.cluster().jobs().stream().allMatch(Job::hasEnded));
      Deployment.await().untilAsserted(() -> assertThat(pravega.readerGroups()).isEmpty());
      Deployment.await().untilAsserted(() -> assertThat(server.proxy().openConnections()).isZero());
      jvms.forEach(
          (name, jvm) ->
              Deployment.await()
                  .untilAsserted(
                      () ->
                          assertThat(jvm.threadNames())
                              .as("threads of the %s", name)
                              .noneMatch(thread -> thread.matches(CONNECTOR_THREAD))));
      assertThat(deployment.cluster().logs().lines())
          .filteredOn(l -> l.matches(".*(NoClassDefFoundError|closed classloader).*"))
          .filteredOn(l -> !l.contains("org/apache/hadoop")) // Flink looks for it at its start.
          .isEmpty();
    }

    /** A jar in lib/ is loaded once, by the process itself. */
    void assertNoClassLoaderLeft() {
      long allowed = installation == Installation.LIB ? 1 : 0;
      jvms.forEach(
          (name, jvm) -> {
            try {
              Deployment.await()
                  .atMost(Duration.ofSeconds(30))
                  .until(() -> jvm.copiesOf(CONNECTOR_CLASS) <= allowed || serializeSomething());
            } catch (ConditionTimeoutException e) {
              throw new AssertionError(
                  "The " + name + " keeps a class loader; see " + jvm.dumpHeap(), e);
            }
          });
    }

    /**
     * The JDK's serialization cache holds the class of an expired entry until the cache is next
     * used. So this runs a job without the connector, and returns false to have the caller count
     * again.
     */
    private boolean serializeSomething() {
      try (Session session = deployment.openSession()) {
        session.execute("SELECT 1");
      }
      return false;
    }

    @Override
    public void close() {
      pravega.close();
    }
  }
}
