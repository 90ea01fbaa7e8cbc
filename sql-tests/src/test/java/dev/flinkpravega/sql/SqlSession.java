package dev.flinkpravega.sql;

import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;

import dev.flinkpravega.local.LocalMiniCluster;
import dev.flinkpravega.local.LocalPravega;
import dev.flinkpravega.local.PlainClient;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeoutException;
import java.util.stream.Collectors;
import org.apache.flink.api.common.JobID;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.runtime.client.JobStatusMessage;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.apache.flink.streaming.api.graph.StreamNode;
import org.apache.flink.streaming.util.TestStreamEnvironment;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.table.catalog.Catalog;
import org.apache.flink.table.catalog.GenericInMemoryCatalog;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.InstantiationUtil;
import org.assertj.core.api.Assertions;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.TestExecutionExceptionHandler;
import org.junit.jupiter.api.function.Executable;

/**
 * One test's SQL session, on this JVM's shared Flink cluster and in a new scope of its shared
 * Pravega server. Hold it in a {@code @RegisterExtension} field. It starts in streaming mode, at
 * parallelism 2, without checkpoints or restarts.
 */
public final class SqlSession implements AfterEachCallback, TestExecutionExceptionHandler {
  private static MiniCluster cluster;

  private final Catalog catalog = new GenericInMemoryCatalog("memory");
  private final Map<String, String> settings = new LinkedHashMap<>();
  private final Queue<Executable> delays = new ArrayDeque<>();
  private final Set<JobID> submitted = ConcurrentHashMap.newKeySet();
  private PlainClient pravega;
  private StreamExecutionEnvironment execution;
  private StreamTableEnvironment tables;

  public SqlSession() {
    settings.put("parallelism.default", "2");
    settings.put("restart-strategy.type", "none");
    settings.put("table.local-time-zone", "UTC");
    settings.put("execution.batch.adaptive.auto-parallelism.enabled", "false");
  }

  /** The messages of what the action throws and of all its causes. */
  public static String failureOf(ThrowingCallable action) {
    Throwable thrown = Assertions.catchThrowable(action);
    Assertions.assertThat(thrown).as("the failure").isNotNull();
    return ExceptionUtils.stringifyException(thrown)
        .lines()
        .filter(line -> !line.strip().startsWith("at "))
        .collect(Collectors.joining("\n"));
  }

