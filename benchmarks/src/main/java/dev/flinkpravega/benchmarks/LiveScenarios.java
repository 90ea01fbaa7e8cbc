package dev.flinkpravega.benchmarks;

import static dev.flinkpravega.benchmarks.Metric.CHECKPOINT;
import static dev.flinkpravega.benchmarks.Metric.FIRST_ROW;
import static dev.flinkpravega.benchmarks.Metric.IDLE_CPU;
import static dev.flinkpravega.benchmarks.Metric.MEDIAN_LATENCY;
import static dev.flinkpravega.benchmarks.Metric.P99_LATENCY;
import static dev.flinkpravega.benchmarks.Metric.RATE;
import static dev.flinkpravega.benchmarks.Rig.KAFKA;
import static dev.flinkpravega.benchmarks.Rig.SEGMENTS;

import dev.flinkpravega.benchmarks.Topic.Writing;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntFunction;
import java.util.stream.Collectors;

/** Delays and idle cost of jobs that keep up with their input. */
final class LiveScenarios {
  private static final String OURS = "reader-group";
  private static final int FEW_ROWS = 100;
  private static final int IDLE_CHECKPOINTS = 4;
  // A query is over in half a second, and most of that is Flink's planning and scheduling.
  private static final int FIRST_ROW_MULTIPLE = 5;
  private static final int LATENCY_RATE = 10_000;
  private static final long WINDOW_MILLIS = 2 * Cluster.CHECKPOINT_INTERVAL.toMillis();
  // Connections and first fetches fall into this part of a paced feed.
  private static final long LEAD_IN_MILLIS = 300;

  private final Rig rig;
  private final Shape shape;
  private final List<Column> columns;

  LiveScenarios(Rig rig, Shape shape) {
    this.rig = rig;
    this.shape = shape;
    columns = shape.columns();
  }

  void idle(Contest contest) throws Exception {
    try (Topic stream = rig.fill(rig.pravega.create(SEGMENTS), shape, FEW_ROWS);
        Topic topic = rig.fill(rig.kafka.create(SEGMENTS), shape, FEW_ROWS)) {
      contest.enter(OURS, () -> idleAtTail(stream));
      contest.enter(KAFKA, () -> idleAtTail(topic));
      contest.expect(Target.atMost(OURS, CHECKPOINT, 150));
      contest.expect(Target.atMost(OURS, IDLE_CPU, 2));
      contest.run("a job that has read everything, for " + IDLE_CHECKPOINTS + " checkpoints");
    }
  }

  private Map<Metric, Double> idleAtTail(Topic topic) throws InterruptedException {
    Tally tally = new Tally(columns);
    try (Job job = rig.startReading(shape, topic.source(shape), tally)) {
      job.await("the last row", () -> tally.count() >= FEW_ROWS);
      long before = job.awaitCheckpoint();
      Map<Long, Long> cpu = cpuByThread();
      long start = System.nanoTime();
      Thread.sleep(IDLE_CHECKPOINTS * Cluster.CHECKPOINT_INTERVAL.toMillis());
      long used =
          cpuByThread().entrySet().stream()
              .mapToLong(
                  thread -> Math.max(0, thread.getValue() - cpu.getOrDefault(thread.getKey(), 0L)))
              .sum();
      double percent = 100.0 * used / (System.nanoTime() - start) / Cluster.PARALLELISM;
      tally.totals().require(shape.rowTotals(FEW_ROWS, columns));
      return Map.of(CHECKPOINT, job.checkpointMillisAfter(before).median(), IDLE_CPU, percent);
    }
  }

  /** All Java threads, the job manager's too. The JIT compiler, busy with earlier jobs, is none. */
  private static Map<Long, Long> cpuByThread() {
    ThreadMXBean threads = ManagementFactory.getThreadMXBean();
    return Arrays.stream(threads.getAllThreadIds())
        .boxed()
        .collect(Collectors.toMap(id -> id, threads::getThreadCpuTime));
  }

