package dev.flinkpravega.client.history;

import org.apache.flink.annotation.Internal;

/** Takes events, each with the hash of its routing key. */
@Internal
public interface EventSink {
  void add(double hash, byte[] event);
}