  /** A new directory under the module's build folder, as a URI. */
  public static String newDirectory() {
    try {
      Path parent = Files.createDirectories(Path.of("target", "test-state"));
      return Files.createTempDirectory(parent, "").toAbsolutePath().toUri().toString();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** A plain client in this test's scope. */
  public PlainClient pravega() {
    if (pravega == null) {
      pravega = new PlainClient(LocalPravega.shared());
    }
    return pravega;
  }

  /** Works in this scope instead of a new one. Call it first. */
  public void inScope(String scope) {
    pravega = new PlainClient(LocalPravega.shared(), scope);
  }

  /** As {@code SET}. */
  public SqlSession set(String key, Object value) {
    settings.put(key, value.toString());
    if (tables != null) {
      tables.getConfig().set(key, value.toString());
    }
    return this;
  }

  /** Starts anew in batch mode. Settings stay, and so does what the default catalog holds. */
  public SqlSession batch() {
    tables = null;
    return set("execution.runtime-mode", "batch");
  }

  /** Starts anew in streaming mode. Settings stay, and so does what the default catalog holds. */
  public SqlSession streaming() {
    tables = null;
    return set("execution.runtime-mode", "streaming");
  }

  /** Turns on checkpoints, which also makes unbounded reads use a reader group. */
  public SqlSession checkpointing() {
    return set("execution.checkpointing.interval", "200 ms")
        .set("execution.checkpointing.dir", newDirectory());
  }

  /** Lets a job restart at once, this many times. */
  public SqlSession restarts(int attempts) {
    return set("restart-strategy.type", "fixed-delay")
        .set("restart-strategy.fixed-delay.attempts", attempts)
        .set("restart-strategy.fixed-delay.delay", "10 ms");
  }

  /** Runs the action when the next job has been serialized, and before the cluster gets it. */
  public void beforeNextJobStarts(Executable action) {
    delays.add(action);
  }

  /** Makes all later jobs start from this savepoint; with null, from none. */
  public SqlSession restoreFrom(String savepoint) {
    if (savepoint == null) {
      settings.remove("execution.state-recovery.path");
      tables = null;
      return this;
    }
    return set("execution.state-recovery.path", savepoint);
  }

  public StreamTableEnvironment tables() {
    if (tables == null) {
      int parallelism = Integer.parseInt(settings.get("parallelism.default"));
      execution =
          new TestStreamEnvironment(
              cluster(), new Configuration(), parallelism, List.of(), List.of()) {
            @Override
            public JobClient executeAsync(StreamGraph job) throws Exception {
              Executable delay = delays.poll();
              if (delay != null) {
                for (StreamNode node : job.getStreamNodes()) {
                  InstantiationUtil.serializeObject(node.getOperatorFactory());
                }
                assertDoesNotThrow(delay);
              }
              JobClient client = super.executeAsync(job);
              submitted.add(client.getJobID());
              return client;
            }
          };
      tables =
          StreamTableEnvironment.create(
              execution,
              EnvironmentSettings.newInstance()
                  .withConfiguration(Configuration.fromMap(settings))
                  .build());
      tables.registerCatalog("memory", catalog);
      tables.useCatalog("memory");
    }
    return tables;
  }

  /** The environment under {@link #tables}. */
  public StreamExecutionEnvironment execution() {
    tables();
    return execution;
  }

  /**
   * The WITH clause of a JSON table on this stream. Each option is {@code key=value} and replaces
   * any earlier one; a bare {@code key} takes that one out.
   */
  public String with(String stream, String... options) {
    Map<String, String> all = new LinkedHashMap<>();
    all.put("connector", "pravega");
    all.put("controller-uri", pravega().controllerUri().toString());
    all.put("scope", pravega().scope());
    all.put("stream", stream);
    all.put("format", "json");
    for (String option : options) {
      String[] parts = option.split("=", 2);
      all.compute(parts[0], (key, old) -> parts.length == 2 ? parts[1] : null);
    }
    return all.entrySet().stream()
        .map(option -> "'" + option.getKey() + "' = '" + option.getValue() + "'")
        .collect(Collectors.joining(", ", " WITH (", ")"));
  }

  /** Creates or replaces a table on the stream of its name; see {@link #with} for the options. */
  public void table(String name, String columns, String... options) {
    tables().executeSql("DROP TABLE IF EXISTS `" + name + "`");
    tables().executeSql("CREATE TABLE `" + name + "` (" + columns + ")" + with(name, options));
  }

  /** A procedure's job goes to the shared cluster too. */
  public TableResult execute(String statement) {
    if (!statement.startsWith("CALL ")) {
      return tables().executeSql(statement);
    }
    TestStreamEnvironment.setAsContext(cluster(), 2);
    try {
      // That has set it for this thread, and as a default for the other test's threads too.
      Field everyThreads =
          StreamExecutionEnvironment.class.getDeclaredField("contextEnvironmentFactory");
      everyThreads.setAccessible(true);
      everyThreads.set(null, null);
      return tables().executeSql(statement);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(e);
    } finally {
      TestStreamEnvironment.unsetAsContext();
    }
  }

  /** Runs a statement to its end. */
  public void run(String statement) throws Exception {
    execute(statement).await();
  }

  /** All rows of a statement that ends, each as in {@code +I[1, a]}. */
  public List<String> rows(String statement) {
    List<String> rows = new ArrayList<>();
    execute(statement).collect().forEachRemaining(row -> rows.add(row.toString()));
    return rows;
  }

  /** Starts a query or an INSERT. It is cancelled after the test. */
  public RunningJob start(String statement) {
    return watch(tables().executeSql(statement));
  }

  /** A job that was submitted some other way. Its rows cannot be taken. */
  public static RunningJob job(JobID id) {
    return new RunningJob(cluster(), id, null);
  }

  public RunningJob watch(TableResult result) {
    return new RunningJob(cluster(), result.getJobClient().orElseThrow().getJobID(), result);
  }

  /**
   * A timeout says where the test waited. This adds where its jobs did, before they are cancelled.
   */
  @Override
  public void handleTestExecutionException(ExtensionContext context, Throwable failure)
      throws Throwable {
    if (!(failure instanceof TimeoutException) || cluster == null) {
      throw failure;
    }
    throw new TimeoutException(failure.getMessage() + ". " + StuckJobs.describe(cluster))
        .initCause(failure);
  }

  @Override
  public void afterEach(ExtensionContext context) throws Exception {
    if (cluster != null) {
      for (JobStatusMessage job : cluster.listJobs().get()) {
        if (owns(job) && !job.getJobState().isGloballyTerminalState()) {
          // It may end by itself meanwhile.
          cluster.cancelJob(job.getJobId()).exceptionally(ended -> null).get();
          cluster.requestJobResult(job.getJobId()).get();
        }
      }
    }
    if (pravega != null) {
      pravega.close();
    }
  }

  /** The jobs of a gateway and of procedures have the database in their names. */
  private boolean owns(JobStatusMessage job) {
    return submitted.contains(job.getJobId())
        || (pravega != null && job.getJobName().contains(pravega.scope()));
  }

  /** The cluster that all sessions of this JVM share. */
  public static synchronized MiniCluster cluster() {
    if (cluster == null) {
      cluster =
          LocalMiniCluster.start(
              18,
              Map.of(
                  "metrics.reporter.test.factory.class",
                  JobMetrics.class.getName(),
                  "taskmanager.memory.network.min",
                  "256 mb",
                  "taskmanager.memory.network.max",
                  "256 mb",
                  "taskmanager.memory.managed.size",
                  "2304 mb",
                  "taskmanager.memory.framework.off-heap.batch-shuffle.size",
                  "64 mb",
                  "taskmanager.network.sort-shuffle.min-buffers",
                  "64"));
    }
    return cluster;
  }
}
