package dev.flinkpravega.sql;

import static dev.flinkpravega.sql.SqlSession.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.UUID;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** An OPTIONS hint holds also where Flink makes the table a second time, or else is refused. */
@Tag("extended")
@Tag("every-flink")
class HintsTest {
  private static final String BOUNDED = "scan.bounded.mode=latest";

  @RegisterExtension final SqlSession sql = new SqlSession();
  @TempDir Path folder;

  @BeforeEach
  void streams() {
    sql.pravega().createStream("t", 1);
    sql.pravega().write("t", "{\"a\":1,\"b\":2}", "broken");
  }

  /** Flink reads both columns with one scan. */
  private static String twice(String hint) {
    return String.format(
        "SELECT a FROM t /*+ OPTIONS(%1$s) */ UNION ALL SELECT b FROM t /*+ OPTIONS(%1$s) */",
        hint);
  }

  private String compile(String insert) throws Exception {
    String plan = "'" + folder.resolve(UUID.randomUUID() + ".json") + "'";
    sql.run("COMPILE PLAN " + plan + " FOR " + insert);
    return "EXECUTE PLAN " + plan;
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void sharedScanKeepsItsHint(boolean batch) {
    if (batch) {
      sql.batch();
    }
    sql.table("t", "a INT, b INT, c INT", BOUNDED, "scan.on-decode-error=skip");
    String failing = twice("'scan.on-decode-error' = 'fail'");
    assertThat(sql.rows("EXPLAIN " + failing).get(0)).contains("Reused(");
    assertThat(failureOf(() -> sql.rows(failing))).contains("scan.on-decode-error");

    sql.table("t", "a INT, b INT, c INT", BOUNDED, "scan.on-decode-error=fail");
    assertThat(sql.rows(twice("'scan.on-decode-error' = 'skip'")))
        .containsExactlyInAnyOrder("+I[1]", "+I[2]");
  }

  @Test
  void sharedScanReadsTheStreamsAndTheFormatOfItsHint() {
    sql.pravega().createStream("u", 1);
    sql.pravega().createStream("v", 1);
    sql.pravega().write("u", "3}4}0");
    sql.pravega().write("v", "5}6}0");
    sql.table("t", "a INT, b INT, c INT", "scan.on-decode-error=skip");

    assertThat(
            sql.rows(
                twice(
                    "'scan.streams' = 'u, v', 'scan.bounded.mode' = 'latest', 'format' = 'csv',"
                        + " 'csv.null-literal' = ', ', 'csv.field-delimiter' = '}'")))
        .containsExactlyInAnyOrder("+I[3]", "+I[4]", "+I[5]", "+I[6]");
  }

  @ParameterizedTest
  @ValueSource(strings = {"TABLE", "TEMPORARY TABLE"})
  void compiledPlanKeepsTheHintOfAScan(String kind) throws Exception {
    sql.run("CREATE " + kind + " t (a INT, b INT)" + sql.with("t", "scan.on-decode-error=fail"));
    sql.table("copy", "a INT", "stream.auto-create=true");

    sql.run(
        compile(
            "INSERT INTO copy SELECT a FROM t"
                + " /*+ OPTIONS('scan.on-decode-error' = 'skip', 'scan.bounded.mode' = 'latest') */"));

    assertThat(sql.pravega().readAll("copy")).containsExactly("{\"a\":1}");
  }

  @Test
  void compiledPlanThatLostTheHintOfItsSinkIsRefused() throws Exception {
    String create = "CREATE TEMPORARY TABLE %s (a INT)%s";
    sql.run(String.format(create, "copy", sql.with("copy", "stream.auto-create=true")));
    String hinted = compile("INSERT INTO copy /*+ OPTIONS('stream' = 'other') */ VALUES (1)");

    assertThat(failureOf(() -> sql.run(hinted))).contains("without its hint for 'stream'");
    assertThat(sql.pravega().streams()).doesNotContain("copy", "other");

    sql.run(String.format(create, "other", sql.with("other", "stream.auto-create=true")));
    sql.run(compile("INSERT INTO other VALUES (1)"));
    assertThat(sql.pravega().readAll("other")).containsExactly("{\"a\":1}");
  }

  @Test
  void lookupJoinWithAHintIsNotCompiled() throws Exception {
    sql.table("t", "a INT, now AS PROCTIME()", BOUNDED, "scan.on-decode-error=skip");
    sql.table("names", "a INT PRIMARY KEY NOT ENFORCED, name STRING");
    sql.table("copy", "name STRING", "stream.auto-create=true");
    sql.pravega().createStream("other", 1);
    sql.pravega().write("other", "{\"a\":1,\"name\":\"one\"}");
    String join =
        "INSERT INTO copy SELECT name FROM t JOIN names %s FOR SYSTEM_TIME AS OF t.now"
            + " ON t.a = names.a";

    assertThat(failureOf(() -> compile(String.format(join, "/*+ OPTIONS('stream' = 'other') */"))))
        .contains("join it without a hint");

    sql.table("names", "a INT PRIMARY KEY NOT ENFORCED, name STRING", "stream=other");
    sql.run(compile(String.format(join, "")));
    assertThat(sql.pravega().readAll("copy")).containsExactly("{\"name\":\"one\"}");
  }
}
