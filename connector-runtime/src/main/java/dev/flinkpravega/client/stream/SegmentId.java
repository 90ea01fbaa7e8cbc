package dev.flinkpravega.client.stream;

import dev.flinkpravega.client.StreamName;
import io.pravega.client.segment.impl.Segment;
import java.io.Serializable;
import java.nio.ByteBuffer;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** One segment of one stream. Within a stream, a successor's id is greater than its parents'. */
@Internal
public final class SegmentId implements Serializable, Comparable<SegmentId> {
  private static final long serialVersionUID = 1L;

  private final StreamName stream;
  private final long id;

  public SegmentId(StreamName stream, long id) {
    this.stream = stream;
    this.id = id;
  }

  public static SegmentId of(Segment segment) {
    return new SegmentId(StreamName.fromPravega(segment.getStream()), segment.getSegmentId());
  }

  public StreamName stream() {
    return stream;
  }

  public long id() {
    return id;
  }

  /** The bytes of the {@code EventPointer} to an event of this segment. */
  public byte[] pointerTo(long offset, int payloadLength) {
    String text = toPravega().getScopedName() + ':' + offset + '-' + (payloadLength + 8);
    ByteBuffer buffer = io.pravega.client.stream.impl.EventPointerImpl.fromString(text).toBytes();
    byte[] bytes = new byte[buffer.remaining()];
    buffer.get(bytes);
    return bytes;
  }

  public Segment toPravega() {
    return new Segment(stream.scope(), stream.name(), id);
  }

  @Override
  public int compareTo(SegmentId other) {
    int byStream = stream.compareTo(other.stream);
    return byStream != 0 ? byStream : Long.compare(id, other.id);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof SegmentId && compareTo((SegmentId) other) == 0;
  }

  @Override
  public int hashCode() {
    return 31 * stream.hashCode() + Long.hashCode(id);
  }

  @Override
  public String toString() {
    return stream + "/" + id;
  }
}
