package dev.flinkpravega.benchmarks;

import dev.flinkpravega.benchmarks.PravegaStore.PravegaStream;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.types.Row;

/** Batch queries for a small part of a long history, from the statement to the job's end. */
final class HistoryScenario {
  private static final int EVENT_BYTES = 130;
  private static final int LAST = 10;
  private static final int DISORDER_ROWS = 20_000;
  private static final String TIME = "1 % of the time";
  private static final String ID = "one id";
  private static final String LONGER = ", 10 × the history";

  private final Rig rig;
  private final int rows;
  private final Shape shape = Shape.orders(EVENT_BYTES);
  private final List<Column> columns = shape.columns();

  HistoryScenario(Rig rig, int rows) {
    this.rig = rig;
    this.rows = rows;
    rig.flink.inBatchSession(
        "CREATE CATALOG IF NOT EXISTS p WITH ('type' = 'pravega', 'controller-uri' = '"
            + rig.pravega.controllerUri()
            + "')");
  }

  void indexing(Contest contest) throws Exception {
    try (PravegaStream stream = fill(rows)) {
      String table = define(stream);
      Totals all = shape.rowTotals(rows, columns);
      contest.enter(
          "plain scan",
          () ->
              Map.of(
                  Metric.RATE,
                  rows / Objects.requireNonNull(query(table, all, rows).get(Metric.QUERY))));
      for (String indexed : List.of("ts", "ts, id")) {
        String contender = "index of " + indexed;
        contest.enter(
            contender,
            () -> {
              rig.flink.inBatchSession(
                  "ALTER TABLE " + table + " SET ('scan.index.columns' = '" + indexed + "')");
              Meter meter = new Meter(stream.server());
              index(stream, rows);
              Map<Metric, Double> figures = meter.stop(rows);
              figures.put(Metric.INDEX_SIZE, percentOf(rows, rig.pravega.indexBytes()));
              call("drop_index", stream);
              return figures;
            });
        contest.expect(Target.atLeast(contender, Metric.RATE, 0.5).times("plain scan"));
        contest.expect(Target.atMost(contender, Metric.INDEX_SIZE, indexed.equals("ts") ? 1 : 5));
      }
      contest.run(shape.describe(rows));
    }
  }

  void peers(Contest contest) throws Exception {
    try (PravegaStream stream = fill(rows);
        Topic topic = fill(rig.kafka.create(Rig.SEGMENTS), rows);
        JsonFiles files = new JsonFiles(rig.servers, shape, rows)) {
      String table = define(stream);
      index(stream, rows);
      Map<String, String> bounded = topic.source(shape);
      bounded.put("scan.bounded.mode", "latest-offset");
      contest.enter(TIME, () -> byTime(table, rows));
      Map.of(Rig.KAFKA, bounded, "filesystem connector", files.source())
          .forEach(
              (peer, options) -> {
                String other = rig.flink.batchTable(columns, options);
                contest.enter(
                    peer,
                    () ->
                        Map.of(
                            Metric.QUERY,
                            Objects.requireNonNull(byTime(other, rows).get(Metric.QUERY))));
                contest.expect(Target.atMost(TIME, Metric.QUERY, 0.1).times(peer));
              });
      contest.expect(Target.atMost(TIME, Metric.BYTES_READ, 2));
      contest.run(shape.describe(rows));
    }
  }

  void growth(Contest contest) throws Exception {
    try (PravegaStream base = fill(rows);
        PravegaStream longer = fill(10 * rows);
        PravegaStream brief = fill(Rig.SEGMENTS * LAST)) {
      for (PravegaStream stream : List.of(base, longer)) {
        int length = stream.equals(base) ? rows : 10 * rows;
        String suffix = stream.equals(base) ? "" : LONGER;
        String table = define(stream);
        index(stream, length);
        contest.enter(TIME + suffix, () -> byTime(table, length));
        contest.enter(
            ID + suffix,
            () ->
                query(
                    table + " WHERE id = " + columns.get(0).value(length / 3),
                    totals(length / 3, 1),
                    length));
      }
      contest.enter("the last ten", () -> last(base));
      String few = define(brief);
      contest.enter(
          "a stream of forty",
          () ->
              Map.of(
                  Metric.QUERY,
                  Objects.requireNonNull(
                      query(few, totals(0, Rig.SEGMENTS * LAST), rows).get(Metric.QUERY))));
      contest.expect(Target.atMost(ID, Metric.BYTES_READ, 2));
      contest.expect(Target.atMost(TIME + LONGER, Metric.QUERY, 1.5).times(TIME));
      contest.expect(Target.atMost(ID + LONGER, Metric.QUERY, 1.5).times(ID));
      contest.expect(Target.atMost("the last ten", Metric.QUERY, 1.5).times("a stream of forty"));
      contest.run("the base is " + shape.describe(rows), 3);
    }
  }

