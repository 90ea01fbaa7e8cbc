package dev.flinkpravega.sql.work;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.flink.ClassPreloader;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/**
 * Wraps a task as a source, because a source is Flink's public API for a coordinator with subtasks.
 */
final class WorkSource implements Source<Boolean, SourceSplit, Boolean> {
  private static final long serialVersionUID = 1L;

  private final ConnectionSettings server;
  private final Task task;

  WorkSource(ConnectionSettings server, Task task) {
    this.server = server;
    this.task = task;
  }

  /**
   * Reports unbounded even for a task that ends, because its subtasks must run at the same time.
   */
  @Override
  public Boundedness getBoundedness() {
    return Boundedness.CONTINUOUS_UNBOUNDED;
  }

  @Override
  public SourceReader<Boolean, SourceSplit> createReader(SourceReaderContext context) {
    return new WorkReader(context, server);
  }

  @Override
  public SplitEnumerator<SourceSplit, Boolean> createEnumerator(
      SplitEnumeratorContext<SourceSplit> context) {
    ClassPreloader.loadIfJobOwnsThem();
    return new WorkEnumerator(context, server, task);
  }

  @Override
  public SplitEnumerator<SourceSplit, Boolean> restoreEnumerator(
      SplitEnumeratorContext<SourceSplit> context, Boolean nothing) {
    return createEnumerator(context);
  }

  @Override
  public SimpleVersionedSerializer<SourceSplit> getSplitSerializer() {
    return new NoState<>(() -> "");
  }

  @Override
  public SimpleVersionedSerializer<Boolean> getEnumeratorCheckpointSerializer() {
    return new NoState<>(true);
  }

  /** Serializes an empty state, because a job may still be stopped with a savepoint. */
  private static final class NoState<T> implements SimpleVersionedSerializer<T> {
    private final T only;

    NoState(T only) {
      this.only = only;
    }

    @Override
    public int getVersion() {
      return 1;
    }

    @Override
    public byte[] serialize(T value) {
      return new byte[0];
    }

    @Override
    public T deserialize(int version, byte[] bytes) {
      return only;
    }
  }
}
