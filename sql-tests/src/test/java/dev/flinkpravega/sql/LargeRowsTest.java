package dev.flinkpravega.sql;

import static dev.flinkpravega.sql.SqlSession.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

@Tag("extended")
class LargeRowsTest {
  private static final String ROW = "{\"text\":\"" + "x".repeat(300_000) + "\"}";

  @RegisterExtension final SqlSession sql = new SqlSession();

  @Test
  void eventOverTheLimitFailsTheReadUntilTheLimitIsRaised() {
    sql.pravega().createStream("t", 1);
    sql.pravega().write("t", ROW);
    String query = "SELECT CHAR_LENGTH(text) FROM t";

    sql.batch().table("t", "text STRING", "connection.max-event-size=256 kb");
    assertThat(failureOf(() -> sql.rows(query))).contains("'connection.max-event-size'");

    sql.table("t", "text STRING", "connection.max-event-size=1 mb");
    assertThat(sql.rows(query)).containsExactly("+I[300000]");
  }

  @Test
  void rowsBeyondTheBufferGoThroughTheSpillDirectory(@TempDir Path temporary) throws Exception {
    Path spills = temporary.resolve("spills");
    sql.pravega().createStream("src", 1);
    sql.pravega().createStream("t", 1);
    sql.pravega().write("src", 10, i -> "", i -> ROW);
    sql.set("execution.checkpointing.interval", "1 h")
        .table("src", "text STRING", "scan.bounded.mode=latest");
    sql.table(
        "t",
        "text STRING",
        "sink.write-ahead.buffer-size=64 kb",
        "sink.write-ahead.spill-dir=" + spills.toUri());

    sql.run("INSERT INTO t SELECT * FROM src");

    assertThat(Files.isDirectory(spills)).as("the job made the directory").isTrue();
    assertThat(sql.pravega().readAll("t").stream().map(ROW::equals)).hasSize(10).containsOnly(true);
  }
}
