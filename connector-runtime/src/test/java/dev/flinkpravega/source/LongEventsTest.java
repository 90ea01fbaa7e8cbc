package dev.flinkpravega.source;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.util.Collector;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Events of many rows, one on each line. A row is {@code key:number}, and its number is its time.
 */
@Tag("extended")
class LongEventsTest {
  private static final int ROWS = 10_000;
  private static final WatermarkStrategy<String> ASCENDING =
      WatermarkStrategy.<String>forMonotonousTimestamps()
          .withTimestampAssigner((row, ignored) -> 1 + numberOf(row));

  @RegisterExtension final SourceRig rig = new SourceRig();
  private final List<String> written = new ArrayList<>();

  private static final class Lines implements EventDecoder<String> {
    private static final long serialVersionUID = 1L;

    @Override
    public void decode(Event event, Collector<String> out) {
      new String(event.payload(), UTF_8).lines().forEach(out::collect);
    }

    @Override
    public TypeInformation<String> getProducedType() {
      return Types.STRING;
    }
  }

  private static long numberOf(String row) {
    return Long.parseLong(row.substring(row.indexOf(':') + 1));
  }

  private PravegaSourceBuilder<String> source(Assignment assignment, String... streams) {
    return rig.source(assignment, streams).decoder(new Lines()).eventRows(EventRows.PACKED);
  }

  private void writeEvent(String stream, String key, int first, int count) {
    List<String> rows =
        IntStream.range(first, first + count)
            .mapToObj(n -> key + ":" + n)
            .collect(Collectors.toList());
    written.addAll(rows);
    rig.pravega.write(stream, List.of(String.join("\n", rows)), SourceRig::key);
  }

  /** An event then takes 50 s. */
  private void slowDown() {
    rig.seen().onRow = row -> LockSupport.parkNanos(5_000_000);
  }

  private void speedUp() {
    rig.seen().onRow = row -> {};
  }

  private void awaitMoreCommits(SourceJob job) {
    int before = rig.committed.count();
    job.until("more rows are committed", () -> rig.committed.count() > before + 20);
  }

  @ParameterizedTest
  @CsvSource({
    "READER_GROUP, SEGMENTS, false",
    "SEGMENTS, READER_GROUP, false",
    "READER_GROUP, READER_GROUP, true",
    "SEGMENTS, SEGMENTS, true"
  })
  void checkpointsFailuresAndRescalingInsideAnEventKeepEachRowOnce(
      Assignment first, Assignment second, boolean unaligned) {
    rig.config.setString("execution.checkpointing.unaligned.enabled", String.valueOf(unaligned));
    for (String stream : List.of("a", "b")) {
      rig.pravega.createStream(stream, 1);
      writeEvent(stream, stream, 0, ROWS);
      writeEvent(stream, stream, ROWS, ROWS);
    }
    slowDown();
    SourceJob job = rig.start(source(first, "a", "b"), 2);
    job.awaitCheckpoint();
    awaitMoreCommits(job);
    assertThat(job.medianCheckpointMillis()).isLessThan(2000);

    rig.seen().failOnce.set(row -> true);
    job.until(
        "a task starts again", () -> rig.seen().starts.values().stream().anyMatch(n -> n > 1));
    job.awaitCheckpoint();
    String savepoint = job.stopWithSavepoint();
    assertThat(rig.committed.count()).isBetween(1, ROWS - 1);

    speedUp();
    rig.expect(rig.restore(source(second, "a", "b"), 3, savepoint), written);
  }

  @BothAssignments
  void splitMovesToAnotherSubtaskInsideAnEvent(Assignment assignment) {
    // The two segments follow one, so they start on one subtask.
    rig.pravega.createStream("in", 1);
    rig.pravega.scale("in", 2);
    written.addAll(rig.write("in", SourceRig.KEYS));
    // Of two, the one with the greater id moves.
    String key =
        SourceRig.key(new TreeMap<>(rig.pravega.readBySegment("in")).lastEntry().getValue().get(0));
    writeEvent("in", key, 1, ROWS);
    slowDown();
    SourceJob job = rig.start(source(assignment, "in"), 2);
    job.until("another subtask reads", () -> rig.seen().lastSubtaskOfKey.getOrDefault(key, 0) == 1);
    assertThat(rig.seen().seen).hasSizeLessThan(ROWS);

    speedUp();
    rig.expect(job, written);
    assertThat(rig.seen().starts.values()).containsOnly(1);
  }

  @BothAssignments
  void bookmarksInsideAnEventDivideItsRowsBetweenReads(Assignment assignment) {
    rig.pravega.createStream("in", 1);
    writeEvent("in", "k", 0, ROWS);
    writeEvent("in", "k", ROWS, 10);
    slowDown();
    SourceJob job = rig.start(source(assignment, "in").commitBookmark("one", true), 1);
    awaitMoreCommits(job);
    job.stopWithSavepoint();
    int one = rig.committed.count();
    job =
        rig.start(
            source(assignment, "in").startAt(Position.bookmark("one")).commitBookmark("two", false),
            1);
    awaitMoreCommits(job);
    job.stopWithSavepoint();
    int two = rig.committed.count();
    assertThat(two).isLessThan(ROWS);
    assertThat(rig.committed.rows()).isEqualTo(written.subList(0, two));

    speedUp();
    assertThat(read(Position.earliest(), Position.bookmark("one")))
        .isEqualTo(written.subList(0, one));
    assertThat(read(Position.bookmark("one"), Position.bookmark("two")))
        .isEqualTo(written.subList(one, two));
    assertThat(read(Position.bookmark("two"), Position.latest()))
        .isEqualTo(written.subList(two, written.size()));
  }

