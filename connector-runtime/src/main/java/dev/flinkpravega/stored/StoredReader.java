package dev.flinkpravega.stored;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Function;
import java.util.zip.CRC32C;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * Reads what {@link StoredWriter} wrote. It refuses newer, truncated and corrupt bytes, and never
 * allocates more than the input's size.
 */
@Internal
public final class StoredReader {
  private final String what;
  private final int version;
  private final ByteBuffer in;

  /**
   * @param what names the record in errors, as in "source state"
   * @param newestVersion the highest version that the caller can read
   */
  public StoredReader(String what, byte[] bytes, int newestVersion) throws IOException {
    this.what = what;
    int length = bytes.length - Integer.BYTES;
    if (length < 1) {
      throw corrupt("it has only " + bytes.length + " bytes");
    }
    CRC32C crc = new CRC32C();
    crc.update(bytes, 0, length);
    if ((int) crc.getValue() != ByteBuffer.wrap(bytes).getInt(length)) {
      throw corrupt("its checksum does not match");
    }
    in = ByteBuffer.wrap(bytes, 0, length);
    version = Byte.toUnsignedInt(in.get());
    checkVersion(what, version, newestVersion);
  }

  /** Refuses an unknown version, such as the one that Flink stores beside a serializer's bytes. */
  public static void checkVersion(String what, int version, int newestVersion) throws IOException {
    if (version < 1 || version > newestVersion) {
      throw new IOException(
          String.format(
              "The stored %s has format version %d, and this connector reads versions 1 to %d."
                  + " Use the release that wrote it, or a newer one.",
              what, version, newestVersion));
    }
  }

  public int version() {
    return version;
  }

  public boolean getBoolean() throws IOException {
    return need(1).get() != 0;
  }

  public int getInt() throws IOException {
    return need(Integer.BYTES).getInt();
  }

  public long getLong() throws IOException {
    return need(Long.BYTES).getLong();
  }

  /** The size of a collection whose items take at least a byte each. */
  public int getCount() throws IOException {
    int count = getInt();
    need(count);
    return count;
  }

  public byte[] getBytes() throws IOException {
    byte[] bytes = new byte[getCount()];
    in.get(bytes);
    return bytes;
  }

  public String getString() throws IOException {
    return new String(getBytes(), StandardCharsets.UTF_8);
  }

  public Map<Long, Long> getLongMap() throws IOException {
    Map<Long, Long> map = new TreeMap<>();
    for (int left = getCount(); left > 0; left--) {
      map.put(getLong(), getLong());
    }
    return map;
  }

  /** Reads a string and parses it; one that the parser rejects counts as corruption. */
  public <T> T getParsed(Function<String, T> parser) throws IOException {
    try {
      return parser.apply(getString());
    } catch (IllegalArgumentException e) {
      throw corrupt("a name in it is not valid");
    }
  }

  /** Checks that every byte was read. */
  public void finish() throws IOException {
    if (in.hasRemaining()) {
      throw corrupt(in.remaining() + " bytes are left over");
    }
  }

  public IOException corrupt(String reason) {
    return new IOException(
        String.format(
            "The stored %s is truncated or corrupt, or not from this connector: %s. Restore from"
                + " another copy.",
            what, reason));
  }

  private ByteBuffer need(int bytes) throws IOException {
    if (bytes < 0 || bytes > in.remaining()) {
      throw corrupt("a field reaches past its end");
    }
    return in;
  }

  public @Nullable UUID getOptionalId() throws IOException {
    return getBoolean() ? new UUID(getLong(), getLong()) : null;
  }
}
