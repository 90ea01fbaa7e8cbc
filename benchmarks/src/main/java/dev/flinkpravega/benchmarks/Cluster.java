package dev.flinkpravega.benchmarks;

import dev.flinkpravega.local.LocalMiniCluster;
import dev.flinkpravega.local.Loopback;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.flink.api.common.JobID;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.table.api.StatementSet;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.table.api.internal.TableResultInternal;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.CloseableIterator;

/** A Flink session cluster in this JVM, which stays warm from one job to the next. */
final class Cluster {
  static final int PARALLELISM = 2;
  static final Duration CHECKPOINT_INTERVAL = Duration.ofSeconds(1);

  private final MiniCluster flink;
  private final TableEnvironment jobs;
  private final TableEnvironment queries;
  private final TableEnvironment batches;
  private final TableEnvironment batchesWithoutFolder;
  private final Map<String, String> batchSettings;
  private int tables;

  Cluster(Path directory) throws Exception {
    Map<String, String> settings = new HashMap<>(Loopback.FLINK);
    settings.put("rest.address", "localhost");

    settings.put("io.tmp.dirs", directory.toString());
    settings.put("web.tmpdir", directory.toString());
    // For the joins and shuffles of batch jobs. Both are off the heap.
    settings.put("taskmanager.memory.managed.size", "2 gb");
    settings.put("taskmanager.memory.network.min", "256 mb");
    settings.put("taskmanager.memory.network.max", "256 mb");
    flink = LocalMiniCluster.start(2 * PARALLELISM, settings);
    settings.put("execution.target", "remote");
    settings.put("rest.port", Integer.toString(flink.getRestAddress().get().getPort()));
    settings.put("parallelism.default", Integer.toString(PARALLELISM));
    settings.put("restart-strategy.type", "none");
    queries = TableEnvironment.create(Configuration.fromMap(settings));
    settings.put("execution.checkpointing.interval", CHECKPOINT_INTERVAL.toMillis() + " ms");
    settings.put(
        "execution.checkpointing.dir", directory.resolve("checkpoints").toUri().toString());
    jobs = TableEnvironment.create(Configuration.fromMap(settings));
    settings.remove("execution.checkpointing.interval");
    settings.put("execution.runtime-mode", "batch");
    settings.put("execution.batch.adaptive.auto-parallelism.enabled", "false");
    batchSettings = Map.copyOf(settings);
    batches = newBatchSession(Map.of());
    settings.remove("execution.checkpointing.dir");
    batchesWithoutFolder = TableEnvironment.create(Configuration.fromMap(settings));
  }

  TableEnvironment newBatchSession(Map<String, String> further) {
    Configuration settings = Configuration.fromMap(batchSettings);
    further.forEach(settings::setString);
    return TableEnvironment.create(settings);
  }

  /** The job that a statement has started. */
  Job job(TableResult result) {
    return new Job(flink, result.getJobClient().orElseThrow().getJobID());
  }

  Job job(String id) {
    return new Job(flink, JobID.fromHexString(id));
  }

  /** Defines a table, and returns its name. */
  String table(List<Column> columns, Map<String, String> options) {
    return define(jobs, columns, options);
  }

  /** For a definition that {@link Column}s cannot give. */
  String table(String columns, Map<String, String> options) {
    return define(jobs, columns, options);
  }

  String table(Feed feed) {
    return table(feed.columns, ProbeTableFactory.register(feed));
  }

  String define(TableEnvironment session, List<Column> columns, Map<String, String> options) {
    return define(session, Column.declare(columns), options);
  }

  String define(TableEnvironment session, String columns, Map<String, String> options) {
    String name = "t" + ++tables;
    session.executeSql(
        String.format(
            "CREATE TEMPORARY TABLE %s (%s) WITH (%s)",
            name,
            columns,
            options.entrySet().stream()
                .map(option -> "'" + option.getKey() + "' = '" + option.getValue() + "'")
                .collect(Collectors.joining(", "))));
    return name;
  }

  static String copy(String from, String to) {
    return "INSERT INTO " + to + " SELECT * FROM " + from;
  }

  String count(String from, Tally tally) {
    return String.format(
        "INSERT INTO %s SELECT %s FROM %s",
        table(tally.columns, ProbeTableFactory.register(tally)),
        tally.columns.stream().map(c -> "`" + c.name + "`").collect(Collectors.joining(", ")),
        from);
  }

  /** Runs the statements as one job, with checkpoints. */
  Job start(String... inserts) {
    StatementSet statements = jobs.createStatementSet();
    Arrays.stream(inserts).forEach(statements::addInsertSql);
    return job(statements.execute());
  }

  /** Runs a statement in the session of batch jobs, and waits for nothing that it starts. */
  TableResult inBatchSession(String statement) {
    return batches.executeSql(statement);
  }

  /** Defines a table for {@link #startBatch(String, Tally)}. */
  String batchTable(List<Column> columns, Map<String, String> options) {
    return define(batches, columns, options);
  }

  /** Defines the tally's table at once. The job is planned and started when it is asked for. */
  Supplier<Job> startBatch(String query, Tally tally) {
    String insert =
        "INSERT INTO " + batchTable(tally.columns, ProbeTableFactory.register(tally)) + " " + query;
    return () -> job(batches.executeSql(insert));
  }

  /** Copies the feed in a batch job, which has a checkpoint folder to spill to or none. */
  Job startBatch(Feed feed, Map<String, String> sink, boolean withFolder) {
    TableEnvironment session = withFolder ? batches : batchesWithoutFolder;
    List<Column> columns = feed.shape.columns();
    String insert =
        copy(
            define(session, columns, ProbeTableFactory.register(feed)),
            define(session, columns, sink));
    return job(session.executeSql(insert));
  }

  /**
   * Runs a SELECT as a prompt would, without checkpoints: with them, Flink holds results back until
   * the first one. Returns the milliseconds from the statement to its first row.
   */
  double select(List<Column> columns, Map<String, String> options, Totals expected)
      throws Exception {
    String table = define(queries, columns, options);
    long start = System.nanoTime();
    TableResultInternal result = (TableResultInternal) queries.executeSql("SELECT * FROM " + table);
    try (Job job = job(result)) {
      job.cancelAtDeadline();
      CloseableIterator<RowData> rows = result.collectInternal();
      Totals totals = new Totals();
      totals.addRow(rows.next(), columns);
      double millis = (System.nanoTime() - start) / 1e6;
      while (totals.count() < expected.count()) {
        totals.addRow(rows.next(), columns);
      }
      totals.require(expected);
      return millis;
    }
  }

  /** Drops the table definitions, so that they do not count as a later job's heap. */
  void forgetTables() {
    Arrays.stream(jobs.listTemporaryTables()).forEach(jobs::dropTemporaryTable);
    ProbeTableFactory.forgetAll();
  }

  void stop() {
    flink.closeAsync().orTimeout(1, TimeUnit.MINUTES).join();
  }
}
