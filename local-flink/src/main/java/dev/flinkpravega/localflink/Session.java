package dev.flinkpravega.localflink;

import java.util.List;
import java.util.Map;

/** A session of the SQL Gateway. A statement that fails throws {@link Rest.RefusedException}. */
public final class Session implements AutoCloseable {
  private final Rest rest;
  private final String path;
  private final FlinkCluster cluster;

  Session(Rest rest, String path, FlinkCluster cluster) {
    this.rest = rest;
    this.path = path;
    this.cluster = cluster;
  }

  /** Starts one statement, for example a query that never ends. */
  public Operation start(String statement) {
    String handle =
        rest.send("POST", path + "/statements", Map.of("statement", statement))
            .path("operationHandle")
            .asText();
    return new Operation(rest, path + "/operations/" + handle);
  }

  /** Runs one statement to its end and returns its rows; see {@link Operation#take}. */
  public List<String> execute(String statement) {
    try (Operation operation = start(statement)) {
      return operation.take(Integer.MAX_VALUE);
    }
  }

  /** Submits an INSERT, or another statement that answers with a job's id. */
  public Job submit(String statement) {
    return cluster.job(execute(statement).get(0));
  }

  public void set(String key, String value) {
    execute("SET '" + key + "' = '" + value + "'");
  }

  @Override
  public void close() {
    rest.send("DELETE", path, Map.of());
  }
}
