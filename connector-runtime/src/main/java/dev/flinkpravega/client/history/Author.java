package dev.flinkpravega.client.history;

import java.util.UUID;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.JobInfo;
import org.jspecify.annotations.Nullable;

/** The statement or job that wrote a snapshot. Immutable. */
@Internal
public final class Author {
  private static final int LONGEST_NAME = 500;

  /** Identifies the statement, and stays the same when its job restarts. */
  final String id;

  public final Operation operation;

  /** The job's id and name are empty for a statement that runs no job. */
  public final String jobId;

  public final String jobName;

  Author(String id, Operation operation, String jobId, String jobName) {
    this.id = id;
    this.operation = operation;
    this.jobId = jobId;
    this.jobName = jobName.substring(0, Math.min(jobName.length(), LONGEST_NAME));
  }

  static Author of(String id, Operation operation, @Nullable JobInfo job) {
    return job == null
        ? new Author(id, operation, "", "")
        : new Author(id, operation, job.getJobId().toString(), job.getJobName());
  }

  public static Author of(Operation operation, @Nullable JobInfo job) {
    return of(UUID.randomUUID().toString(), operation, job);
  }
}
