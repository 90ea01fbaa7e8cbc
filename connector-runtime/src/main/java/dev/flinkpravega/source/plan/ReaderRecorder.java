package dev.flinkpravega.source.plan;

import dev.flinkpravega.client.DeniedException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.connection.Retries;
import dev.flinkpravega.client.connection.SideBySide;
import dev.flinkpravega.client.readers.ReaderRecord;
import dev.flinkpravega.client.readers.ReaderRecords;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.flink.FlinkInternals;
import dev.flinkpravega.flink.JobTraits;
import dev.flinkpravega.source.split.SegmentSplit;
import dev.flinkpravega.source.split.SourceEvents;
import dev.flinkpravega.source.split.StreamState;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.apache.flink.metrics.MetricGroup;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Maintains a source's rows in {@code sys.readers}: its job, and its position in each stream at the
 * last completed checkpoint. It writes on a timer, so a job whose checkpoints fail is still listed.
 *
 * <p>The coordinator's thread only hands over data. The writes use their own thread and connection,
 * and their failures never fail the job.
 */
final class ReaderRecorder implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ReaderRecorder.class);

  /**
   * The pause before the first write; later pauses grow with the job's age. A job that ends sooner
   * writes nothing.
   */
  private static final long FIRST_PAUSE_MILLIS = 2_000;

  private static final long USUAL_PAUSE_MILLIS = 10_000;
  private static final long PAUSE_MILLIS_PER_STREAM = 50;
  private static final long LONGEST_PAUSE_MILLIS = 60_000;
  private static final Duration TIMEOUT = Duration.ofSeconds(30);

  /**
   * The pause for a user who never had write access. It is long because Pravega's client logs each
   * denial.
   */
  private static final Duration PAUSE_WITHOUT_RIGHT = Duration.ofDays(1);

  /**
   * The pause after access was lost. It is short enough that a job whose token was only renewed
   * late writes again before its row can be pruned.
   */
  private static final Duration PAUSE_AFTER_LOST_RIGHT =
      ReaderRecords.SHORTEST_ABSENCE.dividedBy(2);

  private final PravegaConnection enumerators;
  private final Map<String, String> variables;
  private final boolean takesCheckpoints;
  private final Thread thread;
  private final CountDownLatch closing = new CountDownLatch(1);
  private final Map<StreamName, StreamState> starts = new ConcurrentHashMap<>();
  private volatile @Nullable ReportedSplits completed;
  private volatile @Nullable StreamName group;

  /** Only the coordinator's thread uses this. */
  private final TreeMap<Long, ReportedSplits> pending = new TreeMap<>();

  // Only the writing thread uses these.
  private final Map<StreamName, ReaderRecord> written = new HashMap<>();
  private final Map<String, Retries> denied = new HashMap<>();
  private final Set<String> failing = new HashSet<>();
  private @Nullable ReaderRecords records;
  private @Nullable PravegaConnection connection;

  ReaderRecorder(PravegaConnection enumerators, MetricGroup source, JobTraits job) {
    this.enumerators = enumerators;
    variables = Map.copyOf(source.getAllVariables());
    takesCheckpoints = job.takesCheckpoints();
    // A restarted job writes at once, so that it is listed however short its attempts are.
    long firstPause = job.isRestarted() ? 0 : FIRST_PAUSE_MILLIS;
    thread = PravegaConnection.threads("pravega-readers").newThread(() -> run(firstPause));
  }

  /** Call it with the first streams, and again with those that are found later. */
  void add(List<StreamState> streams) {
    streams.forEach(state -> starts.put(state.stream(), state));
    if (thread.getState() == Thread.State.NEW) {
      thread.start();
    }
  }

  void forget(StreamName stream) {
    starts.remove(stream);
  }

  void noteGroup(StreamName name) {
    group = name;
  }

  void beforeCheckpoint(long id, List<StreamState> streams, Set<Integer> reporters) {
    if (takesCheckpoints) {
      pending.put(id, new ReportedSplits(id, streams, reporters));
    }
  }

  void noteReport(int subtask, SourceEvents.Checkpointed report) {
    ReportedSplits checkpoint = pending.get(report.checkpointId);
    if (checkpoint != null) {
      checkpoint.note(subtask, report);
    }
  }

  void checkpointCompleted(long id) {
    ReportedSplits checkpoint = pending.get(id);
    pending.headMap(id, true).clear();
    if (checkpoint != null && checkpoint.isWhole()) {
      completed = checkpoint;
    }
  }

  void checkpointAborted(long id) {
    pending.remove(id);
  }

  private void run(long firstPause) {
    try {
      long age = 0;
      for (long pause = firstPause; !closing.await(pause, TimeUnit.MILLISECONDS); ) {
        write();
        age += pause;
        pause = Math.min(Math.max(age / 2, FIRST_PAUSE_MILLIS), USUAL_PAUSE_MILLIS);
        pause =
            Math.min(
                Math.max(pause, starts.size() * PAUSE_MILLIS_PER_STREAM), LONGEST_PAUSE_MILLIS);
      }
      if (!written.isEmpty()) {
        ReaderRecords store = records();
        SideBySide.run(Objects.requireNonNull(connection), written.values(), store::remove);
      }
    } catch (InterruptedException | RuntimeException e) {
      LOG.warn("The job stays in sys.readers until it is pruned. {}", e.toString());
    } finally {
      disconnect();
    }
  }

  private void write() {
    for (ReaderRecord old : List.copyOf(written.values())) {
      if (!starts.containsKey(old.stream)) {
        attempt(old, () -> records().remove(old));
        written.remove(old.stream);
      }
    }
    Set<String> failed = new HashSet<>();
    Map<StreamName, Cut> positions = positions();
    for (StreamState state : starts.values()) {
      String scope = state.stream().scope();
      Retries pause = denied.get(scope);
      if (closing.getCount() == 0 || failed.contains(scope) || (pause != null && !pause.isOver())) {
        continue;
      }
      ReaderRecord record =
          new ReaderRecord(
              variables.getOrDefault("<job_id>", ""),
              variables.getOrDefault("<job_name>", ""),
              variables.getOrDefault("<operator_id>", ""),
              state.stream(),
              state.incarnation(),
              positions.get(state.stream()),
              group,
              Instant.now());
      if (attempt(record, () -> records().save(record))) {
        written.put(record.stream, record);
      } else {
        failed.add(scope);
      }
    }
  }

  /**
   * Returns each stream's position. Before its first checkpoint that is the start, or none if the
   * readers restored the position from their own state.
   */
  private Map<StreamName, Cut> positions() {
    Map<StreamName, Cut> positions = new HashMap<>();
    for (StreamState start : starts.values()) {
      Cut position = start.position();
      if (position != null && takesCheckpoints) {
        positions.put(start.stream(), position);
      }
    }
    ReportedSplits checkpoint = completed;
    if (checkpoint != null) {
      Map<StreamName, List<SegmentSplit>> splits =
          checkpoint.splits.stream()
              .collect(Collectors.groupingBy(split -> split.segment().stream()));
      for (StreamState state : checkpoint.streams) {
        StreamState start = starts.get(state.stream());
        List<SegmentSplit> own = splits.getOrDefault(state.stream(), List.of());
        // A read that has reached its end gets a stream cut without segments, which shows no lag.
        List<SegmentSplit> left = own.stream().allMatch(SegmentSplit::isAtEnd) ? List.of() : own;
        if (start != null && start.incarnation() == state.incarnation()) {
          positions.put(
              state.stream(),
              Objects.requireNonNull(state.at(SegmentSplit.positionsOf(left)).position()));
        }
      }
    }
    return positions;
  }

  /** Logs a scope's failure once, however long it lasts. */
  private boolean attempt(ReaderRecord record, Runnable change) {
    String scope = record.stream.scope();
    try {
      change.run();
      failing.remove(scope);
      return true;
    } catch (DeniedException e) {
      boolean hadRight = written.keySet().stream().anyMatch(stream -> stream.scope().equals(scope));
      Retries pause = new Retries(hadRight ? PAUSE_AFTER_LOST_RIGHT : PAUSE_WITHOUT_RIGHT);
      if (denied.put(scope, pause) == null) {
        LOG.info("The job does not show in sys.readers for scope '{}'. {}", scope, e.getMessage());
      }
    } catch (RuntimeException e) {
      if (failing.add(scope) && closing.getCount() > 0) {
        LOG.warn("Could not update sys.readers for scope '{}'. {}", scope, e.toString());
      }
    }
    // The key-value table may have been recreated, and an idle connection would only hold threads.
    disconnect();
    return false;
  }

  private ReaderRecords records() {
    if (records == null) {
      PravegaConnection own =
          enumerators.another(Collections.min(List.of(TIMEOUT, enumerators.settings().timeout())));
      connection = own;
      records = new ReaderRecords(own);
    }
    return records;
  }

  private void disconnect() {
    if (records != null) {
      FlinkInternals.closeQuietly(records);
      Objects.requireNonNull(connection).close();
      records = null;
    }
  }

  /** Removes the records, or gives up after a short wait. May be called from any thread. */
  @Override
  public void close() {
    closing.countDown();
    try {
      thread.join(Closing.STEP_WAIT.toMillis());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    thread.interrupt(); // This ends any wait, and the thread then closes its connection.
  }
}
