package dev.flinkpravega.client.read;

import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.stream.SegmentId;
import java.nio.ByteBuffer;
import java.util.function.IntPredicate;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * Cuts a segment's bytes into events, wherever the chunks break. An event is a 4-byte type, which
 * is 0, a 4-byte length and that many bytes.
 */
@Internal
public final class EventFrames {
  public static final int HEADER = 8;
  private static final int NO_HEADER = -1;

  private final SegmentId segment;
  private final int limit;
  private final IntPredicate mayGather;
  private final ByteBuffer header = ByteBuffer.allocate(HEADER);
  private ByteBuffer chunk = ByteBuffer.allocate(0);
  private long offset;

  // The event whose header has been read, while its payload is incomplete.
  private byte @Nullable [] partial;
  private int filled;
  private int length = NO_HEADER;

  /** Before an event that spans chunks is buffered, {@code mayGather} is asked with its size. */
  EventFrames(SegmentId segment, long offset, int limit, IntPredicate mayGather) {
    this.segment = segment;
    this.offset = offset;
    this.limit = limit;
    this.mayGather = mayGather;
  }

  /** Where the next event begins. */
  long offset() {
    return offset;
  }

  boolean hasBytes() {
    return chunk.hasRemaining();
  }

  boolean isInsideEvent() {
    return length != NO_HEADER || header.position() > 0;
  }

  /** Whether the next event is waiting for permission to be buffered. */
  boolean isHeldUp() {
    return length != NO_HEADER && partial == null;
  }

  /** Returns how many bytes of the partly read event lie beyond the current chunk. */
  int missing() {
    return partial == null ? 0 : Math.max(0, length - filled - chunk.remaining());
  }

  /** Supplies the next chunk. The previous one must be used up. */
  void append(byte[] bytes) {
    chunk = ByteBuffer.wrap(bytes);
  }

  /** The next whole event; null once the chunk is used up, or if it {@link #isHeldUp}. */
  byte @Nullable [] next() {
    if (partial == null) {
      if ((length == NO_HEADER && !readHeader())
          || (length > chunk.remaining() && !mayGather.test(length))) {
        return null;
      }
      partial = new byte[length];
      filled = 0;
    }
    int count = Math.min(length - filled, chunk.remaining());
    chunk.get(partial, filled, count);
    filled += count;
    if (filled < length) {
      return null;
    }
    byte[] event = partial;
    partial = null;
    offset += HEADER + (long) length;
    length = NO_HEADER;
    return event;
  }

  private boolean readHeader() {
    long typeAndLength;
    if (header.position() == 0 && chunk.remaining() >= HEADER) {
      typeAndLength = chunk.getLong();
    } else {
      while (header.hasRemaining() && chunk.hasRemaining()) {
        header.put(chunk.get());
      }
      if (header.hasRemaining()) {
        return false;
      }
      typeAndLength = header.getLong(0);
      header.clear();
    }
    if (typeAndLength < 0 || typeAndLength > Integer.MAX_VALUE) {
      throw misplaced();
    }
    if (typeAndLength > limit) {
      throw new UnrecoverableException(
          String.format(
              "The event at offset %d of segment %d of stream '%s' has %d bytes, and the limit is %d. Raise"
                  + " 'connection.max-event-size', and the task managers' heap with it.",
              offset, segment.id(), segment.stream(), typeAndLength, limit));
    }
    length = (int) typeAndLength;
    return true;
  }

  UnrecoverableException misplaced() {
    return new UnrecoverableException(
        String.format(
            "Segment %s has no whole event at offset %d. Either the stream holds raw bytes and not"
                + " events, or the savepoint, cut or bookmark belongs to another stream of this name.",
            segment, offset));
  }
}
