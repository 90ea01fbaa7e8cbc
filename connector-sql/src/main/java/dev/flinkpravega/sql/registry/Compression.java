package dev.flinkpravega.sql.registry;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.Locale;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.apache.flink.annotation.Internal;
import org.xerial.snappy.Snappy;

/** The codecs of Pravega's serializers. Snappy is the library that Flink itself ships. */
@Internal
public enum Compression {
  NONE(""),
  GZIP("application/x-gzip"),
  /** Despite its name in the registry, this is one raw block without frames. */
  SNAPPY("application/x-snappy-framed");

  /**
   * Limits the uncompressed size to eight times the largest event, so that a small compressed event
   * cannot exhaust the heap.
   */
  private static final int MOST_BYTES = 64 << 20;

  private final String codecType;

  Compression(String codecType) {
    this.codecType = codecType;
  }

  static Compression of(String codecType) throws IOException {
    return Arrays.stream(values())
        .filter(codec -> codec.codecType.equals(codecType))
        .findAny()
        .orElseThrow(() -> new IOException("Codec '" + codecType + "' is not gzip or snappy."));
  }

  String codecType() {
    return codecType;
  }

  byte[] compress(byte[] plain) throws IOException {
    if (this == NONE) {
      return plain;
    }
    checkSize(plain.length);
    if (this == SNAPPY) {
      return Snappy.compress(plain);
    }
    ByteArrayOutputStream packed = new ByteArrayOutputStream();
    try (OutputStream out = new GZIPOutputStream(packed)) {
      out.write(plain);
    }
    return packed.toByteArray();
  }

  /** Decompresses the event's bytes from the offset on. */
  byte[] expand(byte[] event, int offset) throws IOException {
    int length = event.length - offset;
    if (this == NONE) {
      return Arrays.copyOfRange(event, offset, event.length);
    }
    if (this == SNAPPY) {
      if (length == 0 || !Snappy.isValidCompressedBuffer(event, offset, length)) {
        throw new IOException("The event is not valid snappy data.");
      }
      byte[] plain = new byte[checkSize(Snappy.uncompressedLength(event, offset, length))];
      Snappy.uncompress(event, offset, length, plain, 0);
      return plain;
    }
    try (InputStream in = new GZIPInputStream(new ByteArrayInputStream(event, offset, length))) {
      byte[] plain = in.readNBytes(MOST_BYTES + 1);
      checkSize(plain.length);
      return plain;
    }
  }

  private static int checkSize(int size) throws IOException {
    if (size < 0 || size > MOST_BYTES) {
      throw new IOException("A compressed event may hold at most " + (MOST_BYTES >> 20) + " MiB.");
    }
    return size;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
