package dev.flinkpravega.client.history;

import dev.flinkpravega.client.write.StoredRow;
import org.apache.flink.annotation.Internal;

/** Takes rows, each with the hash of its routing key. */
@Internal
public interface EventSink {
  void add(StoredRow row);
}
