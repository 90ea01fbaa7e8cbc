package dev.flinkpravega.benchmarks;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.catalog.Catalog;

/** Two pipelines fill one table under partial-update, each with its columns, beside Paimon. */
final class MergeScenario implements AutoCloseable {
  private static final String PRAVEGA = Rig.PRAVEGA;
  private static final String PAIMON = PaimonWarehouse.NAME;
  private static final String ORDERS = "orders";

  /** Each order has this many keys, so that the start of a job is a small part of its time. */
  private static final int COPIES = 3;

  private static final List<String> PIPELINES =
      List.of(
          "o_custkey, o_orderstatus, o_totalprice, o_orderdate",
          "o_orderpriority, o_clerk, o_shippriority, o_comment");

  private static final String SUM = "SELECT SUM(o_totalprice) FROM ";

  /** Each value counts, and only beside those of the other pipeline. */
  private static final String ALL =
      "SELECT COUNT(*), SUM(o_totalprice * CHAR_LENGTH(o_comment)), SUM(o_orderkey + o_custkey + o_shippriority),"
          + " SUM(YEAR(o_orderdate) * CHAR_LENGTH(o_orderpriority)), MAX(o_orderstatus || o_clerk) FROM ";

  private final Rig rig;
  private final Contest contest;
  private final Map<String, Supplier<Warehouse>> kinds = new LinkedHashMap<>();
  private final List<Warehouse> opened = new ArrayList<>();
  private final Map<String, Answer> expected = new HashMap<>();
  private final PravegaWarehouse input;
  private final long keys;
  private int tables;

  /** The pipelines read a table of ours, which costs both contenders less than CSV would. */
  MergeScenario(Rig rig, Contest contest, TpchFiles files) throws IOException {
    this.rig = rig;
    this.contest = contest;
    kinds.put(PRAVEGA, () -> new PravegaWarehouse(rig));
    kinds.put(PAIMON, () -> new PaimonWarehouse(rig));
    keys = COPIES * files.totals(ORDERS).count();
    input = new PravegaWarehouse(rig);
    opened.add(input);
    List<Column> columns = TpchFiles.columns(ORDERS);
    input.create(ORDERS, Column.declare(columns));
    String csv = input.session.table(columns, files.source(ORDERS));
    input.session.insert(
        ORDERS,
        String.format(
            "SELECT o_orderkey * %d + n, %s FROM %s, (VALUES %s) AS copies (n)",
            COPIES,
            String.join(", ", PIPELINES),
            csv,
            IntStream.range(0, COPIES)
                .mapToObj(n -> "(" + n + ")")
                .collect(Collectors.joining(", "))));
    for (String query : List.of(SUM, ALL)) {
      input.session.select(query + ORDERS, answer -> expected.put(query, answer));
    }
  }

  void write() throws Exception {
    kinds.forEach(
        (name, kind) ->
            contest.enter(
                name,
                () -> {
                  try (Warehouse warehouse = kind.get()) {
                    String table = "wide" + ++tables;
                    double millis = fill(warehouse, table);
                    ask(warehouse, ALL, table);
                    return Map.of(Metric.RATE, (double) PIPELINES.size() * keys / millis);
                  }
                }));
    contest.expect(Target.atLeast(PRAVEGA, Metric.RATE, 1.5).times(PAIMON));
    contest.run(describe("two streaming jobs write four columns each of"));
  }

  void read() throws Exception {
    Map<String, String> queries = new TreeMap<>(Map.of("sum", SUM, "all columns", ALL));
    for (Map.Entry<String, Supplier<Warehouse>> kind : kinds.entrySet()) {
      String name = kind.getKey();
      if (queries.keySet().stream().anyMatch(query -> contest.admits(name + ", " + query))) {
        Warehouse warehouse = kind.getValue().get();
        opened.add(warehouse);
        fill(warehouse, "wide");
        warehouse.compact("wide");
        queries.forEach(
            (query, sql) ->
                contest.enter(
                    name + ", " + query, () -> Map.of(Metric.QUERY, ask(warehouse, sql, "wide"))));
      }
    }
    for (String query : queries.keySet()) {
      contest.expect(
          Target.atMost(PRAVEGA + ", " + query, Metric.QUERY, 1).times(PAIMON + ", " + query));
    }
    contest.run(describe("batch queries, after a compaction, of"));
  }

  /** Returns the milliseconds until both jobs have ended. */
  private double fill(Warehouse warehouse, String table) {
    warehouse.createForPipelines(
        table,
        Column.declare(TpchFiles.columns(ORDERS)) + ", PRIMARY KEY (o_orderkey) NOT ENFORCED");
    TableEnvironment session =
        rig.flink.newBatchSession(
            Map.of(
                "execution.runtime-mode",
                "streaming",
                "execution.checkpointing.interval",
                Cluster.CHECKPOINT_INTERVAL.toMillis() + " ms"));
    warehouse.enter(session);
    String source =
        rig.flink.define(session, TpchFiles.columns(ORDERS), input.boundedSource(ORDERS));
    List<Job> jobs = new ArrayList<>();
    long start = System.nanoTime();
    try {
      for (String columns : PIPELINES) {
        String insert =
            String.format(
                "INSERT INTO %s (o_orderkey, %s) SELECT o_orderkey, %2$s FROM %s",
                table, columns, source);
        jobs.add(rig.flink.job(session.executeSql(insert)));
      }
      jobs.forEach(job -> job.allow(Duration.ofMinutes(10)).awaitSuccess());
      return (System.nanoTime() - start) / 1e6;
    } finally {
      jobs.forEach(Job::close);
      session.getCatalog(session.getCurrentCatalog()).ifPresent(Catalog::close);
    }
  }

  private double ask(Warehouse warehouse, String query, String table) {
    return warehouse.session.select(
        query + table,
        answer ->
            answer.requireSameAs(Objects.requireNonNull(expected.get(query)), warehouse.name));
  }

  private String describe(String work) {
    return String.format(
        Locale.ROOT,
        "%s %,d rows of `orders` under `partial-update`; ours in `%s`",
        work,
        keys,
        rig.format);
  }

  @Override
  public void close() {
    opened.forEach(Warehouse::close);
  }
}
