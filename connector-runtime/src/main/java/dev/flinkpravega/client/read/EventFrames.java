package dev.flinkpravega.client.read;

import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.stream.SegmentId;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * Cuts a segment's bytes into events, wherever the chunks break. An event is a 4-byte type, which
 * is 0, a 4-byte length and that many bytes.
 */
@Internal
public final class EventFrames {
  public static final int HEADER = 8;
  private static final int FIRST_ALLOCATION = 8 << 20;

  private final SegmentId segment;
  private final ByteBuffer header = ByteBuffer.allocate(HEADER);
  private ByteBuffer chunk = ByteBuffer.allocate(0);
  private long offset;

  // The event whose header has been read, while its payload is incomplete.
  private byte @Nullable [] partial;
  private int filled;
  private int length;

  EventFrames(SegmentId segment, long offset) {
    this.segment = segment;
    this.offset = offset;
  }

  /** Where the next event begins. */
  long offset() {
    return offset;
  }

  boolean hasBytes() {
    return chunk.hasRemaining();
  }

  boolean isInsideEvent() {
    return partial != null || header.position() > 0;
  }

  /** Only when the bytes before are used up. */
  void append(byte[] bytes) {
    chunk = ByteBuffer.wrap(bytes);
  }

  /** The next whole event; null once the chunk is used up. */
  byte @Nullable [] next() {
    if (partial == null) {
      if (!readHeader()) {
        return null;
      }
      // A length is believed only as far as bytes arrive to back it.
      partial = new byte[Math.min(length, FIRST_ALLOCATION)];
      filled = 0;
    }
    int count = Math.min(length - filled, chunk.remaining());
    if (filled + count > partial.length) {
      partial = Arrays.copyOf(partial, (int) Math.min(length, 2L * (filled + count)));
    }
    chunk.get(partial, filled, count);
    filled += count;
    if (filled < length) {
      return null;
    }
    byte[] event = partial;
    partial = null;
    offset += HEADER + (long) length;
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
