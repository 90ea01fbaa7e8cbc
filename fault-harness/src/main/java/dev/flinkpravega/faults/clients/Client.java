package dev.flinkpravega.faults.clients;

import com.fasterxml.jackson.databind.JsonNode;
import dev.flinkpravega.faults.checker.Action;
import dev.flinkpravega.faults.checker.Request;
import dev.flinkpravega.local.Waits;
import dev.flinkpravega.localflink.Rest;
import dev.flinkpravega.localflink.Session;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.awaitility.core.ConditionTimeoutException;
import org.jspecify.annotations.Nullable;

/** A user with one session, who asks for one thing at a time and waits for its answer. */
public final class Client {
  private static final Duration LONGEST_JOB = Duration.ofMinutes(3);
  private static final Duration OUT_OF_SIGHT = Duration.ofSeconds(3);
  private static final Duration POLL = Duration.ofMillis(150);
  private static final Duration AFTER_ERROR = Duration.ofMillis(300);

  private final String name;
  private final Supplier<Session> sessions;
  private final Rest jobManager;
  private final RecordFile record;
  private final AtomicReference<@Nullable Action> wish = new AtomicReference<>();
  private volatile @Nullable Request current;
  private volatile @Nullable String job;
  private volatile boolean stopped;
  private @Nullable Session session;

  /**
   * @param sessions opens a session, or throws while its gateway is away
   */
  public Client(String name, Supplier<Session> sessions, Rest jobManager, RecordFile record) {
    this.name = name;
    this.sessions = sessions;
    this.jobManager = jobManager;
    this.record = record;
  }

  public String name() {
    return name;
  }

  /** The request that awaits its answer. */
  public Optional<Request> current() {
    return Optional.ofNullable(current);
  }

  /** The id of that request's job, once the gateway has submitted it. */
  public Optional<String> job() {
    return Optional.ofNullable(job);
  }

  /** Has it ask for this next, so that a fault can be aimed at it. */
  public void prefer(Action action) {
    wish.set(action);
  }

  /** Works on a thread of its own until the workload is complete, or it is stopped. */
  public CompletableFuture<Void> start(Workload workload) {
    return CompletableFuture.runAsync(() -> work(workload), task -> new Thread(task, name).start());
  }

  public void stop() {
    stopped = true;
  }

  private void work(Workload workload) {
    while (!stopped) {
      try {
        session();
      } catch (Rest.RefusedException | UncheckedIOException | ConditionTimeoutException e) {
        LockSupport.parkNanos(AFTER_ERROR.toNanos());
        continue;
      }
      Optional<Request> next =
          Optional.ofNullable(wish.getAndSet(null)).map(workload::draw).or(workload::next);
      if (next.isEmpty()) {
        return;
      }
      if (!ask(next.get())) {
        LockSupport.parkNanos(AFTER_ERROR.toNanos());
      }
    }
  }

  /** Records the request and its answer, and returns whether it was acknowledged. */
  public boolean ask(Request request) {
    request.client = name;
    record.asked(request);
    current = request;
    try {
      session().set("pipeline.name", request.name());
      List<String> rows = session().execute(request.sql);
      if (request.action.changesRows() && request.action != Action.RESTORE) {
        job = rows.get(0);
        awaitSuccess(rows.get(0));
      }
      record.told(request, rows);
    } catch (RuntimeException e) {
      if (e instanceof UncheckedIOException) {
        session = null;
      }
      record.failed(request, withoutFrames(e.toString()));
    } finally {
      job = null;
      current = null;
    }
    return request.succeeded();
  }

  private Session session() {
    if (session == null) {
      session = sessions.get();
    }
    return session;
  }

  /** It outlasts a change of leader. A job manager that has never heard of the job ends it. */
  private void awaitSuccess(String id) {
    String path = "/jobs/" + id + "/execution-result";
    AtomicReference<@Nullable JsonNode> result = new AtomicReference<>();
    Waits.within(
        LONGEST_JOB,
        POLL,
        () -> {
          try {
            result.set(jobManager.get(path).get("job-execution-result"));
          } catch (UncheckedIOException e) {
            return false;
          } catch (Rest.RefusedException e) {
            // Flink loses sight of a job for a moment as it ends, and as a new leader recovers it.
            if (!Waits.within(OUT_OF_SIGHT, POLL, () -> jobManager.answers(path))) {
              throw e;
            }
          }
          return result.get() != null;
        });
    JsonNode end = result.get();
    if (end == null) {
      throw new IllegalStateException("Job " + id + " did not end in " + LONGEST_JOB);
    } else if (!end.path("application-status").asText().equals("SUCCEEDED")) {
      throw new IllegalStateException(
          "Job " + id + " did not succeed:\n" + end.at("/failure-cause/stack-trace").asText());
    }
  }

  private static String withoutFrames(String trace) {
    return trace
        .lines()
        .filter(line -> !line.matches("\\s+(at |\\.\\.\\. ).*"))
        .collect(Collectors.joining("\n"));
  }
}
