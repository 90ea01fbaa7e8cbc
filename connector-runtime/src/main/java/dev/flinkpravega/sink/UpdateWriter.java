package dev.flinkpravega.sink;

import dev.flinkpravega.sink.writeahead.log.PendingLog;
import dev.flinkpravega.sink.writeahead.log.WriterState;
import java.util.Collection;
import java.util.List;
import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.common.operators.ProcessingTimeService;
import org.apache.flink.api.connector.sink2.CommittingSinkWriter;
import org.apache.flink.api.connector.sink2.StatefulSinkWriter;
import org.jspecify.annotations.Nullable;

/**
 * Holds back the first row of an update, and drops it if the next row replaces it. Otherwise the
 * held row is written before the next row, watermark or checkpoint, so the order is kept and no
 * state is needed. All methods and timers run on the task's thread.
 */
final class UpdateWriter<T>
    implements CommittingSinkWriter<T, PendingLog>, StatefulSinkWriter<T, WriterState> {
  /** Twice Flink's default network buffer timeout, by which the second row may be delayed. */
  private static final long PATIENCE_MILLIS = 200;

  private final PravegaWriter<T> writer;
  private final Updates<T> updates;
  private final ProcessingTimeService clock;
  private final HeldContext heldContext = new HeldContext();
  private @Nullable T held;
  private long rowsHeld;
  private boolean timerSet;

  UpdateWriter(PravegaWriter<T> writer, Updates<T> updates, ProcessingTimeService clock) {
    this.writer = writer;
    this.updates = updates;
    this.clock = clock;
  }

  @Override
  public void write(T row, Context context) throws InterruptedException {
    if (held != null && updates.replaces(row, held)) {
      held = null;
    }
    release();
    if (!updates.mayBeginUpdate(row)) {
      writer.write(row, context);
      return;
    }
    held = updates.copy(row);
    heldContext.watermark = context.currentWatermark();
    heldContext.timestamp = context.timestamp();
    rowsHeld++;
    if (!timerSet) {
      setTimer();
    }
  }

  /** Sets a timer that writes the held row. If a later row is held by then, it gets a new timer. */
  @SuppressWarnings("FutureReturnValueIgnored") // Flink fails the task if a timer throws.
  private void setTimer() {
    long awaited = rowsHeld;
    timerSet = true;
    clock.registerTimer(
        clock.getCurrentProcessingTime() + PATIENCE_MILLIS,
        time -> {
          timerSet = false;
          if (awaited == rowsHeld) {
            release();
          } else if (held != null) {
            setTimer();
          }
        });
  }

  private void release() throws InterruptedException {
    T row = held;
    if (row != null) {
      held = null;
      writer.write(row, heldContext);
    }
  }

  @Override
  public void writeWatermark(Watermark watermark) throws InterruptedException {
    release();
    writer.writeWatermark(watermark);
  }

  @Override
  public void flush(boolean endOfInput) throws InterruptedException {
    release();
    writer.flush(endOfInput);
  }

  @Override
  public Collection<PendingLog> prepareCommit() throws InterruptedException {
    return writer.prepareCommit();
  }

  @Override
  public List<WriterState> snapshotState(long checkpointId) {
    return writer.snapshotState(checkpointId);
  }

  @Override
  public void close() {
    held = null;
    writer.close();
  }

  private static final class HeldContext implements Context {
    long watermark;
    @Nullable Long timestamp;

    @Override
    public long currentWatermark() {
      return watermark;
    }

    @Override
    public @Nullable Long timestamp() {
      return timestamp;
    }
  }
}
