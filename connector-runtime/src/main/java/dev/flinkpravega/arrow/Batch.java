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
  /** Stands for the size of a buffer that was left as it is, in a batch of compressed ones. */
  static final long NOT_COMPRESSED = -1;

  final int rows;
  final Compression compression;
  private final byte[] event;

  // For each node.
  private final int[] lengths;
  private final int[] nulls;

  // For each buffer: where its bytes are in the event, and how many they are once unpacked.
  private final int[] starts;
  private final int[] ends;
  private final int[] sizes;
  private final BitSet compressed = new BitSet();

  /** Checks that it has these fields, and that its buffers lie in its body. */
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

  /** What is too large for an int is beyond every limit too. */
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

  /** What all its buffers claim to have once unpacked. */
  long bufferBytes() {
    return Arrays.stream(sizes).asLongStream().sum();
  }

  /**
   * What it claims as a field's {@link Column#cost}, but for children and a dictionary's strings.
   */
  long cost(Layout layout) {
    return (long) length(layout) * layout.field.kind.cost()
        + (layout.buffers() == 3 ? sizes[layout.buffer + 2] : 0);
  }

  /** Unpacks a buffer that has to have at least that many bytes. */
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
