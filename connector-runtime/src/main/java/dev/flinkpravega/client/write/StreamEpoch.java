package dev.flinkpravega.client.write;

import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** An epoch of a stream. A stream that is deleted and made again counts its epochs from 0. */
@Internal
public final class StreamEpoch {
  /** Stands for the incarnation in a log whose format has none. */
  public static final long ANY_INCARNATION = -1;

  /** The id of the stream's first segment, which Pravega never uses twice under one name. */
  public final long incarnation;

  public final int number;

  /** Its segments, unless it was read from a log. */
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
