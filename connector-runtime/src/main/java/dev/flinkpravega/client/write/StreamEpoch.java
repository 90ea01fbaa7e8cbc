package dev.flinkpravega.client.write;

import org.apache.flink.annotation.Internal;

/** An epoch of a stream. A stream that is deleted and made again counts its epochs from 0. */
@Internal
public final class StreamEpoch {
  /** Stands for the incarnation in a log whose format has none. */
  public static final long ANY_INCARNATION = -1;

  /** The id of the stream's first segment, which Pravega never uses twice under one name. */
  public final long incarnation;

  public final int number;

  public StreamEpoch(long incarnation, int number) {
    this.incarnation = incarnation;
    this.number = number;
  }
}
