package dev.flinkpravega.sink.writeahead.commit;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamCreation;
import dev.flinkpravega.sink.writeahead.log.PendingLog;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.function.Supplier;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.JobInfo;
import org.apache.flink.api.connector.sink2.Committer;
import org.apache.flink.api.connector.sink2.Committer.CommitRequest;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.MetricGroup;
import org.jspecify.annotations.Nullable;

/**
 * Commits the logs of completed checkpoints, each to the stream that it was written for. Flink
 * forgets a log when {@link #commit} returns, so by then Pravega has durably accepted the commit,
 * although readers may not see it yet. Runs on the task's thread.
 */
@Internal
public final class LogCommitter implements Committer<PendingLog> {
  private final Commit commit;
  private final Supplier<CommitSession> connect;

  // Opened for the first log. A sink that is not exactly-once has no logs, except restored ones.
  private @Nullable CommitSession session;

  /**
   * Creates a committer, which connects when it gets its first log.
   *
   * @param creation how to recreate a deleted stream that rows name, or null to never do so
   */
  public LogCommitter(
      Commit commit,
      ConnectionSettings settings,
      @Nullable StreamCreation creation,
      Duration lease,
      JobInfo job,
      MetricGroup metrics) {
    this.commit = commit;
    Counter commits = metrics.counter("commits");
    Counter replays = metrics.counter("replays");
    connect = () -> new CommitSession(settings, creation, lease, job, commits, replays);
  }

  @Override
  public void commit(Collection<CommitRequest<PendingLog>> requests)
      throws IOException, InterruptedException {
    if (requests.isEmpty()) {
      return;
    }
    if (session == null) {
      session = connect.get();
    }
    List<CommitRequest<PendingLog>> ordered = new ArrayList<>(requests);
    ordered.sort(Comparator.comparingLong(request -> request.getCommittable().sequence));
    commit.run(session, ordered);
  }

  @Override
  public void close() {
    if (session != null) {
      session.close();
    }
  }
}
