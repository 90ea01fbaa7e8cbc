package dev.flinkpravega.benchmarks;

import static dev.flinkpravega.benchmarks.Metric.HEAP;
import static dev.flinkpravega.benchmarks.Metric.RATE;
import static dev.flinkpravega.benchmarks.Rig.KAFKA;
import static dev.flinkpravega.benchmarks.Rig.SEGMENTS;

import dev.flinkpravega.benchmarks.PravegaStore.PravegaStream;
import java.util.List;

/** Throughput over a backlog. */
final class ReadScenarios {
  private static final List<String> ASSIGNMENTS = List.of("reader-group", "segments");
  private static final String FILES = "filesystem connector";
  private static final String PLAIN_GROUP = "plain client, reader group";
  private static final String PLAIN_BATCH = "plain client, batch";

  private ReadScenarios() {}

  static void json(Rig rig, Contest contest, int bytes, int rows) throws Exception {
    Shape shape = Shape.json(bytes);
    Read read = new Read(rig, shape, rows, shape.columns());
    try (PravegaStream stream = rig.fill(rig.pravega.create(SEGMENTS), shape, rows);
        Topic topic = rig.fill(rig.kafka.create(SEGMENTS), shape, rows);
        JsonFiles files = new JsonFiles(rig.servers, shape, rows)) {
      for (String assignment : ASSIGNMENTS) {
        contest.enter(
            assignment, () -> read.from(stream.source(shape, assignment), stream.server()));
        contest.expect(Target.atLeast(assignment, RATE, 1.2).times(KAFKA));
        contest.expect(Target.atLeast(assignment, RATE, 0.8).times(FILES));
      }
      contest.enter(KAFKA, () -> read.from(topic));
      contest.enter(FILES, () -> read.from(files.source(), null));
      contest.run(shape.describe(rows));
    }
  }

  static void raw(Rig rig, Contest contest, int bytes, int rows) throws Exception {
    Shape shape = Shape.raw(bytes);
    Read read = new Read(rig, shape, rows, shape.columns());
    Totals events = shape.eventTotals(rows);
    try (PravegaStream stream = rig.fill(rig.pravega.create(SEGMENTS), shape, rows);
        Topic topic = rig.fill(rig.kafka.create(SEGMENTS), shape, rows)) {
      for (String assignment : ASSIGNMENTS) {
        contest.enter(
            assignment, () -> read.from(stream.source(shape, assignment), stream.server()));
      }
      contest.enter(KAFKA, () -> read.from(topic));
      contest.enter(PLAIN_GROUP, () -> rig.pravega.plain().readAsGroup(stream.name, events));
      contest.enter(
          PLAIN_BATCH,
          () -> rig.pravega.plain().readSegments(stream.name, events, EventReader.BYTES));
      contest.expect(Target.atLeast("reader-group", RATE, 1).times(PLAIN_GROUP));
      contest.expect(Target.atLeast("segments", RATE, 1).times(PLAIN_BATCH));
      contest.run(shape.describe(rows));
    }
  }

  static void projection(Rig rig, Contest contest, int rows) throws Exception {
    Shape shape = Shape.wide();
    List<Column> columns = shape.columns();
    Read all = new Read(rig, shape, rows, columns);
    // The first and the last, so that no decoder can stop early.
    Read two = new Read(rig, shape, rows, List.of(columns.get(0), columns.get(columns.size() - 1)));
    try (Topic stream = rig.fill(rig.pravega.create(SEGMENTS), shape, rows)) {
      contest.enter("2 columns", () -> two.from(stream));
      contest.enter("30 columns", () -> all.from(stream));
      contest.expect(Target.atLeast("2 columns", RATE, 1.5).times("30 columns"));
      contest.run(shape.describe(rows));
    }
  }

  static void growth(Rig rig, Contest contest, int bytes, int rows) throws Exception {
    Shape shape = Shape.json(bytes);
    Read few = new Read(rig, shape, rows, shape.columns()).withHeap();
    Read many = new Read(rig, shape, 10 * rows, shape.columns()).withHeap();
    try (Topic base = rig.fill(rig.pravega.create(SEGMENTS), shape, rows);
        Topic longer = rig.fill(rig.pravega.create(SEGMENTS), shape, 10 * rows);
        Topic wider = rig.fill(rig.pravega.create(64), shape, rows)) {
      contest.enter("base", () -> few.from(base));
      contest.enter("10 × the rows", () -> many.from(longer));
      contest.enter("64 segments", () -> few.from(wider));
      for (String grown : List.of("10 × the rows", "64 segments")) {
        contest.expect(Target.atLeast(grown, RATE, 1 / 1.2).times("base"));
        contest.expect(Target.atMost(grown, HEAP, 1.1).times("base"));
      }
      contest.run("the base is " + shape.describe(rows) + " in 4 segments");
    }
  }
}
