package dev.flinkpravega.benchmarks;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.Statement;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * A lookup join, with keys in no order. The JDBC connector has no full cache, so it gets a partial
 * one that holds every row, and the clock starts when each key has been looked up.
 */
final class LookupScenario {
  private static final int KEYS = 100_000;
  private static final int STRIDE = 7919;
  private static final int WARM = 3 * KEYS;
  private static final String TABLE = "id BIGINT PRIMARY KEY NOT ENFORCED, level INT, note STRING";
  private static final String DATABASE = "jdbc:derby:memory:lookups";
  private static final String IN_MEMORY = "in memory";
  private static final String JDBC = "JDBC connector, every row cached";

  private final Rig rig;
  private final Shape shape;
  private final int rows;
  private final List<Column> result;

  LookupScenario(Rig rig, Shape shape, int rows) {
    this.rig = rig;
    this.shape = shape;
    this.rows = rows;
    result =
        shape.columns().stream()
            .filter(column -> List.of("level", "note").contains(column.name))
            .collect(Collectors.toList());
  }

  void run(Contest contest) throws Exception {
    System.setProperty("derby.stream.error.field", "java.lang.System.err");
    try (Topic stream = rig.pravega.create(Rig.SEGMENTS);
        Connection derby = DriverManager.getConnection(DATABASE + ";create=true");
        Statement statement = derby.createStatement()) {
      statement.execute(
          "CREATE TABLE dimension (id BIGINT PRIMARY KEY, level INT, note VARCHAR(1000))");
      Map<String, String> jdbc =
          Map.of(
              "connector",
              "jdbc",
              "url",
              DATABASE,
              "table-name",
              "dimension",
              "lookup.cache",
              "PARTIAL",
              "lookup.partial-cache.max-rows",
              Integer.toString(2 * KEYS));
      Map<String, String> onDisk = stream.source(shape);
      onDisk.put("lookup.max-memory", "2 mb");
      fill(jdbc);
      fill(stream.source(shape));
      contest.enter(IN_MEMORY, () -> join(stream.source(shape), rows));
      contest.enter(JDBC, () -> join(jdbc, rows));
      contest.enter("on disk, 2 MiB of memory", () -> join(onDisk, rows / 10));
      contest.expect(Target.atLeast(IN_MEMORY, Metric.RATE, 1).times(JDBC));
      contest.run(
          String.format(Locale.ROOT, "%,d lookups (a tenth on disk) in %,d rows", rows, KEYS));
    }
  }

  private void fill(Map<String, String> options) {
    Feed feed = new Feed(shape, KEYS, Feed.UNTHROTTLED);
    feed.release();
    try (Job job =
        rig.flink.start(
            String.format(
                "INSERT INTO %s SELECT id - %d, level, note FROM %s",
                rig.flink.table(TABLE, options), Column.FIRST_ID, rig.flink.table(feed)))) {
      job.awaitSuccess();
    }
  }

  private Map<Metric, Double> join(Map<String, String> options, int lookups) {
    Feed feed = new Feed(shape, WARM + lookups, Feed.UNTHROTTLED);
    Tally tally = new Tally(result);
    String query =
        String.format(
            "(SELECT d.level, d.note FROM (SELECT MOD((id - %d) * %d, CAST(%d AS BIGINT)) AS wanted, PROCTIME() AS now FROM %s) f JOIN %s FOR SYSTEM_TIME AS OF f.now d ON f.wanted = d.id)",
            Column.FIRST_ID, STRIDE, KEYS, rig.flink.table(feed), rig.flink.table(TABLE, options));
    Map<Metric, Double> figures;
    try (Job job = rig.flink.start(rig.flink.count(query, tally))) {
      job.await("the lookups to start", feed::isReady);
      feed.release();
      job.await("warm caches", () -> tally.count() >= WARM);
      Meter meter = new Meter(rig.pravega.server());
      long warm = tally.count();
      job.await("the last lookup", () -> tally.count() >= feed.rows);
      figures = meter.stop(feed.rows - warm);
    }
    Totals expected = new Totals();
    for (long row = 0; row < feed.rows; row++) {
      expected.addRow(shape.row((int) (row * STRIDE % KEYS), result), result);
    }
    tally.totals().require(expected);
    return figures;
  }
}
