package dev.flinkpravega.benchmarks;

import dev.flinkpravega.benchmarks.PravegaStore.PravegaStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** What compaction and the job of {@code sys.maintain} cost, and what they keep a table to. */
final class UpkeepScenarios implements AutoCloseable {
  private static final int KEYS = 200_000;
  private static final int UPDATES_PER_SECOND = 5000;
  private static final Duration SAMPLE_INTERVAL = Duration.ofSeconds(4);
  private static final Duration IDLE_TIME = Duration.ofSeconds(20);
  private static final String DATABASE = "p." + PravegaStore.SCOPE + ".";
  private static final String HEALTH =
      " FROM p.sys.`tables` WHERE database_name = '" + PravegaStore.SCOPE + "'";

  private final Rig rig;
  private final Contest contest;
  private final Shape shape = Shape.json(130);

  /** One slot for the maintenance job and one for a query leave two for the writer. */
  private final BatchSession narrow;

  UpkeepScenarios(Rig rig, Contest contest) {
    this.rig = rig;
    this.contest = contest;
    narrow = new BatchSession(rig.flink);
    String catalog =
        "CREATE CATALOG IF NOT EXISTS p WITH ('type' = 'pravega', 'controller-uri' = '"
            + rig.pravega.controllerUri()
            + "')";
    narrow.set("parallelism.default", "1");
    narrow.execute(catalog);
    rig.flink.inBatchSession(catalog);
  }

  void compaction(int keys) throws Exception {
    contest.enter("base", () -> compact(keys));
    contest.enter("10 × the keys", () -> compact(10 * keys));
    contest.expect(Target.atMost("10 × the keys", Metric.COMPACTION, 12).times("base"));
    contest.run(
        String.format(Locale.ROOT, "%,d keys in no order, a tenth of them written twice", keys));
  }

  private Map<Metric, Double> compact(int keys) throws InterruptedException {
    Shape orders = Shape.orders(130);
    List<Column> columns = List.of(orders.columns().get(0), orders.columns().get(4));
    try (PravegaStream stream = rig.pravega.create(Rig.SEGMENTS)) {
      String table = DATABASE + stream.name;
      narrow.execute(
          "CREATE TABLE "
              + table
              + " ("
              + Column.declare(columns)
              + ", PRIMARY KEY (id) NOT ENFORCED)");
      Map<String, String> sink = stream.sink(orders, Topic.Writing.AT_LEAST_ONCE);
      sink.put("sink.routing-key.field.name", "id");
      for (int rows : List.of(keys, keys / 10)) {
        Feed feed = new Feed(orders, columns, rows, Feed.UNTHROTTLED);
        Job job =
            rig.flink.start(Cluster.copy(rig.flink.table(feed), rig.flink.table(columns, sink)));
        rig.measure(feed, job, null);
      }
      String name = "'" + PravegaStore.SCOPE + "." + stream.name + "'";
      long start = System.nanoTime();
      CompletableFuture<Long> end =
          CompletableFuture.supplyAsync(
              () -> {
                rig.flink.inBatchSession("CALL p.sys.compact_table(" + name + ")");
                return System.nanoTime();
              });
      double heap = 0;
      do {
        Thread.sleep(2000);
        heap = Math.max(heap, Read.liveHeapMegabytes());
      } while (!end.isDone());
      narrow.call("p.sys.expire_history(" + name + ", '0 s')");
      stream.require(orders.rowTotals(keys, columns), EventReader.of("json", columns));
      narrow.execute("DROP TABLE " + table);
      return Map.of(Metric.COMPACTION, (end.join() - start) / 1e6, Metric.HEAP, heap);
    }
  }

  void writer(int rows) throws Exception {
    for (boolean maintained : List.of(false, true)) {
      contest.enter(maintained ? "with maintain" : "alone", () -> write(rows, maintained));
    }
    contest.expect(Target.atLeast("with maintain", Metric.RATE, 0.8).times("alone"));
    contest.run(shape.describe(rows) + " as fast as they go, exactly once, over " + keysText());
  }

