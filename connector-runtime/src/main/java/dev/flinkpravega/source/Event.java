package dev.flinkpravega.source;

import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.stream.SegmentId;
import org.apache.flink.annotation.Internal;
import org.apache.flink.annotation.PublicEvolving;

/** An event's bytes, and where they were read. */
@PublicEvolving
public final class Event {
  private final SegmentId segment;
  private final long offset;
  private final byte[] payload;

  @Internal
  public Event(SegmentId segment, long offset, byte[] payload) {
    this.segment = segment;
    this.offset = offset;
    this.payload = payload;
  }

  public StreamName stream() {
    return segment.stream();
  }

  /** The segment's id. Together with {@link #offset()}, it orders the events of one key. */
  public long segment() {
    return segment.id();
  }

  /** The event's byte offset in its segment. */
  public long offset() {
    return offset;
  }

  /** The event's own array, which the caller may keep. */
  public byte[] payload() {
    return payload;
  }

  /** The bytes of Pravega's {@code EventPointer} to this event. */
  public byte[] pointer() {
    return segment.pointerTo(offset, payload.length);
  }
}