  private List<String> read(Position start, Position end) {
    int before = rig.committed.count();
    rig.start(source(Assignment.SEGMENTS, "in").startAt(start).endAt(end), 1).awaitFinished();
    return rig.committed.rows().subList(before, rig.committed.count());
  }

  @Test
  void limitStopsInsideAnEventAndOnlyADecoderOfTheSameRowsGoesOnFromThere() {
    rig.pravega.createStream("in", 1);
    writeEvent("in", "k", 0, ROWS);
    SourceJob job =
        rig.start(source(Assignment.SEGMENTS, "in").limit(777).commitBookmark("b", false), 1);
    job.awaitFinished();
    assertThat(rig.committed.rows()).isEqualTo(written.subList(0, 777));

    assertThat(
            rig.start(rig.source(Assignment.SEGMENTS, "in").startAt(Position.bookmark("b")), 1)
                .awaitFailure())
        .contains("after 777 of the 10000 rows", "makes 1 of that event", "stream_cut");
    assertThat(read(Position.bookmark("b"), Position.latest()))
        .isEqualTo(written.subList(777, ROWS));
  }

  @Test
  void eventOfUnknownRowsIsEmittedWhole() {
    rig.pravega.createStream("in", 1);
    writeEvent("in", "k", 0, 100);
    writeEvent("in", "k", 100, 100);
    rig.start(source(Assignment.SEGMENTS, "in").eventRows(EventRows.UNKNOWN).limit(1), 1)
        .awaitFinished();
    assertThat(rig.committed.rows()).isEqualTo(written.subList(0, 100));
  }

  @Test
  void rateLimitAndMetricsCountRowsAndTimeMovesInsideAnEvent() {
    rig.pravega.createStream("in", 1);
    writeEvent("in", "k", 0, 12);
    Queue<Long> times = new ConcurrentLinkedQueue<>();
    rig.seen().onRow = row -> times.add(System.nanoTime());
    SourceJob job =
        rig.start(
            source(Assignment.SEGMENTS, "in")
                .rateLimit(5)
                .watermarks(ASCENDING)
                .watermarkInterval(Duration.ofMillis(10)),
            1);
    Set<Long> watermarks = new HashSet<>();
    job.until(
        "all rows are read",
        () -> {
          watermarks.addAll(job.metric("currentOutputWatermark"));
          return times.size() == 12;
        });
    assertThat(Duration.ofNanos(Collections.max(times) - Collections.min(times)))
        .isGreaterThan(Duration.ofMillis(2000));
    assertThat(watermarks).filteredOn(time -> time > 0 && time < 11).isNotEmpty();
    assertThat(job.total("numRecordsIn")).isEqualTo(12);
  }

  @Test
  void segmentsOfOneSubtaskTakeTurnsInsideTheirEventsSoThatTimeMoves() {
    for (String stream : List.of("a", "b")) {
      rig.pravega.createStream(stream, 1);
      writeEvent(stream, stream, 0, ROWS);
    }
    slowDown();
    SourceJob job = rig.start(source(Assignment.READER_GROUP, "a", "b").watermarks(ASCENDING), 1);
    job.until("time moves", () -> job.total("currentOutputWatermark") > 0);
    assertThat(rig.seen().seen).hasSizeLessThan(ROWS);

    speedUp();
    rig.expect(job, written);
    assertThat(rig.seen().late).hasValue(0);
  }

  @Test
  void alignmentPausesASegmentInsideAnEvent() {
    List<String> streams = List.of("a", "b");
    for (String stream : streams) {
      rig.pravega.createStream(stream, 1);
      writeEvent(stream, stream, 0, 2);
    }
    rig.seen().onRow = row -> LockSupport.parkNanos(50_000);
    SourceJob job =
        rig.start(
            source(Assignment.AUTO, "a", "b")
                .watermarks(
                    ASCENDING.withWatermarkAlignment(
                        "all", Duration.ofMillis(500), Duration.ofMillis(20)))
                .watermarkInterval(Duration.ofMillis(10)),
            1);
    // Flink pauses nothing until the subtask has a watermark.
    job.until("time moves", () -> job.total("currentOutputWatermark") > 0);
    job.awaitCheckpoint();
    streams.forEach(stream -> writeEvent(stream, stream, 2, ROWS));
    rig.expect(job, written);
    assertThat(rig.seen().late).hasValue(0);
    assertThat(rig.committed.rows().subList(4, ROWS / 2).stream().map(SourceRig::key).distinct())
        .containsExactlyInAnyOrderElementsOf(streams);
  }
}