  private Map<Metric, Double> write(int rows, boolean maintained) {
    try (PravegaStream stream = rig.pravega.create(Rig.SEGMENTS)) {
      Feed feed = new Feed(shape, rows, Feed.UNTHROTTLED);
      Job writer = rig.flink.start(updates(feed, stream));
      writer.await("the writers to start", feed::isReady);
      Map<Metric, Double> figures;
      Job maintenance = maintained ? maintain() : null;
      try (maintenance) {
        figures = rig.measure(feed, writer, stream.server());
      }
      narrow.select(summaryOf(stream), answer -> answer.requireSameAs(after(rows), "the table"));
      narrow.execute("DROP TABLE " + DATABASE + stream.name);
      return figures;
    }
  }

  void steady(Duration time) throws Exception {
    int rows = Math.toIntExact(time.toSeconds() * UPDATES_PER_SECOND);
    List<Map<Metric, Double>> fresh = new ArrayList<>();
    Map<Metric, Double> greatest = new EnumMap<>(Metric.class);
    Feed feed = new Feed(shape, rows, UPDATES_PER_SECOND);
    try (PravegaStream stream = rig.pravega.create(Rig.SEGMENTS);
        PravegaStream mirror = rig.pravega.create(Rig.SEGMENTS);
        Job writer =
            rig.flink.start(updates(feed, stream), Cluster.copy(keyed(stream), define(mirror)));
        Job maintenance = maintain()) {
      maintenance.await("the writers to start", feed::isReady);
      feed.release();
      // Until then the history that the table keeps is still growing, and the queries warm up.
      long settled = feed.dueNanos(Math.min(rows / 2, KEYS + 90 * UPDATES_PER_SECOND));
      double before = 0;
      long full = feed.dueNanos(KEYS + 5 * UPDATES_PER_SECOND);
      for (long due = full; due < feed.dueNanos(rows); due += SAMPLE_INTERVAL.toNanos()) {
        TimeUnit.NANOSECONDS.sleep(due - System.nanoTime());
        Map<Metric, Double> sample = sample(stream);
        if (due < settled) {
          continue;
        }
        sample.forEach((metric, value) -> greatest.merge(metric, value, Math::max));
        double read = Objects.requireNonNull(sample.get(Metric.NEW_READER));
        if (read < before) {
          fresh.add(sample);
        }
        before = read;
      }
      for (PravegaStream table : List.of(stream, mirror)) {
        awaitExact(writer, table, after(rows));
      }
      narrow.execute("DROP TABLE " + DATABASE + stream.name);
      narrow.execute("DROP TABLE " + DATABASE + mirror.name);
    }
    Results results = new Results(List.of("just after a compaction", "at most"));
    fresh.forEach(sample -> results.add("just after a compaction", sample));
    results.add("at most", greatest);
    greatest
        .keySet()
        .forEach(
            metric ->
                contest.expect(
                    Target.atMost("at most", metric, 3).times("just after a compaction")));
    contest.report(
        String.format(
            Locale.ROOT,
            "%,d updates a second over %s, for %d minutes, in which %d compactions were seen",
            UPDATES_PER_SECOND,
            keysText(),
            time.toMinutes(),
            fresh.size()),
        results);
  }

  private Map<Metric, Double> sample(PravegaStream stream) {
    double stored = stream.storedBytes() / 1e6;
    double millis =
        narrow.select(
            "SELECT COUNT(id) FROM " + DATABASE + stream.name,
            answer -> answer.requireSameAs(new Answer(List.of(List.of("" + KEYS))), "the keys"));
    return Map.of(
        Metric.SIZE,
        stored,
        Metric.NEW_READER,
        narrow.bytesOfLastQuery() / 1e6,
        Metric.QUERY,
        millis);
  }

  /** The last rows still have checkpoints to pass. */
  private void awaitExact(Job writer, PravegaStream stream, Answer expected) {
    AtomicBoolean exact = new AtomicBoolean();
    writer.await(
        "stream " + stream.name + " to give the last rows",
        () -> {
          narrow.select(summaryOf(stream), answer -> exact.set(answer.isSameAs(expected)));
          return exact.get();
        });
  }

