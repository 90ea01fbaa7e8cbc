package dev.flinkpravega.benchmarks;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A Pravega stream or a Kafka topic, which is deleted on close. */
interface Topic extends AutoCloseable {
  enum Writing {
    AT_LEAST_ONCE,
    EXACTLY_ONCE,
    /** At least once, with whatever setting a peer needs to favour latency over throughput. */
    PROMPTLY,
    /** Pravega's exactly-once with a small buffer, so that logs go to files, not into state. */
    SPILLING_EARLY
  }

  /** The options of a table that reads without end from the first row. */
  Map<String, String> source(Rows shape);

  Map<String, String> sink(Rows shape, Writing writing);

  /** Reads all committed events with the server's own client, and compares. */
  void require(Totals expected, EventReader reader);

  /** Compares the events' bytes. */
  default void require(Totals expected) {
    require(expected, EventReader.BYTES);
  }

  /** The length of all segments or logs, with the server's framing. */
  long storedBytes();

  /** Null for a cluster. */
  @Nullable ProcessHandle server();

  @Override
  void close();
}
