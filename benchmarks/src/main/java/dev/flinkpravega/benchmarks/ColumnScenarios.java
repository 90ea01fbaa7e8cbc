package dev.flinkpravega.benchmarks;

import static dev.flinkpravega.benchmarks.Metric.HEAP;
import static dev.flinkpravega.benchmarks.Metric.MEDIAN_LATENCY;
import static dev.flinkpravega.benchmarks.Metric.P99_LATENCY;
import static dev.flinkpravega.benchmarks.Metric.RATE;
import static dev.flinkpravega.benchmarks.Metric.STORED;
import static dev.flinkpravega.benchmarks.Rig.PRAVEGA;
import static dev.flinkpravega.benchmarks.Rig.SEGMENTS;

import dev.flinkpravega.benchmarks.Topic.Writing;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** Streaming jobs in the format of columns, beside Kafka in each format and compression. */
final class ColumnScenarios implements AutoCloseable {
  private static final String EXACTLY_ONCE = PRAVEGA + ", exactly-once";
  private static final String AT_LEAST_ONCE = PRAVEGA + ", at-least-once";

  /** Our backlog is this many times Kafka's, so that a read of it lasts long enough to time. */
  private static final int LONGER = 5;

  private static final int TRICKLE_RATE = 20;
  private static final int TRICKLE_ROWS = 60;
  private static final int TRICKLE_LEAD_IN = 6;

  private final Rig rig;
  private final Contest contest;
  private final Map<String, Supplier<EncodedTopic>> kafka = new LinkedHashMap<>();
  private final List<Topic> backlogs = new ArrayList<>();

  ColumnScenarios(Rig rig, Contest contest) {
    this.rig = rig;
    this.contest = contest;
    for (String format : List.of("json", "avro")) {
      for (String codec : List.of("none", "lz4", "zstd")) {
        Map<String, String> options = Map.of("properties.compression.type", codec);
        kafka.put(
            "Kafka " + format + ", " + codec,
            () -> new EncodedTopic(rig.kafka.create(SEGMENTS), format, options));
      }
    }
  }

  private EncodedTopic stream(int segments, Map<String, String> options) {
    return new EncodedTopic(rig.pravega.create(segments), rig.format, options);
  }

  /** As {@link #write}, with the targets for rows that compress. */
  void writeAgainstTargets(Rows shape, int rows) throws Exception {
    contest.expect(Target.atLeast(EXACTLY_ONCE, RATE, 2).timesBestOf(List.copyOf(kafka.keySet())));
    contest.expect(Target.atLeast(EXACTLY_ONCE, RATE, 0.85).times(AT_LEAST_ONCE));
    write(shape, rows);
  }

  void write(Rows shape, int rows) throws Exception {
    Totals expected = shape.rowTotals(rows, shape.columns());
    Supplier<EncodedTopic> usual = () -> stream(SEGMENTS, Map.of());
    enterWrite(EXACTLY_ONCE, usual, Writing.EXACTLY_ONCE, shape, expected);
    enterWrite(AT_LEAST_ONCE, usual, Writing.AT_LEAST_ONCE, shape, expected);
    if (rig.format.equals(Rig.ARROW)) {
      Supplier<EncodedTopic> lz4 =
          () -> stream(SEGMENTS, Map.of(Rig.ARROW + ".compression", "lz4"));
      enterWrite(EXACTLY_ONCE + ", lz4", lz4, Writing.EXACTLY_ONCE, shape, expected);
    }
    kafka.forEach(
        (name, topics) -> enterWrite(name, topics, Writing.AT_LEAST_ONCE, shape, expected));
    contest.narrow(List.copyOf(kafka.keySet()));
    contest.run(describe(shape, rows) + ", Kafka at least once");
  }

  private void enterWrite(
      String name, Supplier<EncodedTopic> topics, Writing writing, Rows shape, Totals expected) {
    int rows = Math.toIntExact(expected.count());
    contest.enter(
        name,
        () -> {
          try (EncodedTopic topic = topics.get()) {
            Map<Metric, Double> figures = rig.write(topic, shape, rows, writing);
            topic.requireRows(shape, expected);
            figures.put(STORED, (double) topic.storedBytes() / rows);
            return figures;
          }
        });
  }

