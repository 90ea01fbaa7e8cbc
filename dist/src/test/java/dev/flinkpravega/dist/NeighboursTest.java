package dev.flinkpravega.dist;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.localflink.Flink;
import dev.flinkpravega.localflink.FlinkCluster;
import dev.flinkpravega.localflink.Session;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * The jar beside the Kafka, Parquet, Paimon and Python jars, which bring their own Arrow and
 * compression libraries, and a user's own pravega-client, Netty and gRPC.
 */
@Tag("extended")
class NeighboursTest {
  private static final String CLIENT_JARS =
      "(pravega-(client|common|shared-(authplugin|controller-api|protocol|security))-|grpc-|guava-"
          + "|netty-(buffer|codec|common|transport)-4|failureaccess|protobuf-java|perfmark"
          + "|google-auth).*";

  private static final List<String> COLUMNAR_JARS =
      List.of(
          "flink-sql-parquet",
          "paimon-flink-2.2",
          "flink-shaded-hadoop-2-uber",
          "log4j-1.2-api",
          "flink-python");

  @TempDir private Path directory;

  @Test
  void worksWithThemInLibAndWithASecondCopyInTheJob() throws IOException {
    List<Path> neighbours = neighbours();
    FlinkCluster.Builder cluster = Deployment.withJar(Flink.fromMaven());
    neighbours.forEach(cluster::lib);
    COLUMNAR_JARS.forEach(name -> cluster.lib(Jars.downloaded(name)));
    try (Deployment deployment = new Deployment(cluster)) {
      try (Session session = deployment.openSession()) {
        assertAllWork(session);
      }
      try (Session session = deployment.openSession()) {
        assertColumnsPassThroughAll(session);
      }
      try (Session session = deployment.openSession()) {
        neighbours.forEach(jar -> session.execute("ADD JAR '" + jar + "'"));
        assertAllWork(session);
      }
    }
  }

  private static void assertAllWork(Session session) {
    try (PlainClient pravega = new PlainClient(LocalPravega.shared())) {
      Pipeline pipeline = new Pipeline(pravega);
      pipeline.write(100);
      pipeline.tables().forEach(session::execute);
      session.execute("CREATE FUNCTION create_scope AS '" + CreateScope.class.getName() + "'");
      String call =
          String.format("create_scope('%s', '%s-' || k)", pravega.controllerUri(), pravega.scope());

      pipeline.finish(
          session.submit(
              Pipeline.INSERT + " WHERE CASE WHEN n < 2 THEN " + call + " ELSE TRUE END"));
      assertThat(pravega.controller().checkScopeExists(pravega.scope() + "-k1").join()).isTrue();

      // Planning builds both connectors' source and sink, and needs no broker.
      session.execute(
          "CREATE TABLE topic (k STRING, n INT) WITH ('connector' = 'kafka', 'topic' = 't',"
              + " 'properties.bootstrap.servers' = 'localhost:1', 'format' = 'json',"
              + " 'scan.startup.mode' = 'earliest-offset')");
      assertThat(session.execute("EXPLAIN INSERT INTO target SELECT * FROM topic").get(0))
          .contains("topic", "target");
    }
  }

  /** One job writes with each library, and one reads with each. All compress with zstd, but one. */
  private void assertColumnsPassThroughAll(Session session) {
    try (PlainClient pravega = new PlainClient(LocalPravega.shared())) {
      String arrow =
          "'connector' = 'pravega', 'format' = 'pravega-arrow', 'stream.auto-create' = 'true', 'scope' = '"
              + pravega.scope()
              + "', 'stream' = ";
      Map<String, String> tables =
          Map.of(
              "zstd", arrow + "'zstd'",
              "lz4", arrow + "'lz4', 'pravega-arrow.compression' = 'lz4'",
              "parquet",
                  "'connector' = 'filesystem', 'format' = 'parquet', 'parquet.compression' = 'zstd', 'path' = '"
                      + directory.resolve("parquet").toUri()
                      + "'",
              "paimon",
                  "'connector' = 'paimon', 'auto-create' = 'true', 'path' = '"
                      + directory.resolve("paimon").toUri()
                      + "'");
      session.set("execution.runtime-mode", "batch");
      session.set("execution.batch.adaptive.auto-parallelism.enabled", "false");
      session.execute(
          "CREATE TABLE numbers (n INT) WITH ('connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '1000', 'number-of-rows' = '1000')");
      StringBuilder inserts = new StringBuilder();
      StringJoiner all = new StringJoiner(" UNION ALL ");
      tables.forEach(
          (name, options) -> {
            session.execute("CREATE TABLE " + name + " (k STRING, n INT) WITH (" + options + ")");
            inserts.append(
                "INSERT INTO "
                    + name
                    + " SELECT '"
                    + name
                    + "' || CAST(MOD(n, 3) AS STRING), n FROM numbers; ");
            all.add("SELECT * FROM " + name);
          });

      session
          .submit("EXECUTE STATEMENT SET BEGIN " + inserts + "END")
          .awaitStatus("FINISHED", Deployment.PATIENCE);

      for (String stream : List.of("zstd", "lz4")) {
        assertThat(pravega.readAllBytes(stream))
            .extracting(event -> event[0])
            .contains((byte) 0xFF);
      }
      assertThat(session.execute("SELECT COUNT(*), SUM(n), COUNT(DISTINCT k) FROM (" + all + ")"))
          .containsExactly("4000,2002000,12");
    }
  }

  /** The client's libraries in their original versions are among the local server's. */
  private List<Path> neighbours() throws IOException {
    List<Path> jars = new ArrayList<>();
    jars.add(Jars.kafkaConnector());
    jars.add(Jars.pack(directory.resolve("user.jar"), CreateScope.class, Map.of()));
    try (InputStream list = LocalPravega.class.getResourceAsStream("server/classpath.txt")) {
      for (String jar : new String(list.readAllBytes(), UTF_8).trim().split(File.pathSeparator)) {
        if (Path.of(jar).getFileName().toString().matches(CLIENT_JARS)) {
          jars.add(Path.of(jar));
        }
      }
    }
    return jars;
  }
}
