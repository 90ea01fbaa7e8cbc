package dev.flinkpravega.localflink;

import com.fasterxml.jackson.databind.JsonNode;
import dev.flinkpravega.local.Waits;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;

/** A job on a {@link FlinkCluster}. */
public final class Job {
  private static final Set<String> ENDED = Set.of("FINISHED", "CANCELED", "FAILED");

  private final Rest rest;
  private final String id;
  private final String path;
  private final Supplier<String> jobManagerLog;

  Job(Rest rest, String id, Supplier<String> jobManagerLog) {
    this.jobManagerLog = jobManagerLog;
    this.rest = rest;
    this.id = id;
    this.path = "/jobs/" + id;
  }

  public String id() {
    return id;
  }

  /** The name of Flink's {@code JobStatus}, such as RUNNING. */
  public String status() {
    try {
      return rest.get(path + "/status").path("status").asText();
    } catch (Rest.RefusedException e) {
      // Flink forgets a job as it ends, if the same job manager has suspended it before.
      String log = jobManagerLog.get();
      String reached = "Job " + id + " reached terminal state ";
      for (String end : ENDED) {
        if (log.contains(reached + "SUSPENDED") && log.contains(reached + end)) {
          return end;
        }
      }
      // Flink can lose sight of a job for a moment as it ends, before it has archived it.
      Waits.within(
          Duration.ofSeconds(5), Duration.ofMillis(50), () -> rest.answers(path + "/status"));
      return rest.get(path + "/status").path("status").asText();
    }
  }

  public boolean hasEnded() {
    return ENDED.contains(status());
  }

  /** Waits for the status, and fails with the job's exceptions if it ends in another. */
  public void awaitStatus(String wanted, Duration timeout) {
    Waits.until(
        "job " + id + " to be " + wanted,
        timeout,
        () -> {
          String status = status();
          if (!status.equals(wanted) && ENDED.contains(status)) {
            throw new IllegalStateException("Job " + id + " is " + status + ":\n" + exceptions());
          }
          return status.equals(wanted);
        });
  }

  /** Flink's checkpoint statistics, which it caches for {@code web.refresh-interval}. */
  public JsonNode checkpoints() {
    return rest.get(path + "/checkpoints");
  }

  /** The stack traces of the job's latest failures, newest first. */
  public String exceptions() {
    JsonNode history = rest.get(path + "/exceptions").path("exceptionHistory");
    return String.join("\n", history.findValuesAsText("stacktrace"));
  }

  /** Cancels the job and waits until it has ended. */
  public void cancel() {
    rest.send("PATCH", path + "?mode=cancel", Map.of());
    Waits.until("job " + id + " to end", this::hasEnded);
  }

  /** Takes a savepoint and returns its location. */
  public String savepoint() {
    return awaitSavepoint(rest.send("POST", path + "/savepoints", Map.of("cancel-job", false)));
  }

  /** Stops the job with a savepoint and returns its location. */
  public String stopWithSavepoint() {
    return awaitSavepoint(rest.send("POST", path + "/stop", Map.of("drain", false)));
  }

  private String awaitSavepoint(JsonNode request) {
    String result = path + "/savepoints/" + request.path("request-id").asText();
    Waits.until("a savepoint of job " + id, () -> rest.get(result).hasNonNull("operation"));
    JsonNode operation = rest.get(result).path("operation");
    if (!operation.hasNonNull("location")) {
      throw new Rest.RefusedException(operation.findPath("stack-trace").asText());
    }
    return operation.path("location").asText();
  }
}
