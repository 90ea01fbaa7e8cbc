package dev.flinkpravega.stored;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.TreeMap;
import java.util.zip.CRC32C;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.DataOutputSerializer;

/**
 * Writes a record that outlives the process: a version byte, big-endian fields, and the CRC-32C of
 * all that. {@link StoredReader} reads it.
 */
@Internal
public final class StoredWriter {
  private final DataOutputSerializer out = new DataOutputSerializer(128);

  public StoredWriter(int version) {
    write(() -> out.writeByte(version));
  }

  public StoredWriter putBoolean(boolean value) {
    return write(() -> out.writeBoolean(value));
  }

  /** Also for the size of a collection, which {@link StoredReader#getCount()} reads. */
  public StoredWriter putInt(int value) {
    return write(() -> out.writeInt(value));
  }

  public StoredWriter putLong(long value) {
    return write(() -> out.writeLong(value));
  }

  public StoredWriter putBytes(byte[] value) {
    return putInt(value.length).write(() -> out.write(value));
  }

  public StoredWriter putString(String value) {
    return putBytes(value.getBytes(StandardCharsets.UTF_8));
  }

  public StoredWriter putLongMap(Map<Long, Long> map) {
    putInt(map.size());
    new TreeMap<>(map).forEach((key, value) -> putLong(key).putLong(value));
    return this;
  }

  public byte[] finish() {
    CRC32C crc = new CRC32C();
    crc.update(out.getSharedBuffer(), 0, out.length());
    putInt((int) crc.getValue());
    return out.getCopyOfBuffer();
  }

  private StoredWriter write(Field field) {
    try {
      field.write();
    } catch (IOException e) {
      throw new UncheckedIOException("A stored record cannot be larger than 2 GiB.", e);
    }
    return this;
  }

  private interface Field {
    void write() throws IOException;
  }
}
