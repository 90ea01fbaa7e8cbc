package dev.flinkpravega.benchmarks;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.types.Row;

/** A SQL session in batch mode, which times a statement until its job has ended. */
final class BatchSession {
  private static final Duration PATIENCE = Duration.ofMinutes(10);

  private final Cluster flink;
  private final TableEnvironment session;
  private long bytesOfLastQuery;

  BatchSession(Cluster flink) {
    this.flink = flink;
    // As written, several of TPC-H's queries begin with a cross join.
    session = flink.newBatchSession(Map.of("table.optimizer.join-reorder-enabled", "true"));
  }

  /** For a statement that starts no job. */
  void execute(String statement) {
    session.executeSql(statement);
  }

  void set(String key, String value) {
    session.getConfig().set(key, value);
  }

  /** For a procedure that gives one value. */
  String value(String statement) {
    return String.valueOf(session.executeSql(statement).collect().next().getField(0));
  }

  long bytesOfLastQuery() {
    return bytesOfLastQuery;
  }

  /** Waits for the job that the procedure starts, if any. */
  void call(String procedure) {
    // A procedure's job gets a local cluster of its own.
    session.getConfig().set("rest.bind-port", "0");
    session.getConfig().set("table.dml-sync", "true");
    CompletableFuture.runAsync(() -> session.executeSql("CALL " + procedure))
        .orTimeout(PATIENCE.toSeconds(), TimeUnit.SECONDS)
        .join();
    session.getConfig().set("table.dml-sync", "false");
  }

  /** Defines a temporary table, and returns its name. */
  String table(List<Column> columns, Map<String, String> options) {
    return flink.define(session, columns, options);
  }

  String table(String columns, Map<String, String> options) {
    return flink.define(session, columns, options);
  }

  /** Returns the milliseconds. */
  double insert(String table, String query) {
    long start = System.nanoTime();
    try (Job job = flink.job(session.executeSql("INSERT INTO " + table + " " + query))) {
      CompletableFuture<Long> end = job.endNanos();
      job.allow(PATIENCE).awaitSuccess();
      return (end.join() - start) / 1e6;
    }
  }

  /** Returns the milliseconds, without the client's last poll, which comes up to 100 ms later. */
  double select(String query, Consumer<Answer> check) {
    List<List<String>> rows = new ArrayList<>();
    long start = System.nanoTime();
    TableResult result = session.executeSql(query);
    try (Job job = flink.job(result)) {
      CompletableFuture<Long> end = job.endNanos();
      job.allow(PATIENCE).cancelAtDeadline();
      result.collect().forEachRemaining(row -> rows.add(texts(row)));
      job.awaitSuccess();
      bytesOfLastQuery = job.bytesRead();
      check.accept(new Answer(rows));
      return (end.join() - start) / 1e6;
    }
  }

  private static List<String> texts(Row row) {
    return IntStream.range(0, row.getArity())
        .mapToObj(row::getField)
        .map(v -> v instanceof BigDecimal ? ((BigDecimal) v).toPlainString() : String.valueOf(v))
        .collect(Collectors.toList());
  }
}
