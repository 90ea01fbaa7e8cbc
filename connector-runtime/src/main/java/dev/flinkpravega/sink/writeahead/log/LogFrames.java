package dev.flinkpravega.sink.writeahead.log;

import dev.flinkpravega.client.write.EventBatch;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.zip.CRC32C;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * The layout of a log, in a checkpoint and in a spill file alike: a header, then batches. Each is a
 * frame: its length, its CRC-32C, and its bytes.
 */
@Internal
public final class LogFrames {
  static final int OVERHEAD = 2 * Integer.BYTES;
  private static final int MAX_BYTES = EventBatch.MAX_EVENT_BYTES + EventBatch.HEADER_BYTES;

  private LogFrames() {}

  public static void write(OutputStream out, byte[] bytes, int length) throws IOException {
    out.write(head(bytes, length));
    out.write(bytes, 0, length);
  }

  static byte[] head(byte[] bytes, int length) {
    return ByteBuffer.allocate(OVERHEAD).putInt(length).putInt(checksum(bytes, length)).array();
  }

  public static byte[] readHeader(InputStream in) throws IOException {
    byte[] header = read(in);
    if (header == null) {
      throw new CorruptLogException("it is empty");
    }
    return header;
  }

  /** Returns the next batch, or null at the end. */
  public static @Nullable EventBatch readBatch(InputStream in) throws IOException {
    byte[] bytes = read(in);
    try {
      return bytes == null ? null : EventBatch.of(bytes);
    } catch (IOException e) {
      throw new CorruptLogException(String.valueOf(e.getMessage()));
    }
  }

  private static byte @Nullable [] read(InputStream in) throws IOException {
    ByteBuffer head = ByteBuffer.wrap(in.readNBytes(OVERHEAD));
    if (!head.hasRemaining()) {
      return null;
    }
    int length = head.remaining() == OVERHEAD ? head.getInt() : -1;
    if (length < 0 || length > MAX_BYTES) {
      throw new CorruptLogException("a frame has no valid length");
    }
    // readNBytes allocates as bytes arrive, so a corrupt length causes no large allocation.
    byte[] bytes = in.readNBytes(length);
    if (bytes.length < length || checksum(bytes, length) != head.getInt()) {
      throw new CorruptLogException("a frame is cut short or its checksum does not match");
    }
    return bytes;
  }

  private static int checksum(byte[] bytes, int length) {
    CRC32C crc = new CRC32C();
    crc.update(bytes, 0, length);
    return (int) crc.getValue();
  }

  /** The log is damaged, so a retry cannot help, unlike with other {@link IOException}s. */
  public static final class CorruptLogException extends IOException {
    private static final long serialVersionUID = 1L;

    public CorruptLogException(IOException refusal) {
      super(refusal.getMessage(), refusal);
    }

    public CorruptLogException(String reason) {
      super(
          "The stored write-ahead log is truncated or corrupt, or not from this connector: "
              + reason
              + ". Restore from another copy.");
    }
  }
}
