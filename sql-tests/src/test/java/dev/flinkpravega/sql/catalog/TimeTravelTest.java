package dev.flinkpravega.sql.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.runtime.util.EnvironmentInformation;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A table's past, read and restored. */
@Tag("every-flink")
class TimeTravelTest {
  private static final ZoneId ZONE = ZoneId.of("Asia/Kolkata");

  @RegisterExtension final CatalogSession session = new CatalogSession();

  TimeTravelTest() {
    session.sql().set("table.local-time-zone", ZONE.getId()).set("parallelism.default", 1);
  }

  /** A moment after all that has been done, and before all that follows. */
  private static String now() throws InterruptedException {
    Thread.sleep(5);
    String time =
        DateTimeFormatter.ofPattern("yyyy-MM-dd HH:mm:ss.SSS").format(LocalDateTime.now(ZONE));
    Thread.sleep(5);
    return "TIMESTAMP '" + time + "'";
  }

  private static String asOf(String time) {
    return "SELECT * FROM t FOR SYSTEM_TIME AS OF " + time;
  }

  private static String atSnapshot(long id) {
    return "SELECT * FROM t /*+ OPTIONS('scan.snapshot-id' = ' " + id + "') */";
  }

  private String call(String procedure, String... arguments) {
    return "CALL sys."
        + procedure
        + "('"
        + session.scope()
        + ".t'"
        + Stream.of(arguments).map(argument -> ", " + argument).collect(Collectors.joining())
        + ")";
  }

  @Test
  void wrongDeleteIsFoundAndUndone() throws Exception {
    session.run(
        "CREATE TABLE t (k INT PRIMARY KEY NOT ENFORCED, n INT)",
        "INSERT INTO t VALUES (1, 10), (2, 20)");
    String before = now();
    session.run("DELETE FROM t WHERE k = 2", "CALL sys.compact_table('$/t')");

    assertThat(session.rows(asOf(before) + " EXCEPT SELECT * FROM t")).containsExactly("+I[2, 20]");
    session.run("CALL sys.restore_table('$/t', " + before + ")");

    assertThat(session.rows("SELECT * FROM t")).containsExactlyInAnyOrder("+I[1, 10]", "+I[2, 20]");
    assertThat(
            session.rows(
                "SELECT snapshot_id, operation, rows_written, job_id IS NULL FROM `t$snapshots`"))
        .containsExactly(
            "+I[1, INSERT, 2, false]",
            "+I[2, DELETE, 1, false]",
            "+I[3, COMPACT, 1, true]",
            "+I[4, RESTORE, 1, true]");
    assertThat(
            session.rows(
                "SELECT snapshot_id, row_kind, k, n FROM `t$changes` WHERE committed_at <= NOW()"))
        .containsExactly(
            "+I[1, +U, 1, 10]", "+I[1, +U, 2, 20]", "+I[2, -D, 2, null]", "+I[4, +U, 2, 20]");
  }

  @Test
  @Tag("extended")
  void aScalingIsNoWrite() throws Exception {
    session.run(
        "CREATE TABLE t (n INT)",
        "INSERT INTO t VALUES (1)",
        "ALTER TABLE t SET ('stream.segments' = '3')");
    String scaled = now();
    assertThat(session.rows(asOf(scaled))).containsExactly("+I[1]");

    session.run("INSERT INTO t VALUES (2)");
    assertThat(session.rows(asOf(scaled))).containsExactly("+I[1]");
    assertThat(session.rows("SELECT COUNT(*) FROM `t$snapshots`")).containsExactly("+I[2]");
  }

