package dev.flinkpravega.sql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.local.PlainClient;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.ResourceLock;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** An event is a key and a time in milliseconds. */
@Tag("extended")
@ResourceLock(Throttle.LOCK)
class EventTimeTest {
  private static final String TIME =
      "k STRING, ms INT, ts AS TO_TIMESTAMP_LTZ(ms, 3), WATERMARK FOR ts AS ";
  private static final String COLUMNS = TIME + "ts - INTERVAL '5' SECOND";
  private static final String CSV = "format=csv";
  private static final String WINDOWS =
      "SELECT MIN(ms), COUNT(*) FROM TABLE(TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '10' MINUTES)) GROUP BY window_start, window_end";
  private static final int WINDOW_MILLIS = 600_000;
  private static final int ROWS = 192_000;
  private static final int STEP_MILLIS = 50;

  @RegisterExtension final SqlSession sql = new SqlSession().checkpointing();
  private final PlainClient pravega = sql.pravega();

  @EachAssignment
  void noRowOfABacklogIsLate(String assignment) throws Exception {
    pravega.createStream("t", 4);
    writeInTimeOrder(0, ROWS);
    assertWindowsAreWhole(assignment);
  }

  @EachAssignment
  void noRowOfABacklogThatSpansScalingIsLate(String assignment) throws Exception {
    pravega.createStream("t", 1);
    writeInTimeOrder(0, 50_000);
    pravega.scale("t", 4);
    writeInTimeOrder(50_000, 130_000);
    pravega.scale("t", 2);
    writeInTimeOrder(130_000, ROWS);
    assertWindowsAreWhole(assignment);
  }

  @EachAssignment
  void subtasksWithoutSegmentsHoldNoWindowBack(String assignment) {
    pravega.createStream("t", 1);
    pravega.write("t", "a,1", "a,2", "a,700000");
    sql.set("parallelism.default", 4).table("t", COLUMNS, CSV, assignment);
    assertThat(sql.start(WINDOWS).take(1)).containsExactly("+I[1, 2]");
  }

  @ParameterizedTest
  @CsvSource({"reader-group, option", "segments, hint"})
  void idleTimeoutLetsWindowsFirePastAQuietSegment(String assignment, String givenAs) {
    pravega.createStream("t", 2);
    pravega.write("t", "a,1", "a,2", "a,700000");
    String option = "scan.watermark.idle-timeout" + (givenAs.equals("option") ? "=500 ms" : "");
    String hint =
        givenAs.equals("hint") ? " /*+ OPTIONS('scan.watermark.idle-timeout' = '500 ms') */" : "";
    sql.table("t", COLUMNS, CSV, "scan.assignment=" + assignment, option);
    RunningJob query =
        sql.start(
            "SELECT MIN(ms), COUNT(*) FROM t"
                + hint
                + " GROUP BY TUMBLE(ts, INTERVAL '10' MINUTE)");
    assertThat(query.take(1)).containsExactly("+I[1, 2]");
  }

  @Test
  void alignmentWithIdlenessAndASlowConsumerMakesNoRowLate() {
    int rows = 1500;
    pravega.createStream("behind", 1);
    pravega.createStream("ahead", 1);
    pravega.write("behind", rows, i -> "a", i -> "a," + i * 2400);
    pravega.write("ahead", rows, i -> "b", i -> "b," + (3_600_000 + i * 2400));
    pravega.write("behind", "a,100000000");
    pravega.write("ahead", "b,100000000");
    sql.table(
        "aligned",
        COLUMNS,
        CSV,
        "stream=behind;ahead",
        "scan.watermark.alignment.group=g",
        "scan.watermark.alignment.max-drift=20 min",
        "scan.watermark.alignment.update-interval=100 ms",
        "scan.watermark.idle-timeout=1 s");
    Throttle.engage(sql);
    sql.tables().executeSql("CREATE VIEW t AS SELECT * FROM aligned WHERE throttle(ms) >= 0");

    assertThat(sql.start(WINDOWS).take(12)).containsExactlyElementsOf(windows(12, 250));
  }

  @Test
  void propagatedWatermarksDriveSourceWatermarkAndTimestampBounds() throws Exception {
    pravega.createStream("src", 1);
    pravega.createStream("t", 2);
    pravega.write("src", "a,1", "b,2", "c,700000");
    sql.table("src", COLUMNS, CSV);
    sql.table(
        "t",
        TIME + "SOURCE_WATERMARK()",
        CSV,
        "sink.enable.watermark-propagation=true",
        "sink.routing-key.field.name=k");
    RunningJob copy = sql.start("INSERT INTO t SELECT k, ms FROM src");
    RunningJob byGroup = sql.start(WINDOWS);
    sql.run("ALTER TABLE t SET ('scan.assignment' = 'segments')");
    RunningJob bySegments = sql.start(WINDOWS);
    assertThat(byGroup.take(1)).containsExactly("+I[1, 2]");
    assertThat(bySegments.take(1)).containsExactly("+I[1, 2]");

    // Pravega now has a watermark of 695,000, behind the three rows.
    copy.cancel();
    pravega.write("t", "d,800000");
    assertThat(
            sql.rows("SELECT k FROM t /*+ OPTIONS('scan.bounded.timestamp-millis' = '600000') */"))
        .contains("+I[a]", "+I[b]")
        .doesNotContain("+I[d]");
    assertThat(
            sql.rows(
                "SELECT k FROM t /*+ OPTIONS('scan.startup.timestamp-millis' = '699000', 'scan.bounded.mode' = 'latest') */"))
        .contains("+I[d]");
  }

  @Test
  void aPhysicalTimeColumnDrivesWindowsAfterAProjection() {
    pravega.createStream("t", 1);
    pravega.write(
        "t",
        "{\"ms\":1,\"ts\":\"2026-01-01 00:00:01.234Z\"}",
        "{\"ms\":2,\"ts\":\"2026-01-01 00:11:00Z\"}");
    sql.table("t", "unread INT, ms INT, ts TIMESTAMP_LTZ(3), WATERMARK FOR ts AS ts");
    assertThat(sql.start(WINDOWS).take(1)).containsExactly("+I[1, 1]");
  }

  private void writeInTimeOrder(int from, int to) {
    pravega.write(
        "t",
        to - from,
        i -> "k" + (from + i) % 16,
        i -> "k" + (from + i) % 16 + "," + (from + i) * STEP_MILLIS);
  }

  private void assertWindowsAreWhole(String assignment) throws Exception {
    // These rows move every segment's watermark past the last window.
    pravega.write("t", 16, i -> "k" + i, i -> "k" + i + ",100000000");
    sql.table("t", COLUMNS, CSV, assignment, "scan.watermark.emit.strategy=on-event");
    int perWindow = WINDOW_MILLIS / STEP_MILLIS;
    List<String> expected = windows(ROWS / perWindow, perWindow);
    for (int parallelism : new int[] {1, 2, 4}) {
      RunningJob query = sql.set("parallelism.default", parallelism).start(WINDOWS);
      assertThat(query.take(expected.size()))
          .as("at parallelism " + parallelism)
          .isEqualTo(expected);
      query.cancel();
    }
  }

  private static List<String> windows(int count, int rowsEach) {
    return IntStream.range(0, count)
        .mapToObj(i -> "+I[" + i * WINDOW_MILLIS + ", " + rowsEach + "]")
        .collect(Collectors.toList());
  }
}