  /** Full load is what a writing and a reading job reach together on this machine. */
  void halfLoad(Contest contest, int calibrationRows) throws Exception {
    double full = 0;
    for (int i = 0; i < 2; i++) {
      Feed flatOut = new Feed(shape, calibrationRows, Feed.UNTHROTTLED);
      full = Math.max(full, 1000 * Objects.requireNonNull(follow(flatOut).get(RATE)));
    }
    double rate = full / 2;
    int rows = (int) (rate * (WINDOW_MILLIS + LEAD_IN_MILLIS) / 1000);
    contest.enter(OURS, () -> follow(new Feed(shape, rows, rate)));
    contest.expect(Target.atMost(OURS, CHECKPOINT, 150));
    contest.run(
        "one job writes and one reads, at half of the "
            + Metric.format(full / 1000)
            + " k rows/s that they reach together");
  }

  private Map<Metric, Double> follow(Feed feed) {
    Tally tally = new Tally(columns);
    try (Topic stream = rig.pravega.create(SEGMENTS);
        Job reader = rig.startReading(shape, stream.source(shape), tally);
        Job writer = rig.startWriting(feed, stream, Writing.AT_LEAST_ONCE)) {
      long before = reader.awaitCheckpoint();
      Meter meter = new Meter(stream.server());
      feed.release();
      writer.await("the first row", () -> tally.count() > 0);
      reader.await("the last row", () -> tally.count() >= feed.rows);
      Map<Metric, Double> figures = meter.stop(feed.rows);
      if (feed.isPaced()) {
        figures.put(CHECKPOINT, reader.checkpointMillisAfter(before).median());
      }
      tally.totals().require(shape.rowTotals(feed.rows, columns));
      return figures;
    }
  }

  void latency(Contest contest) throws Exception {
    contest.enter("at-least-once", () -> copy(rig.pravega::create, Writing.PROMPTLY));
    contest.enter("Kafka at-least-once", () -> copy(rig.kafka::create, Writing.PROMPTLY));
    contest.enter("exactly-once", () -> copy(rig.pravega::create, Writing.EXACTLY_ONCE));
    contest.expect(Target.atMost("at-least-once", P99_LATENCY, 1).times("Kafka at-least-once"));
    contest.expect(
        Target.atMost("exactly-once", P99_LATENCY, Cluster.CHECKPOINT_INTERVAL.toMillis() + 500.0));
    contest.run("written, copied and read by SQL, at 10,000 rows/s for 2 s");
  }

  private Map<Metric, Double> copy(IntFunction<Topic> topics, Writing writing) {
    int leadIn = (int) (LATENCY_RATE * LEAD_IN_MILLIS / 1000);
    Feed feed = new Feed(shape, leadIn + (int) (LATENCY_RATE * WINDOW_MILLIS / 1000), LATENCY_RATE);
    Tally tally = new Tally(feed);
    Cluster flink = rig.flink;
    try (Topic in = topics.apply(SEGMENTS);
        Topic out = topics.apply(SEGMENTS);
        Job job =
            flink.start(
                Cluster.copy(
                    flink.table(feed), flink.table(columns, in.sink(shape, Writing.PROMPTLY))),
                Cluster.copy(
                    flink.table(columns, in.source(shape)),
                    flink.table(columns, out.sink(shape, writing))),
                flink.count(flink.table(columns, out.source(shape)), tally))) {
      job.awaitCheckpoint();
      feed.release();
      job.await("the last row", () -> tally.count() >= feed.rows);
      tally.totals().require(shape.rowTotals(feed.rows, columns));
      Sample millis = tally.latencyMillisFrom(leadIn);
      return Map.of(MEDIAN_LATENCY, millis.median(), P99_LATENCY, millis.percentile(99));
    }
  }

  void firstRow(Contest contest) throws Exception {
    Totals expected = shape.rowTotals(FEW_ROWS, columns);
    try (Topic stream = rig.fill(rig.pravega.create(SEGMENTS), shape, FEW_ROWS);
        Topic topic = rig.fill(rig.kafka.create(SEGMENTS), shape, FEW_ROWS)) {
      contest.enter(
          "segments",
          () -> Map.of(FIRST_ROW, rig.flink.select(columns, stream.source(shape), expected)));
      contest.enter(
          KAFKA, () -> Map.of(FIRST_ROW, rig.flink.select(columns, topic.source(shape), expected)));
      contest.expect(Target.atMost("segments", FIRST_ROW, 0.9).times(KAFKA));
      contest.run(
          "`SELECT *` without checkpoints, planning and job start included", FIRST_ROW_MULTIPLE);
    }
  }
}
