package dev.flinkpravega.sink;

import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.history.SnapshotTaker;
import dev.flinkpravega.client.watermark.WriterTime;
import dev.flinkpravega.client.write.EventWriter;
import dev.flinkpravega.sink.writeahead.log.PendingLog;
import dev.flinkpravega.sink.writeahead.log.WriterState;
import java.time.Duration;
import java.util.List;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.groups.SinkWriterMetricGroup;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writes events straight to the stream, for the semantics at-least-once and best-effort. */
final class DirectDelivery implements Delivery {
  private static final Logger LOG = LoggerFactory.getLogger(DirectDelivery.class);
  private static final Duration LAST_FLUSH = Duration.ofSeconds(2);

  private final EventWriter writer;
  private final SnapshotTaker snapshots;
  private final WriterTime notes;
  private final boolean waitAtCheckpoints;
  private final Counter errors;
  private long time = WriterTime.NONE;

  DirectDelivery(
      EventWriter writer,
      SnapshotTaker snapshots,
      WriterTime notes,
      boolean waitAtCheckpoints,
      SinkWriterMetricGroup metrics) {
    errors = metrics.getNumRecordsOutErrorsCounter();
    metrics
        .addGroup(PravegaSink.METRIC_GROUP)
        .gauge("unconfirmedRecords", (Gauge<Long>) writer::unconfirmed);
    this.writer = writer;
    this.snapshots = snapshots;
    this.notes = notes;
    this.waitAtCheckpoints = waitAtCheckpoints;
  }

  @Override
  public void write(StreamName stream, @Nullable String key, byte[] event)
      throws InterruptedException {
    writer.write(stream, key, event);
  }

  @Override
  public void advanceTime(long next) {
    time = next;
    writer.afterStored(() -> notes.advance(next));
  }

  @Override
  public List<PendingLog> prepare(boolean last) throws InterruptedException {
    if (waitAtCheckpoints || last) {
      writer.flush();
    } else {
      writer.checkFailure();
    }
    if (last) {
      snapshots.finish();
    }
    if (last && time != WriterTime.NONE) {
      notes.finish(time);
    }
    return List.of();
  }

  @Override
  public List<WriterState> snapshot() {
    return List.of();
  }

  @Override
  public long lastSendMillis() {
    return writer.lastSendMillis();
  }

  @Override
  public void close() {
    try {
      // A job that is stopped with a savepoint sees no end of input, so best-effort flushes here to
      // avoid losing its last rows.
      if (!waitAtCheckpoints) {
        writer.flush(LAST_FLUSH);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (PravegaException e) {
      LOG.warn("The last rows were not written.", e);
    } finally {
      writer.close();
      snapshots.close();
      long lost = writer.unconfirmed();
      if (!waitAtCheckpoints && lost > 0) {
        errors.inc(lost);
        LOG.warn(
            "Up to {} rows are lost: Pravega had not confirmed them, and 'sink.semantic' is 'best-effort'.",
            lost);
      }
    }
  }
}