  /** Reads all columns and, if {@code alsoTwo}, the first and the last alone. */
  void read(Rows shape, int kafkaRows, boolean alsoTwo) throws Exception {
    List<Column> columns = shape.columns();
    Map<String, List<Column>> selections = new LinkedHashMap<>();
    selections.put(", " + columns.size() + " columns", columns);
    if (alsoTwo) {
      selections.put(", 2 columns", List.of(columns.get(0), columns.get(columns.size() - 1)));
    }
    enterReads(
        Map.of(PRAVEGA, () -> stream(SEGMENTS, Map.of())),
        Writing.EXACTLY_ONCE,
        shape,
        LONGER * kafkaRows,
        selections);
    enterReads(kafka, Writing.AT_LEAST_ONCE, shape, kafkaRows, selections);
    selections.forEach(
        (suffix, selected) -> {
          List<String> peers =
              kafka.keySet().stream().map(name -> name + suffix).collect(Collectors.toList());
          double lead = selected.equals(columns) ? 3 : 10;
          contest.expect(Target.atLeast(PRAVEGA + suffix, RATE, lead).timesBestOf(peers));
          contest.narrow(peers);
        });
    contest.run(
        describe(shape, LONGER * kafkaRows)
            + String.format(Locale.ROOT, "; Kafka has the first %,d", kafkaRows));
  }

  private void enterReads(
      Map<String, Supplier<EncodedTopic>> contenders,
      Writing writing,
      Rows shape,
      int rows,
      Map<String, List<Column>> selections) {
    Map<String, Read> reads = new LinkedHashMap<>();
    selections.forEach((suffix, columns) -> reads.put(suffix, new Read(rig, shape, rows, columns)));
    contenders.forEach(
        (name, topics) -> {
          if (reads.keySet().stream().anyMatch(suffix -> contest.admits(name + suffix))) {
            Topic topic = fill(topics.get(), shape, rows, writing);
            reads.forEach((suffix, read) -> enterRead(name + suffix, read, topic, rows));
          }
        });
  }

  private void enterRead(String name, Read read, Topic topic, int rows) {
    contest.enter(
        name,
        () -> {
          Map<Metric, Double> figures = read.from(topic);
          figures.put(STORED, (double) topic.storedBytes() / rows);
          return figures;
        });
  }

  private Topic fill(Topic topic, Rows shape, int rows, Writing writing) {
    backlogs.add(topic);
    rig.write(topic, shape, rows, writing);
    return topic;
  }

  void growth(PreparedRows shape, int rows) throws Exception {
    String base = PRAVEGA + ", base";
    String longer = PRAVEGA + ", 10 × the rows";
    String wider = PRAVEGA + ", 64 segments";
    enterHeap(base, shape, rows, SEGMENTS);
    enterHeap(longer, shape, 10 * rows, SEGMENTS);
    enterHeap(wider, shape, rows, 64);
    shape.discard();
    contest.expect(Target.atMost(longer, HEAP, 1.1).times(base));
    contest.expect(Target.atMost(wider, HEAP, 1.1).times(base));
    contest.run("the base has 4 segments and " + describe(shape, rows));
  }

  private void enterHeap(String name, Rows shape, int rows, int segments) {
    if (contest.admits(name)) {
      Topic topic = fill(stream(segments, Map.of()), shape, rows, Writing.EXACTLY_ONCE);
      enterRead(name, new Read(rig, shape, rows, shape.columns()).withHeap(), topic, rows);
    }
  }

  /** Rows come so slowly that each is sent before the next is there. */
  void trickle(Shape shape) throws Exception {
    String json = PRAVEGA + " in json";
    contest.enter(PRAVEGA, () -> trickleOnce(shape, rig.format));
    contest.enter(json, () -> trickleOnce(shape, "json"));
    contest.expect(Target.atMost(PRAVEGA, STORED, 1.5).times(json));
    contest.expect(Target.atMost(PRAVEGA, MEDIAN_LATENCY, 1).times(json));
    contest.run(
        describe(shape, TRICKLE_ROWS)
            + ", written at least once and read by SQL at "
            + TRICKLE_RATE
            + " rows/s");
  }

  private Map<Metric, Double> trickleOnce(Shape shape, String format) {
    Feed feed = new Feed(shape, TRICKLE_ROWS, TRICKLE_RATE);
    Tally tally = new Tally(feed);
    Totals expected = shape.rowTotals(feed.rows, shape.columns());
    try (EncodedTopic stream = new EncodedTopic(rig.pravega.create(SEGMENTS), format, Map.of());
        Job reader = rig.startReading(shape, stream.source(shape), tally);
        Job writer = rig.startWriting(feed, stream, Writing.AT_LEAST_ONCE)) {
      reader.awaitCheckpoint();
      feed.release();
      writer.await("the first row", () -> tally.count() > 0);
      reader.await("the last row", () -> tally.count() >= feed.rows);
      tally.totals().require(expected);
      stream.requireRows(shape, expected);
      Sample millis = tally.latencyMillisFrom(TRICKLE_LEAD_IN);
      return Map.of(
          MEDIAN_LATENCY, millis.median(),
          P99_LATENCY, millis.percentile(99),
          STORED, (double) stream.storedBytes() / feed.rows);
    }
  }

  private String describe(Rows shape, int rows) {
    return shape.describe(rows) + "; ours in `" + rig.format + "`";
  }

  @Override
  public void close() {
    backlogs.forEach(Topic::close);
  }
}
