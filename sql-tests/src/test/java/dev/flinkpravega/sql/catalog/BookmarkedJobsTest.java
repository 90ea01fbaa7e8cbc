package dev.flinkpravega.sql.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.flinkpravega.sql.RunningJob;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Bookmarks as a SQL user meets them. */
@Tag("extended")
class BookmarkedJobsTest {
  private static final String HOLDING =
      "'scan.commit.bookmark' = 'job', 'scan.commit.hold-retention' = 'true'";

  @RegisterExtension final CatalogSession session = new CatalogSession();

  @Test
  void rewrittenQueryCarriesOnWhereTheOldOneStopped() throws Exception {
    session.sql().streaming().checkpointing();
    session.run("CREATE TABLE s (n INT) WITH ('stream.segments' = '2')");
    write(1, 2, 3);
    RunningJob old = session.sql().start("SELECT n FROM s /*+ OPTIONS(" + HOLDING + ") */");
    assertThat(old.take(3)).containsExactlyInAnyOrder("+I[1]", "+I[2]", "+I[3]");
    old.awaitThat("the bookmark reaches the tail", () -> bookmarks().contains("[job, 0, ok, true"));
    old.cancel();

    session.run("CALL sys.scale_stream('$/s', 1)");
    write(4, 5);
    assertThat(bookmarks()).contains("[job, 30, ok, true");

    RunningJob rewritten =
        session
            .sql()
            .start(
                "SELECT n * 10 FROM s /*+ OPTIONS('scan.startup.bookmark' = 'job', "
                    + HOLDING
                    + ") */");
    session.run("CALL sys.seal_stream('$/s')");
    assertThat(rewritten.take(2)).containsExactlyInAnyOrder("+I[40]", "+I[50]");
    rewritten.awaitEnd();
    await()
        .atMost(Duration.ofSeconds(30))
        .pollInSameThread()
        .untilAsserted(() -> assertThat(bookmarks()).contains("[job, 0, ok, true"));
  }

  @Test
  void stoppingWithASavepointMovesTheBookmarkToTheLastRowWritten() throws Exception {
    session
        .sql()
        .streaming()
        .checkpointing()
        .set("execution.checkpointing.interval", "1 h")
        .set("execution.checkpointing.min-pause", "1 h");
    session.run("CREATE TABLE s (n INT)", "CREATE TABLE target (n INT)");
    write(1, 2, 3);
    RunningJob job =
        session
            .sql()
            .start(
                "INSERT INTO target /*+ OPTIONS('sink.semantic' = 'at-least-once') */ SELECT n FROM s"
                    + " /*+ OPTIONS('scan.commit.bookmark' = 'job') */");
    job.awaitThat("the rows are copied", () -> session.pravega().readAll("target").size() == 3);

    job.stopWithSavepoint();
    job.awaitEnd();

    await()
        .atMost(Duration.ofSeconds(15))
        .pollInSameThread()
        .untilAsserted(() -> assertThat(bookmarks()).contains("[job, 0, ok, false"));
  }

  private String bookmarks() {
    return session.rows("CALL sys.bookmarks('$/s')").toString();
  }

  private void write(Integer... numbers) {
    session
        .pravega()
        .write("s", numbers.length, i -> "key" + numbers[i], i -> "{\"n\":" + numbers[i] + "}");
  }
}
