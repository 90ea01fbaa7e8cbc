package dev.flinkpravega.sql.catalog;

import static dev.flinkpravega.sql.SqlSession.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.flinkpravega.local.PlainClient;
import dev.flinkpravega.sql.SqlSession;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import org.apache.flink.api.common.JobID;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.client.JobStatusMessage;
import org.apache.flink.table.catalog.CatalogBaseTable;
import org.apache.flink.table.catalog.ObjectIdentifier;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.conversion.DataStructureConverter;
import org.apache.flink.table.data.conversion.DataStructureConverters;
import org.apache.flink.table.gateway.api.SqlGatewayService;
import org.apache.flink.table.gateway.api.operation.OperationHandle;
import org.apache.flink.table.gateway.api.results.ResultSet;
import org.apache.flink.table.gateway.api.session.SessionEnvironment;
import org.apache.flink.table.gateway.api.session.SessionHandle;
import org.apache.flink.table.gateway.rest.SqlGatewayRestEndpoint;
import org.apache.flink.table.gateway.rest.util.SqlGatewayRestAPIVersion;
import org.apache.flink.table.gateway.service.SqlGatewayServiceImpl;
import org.apache.flink.table.gateway.service.context.DefaultContext;
import org.apache.flink.table.gateway.service.session.SessionManagerImpl;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * A session of Flink's SQL gateway, which alone runs the statements on materialized tables. The
 * gateway runs in this JVM and submits to the shared cluster. The session is in batch mode, and its
 * current database is a new scope in a Pravega catalog named {@code p}. Hold it in a
 * {@code @RegisterExtension} field.
 */
public final class GatewaySession implements AfterEachCallback {
  private static final Duration DEADLINE = Duration.ofSeconds(60);
  private static SqlGatewayService service;
  private static int port;

  private final CatalogSession direct = new CatalogSession();
  private final List<String> options = new ArrayList<>();
  private SessionHandle session;

  /** A session in the same database that does not go through the gateway. */
  public CatalogSession direct() {
    return direct;
  }

  public PlainClient pravega() {
    return direct.pravega();
  }

  public String scope() {
    return direct.scope();
  }

  /** Sets a catalog option; call it before the first statement. */
  public GatewaySession option(String key, Object value) {
    options.add("'" + key + "' = '" + value + "'");
    direct.option(key, value);
    return this;
  }

  /** As {@code SET}. */
  public GatewaySession set(String key, Object value) throws Exception {
    run("SET '" + key + "' = '" + value + "'");
    return this;
  }

  /**
   * Runs statements to their ends, which includes the job of an INSERT or a REFRESH, but not a
   * continuous refresh. In each, {@code $/} stands for the scope and a slash.
   */
  public void run(String... statements) throws Exception {
    for (String statement : statements) {
      for (Row row : execute(statement)) {
        if (row.getFieldNames(true).contains("job id")) {
          SqlSession.cluster()
              .requestJobResult(JobID.fromHexString(row.getFieldAs("job id")))
              .get(DEADLINE.toSeconds(), TimeUnit.SECONDS)
              .toJobExecutionResult(getClass().getClassLoader());
        }
      }
    }
  }

  /** All rows of a statement that ends, each as in {@code +I[1, a]}. */
  public List<String> rows(String statement) throws Exception {
    return execute(statement).stream().map(Row::toString).collect(Collectors.toList());
  }

  /** Repeats a query until it gives these rows, in any order. */
  public void awaitRows(String query, String... expected) throws Exception {
    Instant deadline = Instant.now().plus(DEADLINE.dividedBy(2));
    List<String> wanted = sorted(List.of(expected));
    List<String> found;
    do {
      found = sorted(direct.rows(query));
    } while (!found.equals(wanted) && Instant.now().isBefore(deadline));
    assertThat(found).as(query).isEqualTo(wanted);
  }

  public String failure(String statement) {
    return failureOf(() -> run(statement));
  }

  /** A table's definition, as Flink hands it to a catalog. */
  public CatalogBaseTable resolved(String table) {
    return service.getTable(session, ObjectIdentifier.of("p", scope(), table));
  }

  /** The continuous refresh jobs of a materialized table that have not ended. */
  public List<JobID> refreshJobs(String table) throws Exception {
    String name = "`" + scope() + "`.`" + table + "`_continuous_refresh_job";
    return SqlSession.cluster().listJobs().get().stream()
        .filter(job -> job.getJobName().endsWith(name))
        .filter(job -> !job.getJobState().isGloballyTerminalState())
        .map(JobStatusMessage::getJobId)
        .collect(Collectors.toList());
  }

