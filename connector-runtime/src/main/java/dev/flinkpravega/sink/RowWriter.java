package dev.flinkpravega.sink;

import dev.flinkpravega.client.EventWriter;
import dev.flinkpravega.client.PravegaConnection;
import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.Streams;
import dev.flinkpravega.client.TimeNotes;
import dev.flinkpravega.client.UnreachableException;
import dev.flinkpravega.sink.writeahead.LaneMark;
import dev.flinkpravega.sink.writeahead.LogWriter;
import dev.flinkpravega.sink.writeahead.PendingLog;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.RejectedExecutionException;
import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.connector.sink2.CommittingSinkWriter;
import org.apache.flink.api.connector.sink2.StatefulSinkWriter;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.groups.SinkWriterMetricGroup;

/** Wires Flink's writer calls to an encoder and a delivery. Runs on the task's thread. */
final class RowWriter<T>
    implements CommittingSinkWriter<T, PendingLog>, StatefulSinkWriter<T, LaneMark> {
  private final RowEncoder<T> encoder;
  private final PravegaConnection connection;
  private final Delivery delivery;
  private final boolean propagateWatermarks;
  private final Counter rowsSent;
  private final Counter bytesSent;
  private final Counter errors;
  private long latestTime = TimeNotes.NONE + 1;
  private boolean ended;

  private RowWriter(
      RowEncoder<T> encoder,
      PravegaConnection connection,
      Delivery delivery,
      boolean propagateWatermarks,
      SinkWriterMetricGroup metrics) {
    this.encoder = encoder;
    this.connection = connection;
    this.delivery = delivery;
    this.propagateWatermarks = propagateWatermarks;
    rowsSent = metrics.getNumRecordsSendCounter();
    bytesSent = metrics.getNumBytesSendCounter();
    errors = metrics.getNumRecordsOutErrorsCounter();
    metrics.setCurrentSendTimeGauge(delivery::lastSendMillis);
  }

  static <T> RowWriter<T> open(
      SinkSettings settings,
      RowEncoder<T> encoder,
      WriterInitContext context,
      Collection<LaneMark> restored) {
    encoder.open(context.asSerializationSchemaInitializationContext());
    PravegaConnection connection = PravegaConnection.open(settings.connection);
    try {
      new Streams(connection).require(settings.stream, "sink.stream", settings.creation);
      Delivery delivery = deliver(settings, connection, context, restored);
      return new RowWriter<>(
          encoder, connection, delivery, settings.propagateWatermarks, context.metricGroup());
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

  private static Delivery deliver(
      SinkSettings settings,
      PravegaConnection connection,
      WriterInitContext context,
      Collection<LaneMark> restored) {
    String slot = slotOf(context);
    TimeNotes notes = new TimeNotes(connection, settings.stream, slot);
    if (settings.propagateWatermarks) {
      notes.join();
    }
    if (settings.semantic != Semantic.EXACTLY_ONCE) {
      EventWriter writer =
          new EventWriter(connection, settings.stream, failure -> failTask(context, failure));
      return new DirectDelivery(writer, notes, settings.semantic == Semantic.AT_LEAST_ONCE);
    }
    LogWriter writer =
        new LogWriter(
            connection,
            settings.stream,
            slot,
            settings.writeAhead,
            context.getRestoredCheckpointId().orElse(0),
            restored,
            failure -> failTask(context, failure));
    writer.registerMetrics(context.metricGroup().addGroup(PravegaSink.METRIC_GROUP));
    return new LoggedDelivery(writer);
  }

  /** The same through a job's restarts, and different for each subtask of each sink. */
  private static String slotOf(WriterInitContext context) {
    // Flink tells a sink its operator's id in no other way.
    String operator = context.metricGroup().getAllVariables().get("<operator_id>");
    return context.getJobInfo().getJobId()
        + "-"
        + Objects.requireNonNullElseGet(operator, UUID::randomUUID)
        + "-"
        + context.getTaskInfo().getIndexOfThisSubtask();
  }

  /** From the I/O thread. Without this, a task that gets no more rows would never learn of it. */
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
    String key;
    byte[] event;
    try {
      key = encoder.keyOf(row);
      event = encoder.bytesOf(row);
    } catch (PravegaException e) {
      errors.inc();
      throw e;
    }
    delivery.write(key, event);
    rowsSent.inc();
    bytesSent.inc(event.length);
    if (propagateWatermarks) {
      Long timestamp = context.timestamp();
      latestTime = timestamp == null ? latestTime : Math.max(latestTime, timestamp);
    }
  }

  @Override
  public void writeWatermark(Watermark watermark) {
    long time = watermark.getTimestamp();
    // The end of this input is not the end of the stream's time, which can never go back.
    if (propagateWatermarks && time != Long.MAX_VALUE) {
      latestTime = Math.max(latestTime, time);
      delivery.advanceTime(time);
    }
  }

  /** Flink calls {@link #prepareCommit()} straight after this, and that does the waiting. */
  @Override
  public void flush(boolean endOfInput) {
    ended = endOfInput;
    if (ended && propagateWatermarks) {
      delivery.advanceTime(latestTime);
    }
  }

  @Override
  public Collection<PendingLog> prepareCommit() throws InterruptedException {
    return delivery.prepare(ended);
  }

  @Override
  public List<LaneMark> snapshotState(long checkpointId) {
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
