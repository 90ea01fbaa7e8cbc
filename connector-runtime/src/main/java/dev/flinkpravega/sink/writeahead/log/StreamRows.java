package dev.flinkpravega.sink.writeahead.log;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.write.StreamEpoch;
import org.apache.flink.annotation.Internal;

/** One stream's part of a log whose rows name their streams. */
@Internal
public final class StreamRows {
  public final StreamName stream;

  /** The stream's epoch at some time before the log ended. The commit starts there. */
  public final StreamEpoch epoch;

  public final long events;

  public StreamRows(StreamName stream, StreamEpoch epoch, long events) {
    this.stream = stream;
    this.epoch = epoch;
    this.events = events;
  }
}
