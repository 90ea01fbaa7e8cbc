package dev.flinkpravega.sql.work;

import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.flink.FlinkInternals;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.JobInfo;
import org.apache.flink.metrics.MetricGroup;
import org.jspecify.annotations.Nullable;

/** Runs a task's parts on the calling thread, for a task that is too small to be worth a job. */
@Internal
public final class CallingThread implements Workers {
  private final PravegaConnection connection;

  public CallingThread(PravegaConnection connection) {
    this.connection = connection;
  }

  @Override
  public int count() {
    return 1;
  }

  @Override
  public @Nullable JobInfo job() {
    return null;
  }

  @Override
  public MetricGroup metrics() {
    return FlinkInternals.plainContext().getMetricGroup();
  }

  @Override
  public <L> void run(L leader, List<? extends Part<L>> parts) throws Exception {
    Progress progress = new Progress();
    for (Part<L> part : parts) {
      part.run(
          new Worker<>() {
            @Override
            public PravegaConnection connection() {
              return connection;
            }

            @Override
            public Progress progress() {
              return progress;
            }

            @Override
            public <A> A ask(Question<L, A> question) {
              return connection.await("go on with the work", question.putTo(leader));
            }
          });
    }
  }
}
