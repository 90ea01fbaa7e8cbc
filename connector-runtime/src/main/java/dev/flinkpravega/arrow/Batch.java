package dev.flinkpravega.arrow;

import static dev.flinkpravega.arrow.ArrowEvent.require;

import com.google.common.primitives.Ints;
import java.io.IOException;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import org.apache.arrow.flatbuf.BodyCompression;
import org.apache.arrow.flatbuf.BodyCompressionMethod;
import org.apache.arrow.flatbuf.Buffer;
import org.apache.arrow.flatbuf.CompressionType;
import org.apache.arrow.flatbuf.FieldNode;
import org.apache.arrow.flatbuf.RecordBatch;
import org.jspecify.annotations.Nullable;

/** The lengths and buffers of an event's rows, or of one of its dictionaries. */
final class Batch {
  /** Stored in place of a buffer's size when the buffer is uncompressed in a compressed batch. */
  static final long NOT_COMPRESSED = -1;

  final int rows;
  final Compression compression;
  private final byte[] event;

  // For each field node: the number of values and the number of NULLs.
  private final int[] lengths;
  private final int[] nulls;

  // For each buffer: where its bytes are in the event, and how many they are once unpacked.
  private final int[] starts;
  private final int[] ends;
  private final int[] sizes;
  private final BitSet compressed = new BitSet();

  /** Checks that the batch has these fields, and that its buffers lie inside its body. */
  Batch(RecordBatch stored, List<Layout> fields, byte[] event, int bodyStart, int bodyEnd)
      throws IOException {
    this.event = event;
    rows = count(stored.length());
    compression = compressionOf(stored.compression());
    int buffers = fields.stream().mapToInt(Layout::buffers).sum();
    require(
        stored.nodesLength() == fields.size() && stored.buffersLength() == buffers,
        "a batch does not have the fields of the schema");
    lengths = new int[fields.size()];
    nulls = new int[fields.size()];
    for (int i = 0; i < lengths.length; i++) {
      FieldNode node = stored.nodes(i);
      lengths[i] = count(node.length());
      nulls[i] = count(node.nullCount());
      require(nulls[i] <= lengths[i], "a column has more NULLs than values");
    }
    starts = new int[buffers];
    ends = new int[buffers];
    sizes = new int[buffers];
    for (int i = 0; i < buffers; i++) {
      Buffer buffer = stored.buffers(i);
      int offset = count(buffer.offset());
      sizes[i] = count(buffer.length());
      require((long) offset + sizes[i] <= bodyEnd - bodyStart, "a buffer lies outside its batch");
      starts[i] = bodyStart + offset;
      ends[i] = starts[i] + sizes[i];
      if (compression != Compression.NONE && sizes[i] > 0) {
        require(sizes[i] >= Long.BYTES, "a buffer is cut short");
        long size = Bytes.longAt(event, starts[i]);
        starts[i] += Long.BYTES;
        compressed.set(i, size != NOT_COMPRESSED);
        sizes[i] = size == NOT_COMPRESSED ? ends[i] - starts[i] : count(size);
      }
    }
  }

  /** Caps a stored length at the largest int, which is already beyond every size limit. */
  private static int count(long claimed) throws IOException {
    require(claimed >= 0, "a length is negative");
    return Ints.saturatedCast(claimed);
  }

  private static Compression compressionOf(@Nullable BodyCompression stored) throws IOException {
    if (stored == null) {
      return Compression.NONE;
    }
    boolean zstd = stored.codec() == CompressionType.ZSTD;
    require(
        stored.method() == BodyCompressionMethod.BUFFER
            && (zstd || stored.codec() == CompressionType.LZ4_FRAME),
        "its compression is unknown");
    return zstd ? Compression.ZSTD : Compression.LZ4;
  }

  int length(Layout layout) {
    return lengths[layout.node];
  }

  int nulls(Layout layout) {
    return nulls[layout.node];
  }

  /** Returns the total unpacked size that the batch declares for its buffers. */
  long bufferBytes() {
    return Arrays.stream(sizes).asLongStream().sum();
  }

  /**
   * Returns a field's declared {@link Column#cost}, without its children and dictionary strings.
   */
  long cost(Layout layout) {
    return (long) length(layout) * layout.field.kind.cost()
        + (layout.buffers() == 3 ? sizes[layout.buffer + 2] : 0);
  }

  /** Unpacks a buffer, which must have at least {@code least} bytes. */
  byte[] buffer(int index, long least, Compression.Reader reader) throws IOException {
    require(sizes[index] >= least, "a buffer is too short for its column");
    if (!compressed.get(index)) {
      return Arrays.copyOfRange(event, starts[index], ends[index]);
    }
    byte[] bytes = new byte[sizes[index]];
    require(
        bytes.length == 0 || reader.fill(bytes, event, starts[index], ends[index] - starts[index]),
        "a buffer does not have the size that it claims");
    return bytes;
  }
}
