package dev.flinkpravega.sink.writeahead;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.flinkpravega.client.ConnectionSettings;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.watermark.WriterTime;
import dev.flinkpravega.sink.Rows;
import dev.flinkpravega.sink.writeahead.commit.CheckpointCommit;
import dev.flinkpravega.sink.writeahead.commit.LogCommitter;
import dev.flinkpravega.sink.writeahead.log.PendingLog;
import dev.flinkpravega.sink.writeahead.log.PendingLogSerializer;
import dev.flinkpravega.sink.writeahead.log.WriteAheadSettings;
import dev.flinkpravega.sink.writeahead.log.WriterIdentity;
import dev.flinkpravega.sink.writeahead.log.WriterState;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.JobInfo;
import org.apache.flink.api.common.JobInfoImpl;
import org.apache.flink.api.connector.sink2.Committer;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.SimpleCounter;
import org.apache.flink.metrics.groups.UnregisteredMetricsGroup;

/**
 * One attempt of a writer and its committer, called as Flink would, at moments that a test picks.
 */
final class SinkTask implements AutoCloseable {
  static final JobInfo JOB = new JobInfoImpl(new JobID(), "test");

  /** What a checkpoint holds of a task. Logs have been through their serializer. */
  static final class Checkpoint {
    static final Checkpoint NONE = new Checkpoint(0, List.of(), List.of());

    final long id;
    final List<PendingLog> logs;
    final List<WriterState> states;

    Checkpoint(long id, List<PendingLog> logs, List<WriterState> states) {
      this.id = id;
      this.logs = List.copyOf(logs);
      this.states = states;
    }
  }

  private final Metrics metrics = new Metrics();
  private final PravegaConnection connection;
  private final LogWriter writer;
  private final StreamName stream;
  private final LogCommitter committer;
  private final List<PendingLog> pending = new ArrayList<>();
  private long checkpoints;

  SinkTask(
      ConnectionSettings server,
      StreamName stream,
      WriterIdentity identity,
      WriteAheadSettings settings,
      Checkpoint restored)
      throws IOException, InterruptedException {
    this(server, stream, null, identity, settings, restored);
  }

  SinkTask(
      ConnectionSettings server,
      StreamName stream,
      Consumer<StreamName> provide,
      WriterIdentity identity,
      WriteAheadSettings settings,
      Checkpoint restored)
      throws IOException, InterruptedException {
    this.stream = stream;
    connection = PravegaConnection.open(server);
    committer =
        new LogCommitter(
            new CheckpointCommit(settings.mayRepeat), server, null, settings.lease, JOB, metrics);
    checkpoints = restored.id;
    pending.addAll(restored.logs);
    try {
      complete();
      writer =
          new LogWriter(
              connection,
              stream,
              provide,
              identity,
              settings,
              restored.states,
              null,
              null,
              failure -> {});
    } catch (RuntimeException e) {
      committer.close();
      connection.close();
      throw e;
    }
    writer.registerMetrics(metrics);
  }

  SinkTask write(int from, int to) throws InterruptedException {
    return write(stream, from, to);
  }

  SinkTask write(StreamName target, int from, int to) throws InterruptedException {
    for (int number = from; number < to; number++) {
      String row = Rows.row(number);
      writer.write(target, Rows.keyOf(row), row.getBytes(UTF_8));
    }
    return this;
  }

  Checkpoint checkpoint() throws IOException, InterruptedException {
    return prepare(false);
  }

  Checkpoint endInput() throws IOException, InterruptedException {
    return prepare(true);
  }

  private Checkpoint prepare(boolean last) throws IOException, InterruptedException {
    PendingLogSerializer serializer = new PendingLogSerializer();
    for (PendingLog log : writer.prepare(WriterTime.NONE, last)) {
      pending.add(serializer.deserialize(serializer.getVersion(), serializer.serialize(log)));
    }
    return new Checkpoint(++checkpoints, pending, writer.snapshot());
  }

  /** The latest checkpoint has completed. */
  void complete() throws IOException, InterruptedException {
    committer.commit(requests(pending));
    pending.clear();
  }

  static List<Committer.CommitRequest<PendingLog>> requests(List<PendingLog> logs) {
    return logs.stream().map(Request::new).collect(Collectors.toList());
  }

  long metric(String name) {
    return ((Number) Objects.requireNonNull(metrics.values.get(name)).getValue()).longValue();
  }

  @Override
  public void close() {
    writer.close();
    connection.close();
    committer.close();
  }

  static final class Metrics extends UnregisteredMetricsGroup {
    final Map<String, Gauge<?>> values = new HashMap<>();

    @Override
    public Counter counter(String name) {
      Counter counter = new SimpleCounter();
      values.put(name, counter::getCount);
      return counter;
    }

    @Override
    public <T, G extends Gauge<T>> G gauge(String name, G gauge) {
      values.put(name, gauge);
      return gauge;
    }
  }

  private static final class Request implements Committer.CommitRequest<PendingLog> {
    private final PendingLog log;

    Request(PendingLog log) {
      this.log = log;
    }

    @Override
    public PendingLog getCommittable() {
      return log;
    }

    @Override
    public int getNumberOfRetries() {
      return 0;
    }

    @Override
    public void signalFailedWithKnownReason(Throwable t) {
      throw new AssertionError("Flink would drop the log.", t);
    }

    @Override
    public void signalFailedWithUnknownReason(Throwable t) {
      throw new AssertionError(t);
    }

    @Override
    public void retryLater() {
      throw new AssertionError("Flink would retry at once.");
    }

    @Override
    public void updateAndRetryLater(PendingLog changed) {
      retryLater();
    }

    @Override
    public void signalAlreadyCommitted() {}
  }
}
