package dev.flinkpravega.dist;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.local.ChildProcess;
import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.localflink.Job;
import dev.flinkpravega.localflink.Session;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The manual's JDBC program, in a JVM that has only Flink's driver and SLF4J. */
@Tag("extended")
class JdbcDriverTest {
  private final Deployment deployment = Deployment.shared();

  @TempDir private Path directory;

  @Test
  void theManualsProgramPrintsWhatTheManualShows() throws IOException {
    try (PlainClient pravega = new PlainClient(LocalPravega.shared());
        Session session = deployment.openSession()) {
      session.execute(
          "CREATE CATALOG p WITH ('type' = 'pravega', 'default-database' = '"
              + pravega.scope()
              + "')");
      session.execute("USE CATALOG p");
      session.execute("CREATE TABLE readings (sensor STRING, celsius DOUBLE)");
      pravega.write(
          "readings",
          1000,
          n -> "key",
          n -> "{\"sensor\":\"sensor-" + n % 2 + "\",\"celsius\":" + n / 10.0 + "}");
      session.execute("CREATE TEMPORARY TABLE nowhere (c DOUBLE) WITH ('connector' = 'blackhole')");
      session.set("pipeline.name", "alerting");
      Job job = session.submit("INSERT INTO nowhere SELECT celsius FROM readings");
      try {
        session.set("execution.runtime-mode", "batch");
        String behind =
            "SELECT bytes_behind FROM sys.readers WHERE database_name = '" + pravega.scope() + "'";
        Deployment.await().until(() -> session.execute(behind).contains("0"));

        assertThat(run(OtherTools.block("JDBC", "java"), pravega))
            .isEqualTo(OtherTools.block("JDBC", "text"));
      } finally {
        job.cancel();
      }
    }
  }

  private String run(String program, PlainClient pravega) throws IOException {
    Path source =
        Files.writeString(
            directory.resolve("Report.java"),
            program
                .replace("localhost:8083", deployment.gateway().address())
                .replace("tcp://localhost:9090", pravega.controllerUri().toString())
                .replace("'plant", "'" + pravega.scope()));
    ProcessBuilder command =
        new ProcessBuilder(
            ChildProcess.jdkProgram("java"),
            "-XX:TieredStopAtLevel=1",
            "-cp",
            Jars.downloaded("flink-sql-jdbc-driver-bundle")
                + File.pathSeparator
                + Jars.onClassPath(name -> name.startsWith("slf4j-api-")).get(0),
            source.toString());
    Path log = Files.createTempFile(directory, "report", ".log");
    try (ChildProcess report = ChildProcess.startGuarded("Report", command, log)) {
      assertThat(report.awaitExit(Deployment.PATIENCE)).as(report.log()).isZero();
      return report.log().replaceAll("(?m)^SLF4J.*\n", "");
    }
  }
}
