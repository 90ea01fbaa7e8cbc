package dev.flinkpravega.sql;

import static dev.flinkpravega.sql.SqlSession.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ChangelogAsRowsTest {
  private static final String COLUMNS =
      "k INT, v STRING, kind STRING METADATA FROM 'row_kind' VIRTUAL";

  @RegisterExtension final SqlSession sql = new SqlSession();

  @Test
  @Tag("every-flink")
  void eachChangeOfAnUpsertTableIsARow() throws Exception {
    sql.pravega().createStream("t", 1);
    sql.pravega()
        .write(
            "t", "{\"k\":1,\"v\":\"a\"}", "{\"k\":1,\"v\":\"b\"}", "{\"k\":1,\"__deleted\":true}");
    sql.batch().table("t", "k INT PRIMARY KEY NOT ENFORCED, v STRING");
    assertThat(
            failureOf(
                () ->
                    sql.rows(
                        "SELECT DISTINCT k FROM t /*+ OPTIONS('scan.changelog-as-rows' = 'true') */")))
        .contains("LIKE `t` (EXCLUDING CONSTRAINTS)");

    sql.run(
        "CREATE TEMPORARY TABLE changes (kind STRING METADATA FROM 'row_kind') WITH ('scan.changelog-as-rows' = 'true') LIKE t (EXCLUDING CONSTRAINTS)");

    assertThat(sql.rows("SELECT * FROM changes"))
        .containsExactly("+I[1, a, +U]", "+I[1, b, +U]", "+I[1, null, -D]");
    assertThat(failureOf(() -> sql.run("TRUNCATE TABLE changes"))).contains("only shows changes");
  }

  @Test
  void changeCaptureShowsWhatTheEventSaid() {
    sql.pravega().createStream("t", 1);
    sql.pravega()
        .write(
            "t",
            "{\"op\":\"c\",\"after\":{\"k\":1,\"v\":\"a\"}}",
            "{\"op\":\"u\",\"before\":{\"k\":1,\"v\":\"a\"},\"after\":{\"k\":1,\"v\":\"b\"}}",
            "{\"op\":\"u\",\"after\":{\"k\":1,\"v\":\"c\"}}",
            "{\"op\":\"d\",\"before\":{\"k\":1}}");
    sql.table(
        "t",
        COLUMNS,
        "format=debezium-json",
        "scan.changelog-as-rows=true",
        "scan.bounded.mode=latest");
    assertThat(sql.rows("SELECT v, kind FROM t"))
        .containsExactly("+I[a, +I]", "+I[a, -U]", "+I[b, +U]", "+I[c, +U]", "+I[null, -D]");

    sql.table("t", COLUMNS, "format=debezium-json");
    assertThat(failureOf(() -> sql.rows("SELECT kind FROM t"))).contains("could not match");
  }
}
