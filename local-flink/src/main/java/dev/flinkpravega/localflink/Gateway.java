package dev.flinkpravega.localflink;

import dev.flinkpravega.local.ChildProcess;
import java.util.Map;

/** A SQL Gateway process, used through its REST endpoint. */
public final class Gateway implements AutoCloseable {
  private final ChildProcess process;
  private final Rest rest;
  private final FlinkCluster cluster;

  Gateway(ChildProcess process, Rest rest, FlinkCluster cluster) {
    this.process = process;
    this.rest = rest;
    this.cluster = cluster;
    process.await("start", FlinkCluster.START_TIMEOUT, () -> rest.answers("/v2/info"));
  }

  public ChildProcess process() {
    return process;
  }

  /** Host and port, as the SQL client's {@code --endpoint} takes them. */
  public String address() {
    return "127.0.0.1:" + rest.port();
  }

  public Session openSession() {
    return openSession(Map.of());
  }

  /** Opens a session in which these options are already SET. */
  public Session openSession(Map<String, String> options) {
    String handle =
        rest.send("POST", "/v2/sessions", Map.of("properties", options))
            .path("sessionHandle")
            .asText();
    return new Session(rest, "/v2/sessions/" + handle, cluster);
  }

  /** Kills the process. Jobs that it submitted carry on. */
  @Override
  public void close() {
    process.close();
  }
}
