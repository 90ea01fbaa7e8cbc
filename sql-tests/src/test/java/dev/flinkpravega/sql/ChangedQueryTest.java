package dev.flinkpravega.sql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.local.PlainClient;
import java.io.IOException;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Each way of changing a running job's query that docs/guides/change-a-job.md names. */
@Tag("every-flink")
@Tag("extended")
class ChangedQueryTest {
  private static final String COPY = "INSERT INTO t SELECT k, n FROM src";

  @RegisterExtension final SqlSession sql = new SqlSession();
  private final PlainClient pravega = sql.pravega();

  @BeforeEach
  void define() {
    pravega.createStream("src", 2);
    pravega.createStream("t", 1);
    sql.checkpointing().table("src", Numbered.COLUMNS, "scan.uid=in");
    sql.table("t", Numbered.COLUMNS, "sink.uid=out", "sink.routing-key.field.name=k");
  }

  /** A savepoint that holds ten rows which no checkpoint has committed. */
  private void cancelWithPendingRows() throws Exception {
    Numbered.write(pravega, "src", 0, 10);
    sql.set("execution.checkpointing.interval", "100 d")
        .set("execution.checkpointing.min-pause", "100 d");
    RunningJob job = sql.start(COPY).awaitRunning();
    String[] savepoint = new String[1];
    job.awaitThat(
        "a savepoint holds the rows",
        () -> {
          savepoint[0] = job.savepoint();
          return holds(savepoint[0], Numbered.event(9)) && holds(savepoint[0], Numbered.event(0));
        });
    job.cancel();
    assertThat(pravega.readAll("t")).isEmpty();
    sql.set("execution.checkpointing.min-pause", "0 s").checkpointing().restoreFrom(savepoint[0]);
  }

  private static boolean holds(String savepoint, String event) throws IOException {
    Path metadata = Path.of(URI.create(savepoint)).resolve("_metadata");
    return Files.readString(metadata, StandardCharsets.ISO_8859_1).contains(event);
  }

  private void finishWith(String statement) throws Exception {
    Numbered.write(pravega, "src", 10, 20);
    pravega.seal("src");
    sql.run(statement);
  }

  @Test
  void filterAndParallelismChange() throws Exception {
    cancelWithPendingRows();
    sql.set("parallelism.default", 3);
    finishWith(COPY + " WHERE n >= 0");

    Numbered.assertCopied(pravega, "t", 20);
  }

  @Test
  void columnIsAdded() throws Exception {
    cancelWithPendingRows();
    sql.table("t", Numbered.COLUMNS + ", twice INT", "sink.uid=out");
    finishWith("INSERT INTO t SELECT k, n, 2 * n FROM src");

    assertThat(pravega.readAll("t"))
        .hasSize(20)
        .contains(Numbered.event(9), "{\"k\":\"k10\",\"n\":10,\"twice\":20}");
  }

  @Test
  void secondInsertIsAdded() throws Exception {
    cancelWithPendingRows();
    sql.table("more", "n INT", "stream.auto-create=true", "sink.uid=more");
    finishWith("EXECUTE STATEMENT SET BEGIN " + COPY + "; INSERT INTO more SELECT n FROM src; END");

    Numbered.assertCopied(pravega, "t", 20);
    assertThat(pravega.readAll("more")).hasSize(10);
  }

  @Test
  void anyOtherChangeGoesOnFromABookmark() throws Exception {
    Numbered.write(pravega, "src", 0, 10);
    RunningJob job = sql.start(COPY + " /*+ OPTIONS('scan.commit.bookmark' = 'job') */");
    job.awaitThat("the rows are copied", () -> Numbered.count(pravega, "t") == 10);
    job.stopWithSavepoint();
    job.awaitEnd();

    sql.table("total", "k STRING PRIMARY KEY NOT ENFORCED, n INT", "stream.auto-create=true");
    finishWith(
        "INSERT INTO total SELECT 'all', SUM(n) FROM src /*+ OPTIONS('scan.startup.bookmark' = 'job') */");

    assertThat(pravega.readAll("total")).last().asString().contains("\"n\":145");
  }
}
