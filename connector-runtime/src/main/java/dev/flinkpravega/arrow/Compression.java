package dev.flinkpravega.arrow;

import io.airlift.compress.zstd.ZstdCompressor;
import io.airlift.compress.zstd.ZstdDecompressor;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import net.jpountz.lz4.LZ4Factory;
import net.jpountz.lz4.LZ4FrameInputStream;
import net.jpountz.lz4.LZ4FrameOutputStream;
import net.jpountz.xxhash.XXHashFactory;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** How an event's buffers are compressed, each by itself. No native library is used. */
@Internal
public enum Compression {
  ZSTD,
  LZ4,
  NONE;

  /** Compresses the bytes and appends them to {@code out}. */
  void compress(byte[] bytes, int length, Bytes out) {
    if (this == ZSTD) {
      ZstdCompressor zstd = new ZstdCompressor();
      int most = zstd.maxCompressedLength(length);
      out.resize(out.size() + zstd.compress(bytes, 0, length, out.room(most), out.size(), most));
      return;
    }
    ByteArrayOutputStream frame = new ByteArrayOutputStream(length / 2);
    try (OutputStream lz4 =
        new LZ4FrameOutputStream(
            frame,
            LZ4FrameOutputStream.BLOCKSIZE.SIZE_64KB,
            -1,
            LZ4Factory.safeInstance().fastCompressor(),
            XXHashFactory.safeInstance().hash32(),
            LZ4FrameOutputStream.FLG.Bits.BLOCK_INDEPENDENCE)) {
      lz4.write(bytes, 0, length);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    out.add(frame.toByteArray(), 0, frame.size());
  }

  /** Unpacks the buffers of one event. */
  final class Reader {
    private @Nullable ZstdDecompressor zstd;

    /** Decompresses into {@code out}, and returns whether the result has exactly that length. */
    boolean fill(byte[] out, byte[] bytes, int from, int length) throws IOException {
      if (Compression.this == ZSTD) {
        zstd = zstd == null ? new ZstdDecompressor() : zstd;
        return zstd.decompress(bytes, from, length, out, 0, out.length) == out.length;
      }
      try (InputStream lz4 =
          new LZ4FrameInputStream(
              new ByteArrayInputStream(bytes, from, length),
              LZ4Factory.safeInstance().safeDecompressor(),
              XXHashFactory.safeInstance().hash32(),
              true)) {
        return lz4.readNBytes(out, 0, out.length) == out.length && lz4.read() < 0;
      }
    }
  }
}
