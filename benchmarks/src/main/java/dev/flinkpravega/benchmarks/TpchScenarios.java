package dev.flinkpravega.benchmarks;

import static dev.flinkpravega.benchmarks.Metric.LOAD;
import static dev.flinkpravega.benchmarks.Metric.QUERY;
import static dev.flinkpravega.benchmarks.Metric.STORED;
import static dev.flinkpravega.benchmarks.Rig.PRAVEGA;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;

/** Batch jobs over TPC-H's tables, beside Paimon. */
final class TpchScenarios implements AutoCloseable {
  private static final String PAIMON = PaimonWarehouse.NAME;
  private static final String LINEITEM = "lineitem";
  private static final String ORDERS = "orders";
  private static final int VERSIONS = 3;

  private final Rig rig;
  private final Contest contest;
  private final TpchFiles files;
  private final Map<String, Supplier<Warehouse>> kinds = new LinkedHashMap<>();
  private final List<Warehouse> opened = new ArrayList<>();
  private final Map<String, Answer> firstAnswers = new HashMap<>();

  TpchScenarios(Rig rig, Contest contest, Path cache, double scale) throws IOException {
    this.rig = rig;
    this.contest = contest;
    files = new TpchFiles(cache, scale);
    kinds.put(PRAVEGA, () -> new PravegaWarehouse(rig));
    kinds.put(PAIMON, () -> new PaimonWarehouse(rig));
  }

  void load() throws Exception {
    Totals expected = files.totals(LINEITEM);
    kinds.forEach((name, kind) -> contest.enter(name, () -> loadOnce(kind, expected)));
    contest.expect(Target.atMost(PRAVEGA, STORED, 1.25).times(PAIMON));
    contest.expect(Target.atMost(PRAVEGA, LOAD, 1).times(PAIMON));
    contest.run(
        describe(String.format(Locale.ROOT, "%,d rows of `lineitem` from CSV", expected.count())));
  }

  private Map<Metric, Double> loadOnce(Supplier<Warehouse> kind, Totals expected)
      throws IOException {
    try (Warehouse warehouse = kind.get()) {
      double millis = warehouse.load(LINEITEM, files);
      double bytes = (double) warehouse.storedBytes(LINEITEM);
      warehouse.require(LINEITEM, TpchFiles.columns(LINEITEM), expected);
      return Map.of(LOAD, millis, STORED, bytes / expected.count());
    }
  }

  void lineitem() throws Exception {
    Map<String, String> queries = new LinkedHashMap<>();
    for (TpchQuery query : List.of(new TpchQuery(1), new TpchQuery(6))) {
      queries.put(query.name, query.sql);
    }
    queries.put("count", "SELECT COUNT(*) FROM lineitem");
    race(queries, warehouse -> warehouse.load(LINEITEM, files));
    contest.run(describe("`lineitem`"));
  }

  void orders() throws Exception {
    Map<String, String> queries = new LinkedHashMap<>();
    queries.put("sum", "SELECT SUM(o_totalprice) FROM orders");
    // Keys are sparse, and this one is there at every scale from 0.01.
    queries.put("one key", "SELECT * FROM orders WHERE o_orderkey = 32001");
    race(queries, this::writeVersions);
    contest.run(describe("`orders` with a primary key, written three times and compacted"));
  }

  /** Each version has other prices, so that an old row changes the answers. */
  private void writeVersions(Warehouse warehouse) {
    List<Column> columns = TpchFiles.columns(ORDERS);
    warehouse.create(ORDERS, Column.declare(columns) + ", PRIMARY KEY (o_orderkey) NOT ENFORCED");
    String csv = warehouse.session.table(columns, files.source(ORDERS));
    String names = columns.stream().map(column -> column.name).collect(Collectors.joining(", "));
    for (int later = VERSIONS - 1; later >= 0; later--) {
      String values = names.replace("o_totalprice", "o_totalprice - " + later);
      warehouse.session.insert(ORDERS, "SELECT " + values + " FROM " + csv);
    }
    warehouse.compact(ORDERS);
  }

  /** Enters each query on each warehouse. One that no contender needs is not filled. */
  private void race(Map<String, String> queries, Consumer<Warehouse> fill) {
    for (String name : kinds.keySet()) {
      if (queries.keySet().stream().anyMatch(query -> contest.admits(name + ", " + query))) {
        Warehouse warehouse = open(name, fill);
        queries.forEach(
            (query, sql) ->
                contest.enter(
                    name + ", " + query,
                    () -> Map.of(QUERY, warehouse.session.select(sql, a -> agree(query, a)))));
      }
    }
    for (String query : queries.keySet()) {
      contest.expect(Target.atMost(PRAVEGA + ", " + query, QUERY, 1).times(PAIMON + ", " + query));
    }
  }

  /** Checks every query against its published answer. */
  void answers(List<TpchQuery> queries) throws Exception {
    runAll(
        queries,
        (query, answer) -> answer.requirePublished(query.publishedAnswer(), query.name),
        "queries, which gave their published answers");
  }

  void all(List<TpchQuery> queries) throws Exception {
    contest.expect(Target.atMost(PRAVEGA, QUERY, 1).times(PAIMON));
    runAll(queries, (query, answer) -> agree(query.name, answer), "queries in all");
  }

  private void runAll(List<TpchQuery> queries, BiConsumer<TpchQuery, Answer> check, String what)
      throws Exception {
    Map<String, TpchQuery> byName = new LinkedHashMap<>();
    queries.forEach(query -> byName.put(query.name, query));
    Map<String, ToDoubleFunction<String>> workers = new LinkedHashMap<>();
    for (String name : kinds.keySet()) {
      if (contest.admits(name)) {
        BatchSession session = open(name, empty -> loadFor(queries, empty)).session;
        workers.put(
            name,
            part -> {
              TpchQuery query = Objects.requireNonNull(byName.get(part));
              return session.select(query.sql, answer -> check.accept(query, answer));
            });
      }
    }
    contest.runInParts(
        describe(queries.size() + " " + what), QUERY, List.copyOf(byName.keySet()), workers);
  }

  private void loadFor(List<TpchQuery> queries, Warehouse warehouse) {
    for (String table : TpchFiles.tables()) {
      if (queries.stream().anyMatch(query -> query.reads(table))) {
        warehouse.load(table, files);
      }
    }
  }

  private Warehouse open(String name, Consumer<Warehouse> fill) {
    long start = System.nanoTime();
    Warehouse warehouse = Objects.requireNonNull(kinds.get(name)).get();
    opened.add(warehouse);
    fill.accept(warehouse);
    System.err.printf("%s is loaded after %.1f s%n", name, (System.nanoTime() - start) / 1e9);
    return warehouse;
  }

  /** Every contender and every round must give the answer that came first. */
  private void agree(String query, Answer answer) {
    answer.requireSameAs(firstAnswers.computeIfAbsent(query, first -> answer), query);
  }

  private String describe(String work) {
    return work
        + "; TPC-H at scale "
        + Metric.format(files.scale)
        + ", ours in `"
        + rig.format
        + "`";
  }

  @Override
  public void close() {
    opened.forEach(Warehouse::close);
  }
}
