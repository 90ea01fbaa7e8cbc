package dev.flinkpravega.sink.writeahead;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.sink.writeahead.log.PendingLog;
import dev.flinkpravega.sink.writeahead.log.WriterState;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.apache.flink.metrics.MetricGroup;
import org.jspecify.annotations.Nullable;

/** The writer's half of exactly-once. The task's thread calls it. */
@Internal
public interface WriteAheadWriter extends AutoCloseable {
  void registerMetrics(MetricGroup metrics);

  void write(StreamName stream, @Nullable String key, byte[] event) throws InterruptedException;

  /** Ends the current log, before a checkpoint or at the end of input. */
  List<PendingLog> prepare(long time, boolean last) throws InterruptedException;

  List<WriterState> snapshot();

  /** How long the latest round of events took to log and to store in the transaction. */
  long lastSendMillis();

  @Override
  void close();
}