  private PravegaStream fill(int length) {
    return fill(rig.pravega.create(Rig.SEGMENTS), length);
  }

  private <T extends Topic> T fill(T topic, int length) {
    Feed feed = new Feed(shape, length, Feed.UNTHROTTLED).withDisorderOf(DISORDER_ROWS);
    rig.measure(feed, rig.startWriting(feed, topic, Topic.Writing.AT_LEAST_ONCE), null);
    return topic;
  }

  private String define(PravegaStream stream) {
    String table = "p." + PravegaStore.SCOPE + "." + stream.name;
    rig.flink.inBatchSession(
        String.format(
            "CREATE TABLE %s (%s, rowtime AS TO_TIMESTAMP_LTZ(ts, 3), WATERMARK FOR rowtime AS rowtime) WITH ('scan.index.columns' = 'id')",
            table, Column.declare(columns)));
    return table;
  }

  private Row call(String procedure, PravegaStream stream) {
    return rig.flink
        .inBatchSession(
            String.format("CALL p.sys.%s('%s.%s')", procedure, PravegaStore.SCOPE, stream.name))
        .collect()
        .next();
  }

  private void index(PravegaStream stream, int length) {
    Row covered = call("index_table", stream);
    if (!Long.valueOf(length).equals(covered.getField(1))) {
      throw new IllegalStateException(
          "Expected " + length + " rows in the index, but found " + covered + ".");
    }
  }

  /** The same number of rows in every history. */
  private Map<Metric, Double> byTime(String table, int length) {
    long first = Shape.FIRST_TIME + length / 2;
    return query(
        table + " WHERE ts >= " + first + " AND ts < " + (first + rows / 100),
        totals(length / 2, rows / 100),
        length);
  }

  /**
   * Which events are a segment's last depends on the writers' race, so only their number is
   * checked.
   */
  private Map<Metric, Double> last(PravegaStream stream) {
    Tally tally = new Tally(columns);
    Map<Metric, Double> figures =
        run(
            "p."
                + PravegaStore.SCOPE
                + "."
                + stream.name
                + " /*+ OPTIONS('scan.last' = '"
                + LAST
                + "') */",
            tally,
            rows);
    if (tally.count() != (long) Rig.SEGMENTS * LAST) {
      throw new IllegalStateException(
          "Expected the last events of each segment, but found " + tally.totals() + ".");
    }
    figures.remove(Metric.BYTES_READ);
    return figures;
  }

  private Totals totals(int first, int count) {
    Totals totals = new Totals();
    IntStream.range(first, first + count)
        .forEach(row -> totals.addRow(shape.row(row, columns), columns));
    return totals;
  }

  private Map<Metric, Double> query(String from, Totals expected, int length) {
    Tally tally = new Tally(columns);
    Map<Metric, Double> figures = run(from, tally, length);
    tally.totals().require(expected);
    return figures;
  }

  private Map<Metric, Double> run(String from, Tally tally, int length) {
    Supplier<Job> statement =
        rig.flink.startBatch(
            "SELECT "
                + columns.stream()
                    .map(column -> "`" + column.name + "`")
                    .collect(Collectors.joining(", "))
                + " FROM "
                + from,
            tally);
    long start = System.nanoTime();
    try (Job job = statement.get()) {
      job.allowFor(length).awaitSuccess();
      return new EnumMap<>(
          Map.of(
              Metric.QUERY,
              (System.nanoTime() - start) / 1e6,
              Metric.BYTES_READ,
              percentOf(length, job.bytesRead())));
    }
  }

  private static double percentOf(int length, long bytes) {
    return 100.0 * bytes / length / EVENT_BYTES;
  }
}
