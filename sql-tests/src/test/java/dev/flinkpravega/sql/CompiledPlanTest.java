package dev.flinkpravega.sql;

import static dev.flinkpravega.sql.Numbered.COLUMNS;
import static dev.flinkpravega.sql.SqlSession.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.local.ChildProcess;
import dev.flinkpravega.local.PlainClient;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class CompiledPlanTest {
  private static final String COPY = "INSERT INTO t SELECT k, n FROM src WHERE `offset` >= 0";
  private static final String SOURCE_COLUMNS =
      "unread STRING, n INT, k STRING, `offset` BIGINT METADATA VIRTUAL, ts AS TO_TIMESTAMP_LTZ(n, 3), WATERMARK FOR ts AS ts";
  private static final String TOKEN = "c2VjcmV0OnNlY3JldA==";
  private static final String[] CREDENTIALS = {
    "security.auth-type=Basic", "security.auth-token=" + TOKEN
  };

  @RegisterExtension final SqlSession sql = new SqlSession();
  private final PlainClient pravega = sql.pravega();

  @Test
  void aPlanResumesFromItsSavepointUnderOtherOptions(@TempDir Path folder) throws Exception {
    pravega.createStream("src", 4);
    pravega.createStream("t", 2);
    Numbered.write(pravega, "src", 0, 100);
    sql.checkpointing().set("table.plan.compile.catalog-objects", "SCHEMA");
    sql.table("src", SOURCE_COLUMNS, "scan.assignment=reader-group");
    sql.table("t", COLUMNS, "sink.routing-key.field.name=k", "sink.semantic=exactly-once");
    String plan = "'" + folder.resolve("plan.json") + "'";
    sql.run("COMPILE PLAN " + plan + " FOR " + COPY);
    RunningJob first = sql.start("EXECUTE PLAN " + plan);
    first.awaitThat("the rows are copied", () -> Numbered.count(pravega, "t") >= 100);
    sql.restoreFrom(first.stopWithSavepoint());

    Numbered.write(pravega, "src", 100, 200);
    sql.table("src", SOURCE_COLUMNS, "scan.assignment=segments");
    sql.table(
        "t",
        COLUMNS,
        "sink.routing-key.field.name=k",
        "sink.semantic=at-least-once",
        "sink.parallelism=3");
    RunningJob second = sql.start("EXECUTE PLAN " + plan);
    second.awaitThat("the new rows are copied", () -> Numbered.count(pravega, "t") >= 200);
    second.stopWithSavepoint();
    Numbered.assertCopied(pravega, "t", 200);
  }

  @Test
  void aStoredPlanTakesTheControllerFromTodaysTable(@TempDir Path folder) throws Exception {
    pravega.createStream("src", 1);
    pravega.createStream("t", 1);
    Numbered.write(pravega, "src", 0, 100);
    sql.table(
        "src",
        SOURCE_COLUMNS,
        "scan.bounded.mode=latest",
        "controller-uri=localhost:" + ChildProcess.freePort());
    sql.table("t", COLUMNS, "sink.routing-key.field.name=k");
    String plan = "'" + folder.resolve("plan.json") + "'";
    sql.run("COMPILE PLAN " + plan + " FOR " + COPY);

    sql.table("src", SOURCE_COLUMNS, "stream=ignored");
    sql.run("EXECUTE PLAN " + plan);
    Numbered.assertCopied(pravega, "t", 100);
  }

  @Test
  void credentialsStayOutOfExplanationsAndErrors() {
    sql.table("src", SOURCE_COLUMNS, CREDENTIALS);
    sql.table("t", COLUMNS, CREDENTIALS);
    assertThat(sql.rows("EXPLAIN JSON_EXECUTION_PLAN " + COPY).get(0))
        .contains("Source: src")
        .doesNotContain(TOKEN);
    assertThat(failureOf(() -> sql.rows("SELECT * FROM t /*+ OPTIONS('stream' = 'bad_name') */")))
        .contains("bad_name")
        .doesNotContain(TOKEN);

    sql.table("t", COLUMNS, "security.auth-type=Basic", "security.auth-token=" + TOKEN + "\nmore");
    assertThat(failureOf(() -> sql.rows("SELECT * FROM t")))
        .contains("line break")
        .doesNotContain(TOKEN);
  }

  @Test
  void planThatWouldHoldCredentialsIsRefused() throws Exception {
    sql.table("src", SOURCE_COLUMNS, CREDENTIALS);
    sql.table("t", COLUMNS);
    assertThat(failureOf(() -> sql.tables().compilePlanSql(COPY)))
        .contains("security.auth-token-file")
        .doesNotContain(TOKEN);

    sql.set("table.plan.compile.catalog-objects", "SCHEMA");
    assertThat(sql.tables().compilePlanSql(COPY).asJsonString()).doesNotContain(TOKEN);

    sql.set("table.plan.compile.catalog-objects", "ALL");
    sql.run("CREATE TEMPORARY TABLE src (" + SOURCE_COLUMNS + ")" + sql.with("src", CREDENTIALS));
    assertThat(sql.tables().compilePlanSql(COPY).asJsonString()).doesNotContain(TOKEN);
  }
}
