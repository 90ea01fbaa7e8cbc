package dev.flinkpravega.benchmarks;

import dev.flinkpravega.benchmarks.PravegaStore.PravegaStream;
import dev.flinkpravega.client.history.ManySnapshots;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** What a table's history costs a batch query, from the statement to the job's end. */
final class SnapshotScenario {
  private static final int FEW_ROWS = 40;
  private static final int VERSIONS = 3;

  private final Rig rig;
  private final Shape shape = Shape.json(130);
  private final List<Column> columns = shape.columns();

  SnapshotScenario(Rig rig) {
    this.rig = rig;
    rig.flink.inBatchSession(
        "CREATE CATALOG IF NOT EXISTS p WITH ('type' = 'pravega', 'controller-uri' = '"
            + rig.pravega.controllerUri()
            + "')");
  }

  void count(Contest contest) throws Exception {
    try (PravegaStream few = rig.pravega.create(Rig.SEGMENTS);
        PravegaStream many = rig.pravega.create(Rig.SEGMENTS)) {
      for (PravegaStream stream : List.of(few, many)) {
        int snapshots = stream.equals(few) ? 10 : 100_000;
        String name = String.format(Locale.ROOT, "%,d snapshots", snapshots);
        fill(stream, FEW_ROWS);
        ManySnapshots.add(
            rig.pravega.controllerUri(), PravegaStore.SCOPE, stream.name, snapshots - 1);
        String table = define(stream, "");
        contest.enter(name, () -> query(table, FEW_ROWS));
        contest.enter(
            name + ", at the fifth",
            () -> query(table + " /*+ OPTIONS('scan.snapshot-id' = '5') */", FEW_ROWS));
      }
      for (String how : List.of("", ", at the fifth")) {
        contest.expect(
            Target.atMost("100,000 snapshots" + how, Metric.QUERY, 1.1)
                .times("10 snapshots" + how));
      }
      contest.run(shape.describe(FEW_ROWS), 6);
    }
  }

  void compacted(Contest contest, int keys) throws Exception {
    try (PravegaStream kept = rig.pravega.create(Rig.SEGMENTS);
        PravegaStream expired = rig.pravega.create(Rig.SEGMENTS)) {
      for (PravegaStream stream : List.of(kept, expired)) {
        IntStream.range(0, VERSIONS).forEach(version -> fill(stream, keys));
        String table = define(stream, ", PRIMARY KEY (id, k) NOT ENFORCED");
        String name = "'" + PravegaStore.SCOPE + "." + stream.name + "'";
        rig.flink.inBatchSession("CALL p.sys.compact_table(" + name + ")");
        if (stream.equals(expired)) {
          rig.flink.inBatchSession("CALL p.sys.expire_history(" + name + ", '0 s')");
        }
        contest.enter(
            stream.equals(kept) ? "history kept" : "history expired", () -> query(table, keys));
      }
      contest.expect(Target.atMost("history kept", Metric.QUERY, 1.1).times("history expired"));
      contest.run(shape.describe(keys) + ", written three times and compacted", 2);
    }
  }

  private void fill(PravegaStream stream, int rows) {
    Feed feed = new Feed(shape, rows, Feed.UNTHROTTLED);
    try (Job job =
        rig.flink.startBatch(feed, stream.sink(shape, Topic.Writing.EXACTLY_ONCE), true)) {
      feed.release();
      job.allowFor(rows).awaitSuccess();
    }
  }

  private String define(PravegaStream stream, String key) {
    String table = "p." + PravegaStore.SCOPE + "." + stream.name;
    rig.flink.inBatchSession(
        String.format(
            "CREATE TABLE %s (%s%s) WITH ('sink.routing-key.field.name' = 'k')",
            table, Column.declare(columns), key));
    return table;
  }

  private Map<Metric, Double> query(String from, int rows) {
    Tally tally = new Tally(columns);
    Supplier<Job> statement = rig.flink.startBatch("SELECT * FROM " + from, tally);
    long start = System.nanoTime();
    try (Job job = statement.get()) {
      job.allowFor(rows).awaitSuccess();
    }
    double millis = (System.nanoTime() - start) / 1e6;
    tally.totals().require(shape.rowTotals(rows, columns));
    return Map.of(Metric.QUERY, millis);
  }
}
