package dev.flinkpravega.sink;

import dev.flinkpravega.client.ConnectorVersion;
import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.connection.UnreachableException;
import dev.flinkpravega.client.history.SnapshotTaker;
import dev.flinkpravega.client.stream.Streams;
import dev.flinkpravega.client.watermark.WriterTime;
import dev.flinkpravega.client.write.EventBatch;
import dev.flinkpravega.client.write.EventWriter;
import dev.flinkpravega.client.write.RoundPacker;
import dev.flinkpravega.sink.writeahead.BatchLogWriter;
import dev.flinkpravega.sink.writeahead.FinalCommitGuard;
import dev.flinkpravega.sink.writeahead.LogWriter;
import dev.flinkpravega.sink.writeahead.WriteAheadWriter;
import dev.flinkpravega.sink.writeahead.log.PendingLog;
import dev.flinkpravega.sink.writeahead.log.WriterIdentity;
import dev.flinkpravega.sink.writeahead.log.WriterState;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;
import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.connector.sink2.CommittingSinkWriter;
import org.apache.flink.api.connector.sink2.StatefulSinkWriter;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.groups.SinkWriterMetricGroup;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The sink writer: serializes rows and passes them to a {@link Delivery}, on the task's thread. */
final class PravegaWriter<T>
    implements CommittingSinkWriter<T, PendingLog>, StatefulSinkWriter<T, WriterState> {
  private static final Logger LOG = LoggerFactory.getLogger(PravegaWriter.class);

  private final EventSerializer<T> serializer;
  private final PravegaConnection connection;
  private final Delivery delivery;
  private final boolean propagateWatermarks;
  private final Counter rowsSent;
  private final Counter bytesSent;
  private final Counter errors;
  private long latestTime = WriterTime.NONE + 1;
  private boolean ended;

  private PravegaWriter(
      EventSerializer<T> serializer,
      PravegaConnection connection,
      Delivery delivery,
      boolean propagateWatermarks,
      SinkWriterMetricGroup metrics) {
    this.serializer = serializer;
    this.connection = connection;
    this.delivery = delivery;
    this.propagateWatermarks = propagateWatermarks;
    rowsSent = metrics.getNumRecordsSendCounter();
    bytesSent = metrics.getNumBytesSendCounter();
    errors = metrics.getNumRecordsOutErrorsCounter();
    metrics.setCurrentSendTimeGauge(delivery::lastSendMillis);
  }

  /**
   * Opens a subtask's writer.
   *
   * @param onlyLogs whether a batch writer only logs its rows, because the committer computes the
   *     events to write from them
   */
  static <T> PravegaWriter<T> open(
      SinkSettings settings,
      SinkPlan plan,
      boolean onlyLogs,
      EventSerializer<T> serializer,
      WriterInitContext context,
      Collection<WriterState> restored) {
    if (context.getTaskInfo().getIndexOfThisSubtask() == 0) {
      LOG.info("{} writes {}: {}.", ConnectorVersion.text(), serializer.destination(), plan);
    }
    serializer.open(
        context.asSerializationSchemaInitializationContext(), settings.connection.maxEventBytes());
    PravegaConnection connection = PravegaConnection.open(settings.connection);
    try {
      Delivery delivery =
          deliver(
              settings,
              plan,
              onlyLogs,
              connection,
              provideStreams(settings, serializer, connection),
              serializer.packer(),
              context,
              restored);
      return new PravegaWriter<>(
          serializer, connection, delivery, settings.propagateWatermarks, context.metricGroup());
    } catch (RuntimeException e) {
      connection.close();
      boolean firstStart =
          context.getTaskInfo().getAttemptNumber() == 0
              && context.getRestoredCheckpointId().isEmpty();
      throw firstStart && e instanceof UnreachableException
          ? ((UnreachableException) e).asUnrecoverable()
          : e;
    }
  }

  /**
   * Checks that the sink's stream exists, or creates it if allowed, and returns null. If rows name
   * their streams, does that for the scope instead, and returns a function that does it for a
   * stream.
   */
  private static @Nullable Consumer<StreamName> provideStreams(
      SinkSettings settings, EventSerializer<?> serializer, PravegaConnection connection) {
    Streams streams = new Streams(connection);
    if (!serializer.choosesStreams()) {
      streams.require(settings.stream, "sink.stream", settings.creation);
      return null;
    }
    streams.requireScope(settings.stream.scope(), settings.creation != null);
    return stream -> streams.require(stream, "stream", settings.creation);
  }

  private static Delivery deliver(
      SinkSettings settings,
      SinkPlan plan,
      boolean onlyLogs,
      PravegaConnection connection,
      @Nullable Consumer<StreamName> provide,
      @Nullable RoundPacker packer,
      WriterInitContext context,
      Collection<WriterState> restored) {
    WriterIdentity identity = identityOf(context, plan);
    Consumer<PravegaException> onFailure = failure -> failTask(context, failure);
    WriterTime notes =
        new WriterTime(
            connection, settings.stream, plan.wholeJob ? identity.run() : identity.ledgerKey());
    if (settings.propagateWatermarks) {
      notes.join();
    }
    if (plan.semantic != Semantic.EXACTLY_ONCE) {
      SnapshotTaker snapshots = new SnapshotTaker(connection, context.getJobInfo(), plan.batch);
      EventWriter writer = new EventWriter(connection, provide, packer, onFailure, snapshots);
      try {
        if (provide == null) {
          writer.locate(settings.stream);
          snapshots.beforeWriting(settings.stream);
        }
      } catch (RuntimeException e) {
        writer.close();
        throw e;
      }
      return new DirectDelivery(
          writer, snapshots, notes, plan.semantic == Semantic.AT_LEAST_ONCE, context.metricGroup());
    }
    WriteAheadWriter writer =
        plan.wholeJob
            ? new BatchLogWriter(
                connection,
                settings.stream,
                provide,
                onlyLogs,
                identity,
                plan.writeAhead,
                packer,
                onFailure)
            : new LogWriter(
                connection,
                settings.stream,
                provide,
                identity,
                plan.writeAhead,
                restored,
                plan.checkpointing ? FinalCommitGuard.ifNeeded(context.getMailboxExecutor()) : null,
                packer,
                onFailure);
    writer.registerMetrics(context.metricGroup().addGroup(PravegaSink.METRIC_GROUP));
    return new LoggedDelivery(writer);
  }

  private static WriterIdentity identityOf(WriterInitContext context, SinkPlan plan) {
    // The metric variables are the only place where Flink gives a sink its operator's id.
    String operator = context.metricGroup().getAllVariables().getOrDefault("<operator_id>", "sink");
    return new WriterIdentity(
        context.getJobInfo().getJobId() + "-" + operator + "-" + plan.submission,
        context.getTaskInfo().getIndexOfThisSubtask(),
        context.getTaskInfo().getNumberOfParallelSubtasks(),
        context.getRestoredCheckpointId().orElse(0));
  }

  /**
   * Fails the task from the I/O thread. Otherwise a task that gets no more rows would never notice
   * that a write failed.
   */
  private static void failTask(WriterInitContext context, PravegaException failure) {
    context.metricGroup().getNumRecordsOutErrorsCounter().inc();
    try {
      context
          .getMailboxExecutor()
          .execute(
              () -> {
                throw failure;
              },
              "Report a failed write to Pravega");
    } catch (RejectedExecutionException e) {
      // The task is ending, and its last flush throws the same failure.
    }
  }

  @Override
  public void write(T row, Context context) throws InterruptedException {
    StreamName stream;
    String key;
    byte[] event;
    try {
      stream = serializer.streamOf(row);
      key = serializer.keyOf(row);
      event = serializer.bytesOf(row, connection.settings().maxEventBytes());
    } catch (PravegaException e) {
      errors.inc();
      throw e;
    }
    delivery.write(stream, key, event);
    rowsSent.inc();
    RoundPacker packer = serializer.packer();
    // An event that is too large for one append bypasses the packer, so it is counted here.
    bytesSent.inc(
        packer == null || event.length > EventBatch.MAX_EVENT_BYTES
            ? event.length
            : packer.takeBytes());
    if (propagateWatermarks) {
      Long timestamp = context.timestamp();
      latestTime = timestamp == null ? latestTime : Math.max(latestTime, timestamp);
    }
  }

  @Override
  public void writeWatermark(Watermark watermark) {
    long time = watermark.getTimestamp();
    // Long.MAX_VALUE only ends this job's input. It is not reported, because others may still write
    // the stream, and a stream's time can never go back.
    if (propagateWatermarks && time != Long.MAX_VALUE) {
      latestTime = Math.max(latestTime, time);
      delivery.advanceTime(time);
    }
  }

  /** Does not wait for Pravega: Flink calls {@link #prepareCommit()} next, which does. */
  @Override
  public void flush(boolean endOfInput) {
    ended = endOfInput;
    if (ended && propagateWatermarks) {
      delivery.advanceTime(latestTime);
    }
  }

  @Override
  public Collection<PendingLog> prepareCommit() throws InterruptedException {
    List<PendingLog> logs = delivery.prepare(ended);
    RoundPacker packer = serializer.packer();
    bytesSent.inc(packer == null ? 0 : packer.takeBytes());
    return logs;
  }

  @Override
  public List<WriterState> snapshotState(long checkpointId) {
    return delivery.snapshot();
  }

  @Override
  public void close() {
    try {
      delivery.close();
    } finally {
      connection.close();
    }
  }
}
