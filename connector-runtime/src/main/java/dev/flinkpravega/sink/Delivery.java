package dev.flinkpravega.sink;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.sink.writeahead.log.PendingLog;
import dev.flinkpravega.sink.writeahead.log.WriterState;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Delivers events to the stream under one {@link Semantic}. Called on the task's thread. */
interface Delivery extends AutoCloseable {
  void write(StreamName stream, @Nullable String key, byte[] event) throws InterruptedException;

  /** Declares that all later rows have a timestamp after this time. */
  void advanceTime(long time);

  /** Called before each checkpoint, and once with {@code last} when the input ends. */
  List<PendingLog> prepare(boolean last) throws InterruptedException;

  List<WriterState> snapshot();

  long lastSendMillis();

  @Override
  void close();
}
