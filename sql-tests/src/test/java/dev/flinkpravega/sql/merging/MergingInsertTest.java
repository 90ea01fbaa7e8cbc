package dev.flinkpravega.sql.merging;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.sql.RunningJob;
import dev.flinkpravega.sql.SqlSession;
import dev.flinkpravega.sql.catalog.CatalogSession;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What an INSERT writes under each rule, above all from a query that takes rows back. */
@Tag("extended")
class MergingInsertTest {
  private static final String BOUNDED = " /*+ OPTIONS('scan.bounded.mode' = 'latest') */";
  private static final String SUMS =
      "CREATE TABLE t (k INT PRIMARY KEY NOT ENFORCED, total DECIMAL(5, 1), most INT) WITH ('merge-engine' = 'aggregation',"
          + " 'fields.total.aggregate-function' = 'sum', 'fields.most.aggregate-function' = 'max')";

  @RegisterExtension final CatalogSession session = new CatalogSession();

  /** Row 1 is updated, row 2 is deleted, and rows 3 and 4 share a group. */
  private void createChanges() throws Exception {
    session.sql().streaming().set("parallelism.default", 1);
    session.run("CREATE TABLE changes (id INT PRIMARY KEY NOT ENFORCED, g INT, n INT)");
    session
        .pravega()
        .write(
            "changes",
            "{\"id\":1,\"g\":1,\"n\":5}",
            "{\"id\":2,\"g\":2,\"n\":6}",
            "{\"id\":3,\"g\":3,\"n\":7}",
            "{\"id\":4,\"g\":3,\"n\":8}",
            "{\"id\":1,\"g\":2,\"n\":4}",
            "{\"id\":2,\"__deleted\":true}");
  }

  private List<String> table() {
    session.sql().batch();
    return session.rows("SELECT * FROM t");
  }

  @Test
  @Tag("every-flink")
  void namedColumnsAloneChangeAndTheEventsSaySo() throws Exception {
    session.run(
        "CREATE TABLE t (twice AS 2 * id, id INT PRIMARY KEY NOT ENFORCED, a STRING, b STRING) WITH ('merge-engine' = ' Partial_Update ')",
        "INSERT INTO t VALUES (1, 'a', 'b')",
        "INSERT INTO t (b, id) VALUES (CAST(NULL AS STRING), 1)");
    assertThat(table()).containsExactly("+I[2, 1, a, null]");
    session.run("UPDATE t SET b = 'c'");
    assertThat(session.pravega().readAll("t"))
        .containsExactly(
            "{\"id\":1,\"a\":\"a\",\"b\":\"b\",\"__whole\":null,\"__columns\":null,\"__deleted\":false}",
            "{\"id\":1,\"a\":null,\"b\":null,\"__whole\":null,\"__columns\":\"b\",\"__deleted\":false}",
            "{\"id\":1,\"a\":\"a\",\"b\":\"c\",\"__whole\":true,\"__columns\":null,\"__deleted\":false}");
  }

  @Test
  void updatingQueryClearsOnlyItsOwnColumns() throws Exception {
    createChanges();
    session.run(
        "CREATE TABLE t (k INT PRIMARY KEY NOT ENFORCED, n INT, other STRING) WITH ('merge-engine' = 'partial-update')");
    session.pravega().write("t", "{\"k\":2,\"other\":\"x\"}");
    assertThat(session.failure("INSERT INTO t SELECT id, n, '' FROM changes"))
        .contains("does not say which columns are its own");
    session.run("INSERT INTO t (k, n) SELECT id, n FROM changes" + BOUNDED + " WHERE n > 4");
    assertThat(table())
        .containsExactlyInAnyOrder("+I[2, null, x]", "+I[3, 7, null]", "+I[4, 8, null]");
  }

  @Test
  @Tag("every-flink")
  void rowsAreTakenOutOfSumsAndOfNothingElse() throws Exception {
    createChanges();
    session.run(SUMS);
    session.sql().checkpointing();
    assertThat(session.failure("INSERT INTO t SELECT g, n, n FROM changes"))
        .contains("nothing can be taken out of 'max' in column `most`");
    session.run("INSERT INTO t (k, total) SELECT g, n FROM changes" + BOUNDED);
    assertThat(table())
        .containsExactlyInAnyOrder("+I[1, 0.0, null]", "+I[2, 4.0, null]", "+I[3, 15.0, null]");
  }

