package dev.flinkpravega.dist;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.localflink.Flink;
import dev.flinkpravega.localflink.Job;
import dev.flinkpravega.localflink.Session;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * A compiled plan and a savepoint from Flink 1.20 restore on Flink 2.2. The savepoint holds rows
 * that were read but not yet committed, so the output is whole only if both source and sink
 * restore.
 *
 * <p>Each release adds what the first test leaves in target/upgrade/ to
 * src/test/resources/upgrade/, and nothing there ever changes.
 */
@Tag("extended")
class UpgradeTest {
  private static final int ROWS = 100;

  @Test
  void savepointFromFlink120RestoresOnFlink22() throws IOException {
    String scope = "upgrade-" + Long.toHexString(System.currentTimeMillis());
    Path kept = Files.createDirectories(Path.of("target/upgrade", scope).toAbsolutePath());
    try (PlainClient pravega = new PlainClient(LocalPravega.shared(), scope)) {
      Pipeline pipeline = fillInput(pravega);
      try (Deployment old = new Deployment(Deployment.withJar(Flink.fromMaven("1.20")));
          Session session = old.openSession()) {
        pipeline.tables().forEach(session::execute);
        session.execute("COMPILE PLAN '" + kept.resolve("plan.json") + "' FOR " + Pipeline.INSERT);
        session.set("execution.checkpointing.interval", "1 h");
        session.set("execution.checkpointing.min-pause", "1 h");
        Job job = session.submit("EXECUTE PLAN '" + kept.resolve("plan.json") + "'");
        Deployment.await().until(() -> job.hasEnded() || rowsWritten(old, job) >= ROWS);
        assertThat(job.exceptions()).isEmpty();
        assertThat(pravega.readAll("output")).isEmpty();

        Path savepoint = Path.of(URI.create(job.stopWithSavepoint()));

        for (Path file : list(savepoint)) {
          Files.copy(file, kept.resolve(file.getFileName()), StandardCopyOption.REPLACE_EXISTING);
        }
        pipeline.assertCopied();
      }
      restoreAndFinish(kept, pipeline);
    }
  }

  static List<Path> stored() throws IOException {
    return list(Path.of("src/test/resources/upgrade"));
  }

  /**
   * This server has no ledger entry for the savepoint's rows. Told so, the job replays their log.
   */
  @ParameterizedTest
  @MethodSource("stored")
  void storedPlanAndSavepointRestore(Path stored) {
    String scope = stored.getFileName().toString();
    try (PlainClient pravega = new PlainClient(LocalPravega.shared(), scope)) {
      Pipeline pipeline = fillInput(pravega);
      try (Session session = Deployment.shared().openSession()) {
        Job refused = restore(session, stored.toAbsolutePath());
        Deployment.await().until(refused::hasEnded);
        Matcher log =
            Pattern.compile("Cannot tell whether log (\\S+)").matcher(refused.exceptions());
        assertThat(log.find()).as(refused.exceptions()).isTrue();
        session.execute("CREATE CATALOG c WITH ('type' = 'pravega')");
        session.execute(
            String.format(
                "CALL c.sys.settle_commit('%s/output', '%s', FALSE)", scope, log.group(1)));
      }
      restoreAndFinish(stored.toAbsolutePath(), pipeline);
    }
  }

  private static Pipeline fillInput(PlainClient pravega) {
    Pipeline pipeline = new Pipeline(pravega);
    pipeline.write(ROWS);
    return pipeline;
  }

  private static void restoreAndFinish(Path directory, Pipeline pipeline) {
    pipeline.write(ROWS);
    try (Session session = Deployment.shared().openSession()) {
      Job job = restore(session, directory);
      pipeline.awaitCopied(job);
      assertThat(job.checkpoints().path("counts").path("restored").asInt()).isOne();
      pipeline.finish(job);
    }
  }

  private static Job restore(Session session, Path directory) {
    session.set("execution.state-recovery.path", directory.toUri().toString());
    return session.submit("EXECUTE PLAN '" + directory.resolve("plan.json") + "'");
  }

  private static long rowsWritten(Deployment deployment, Job job) {
    String path = "/jobs/" + job.id();
    long rows = 0;
    for (JsonNode vertex : deployment.cluster().rest().get(path).path("vertices")) {
      String metrics = path + "/vertices/" + vertex.path("id").asText() + "/subtasks/metrics";
      for (String name : deployment.cluster().rest().get(metrics).findValuesAsText("id")) {
        if (name.endsWith("Writer.numRecordsIn")) {
          String query = "?get=" + name.replace("[", "%5B").replace("]", "%5D");
          rows += deployment.cluster().rest().get(metrics + query).findPath("sum").asLong();
        }
      }
    }
    return rows;
  }

  private static List<Path> list(Path directory) throws IOException {
    try (Stream<Path> files = Files.list(directory)) {
      return files.sorted().collect(Collectors.toList());
    }
  }
}
