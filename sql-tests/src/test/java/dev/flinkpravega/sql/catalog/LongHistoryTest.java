package dev.flinkpravega.sql.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.sql.JobMetrics;
import dev.flinkpravega.sql.RunningJob;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Starts by time and by count, shared reads and nested fields. */
@Tag("extended")
class LongHistoryTest {
  private static final String TIMED =
      "n INT, ms BIGINT, ts AS TO_TIMESTAMP_LTZ(ms, 3), WATERMARK FOR ts AS ts";

  @RegisterExtension final CatalogSession session = new CatalogSession();

  private void index() throws Exception {
    session.run("CALL sys.index_table('" + session.scope() + ".t')");
  }

  /** Row n is of second n. */
  private void write(int from, int to, int padding) {
    session
        .pravega()
        .write(
            "t",
            to - from,
            i -> "k" + i,
            i ->
                String.format(
                    "{\"n\":%d,\"ms\":%d%s}", from + i, 1000L * (from + i), " ".repeat(padding)));
  }

  private List<Integer> read(String options) {
    return session.rows("SELECT n FROM t /*+ OPTIONS(" + options + ") */").stream()
        .map(row -> Integer.valueOf(row.replaceAll("\\D", "")))
        .sorted()
        .collect(Collectors.toList());
  }