  /** Its tables stay, so it is the last of these scenarios. */
  void idle(int count) throws Exception {
    List<String> names =
        IntStream.range(0, count).mapToObj(table -> "idle" + table).collect(Collectors.toList());
    names.parallelStream().forEach(name -> rig.pravega.create(name, 1));
    names.forEach(name -> narrow.execute("CREATE TABLE " + DATABASE + name + " (id INT)"));
    String sink =
        narrow.table(
            "id INT, `stream` STRING METADATA",
            Map.of(
                "connector", "pravega",
                "controller-uri", rig.pravega.controllerUri(),
                "scope", PravegaStore.SCOPE,
                "sink.stream-pattern", "idle.*",
                "sink.semantic", "at-least-once",
                "format", "json"));
    String numbers =
        narrow.table(
            "id INT",
            Map.of(
                "connector",
                "datagen",
                "number-of-rows",
                "" + count,
                "fields.id.kind",
                "sequence",
                "fields.id.start",
                "0",
                "fields.id.end",
                "" + (count - 1)));
    narrow.insert(sink, "SELECT id, 'idle' || CAST(id AS STRING) FROM " + numbers);
    Results results = new Results(List.of("without", "with maintain"));

    results.add("without", cpu());
    try (Job job = maintain()) {
      AtomicBoolean done = new AtomicBoolean();
      job.allow(Duration.ofMinutes(10))
          .await(
              "every table to be indexed",
              () -> {
                LockSupport.parkNanos(Duration.ofSeconds(10).toNanos());
                narrow.select(
                    "SELECT unindexed_bytes"
                        + HEALTH
                        + " AND table_name = '"
                        + Collections.max(names)
                        + "'",
                    answer -> done.set(answer.isSameAs(new Answer(List.of(List.of("0"))))));
                return done.get();
              });
      narrow.select(
          "SELECT COUNT(*)"
              + HEALTH
              + " AND unindexed_bytes = 0 AND size_bytes > 0 AND maintenance_error IS NULL",
          answer ->
              answer.requireSameAs(new Answer(List.of(List.of("" + count))), "the healthy tables"));
      // The compiler is still busy in the first.
      cpu();
      results.add("with maintain", cpu());
      results.add("with maintain", cpu());
    }
    contest.expect(Target.atMost("with maintain", Metric.FLINK_CPU, 5));
    contest.report(
        String.format(Locale.ROOT, "%,d tables of one segment and one row", count), results);
  }

  /** Of the whole processes. */
  private Map<Metric, Double> cpu() throws InterruptedException {
    Meter meter = new Meter(rig.pravega.server());
    Thread.sleep(IDLE_TIME.toMillis());
    Map<Metric, Double> percent = meter.stop(IDLE_TIME.toNanos() / 100);
    return Map.of(
        Metric.FLINK_CPU, Objects.requireNonNull(percent.get(Metric.CLIENT_CPU)),
        Metric.PRAVEGA_CPU, percent.getOrDefault(Metric.SERVER_CPU, 0.0));
  }

  private Job maintain() {
    return rig.flink.job(narrow.value("CALL p.sys.maintain('" + PravegaStore.SCOPE + "')"));
  }

  /** Defines the stream's table in the catalog, and gives the statement that keeps changing it. */
  private String updates(Feed feed, PravegaStream stream) {
    return String.format(
        Locale.ROOT,
        "INSERT INTO %s SELECT MOD(id - %d, %d), * FROM %s",
        define(stream),
        Column.FIRST_ID,
        KEYS,
        rig.flink.table(feed));
  }

  private String define(PravegaStream stream) {
    narrow.execute(
        "CREATE TABLE "
            + DATABASE
            + stream.name
            + " ("
            + keyedColumns()
            + ") WITH ('history.retention' = '1 min')");
    return keyed(stream);
  }

  private String keyed(PravegaStream stream) {
    return rig.flink.table(keyedColumns(), stream.source(shape));
  }

  private String keyedColumns() {
    return "slot BIGINT PRIMARY KEY NOT ENFORCED, " + Column.declare(shape.columns());
  }

  private static String summaryOf(PravegaStream stream) {
    return String.format(
        Locale.ROOT,
        "SELECT COUNT(*), MIN(id - %1$d), COUNT(DISTINCT id), COUNT(*) FILTER (WHERE MOD(id - %1$d, %2$d) <> slot) FROM %3$s",
        Column.FIRST_ID,
        KEYS,
        DATABASE + stream.name);
  }

  /** Only the last rows, each under its own key, give this. */
  private static Answer after(int rows) {
    return new Answer(List.of(List.of("" + KEYS, "" + (rows - KEYS), "" + KEYS, "0")));
  }

  @Override
  public void close() {
    narrow.execute("DROP CATALOG p");
  }

  private static String keysText() {
    return String.format(Locale.ROOT, "%,d keys", KEYS);
  }
}
