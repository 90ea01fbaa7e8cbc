package dev.flinkpravega.sql.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.sql.RunningJob;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Starts, ends and bookmarks between two rows of one event. Row n is of second n. */
@Tag("extended")
class RowsInsideEventsTest {
  private static final String TIME = ", ts AS TO_TIMESTAMP_LTZ(ms, 3), WATERMARK FOR ts AS ts";

  @RegisterExtension final CatalogSession session = new CatalogSession();

  private static List<Integer> range(int from, int to) {
    return IntStream.range(from, to).boxed().collect(Collectors.toList());
  }

  /** Writes the rows from 0 on, in events of many rows each. */
  private void create(String format, String time, int count) throws Exception {
    session.sql().set("parallelism.default", 1);
    session.run(
        String.format(
            "CREATE TABLE t (n INT, ms BIGINT%s) WITH ('format' = '%s', 'scan.index.columns' = 'ms')",
            time, format));
    String event =
        range(0, count).stream()
            .map(n -> String.format("{\"n\":%d,\"ms\":%d}", n, 1000L * n))
            .collect(Collectors.joining("\n"));
    if (format.equals("json")) {
      session.pravega().write("t", event);
    } else {
      session.run("CREATE TABLE numbers (n INT, ms BIGINT)");
      session.pravega().write("numbers", event);
      session.run("INSERT INTO t SELECT * FROM numbers");
    }
    assertThat(session.pravega().readAllBytes("t")).hasSizeLessThan(10);
  }

  private List<Integer> read(String options) {
    return session.rows("SELECT n FROM t /*+ OPTIONS(" + options + ") */").stream()
        .map(row -> Integer.valueOf(row.replaceAll("\\D", "")))
        .sorted()
        .collect(Collectors.toList());
  }

  private List<String> summary(String options) {
    return session.rows("SELECT COUNT(*), MIN(ms), MAX(ms) FROM t /*+ OPTIONS(" + options + ") */");
  }

  @ParameterizedTest
  @ValueSource(strings = {"json", "pravega-arrow"})
  void anotherQueryCarriesOnAtTheRowWhereAJobStopped(String format) throws Exception {
    create(format, "", 1000);
    session.run("CALL sys.index_table('" + session.scope() + ".t')");
    session.sql().streaming().checkpointing();
    RunningJob job =
        session
            .sql()
            .start(
                "SELECT ms FROM t /*+ OPTIONS('scan.commit.bookmark' = 'b', 'scan.bounded.mode' = 'latest') */ LIMIT 300");
    assertThat(job.all()).hasSize(300);
    job.awaitEnd();
    session.sql().batch();

    assertThat(read("'scan.startup.bookmark' = 'b'")).isEqualTo(range(300, 1000));
    assertThat(read("'scan.bounded.bookmark' = 'b', 'scan.ordering' = 'none'"))
        .isEqualTo(range(0, 300));
    assertThat(summary("'scan.startup.bookmark' = 'b'")).containsExactly("+I[700, 300000, 999000]");
    assertThat(summary("'scan.bounded.bookmark' = 'b'")).containsExactly("+I[300, 0, 299000]");

    Row bookmark = session.row("CALL sys.bookmarks('$/t')");
    assertThat(bookmark.getField(7)).isEqualTo(300L);
    assertThat(read("'scan.start-streamcuts' = '" + bookmark.getField(5) + "'"))
        .isEqualTo(range(0, 1000));
    assertThat(session.rows("CALL sys.truncate_stream('$/t', 'b')").toString())
        .contains("nothing before");

    assertThat(session.failure("CALL sys.restore_table('" + session.scope() + ".t', 'b')"))
        .contains("between two rows of one event", "INSERT OVERWRITE");
    session.run(
        "INSERT OVERWRITE t SELECT n, ms FROM t /*+ OPTIONS('scan.bounded.bookmark' = 'b') */");
    assertThat(read("'scan.ordering' = 'key'")).isEqualTo(range(0, 300));
  }

  @Test
  void theLastRowsAndTimesAreExactInsideArrowEvents() throws Exception {
    create("pravega-arrow", TIME, 40_000);
    session.pravega().write("t", "{\"n\":40000,\"ms\":40000000}");
    assertThat(read("'scan.last' = '10'")).isEqualTo(range(39_991, 40_001));
    session.run("CALL sys.index_table('" + session.scope() + ".t')");
    assertThat(read("'scan.last' = '10'")).isEqualTo(range(39_991, 40_001));
    assertThat(summary("'scan.last' = '30000'")).containsExactly("+I[30000, 10001000, 40000000]");
    assertThat(
            session.rows(
                "SELECT ms FROM t /*+ OPTIONS('scan.bounded.timestamp-millis' = '17000000') */ ORDER BY ms DESC LIMIT 2"))
        .containsExactly("+I[16999000]", "+I[16998000]");
    assertThat(
            read(
                "'scan.startup.timestamp-millis' = '20000000', 'scan.bounded.timestamp-millis' = '20005000'"))
        .isEqualTo(range(20_000, 20_005));
  }

  @Test
  void rateLimitCountsTheRowsOfArrowEvents() throws Exception {
    create("pravega-arrow", "", 300);
    List<Long> times = new ArrayList<>();
    session
        .sql()
        .tables()
        .executeSql("SELECT n, PROCTIME() FROM t /*+ OPTIONS('scan.rate-limit' = '200') */")
        .collect()
        .forEachRemaining(row -> times.add(((Instant) row.getField(1)).toEpochMilli()));
    assertThat(times).hasSize(300);
    assertThat(Collections.max(times) - Collections.min(times)).isGreaterThan(1200);
  }
}