  private static List<Integer> range(int from, int to) {
    return IntStream.range(from, to).boxed().collect(Collectors.toList());
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void theLastEventsAreFoundThroughScaling(boolean indexed) throws Exception {
    session.run("CREATE TABLE t (" + TIMED + ")");
    assertThat(read("'scan.last' = '10'")).isEmpty();
    write(0, 70_001, 20);
    if (indexed) {
      index();
    }
    write(70_001, 70_004, 0);
    assertThat(read("'scan.last' = ' 10 '")).isEqualTo(range(69_994, 70_004));

    session.pravega().scale("t", 2);
    write(70_004, 70_100, 0);
    session.pravega().scale("t", 1);
    write(70_100, 70_104, 0);
    assertThat(read("'scan.last' = '4'")).isEqualTo(range(70_100, 70_104));
    assertThat(read("'scan.last' = '10'")).hasSize(4 + 2 * 6).containsAll(range(70_094, 70_104));
    session.pravega().seal("t");
    assertThat(session.rows("SELECT COUNT(*) FROM t /*+ OPTIONS('scan.last' = '1000000') */"))
        .containsExactly("+I[70104]");
  }

  @Test
  void aStreamingReadGoesOnAfterTheLastEvents() throws Exception {
    session.run("CREATE TABLE t (" + TIMED + ")");
    write(0, 10, 0);
    assertThat(session.failure("SELECT * FROM t /*+ OPTIONS('scan.last' = '0') */"))
        .contains("'scan.last'", "positive");
    assertThat(
            session.failure(
                "SELECT * FROM t /*+ OPTIONS('scan.last' = '1', 'scan.startup.bookmark' = 'b') */"))
        .contains("Keep one");
    session.sql().streaming().checkpointing();
    RunningJob job = session.sql().start("SELECT n FROM t /*+ OPTIONS('scan.last' = '2') */");
    write(10, 11, 0);
    assertThat(job.take(3)).containsExactly("+I[8]", "+I[9]", "+I[10]");
  }

  @Test
  @Tag("every-flink")
  void timesArePositionsOnceThereIsAnIndex() throws Exception {
    session.run("CREATE TABLE t (" + TIMED + ") WITH ('stream.segments' = '2')");
    write(0, 100, 0);
    assertThat(
            session.failure(
                "SELECT * FROM t /*+ OPTIONS('scan.startup.timestamp-millis' = '5') */"))
        .contains("sys.index_table");
    index();
    session.pravega().scale("t", 3);
    write(100, 200, 0);
    index();
    write(200, 300, 0);

    assertThat(
            read(
                "'scan.startup.timestamp-millis' = '150000', 'scan.bounded.timestamp-millis' = '250000'"))
        .isEqualTo(range(150, 250));
    assertThat(
            read(
                "'scan.startup.timestamp-millis' = '49001', 'scan.bounded.timestamp-millis' = '100000'"))
        .isEqualTo(range(50, 100));
    assertThat(
            read(
                "'scan.startup.timestamp-millis' = '100000', 'scan.bounded.timestamp-millis' = '100000'"))
        .isEmpty();
    assertThat(
            session.failure(
                "SELECT * FROM t /*+ OPTIONS('scan.bounded.timestamp-millis' = '300000') */"))
        .contains("has reached");

    session.sql().set("table.local-time-zone", "GMT+01:00");
    String call = "CALL sys.create_bookmark_at('" + session.scope() + ".t', ";
    session.run(
        call + "'a', TIMESTAMP '1970-01-01 01:01:00')",
        call + "'b', '1970-01-01 00:02:00Z')",
        call + "'c', ' 290000')");
    assertThat(session.failure(call + "'d', 'noon')")).contains("Expected a time");
    assertThat(read("'scan.startup.bookmark' = 'a', 'scan.bounded.bookmark' = 'b'"))
        .isEqualTo(range(60, 120));
    assertThat(session.rows("CALL sys.bookmarks('$/t')"))
        .map(row -> row.split(", ")[6])
        .containsExactly("240", "180", "10");

    write(10, 11, 0);
    assertThat(read("'scan.bounded.timestamp-millis' = '20000'"))
        .containsAll(range(0, 20))
        .filteredOn(n -> n == 10)
        .hasSize(2);
  }

  @Test
  @Tag("every-flink")
  void allSubtasksShareAReadWhoseOrderDoesNotMatter() throws Exception {
    session.run("CREATE TABLE t (" + TIMED + ")");
    write(0, 4000, 2200);
    session.pravega().scale("t", 2);
    write(4000, 8000, 2200);
    session.sql().set("parallelism.default", 4).batch();
    String query = "SELECT COUNT(*), SUM(n) FROM t /*+ OPTIONS('scan.ordering' = 'none') */";

    assertThat(bytesBySubtask(query)).filteredOn(bytes -> bytes > 0).hasSize(3);
    index();
    assertThat(bytesBySubtask(query)).hasSize(4).allMatch(bytes -> bytes > 3_000_000);

    // Flink's scheduler wants 16 MiB for each subtask.
    session.sql().set("execution.batch.adaptive.auto-parallelism.enabled", true).batch();
    assertThat(bytesBySubtask(query)).hasSize(2);
    assertThat(bytesBySubtask("SELECT COUNT(*), SUM(n) FROM t")).hasSize(1);
  }

  private List<Long> bytesBySubtask(String query) {
    RunningJob job = session.sql().start(query);
    assertThat(job.all()).containsExactly("+I[8000, 31996000]");
    return JobMetrics.counts(job.id(), "numBytesIn");
  }

  @Test
  void aSharedReadIsRestoredAtAnotherParallelism() throws Exception {
    session.run("CREATE TABLE t (" + TIMED + ")", "CREATE TABLE copied (n INT)");
    write(0, 6000, 1000);
    index();
    session.sql().streaming().checkpointing();
    String insert =
        "INSERT INTO copied SELECT n FROM t /*+ OPTIONS('scan.ordering' = 'none', 'scan.bounded.mode' = 'latest', 'scan.uid' = 't', 'scan.rate-limit' = '%d') */";
    RunningJob first = session.sql().start(String.format(insert, 500));
    first.awaitThat("some rows are copied", () -> !session.pravega().readAll("copied").isEmpty());
    session.sql().restoreFrom(first.stopWithSavepoint()).set("parallelism.default", 3).streaming();
    assertThat(session.pravega().readAll("copied")).hasSizeLessThan(6000);

    session.run(String.format(insert, 1_000_000));
    assertThat(session.pravega().readAll("copied")).hasSize(6000).doesNotHaveDuplicates();
  }

  @ParameterizedTest
  @ValueSource(strings = {"json", "avro"})
  @Tag("every-flink")
  void aBatchQueryReadsSingleFieldsOfRows(String format) throws Exception {
    session.run(
        "CREATE TABLE t (a_b INT, a ROW<x STRING, b INT, c ROW<d INT, e INT>>, place BIGINT METADATA FROM 'segment' VIRTUAL) WITH ('scan.index.columns' = 'a_b', 'format' = '"
            + format
            + "')",
        "INSERT INTO t VALUES (1, ('x', 2, (3, 4))), (5, CAST(NULL AS ROW<x STRING, b INT, c ROW<d INT, e INT>>))");
    index();
    String query = "SELECT a.c.e, place, a.b FROM t";

    assertThat(session.rows(query)).containsExactlyInAnyOrder("+I[4, 0, 2]", "+I[null, 0, null]");
    assertThat(session.rows("EXPLAIN " + query).get(0)).contains("a_c_e");
    assertThat(session.rows("SELECT a.c, a.c.d FROM t WHERE a.b = 2"))
        .containsExactly("+I[+I[3, 4], 3]");
  }
}
