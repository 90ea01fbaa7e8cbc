package dev.flinkpravega.benchmarks;

import static dev.flinkpravega.benchmarks.Metric.RATE;
import static dev.flinkpravega.benchmarks.Rig.SEGMENTS;

import dev.flinkpravega.benchmarks.PravegaStore.PravegaStream;
import dev.flinkpravega.benchmarks.Topic.Writing;
import java.util.Map;

/** Throughput into a new stream or topic, which is then read back. */
final class WriteScenario {
  private static final String AT_LEAST_ONCE = "at-least-once";
  private static final String EXACTLY_ONCE = "exactly-once";
  private static final String KAFKA_AT_LEAST_ONCE = "Kafka at-least-once";
  private static final String KAFKA_EXACTLY_ONCE = "Kafka exactly-once";
  private static final String SPILLING = "exactly-once, 1 MiB buffer";
  private static final String BATCH = "batch";
  private static final String PLAIN = "plain client";

  private final Rig rig;
  private final Shape shape;
  private final int rows;
  private final Totals expected;

  WriteScenario(Rig rig, Shape shape, int rows) {
    this.rig = rig;
    this.shape = shape;
    this.rows = rows;
    expected = shape.eventTotals(rows);
  }

  /**
   * {@code lead} is the aim for our default against Kafka's, which is at least once; 0 for none.
   */
  void run(Contest contest, double lead) throws Exception {
    contest.enter(AT_LEAST_ONCE, () -> bySql(rig.pravega.create(SEGMENTS), Writing.AT_LEAST_ONCE));
    contest.enter(
        KAFKA_AT_LEAST_ONCE, () -> bySql(rig.kafka.create(SEGMENTS), Writing.AT_LEAST_ONCE));
    contest.enter(EXACTLY_ONCE, () -> bySql(rig.pravega.create(SEGMENTS), Writing.EXACTLY_ONCE));
    contest.enter(
        KAFKA_EXACTLY_ONCE, () -> bySql(rig.kafka.create(SEGMENTS), Writing.EXACTLY_ONCE));
    contest.enter(SPILLING, () -> bySql(rig.pravega.create(SEGMENTS), Writing.SPILLING_EARLY));
    contest.enter(PLAIN, this::byPlainClient);
    contest.expect(Target.atLeast(AT_LEAST_ONCE, RATE, 1.5).times(PLAIN));
    contest.expect(Target.atLeast(AT_LEAST_ONCE, RATE, 1).times(KAFKA_AT_LEAST_ONCE));
    contest.expect(Target.atLeast(EXACTLY_ONCE, RATE, 0.8).times(AT_LEAST_ONCE));
    if (lead > 0) {
      contest.expect(Target.atLeast(EXACTLY_ONCE, RATE, lead).times(KAFKA_AT_LEAST_ONCE));
      contest.expect(Target.atMost(EXACTLY_ONCE, Metric.TAIL, 100));
    }
    contest.expect(Target.atLeast(EXACTLY_ONCE, RATE, 1).times(KAFKA_EXACTLY_ONCE));
    contest.run(shape.describe(rows));
  }

  /** A batch job, whose writers share a transaction, beside a streaming job with the same rows. */
  void runBatch(Contest contest) throws Exception {
    contest.enter(BATCH, () -> byBatch(true));
    contest.enter("batch, no checkpoint folder", () -> byBatch(false));
    contest.enter(EXACTLY_ONCE, () -> bySql(rig.pravega.create(SEGMENTS), Writing.EXACTLY_ONCE));
    contest.expect(Target.atLeast(BATCH, RATE, 0.8).times(EXACTLY_ONCE));
    contest.run(shape.describe(rows));
  }

  private Map<Metric, Double> byBatch(boolean withFolder) {
    try (Topic stream = rig.pravega.create(SEGMENTS)) {
      Map<Metric, Double> figures = rig.writeBatch(stream, shape, rows, withFolder);
      stream.require(expected);
      return figures;
    }
  }

  private Map<Metric, Double> bySql(Topic topic, Writing writing) {
    try (topic) {
      Map<Metric, Double> figures = rig.write(topic, shape, rows, writing);
      topic.require(expected);
      return figures;
    }
  }

  private Map<Metric, Double> byPlainClient() {
    try (PravegaStream stream = rig.pravega.create(SEGMENTS)) {
      Map<Metric, Double> figures = rig.pravega.plain().write(stream.name, shape, rows);
      stream.require(expected);
      return figures;
    }
  }
}
