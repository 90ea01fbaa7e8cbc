package dev.flinkpravega.benchmarks;

import java.lang.management.ManagementFactory;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.Statement;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.stream.Collectors;

/**
 * A lookup join, with keys in no order. The JDBC connector has no full cache, so it gets a partial
 * one that holds every row, and the clock starts when each key has been looked up. Paimon runs with
 * no options, and with its cache in memory.
 */
final class LookupScenario {
  private static final int KEYS = 100_000;
  private static final int STRIDE = 7919;
  private static final int WARM = 3 * KEYS;
  private static final String TABLE =
      "id BIGINT PRIMARY KEY NOT ENFORCED, level INT, note STRING, code BIGINT";
  private static final String DATABASE = "jdbc:derby:memory:lookups";
  private static final String IN_MEMORY = "in memory";
  private static final String JDBC = "JDBC connector, every row cached";
  private static final String PAIMON = PaimonWarehouse.NAME;
  private static final String PAIMON_IN_MEMORY = "Paimon, cache in memory";
  private static final String BY_COLUMN = ", by another column";
  private static final String WHOLE = "one whole copy";
  private static final String SHUFFLED = "4 shuffled copies";
  private static final int FEW_KEYS = 1000;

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
        PaimonWarehouse paimon = new PaimonWarehouse(rig);
        Connection derby = DriverManager.getConnection(DATABASE + ";create=true");
        Statement statement = derby.createStatement()) {
      statement.execute(
          "CREATE TABLE dimension (id BIGINT PRIMARY KEY, level INT, note VARCHAR(1000), code BIGINT)");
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
      paimon.create("dimension", TABLE);
      Map<String, String> lake = paimon.options("dimension");
      Map<String, String> cachedLake = paimon.options("dimension");
      cachedLake.put("lookup.cache", "MEMORY");
      fill(jdbc, KEYS);
      fill(lake, KEYS);
      fill(stream.source(shape), KEYS);
      contest.enter(IN_MEMORY, () -> join(stream.source(shape), "id", rows));
      contest.enter(JDBC, () -> join(jdbc, "id", rows));
      contest.enter("on disk, 2 MiB of memory", () -> join(onDisk, "id", rows / 10));
      contest.enter(PAIMON, () -> join(lake, "id", rows / 4));
      contest.enter(PAIMON_IN_MEMORY, () -> join(cachedLake, "id", rows));
      contest.enter(IN_MEMORY + BY_COLUMN, () -> join(stream.source(shape), "code", rows));
      contest.enter(PAIMON + BY_COLUMN, () -> join(lake, "code", rows / 4));
      contest.expect(Target.atLeast(IN_MEMORY, Metric.RATE, 1.5).times(PAIMON));
      contest.expect(
          Target.atLeast(IN_MEMORY + BY_COLUMN, Metric.RATE, 1.5).times(PAIMON + BY_COLUMN));
      contest.expect(Target.atLeast(IN_MEMORY, Metric.RATE, 1).times(JDBC));
      contest.run(
          String.format(
              Locale.ROOT,
              "%,d lookups (a tenth on disk, a quarter in Paimon's files) in %,d rows",
              rows,
              KEYS));
    }
  }

  /** The heap that the copies of a table with a key for each row take together. */
  void shuffled(Contest contest) throws Exception {
    try (Topic table = rig.pravega.create(Rig.SEGMENTS);
        Topic few = rig.pravega.create(Rig.SEGMENTS)) {
      int probes = Math.min(FEW_KEYS, rows);
      fill(table.source(shape), rows);
      fill(few.source(shape), probes);
      // The same job with a small table has all but the copies.
      BiFunction<Integer, Boolean, Map<Metric, Double>> copies =
          (subtasks, shuffle) ->
              Map.of(
                  Metric.HEAP,
                  heapOfJoin(few, probes, table, subtasks, shuffle)
                      - heapOfJoin(few, probes, few, subtasks, shuffle));
      contest.enter(SHUFFLED, () -> copies.apply(4, true));
      contest.enter(WHOLE, () -> copies.apply(1, false));
      contest.enter("4 whole copies", () -> copies.apply(4, false));
      contest.expect(Target.atMost(SHUFFLED, Metric.HEAP, 1.2).times(WHOLE));
      contest.run(String.format(Locale.ROOT, "the copies of %,d rows", rows));
    }
  }

  private double heapOfJoin(Topic probe, int probes, Topic table, int subtasks, boolean shuffle) {
    Map<String, String> scan = probe.source(shape);
    scan.put("scan.parallelism", Integer.toString(subtasks));
    Map<String, String> lookup = table.source(shape);
    lookup.put("lookup.max-memory", "1 gb");
    Tally tally = new Tally(result);
    String query =
        String.format(
            "(SELECT /*+ LOOKUP('table' = 'd', 'shuffle' = '%s') */ d.level, d.note FROM %s f JOIN %s FOR SYSTEM_TIME AS OF f.now d ON f.id = d.id)",
            shuffle,
            rig.flink.table("id BIGINT, now AS PROCTIME()", scan),
            rig.flink.table(TABLE, lookup));
    try (Job job = rig.flink.start(rig.flink.count(query, tally))) {
      job.await("the last lookup", () -> tally.count() >= probes);
      Totals expected = new Totals();
      for (int row = 0; row < probes; row++) {
        expected.addRow(shape.row(row, result), result);
      }
      tally.totals().require(expected);
      ManagementFactory.getMemoryMXBean().gc();
      return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed() / 1e6;
    }
  }

  private void fill(Map<String, String> options, int keys) {
    Feed feed = new Feed(shape, keys, Feed.UNTHROTTLED);
    feed.release();
    try (Job job =
        rig.flink.start(
            String.format(
                "INSERT INTO %s SELECT id - %d, level, note, id - %2$d FROM %3$s",
                rig.flink.table(TABLE, options), Column.FIRST_ID, rig.flink.table(feed)))) {
      job.awaitSuccess();
    }
  }

  private Map<Metric, Double> join(Map<String, String> options, String column, int lookups) {
    Feed feed = new Feed(shape, WARM + lookups, Feed.UNTHROTTLED);
    Tally tally = new Tally(result);
    String query =
        String.format(
            "(SELECT d.level, d.note FROM (SELECT MOD((id - %d) * %d, CAST(%d AS BIGINT)) AS wanted, PROCTIME() AS now FROM %s) f JOIN %s FOR SYSTEM_TIME AS OF f.now d ON f.wanted = d.%s)",
            Column.FIRST_ID,
            STRIDE,
            KEYS,
            rig.flink.table(feed),
            rig.flink.table(TABLE, options),
            column);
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