  private static List<String> sorted(List<String> rows) {
    return rows.stream().sorted().collect(Collectors.toList());
  }

  /** Starts a statement. Closing the result cancels it, as Ctrl-C in the SQL client does. */
  public AutoCloseable begin(String statement) throws Exception {
    OperationHandle operation = submit(statement);
    return () -> service.closeOperation(session, operation);
  }

  /** The jobs of this name, in which {@code $.} stands for the scope and a dot. */
  public List<JobID> jobs(String name) throws Exception {
    return SqlSession.cluster().listJobs().get().stream()
        .filter(job -> job.getJobName().equals(name.replace("$.", scope() + ".")))
        .map(JobStatusMessage::getJobId)
        .collect(Collectors.toList());
  }

  private OperationHandle submit(String statement) throws Exception {
    if (session == null) {
      open();
    }
    return service.executeStatement(
        session, statement.replace("$/", scope() + "/"), 0, new Configuration());
  }

  private List<Row> execute(String statement) throws Exception {
    OperationHandle operation = submit(statement);
    try {
      List<Row> rows = new ArrayList<>();
      Instant deadline = Instant.now().plus(DEADLINE);
      for (Long token = 0L; token != null; ) {
        assertThat(Instant.now()).as("the end of %s", statement).isBefore(deadline);
        ResultSet page = service.fetchResults(session, operation, token, Integer.MAX_VALUE);
        if (page.getData().isEmpty()) {
          LockSupport.parkNanos(Duration.ofMillis(5).toNanos());
        } else {
          DataStructureConverter<Object, Object> converter =
              DataStructureConverters.getConverter(page.getResultSchema().toSourceRowDataType());
          converter.open(getClass().getClassLoader());
          for (RowData row : page.getData()) {
            rows.add((Row) converter.toExternal(row));
          }
        }
        token = page.getNextToken();
      }
      return rows;
    } finally {
      service.closeOperation(session, operation);
    }
  }

  private void open() throws Exception {
    startGateway();
    URI cluster = SqlSession.cluster().getRestAddress().get();
    Map<String, String> settings = new HashMap<>();
    settings.put("execution.target", "remote");
    settings.put("execution.attached", "true");
    settings.put("rest.address", cluster.getHost());
    settings.put("rest.port", Integer.toString(cluster.getPort()));
    settings.put("sql-gateway.endpoint.rest.address", "127.0.0.1");
    settings.put("sql-gateway.endpoint.rest.port", Integer.toString(port));
    settings.put("workflow-scheduler.type", "embedded");
    settings.put("execution.runtime-mode", "batch");
    settings.put("execution.batch.adaptive.auto-parallelism.enabled", "false");
    settings.put("execution.checkpointing.dir", SqlSession.newDirectory());
    settings.put("execution.checkpointing.savepoint-dir", SqlSession.newDirectory());
    settings.put("parallelism.default", "2");
    settings.put("restart-strategy.type", "none");
    settings.put("table.local-time-zone", "UTC");
    session =
        service.openSession(
            SessionEnvironment.newBuilder()
                .setSessionEndpointVersion(SqlGatewayRestAPIVersion.getDefaultVersion())
                .addSessionConfig(settings)
                .build());
    List<String> all = new ArrayList<>(List.of("'type' = 'pravega'"));
    all.add("'controller-uri' = '" + pravega().controllerUri() + "'");
    all.add("'default-database' = '" + scope() + "'");
    all.addAll(options);
    run("CREATE CATALOG p WITH (" + String.join(", ", all) + ")", "USE CATALOG p");
  }

  /** The REST endpoint holds the scheduler that tables in full refresh mode need. */
  private static synchronized void startGateway() throws Exception {
    if (service != null) {
      return;
    }
    SessionManagerImpl sessions =
        new SessionManagerImpl(new DefaultContext(new Configuration(), List.of()));
    sessions.start();
    SqlGatewayService started = new SqlGatewayServiceImpl(sessions);
    SqlGatewayRestEndpoint endpoint =
        new SqlGatewayRestEndpoint(
            Configuration.fromMap(
                Map.of(
                    "rest.address", "127.0.0.1",
                    "rest.bind-address", "127.0.0.1",
                    "rest.bind-port", "0")),
            started);
    endpoint.start();
    port = endpoint.getServerAddress().getPort();
    service = started;
  }

  @Override
  public void afterEach(ExtensionContext context) throws Exception {
    try {
      if (session != null) {
        service.closeSession(session);
      }
    } finally {
      direct.afterEach(context);
    }
  }
}
