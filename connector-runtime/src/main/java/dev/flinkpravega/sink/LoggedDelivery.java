package dev.flinkpravega.sink;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.watermark.WriterTime;
import dev.flinkpravega.sink.writeahead.WriteAheadWriter;
import dev.flinkpravega.sink.writeahead.log.PendingLog;
import dev.flinkpravega.sink.writeahead.log.WriterState;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Delivers exactly once: events and the watermark are stored in the checkpoint, and the committer
 * passes both to Pravega.
 */
final class LoggedDelivery implements Delivery {
  private final WriteAheadWriter writer;
  private long time = WriterTime.NONE;

  LoggedDelivery(WriteAheadWriter writer) {
    this.writer = writer;
  }

  @Override
  public void write(StreamName stream, @Nullable String key, byte[] event)
      throws InterruptedException {
    writer.write(stream, key, event);
  }

  @Override
  public void advanceTime(long next) {
    time = next;
  }

  @Override
  public List<PendingLog> prepare(boolean last) throws InterruptedException {
    return writer.prepare(time, last);
  }

  @Override
  public List<WriterState> snapshot() {
    return writer.snapshot();
  }

  @Override
  public long lastSendMillis() {
    return writer.lastSendMillis();
  }

  @Override
  public void close() {
    writer.close();
  }
}