  @Test
  @Tag("every-flink")
  void updateToAnOlderVersionLoses() throws Exception {
    createChanges();
    // Flink 2.3 would refuse first.
    session.sql().set("table.exec.sink.require-on-conflict", false);
    session.run(
        "CREATE TABLE t (k INT PRIMARY KEY NOT ENFORCED, n INT) WITH ('sequence.field' = 'n')");
    assertThat(session.failure("INSERT INTO t SELECT g, n FROM changes"))
        .contains("cannot give way to an older one");
    assertThat(session.failure("INSERT INTO t (k) VALUES (1)")).contains("needs a value in `n`");
    session.run("INSERT INTO t SELECT id, n FROM changes" + BOUNDED);
    session.pravega().write("t", "{\"k\":2,\"n\":5}");
    assertThat(table()).containsExactlyInAnyOrder("+I[1, 5]", "+I[3, 7]", "+I[4, 8]");
  }

  @Test
  void sumIsWrittenExactlyOnceOrNotAtAll() throws Exception {
    session.sql().streaming();
    session.run(SUMS, "CREATE TABLE rows_in (k INT, n INT)");
    String sums = " (k, total) SELECT k, n FROM rows_in";
    assertThat(session.failure("INSERT INTO t" + sums)).contains("does not write exactly once");
    assertThat(session.rows("EXPLAIN INSERT INTO t (k, most) SELECT k, n FROM rows_in")).hasSize(1);
    session.sql().checkpointing();
    assertThat(
            session.failure(
                "INSERT INTO t /*+ OPTIONS('sink.semantic' = 'at-least-once') */" + sums))
        .contains("does not write exactly once");
    assertThat(session.failure("INSERT INTO t /*+ OPTIONS('sink.on-rewind' = 'repeat') */" + sums))
        .contains("would add rows twice");
    session.sql().set("execution.checkpointing.mode", "AT_LEAST_ONCE");
    assertThat(session.failure("SELECT * FROM t")).contains("would add rows to its sums twice");
  }

  @Test
  void firstRowTakesNoUpdates() throws Exception {
    createChanges();
    session.run(
        "CREATE TABLE t (k INT PRIMARY KEY NOT ENFORCED, n INT) WITH ('merge-engine' = 'first-row')");
    assertThat(session.failure("INSERT INTO t SELECT id, n FROM changes"))
        .contains("a first row stays");
    session.run(
        "INSERT INTO t SELECT id, n FROM `changes$changes`" + BOUNDED + " WHERE row_kind <> '-D'");
    assertThat(table()).containsExactlyInAnyOrder("+I[1, 5]", "+I[2, 6]", "+I[3, 7]", "+I[4, 8]");
  }

  @Test
  void compiledPlanKeepsItsColumnsAndItsSumsAcrossASavepoint() throws Exception {
    session.sql().streaming().checkpointing();
    session.run(
        SUMS,
        "CREATE TABLE wide (k INT PRIMARY KEY NOT ENFORCED, total DECIMAL(5, 1), other INT) WITH ('merge-engine' = 'partial-update')");
    Path plan = Path.of(URI.create(SqlSession.newDirectory())).resolve("plan.json");
    session.run(
        "COMPILE PLAN '" + plan + "' FOR INSERT INTO wide (k, total) SELECT k, total FROM t");
    session.pravega().write("t", "{\"k\":1,\"total\":1.5}");
    RunningJob first = session.sql().start("EXECUTE PLAN '" + plan + "'");
    first.awaitThat("the sum is written", () -> session.pravega().readAll("wide").size() == 1);
    session.sql().restoreFrom(first.stopWithSavepoint()).set("parallelism.default", 3);
    session.pravega().write("t", "{\"k\":1,\"total\":1}", "{\"k\":1,\"__deleted\":true}");
    RunningJob second = session.sql().start("EXECUTE PLAN '" + plan + "'");
    second.awaitThat("all is written", () -> session.pravega().readAll("wide").size() == 3);
    assertThat(session.pravega().readAll("wide").get(1)).contains("\"total\":2.5");
    assertThat(session.pravega().readAll("wide").get(2)).contains("\"__columns\":\"total\"");
  }
}
