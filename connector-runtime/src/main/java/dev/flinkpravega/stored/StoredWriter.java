package dev.flinkpravega.stored;

import com.google.common.io.ByteArrayDataOutput;
import com.google.common.io.ByteStreams;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.zip.CRC32C;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * Writes a record that outlives the process: a version byte, big-endian fields, and the CRC-32C of
 * all that. {@link StoredReader} reads it.
 */
@Internal
public final class StoredWriter {
  private final ByteArrayDataOutput out = ByteStreams.newDataOutput(128);

  public StoredWriter(int version) {
    out.writeByte(version);
  }

  public StoredWriter putBoolean(boolean value) {
    out.writeBoolean(value);
    return this;
  }

  /** Writes an int, or a collection's size for {@link StoredReader#getCount()}. */
  public StoredWriter putInt(int value) {
    out.writeInt(value);
    return this;
  }

  public StoredWriter putLong(long value) {
    out.writeLong(value);
    return this;
  }

  public StoredWriter putBytes(byte[] value) {
    putInt(value.length);
    out.write(value);
    return this;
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
    crc.update(out.toByteArray());
    putInt((int) crc.getValue());
    return out.toByteArray();
  }

  public StoredWriter putOptionalId(@Nullable UUID id) {
    putBoolean(id != null);
    return id == null
        ? this
        : putLong(id.getMostSignificantBits()).putLong(id.getLeastSignificantBits());
  }
}