  @Test
  @Tag("extended")
  void oneQueryReadsATableAtSeveralTimes() throws Exception {
    session.run("CREATE TABLE t (n INT)", "INSERT INTO t VALUES (1)");
    String first = now();
    session.sql().streaming();
    session.run("INSERT INTO t VALUES (10)");
    String second = now();
    session.run("INSERT INTO t /*+ OPTIONS('sink.semantic' = 'at-least-once') */ VALUES (100)");
    session.sql().batch();

    String both = asOf(first) + " UNION ALL " + asOf(second);
    assertThat(
            session.rows(
                "SELECT SUM(n) FROM ("
                    + both
                    + " UNION ALL SELECT * FROM t UNION ALL "
                    + atSnapshot(1)
                    + ")"))
        .containsExactly("+I[124]");
    assertThat(session.failure(asOf(first) + " a"))
        .contains("has an alias", "'scan.snapshot-id' = '1'");
    assertThat(
            session.failure(
                "SELECT * FROM t b JOIN t FOR SYSTEM_TIME AS OF " + first + " AS a ON a.n = b.n"))
        .contains("has an alias");
    assertThat(
            session.rows(
                "SELECT b.n FROM t b JOIN t FOR SYSTEM_TIME AS OF " + first + " ON t.n = b.n"))
        .containsExactly("+I[1]");
    assertThat(session.rows("SELECT n FROM t WHERE n NOT IN (" + asOf(second) + ")"))
        .containsExactly("+I[100]");
    session.run("CREATE TEMPORARY VIEW earlier AS " + asOf(first));
    if (EnvironmentInformation.getVersion().startsWith("1.")) {
      assertThat(session.rows("SELECT * FROM earlier")).containsExactly("+I[1]");
    } else {
      assertThat(session.failure("SELECT * FROM earlier")).contains("is in a view");
    }
    assertThat(session.rows("SELECT a.n, b.n FROM (" + asOf(first) + ") a, t b WHERE a.n < b.n"))
        .containsExactlyInAnyOrder("+I[1, 10]", "+I[1, 100]");
    assertThat(session.rows("SELECT operation, rows_written FROM `t$snapshots`"))
        .containsOnly("+I[INSERT, 1]")
        .hasSize(3);
    session.sql().streaming();
    assertThat(session.rows(both)).containsExactlyInAnyOrder("+I[1]", "+I[1]", "+I[10]");

    session.sql().batch();
    session.run("INSERT OVERWRITE t " + asOf(second));
    assertThat(session.rows("SELECT * FROM t")).containsExactly("+I[1]", "+I[10]");
    assertThat(session.failure(atSnapshot(2)))
        .contains("no longer keeps snapshot 2", "snapshots 4 to 4");
  }

  @Test
  @Tag("extended")
  void timeWithoutAnExactAnswerIsRefusedWithTheNearestThatHaveOne() throws Exception {
    session.run("CREATE TABLE t (k INT PRIMARY KEY NOT ENFORCED)");
    String tooEarly = now();
    session.run("INSERT INTO t VALUES (1)");
    session.pravega().write("t", "{\"k\":2}");
    String inTheGap = now();
    session.run("TRUNCATE TABLE t");

    assertThat(session.failure(asOf(tooEarly)))
        .contains("the earliest time that it keeps", "snapshot 1");
    assertThat(session.failure(asOf("TIMESTAMP '2999-01-01 00:00:00'"))).contains("in the future");
    assertThat(session.failure(atSnapshot(9))).contains("has no snapshot 9", "snapshots 1 to 3");
    assertThat(session.failure(call("restore_table", "'yesterday'")))
        .contains("no bookmark 'yesterday'");
    assertThat(session.failure("INSERT INTO `t$changes` VALUES (1)")).contains("only shows");
    assertThat(session.failure("DROP TABLE `t$snapshots`")).contains("only shows");
    assertThat(session.failure("ALTER TABLE t SET ('history.retention' = '7')"))
        .contains("needs a unit");
    String refusal = session.failure(asOf(inTheGap));
    Matcher nearest =
        Pattern.compile("read are (.*) \\(snapshot 1\\) and (.*) \\(snapshot 2\\)")
            .matcher(refusal);
    assertThat(nearest.find()).as(refusal).isTrue();
    assertThat(session.rows(asOf("TIMESTAMP '" + nearest.group(1) + "'"))).containsExactly("+I[1]");

    session.run(call("restore_table", "'" + nearest.group(2) + "'"));
    assertThat(session.rows("SELECT * FROM t")).containsExactlyInAnyOrder("+I[1]", "+I[2]");
    session.run("CALL sys.create_bookmark('$/t', 'both')", call("restore_table", "1"));
    assertThat(session.pravega().readAll("t"))
        .last()
        .asString()
        .contains("\"k\":2", "\"__deleted\":true");
    session.run(call("restore_table", "'both'"));
    assertThat(session.pravega().readAll("t"))
        .last()
        .as("the other program's own event")
        .isEqualTo("{\"k\":2}");
  }
}
