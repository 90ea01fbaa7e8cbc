package dev.flinkpravega.client.write;

import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** An epoch of a stream. A stream that is deleted and created again counts its epochs from 0. */
@Internal
public final class StreamEpoch {
  /** The incarnation in a write-ahead log whose format does not store one. */
  public static final long ANY_INCARNATION = -1;

  /** The id of the stream's first segment, which Pravega never uses twice under one name. */
  public final long incarnation;

  public final int number;

  /** The epoch's segments; null if the epoch was read from a write-ahead log. */
  public final @Nullable Route route;

  public StreamEpoch(long incarnation, int number) {
    this(incarnation, number, null);
  }

  StreamEpoch(long incarnation, int number, @Nullable Route route) {
    this.route = route;
    this.incarnation = incarnation;
    this.number = number;
  }
}
