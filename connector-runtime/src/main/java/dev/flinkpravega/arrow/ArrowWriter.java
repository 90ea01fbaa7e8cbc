package dev.flinkpravega.arrow;

import com.google.common.collect.Lists;
import com.google.flatbuffers.FlatBufferBuilder;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import org.apache.arrow.flatbuf.BodyCompression;
import org.apache.arrow.flatbuf.BodyCompressionMethod;
import org.apache.arrow.flatbuf.Buffer;
import org.apache.arrow.flatbuf.CompressionType;
import org.apache.arrow.flatbuf.DictionaryBatch;
import org.apache.arrow.flatbuf.DictionaryEncoding;
import org.apache.arrow.flatbuf.DictionaryKind;
import org.apache.arrow.flatbuf.Endianness;
import org.apache.arrow.flatbuf.FieldNode;
import org.apache.arrow.flatbuf.Int;
import org.apache.arrow.flatbuf.KeyValue;
import org.apache.arrow.flatbuf.Message;
import org.apache.arrow.flatbuf.MessageHeader;
import org.apache.arrow.flatbuf.MetadataVersion;
import org.apache.arrow.flatbuf.RecordBatch;
import org.apache.arrow.flatbuf.Schema;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * Writes one Arrow event: a schema, a dictionary for each column with few distinct values, and a
 * record batch.
 */
@Internal
public final class ArrowWriter {
  /** Buffers with fewer bytes than this do not shrink when compressed. */
  private static final int SMALLEST_COMPRESSED = 96;

  private final Compression compression;
  private final Bytes event = new Bytes(4096);

  // The body, nodes and buffers of the batch that is being written.
  private final Bytes body = new Bytes(4096);
  private final List<int[]> nodes = new ArrayList<>();
  private final List<int[]> buffers = new ArrayList<>();

  private ArrowWriter(Compression compression) {
    this.compression = compression;
  }

  /** Returns the event for the rows, which are a struct column from a {@link ColumnBuilder}. */
  public static byte[] write(Column rows, Compression compression) {
    return new ArrowWriter(compression).write(rows);
  }

  private byte[] write(Column rows) {
    List<Column> columns = rows.children;
    List<@Nullable Dictionary> dictionaries = new ArrayList<>();
    columns.forEach(column -> dictionaries.add(Dictionary.of(column)));
    writeSchema(rows.field.children(), dictionaries);
    List<Column> distinct = new ArrayList<>(columns);
    for (int i = 0; i < columns.size(); i++) {
      Dictionary dictionary = dictionaries.get(i);
      if (dictionary != null) {
        distinct.set(i, dictionary.values);
        add(dictionary.values, null);
        FlatBufferBuilder out = new FlatBufferBuilder();
        int batch = batch(out, dictionary.values.length);
        message(
            out,
            MessageHeader.DictionaryBatch,
            DictionaryBatch.createDictionaryBatch(out, i, batch, false),
            0);
      }
    }
    for (int i = 0; i < columns.size(); i++) {
      add(columns.get(i), dictionaries.get(i));
    }
    int checksumAt = writeRows(rows.length, Bounds.write(distinct));
    event.add(ArrowEvent.MESSAGE_MARKER, Integer.BYTES);
    event.add(0, Integer.BYTES);
    byte[] bytes = event.copy();
    ArrowEvent.checksumOf(bytes, checksumAt).get(bytes, checksumAt, ArrowEvent.CHECKSUM_BYTES);
    return bytes;
  }

  private void writeSchema(List<Field> fields, List<@Nullable Dictionary> dictionaries) {
    FlatBufferBuilder out = new FlatBufferBuilder();
    int[] columns = new int[fields.size()];
    for (int i = 0; i < columns.length; i++) {
      Dictionary dictionary = dictionaries.get(i);
      int encoding =
          dictionary == null
              ? 0
              : DictionaryEncoding.createDictionaryEncoding(
                  out,
                  i,
                  Int.createInt(out, Byte.SIZE * dictionary.indexWidth, true),
                  false,
                  DictionaryKind.DenseArray);
      columns[i] = field(out, fields.get(i), encoding, 0);
    }
    int[] metadata = {entry(out, ArrowEvent.VERSION_KEY, out.createString(ArrowEvent.VERSION))};
    int schema =
        Schema.createSchema(
            out,
            Endianness.Little,
            Schema.createFieldsVector(out, columns),
            Schema.createCustomMetadataVector(out, metadata),
            0);
    message(out, MessageHeader.Schema, schema, 0);
  }

  /**
   * Writes a field of the schema. Arrow requires a map's entries and keys to be NOT NULL.
   *
   * @param required how many levels are NOT NULL, from this field down through first children
   */
  private static int field(FlatBufferBuilder out, Field field, int encoding, int required) {
    int[] children = new int[field.children().size()];
    for (int i = 0; i < children.length; i++) {
      int below = field.kind == Field.Kind.MAP ? 2 : i == 0 ? required - 1 : 0;
      children[i] = field(out, field.children().get(i), 0, below);
    }
    return org.apache.arrow.flatbuf.Field.createField(
        out,
        out.createString(field.name),
        required <= 0,
        Types.tagOf(field.kind),
        Types.write(field, out),
        encoding,
        org.apache.arrow.flatbuf.Field.createChildrenVector(out, children),
        0);
  }

  private static int entry(FlatBufferBuilder out, String key, int value) {
    return KeyValue.createKeyValue(out, out.createString(key), value);
  }

  /** Writes the record batch, and returns the offset in the event at which the checksum belongs. */
  private int writeRows(int rows, String bounds) {
    FlatBufferBuilder out = new FlatBufferBuilder();
    int checksum = out.createString(" ".repeat(ArrowEvent.CHECKSUM_BYTES));
    int[] metadata = {
      entry(out, ArrowEvent.CHECKSUM_KEY, checksum),
      entry(out, ArrowEvent.BOUNDS_KEY, out.createString(bounds))
    };
    int entries = Message.createCustomMetadataVector(out, metadata);
    // A FlatBufferBuilder counts offsets from the end, and a string begins with its length.
    return message(out, MessageHeader.RecordBatch, batch(out, rows), entries)
        - checksum
        + Integer.BYTES;
  }

  /** Adds a column's buffers to the body. */
  private void add(Column column, @Nullable Dictionary dictionary) {
    Field.Kind kind = column.field.kind;
    int length = column.length;
    nodes.add(new int[] {length, column.countNulls()});
    byte[] validity = column.validity == null ? new byte[0] : column.validity;
    addBuffer(validity, validity.length);
    if (dictionary != null) {
      addBuffer(dictionary.indices.array(), dictionary.indices.size());
    } else if (kind == Field.Kind.BOOL) {
      byte[] bits = new byte[(length + 7) / 8];
      for (int row = 0; row < length; row++) {
        bits[row >> 3] |= (byte) (column.data[row] << (row & 7));
      }
      addBuffer(bits, bits.length);
    } else if (kind.width > 0) {
      addBuffer(column.data, length * kind.width);
    } else if (kind != Field.Kind.STRUCT) {
      ByteBuffer offsets = ByteBuffer.allocate(Integer.BYTES * (length + 1));
      offsets.order(ByteOrder.LITTLE_ENDIAN).asIntBuffer().put(column.offsets, 0, length + 1);
      addBuffer(offsets.array(), offsets.capacity());
      if (kind.hasBytes()) {
        addBuffer(column.data, column.offsets[length]);
      }
    }
    column.children.forEach(child -> add(child, null));
  }

  private void addBuffer(byte[] bytes, int length) {
    int start = body.size();
    if (compression == Compression.NONE || length == 0) {
      body.add(bytes, 0, length);
    } else if (length < SMALLEST_COMPRESSED || !addCompressed(bytes, length)) {
      body.resize(start);
      body.add(Batch.NOT_COMPRESSED, Long.BYTES);
      body.add(bytes, 0, length);
    }
    buffers.add(new int[] {start, body.size() - start});
    body.pad();
  }

  /** Adds a compressed buffer, and returns whether it is smaller than the original. */
  private boolean addCompressed(byte[] bytes, int length) {
    body.add(length, Long.BYTES);
    int start = body.size();
    compression.compress(bytes, length, body);
    return body.size() - start < length;
  }

  /** Writes the batch header that describes the body. FlatBuffers builds vectors back to front. */
  private int batch(FlatBufferBuilder out, int rows) {
    RecordBatch.startNodesVector(out, nodes.size());
    Lists.reverse(nodes).forEach(node -> FieldNode.createFieldNode(out, node[0], node[1]));
    int nodeVector = out.endVector();
    RecordBatch.startBuffersVector(out, buffers.size());
    Lists.reverse(buffers).forEach(buffer -> Buffer.createBuffer(out, buffer[0], buffer[1]));
    int bufferVector = out.endVector();
    int codec =
        compression == Compression.NONE
            ? 0
            : BodyCompression.createBodyCompression(
                out,
                compression == Compression.ZSTD ? CompressionType.ZSTD : CompressionType.LZ4_FRAME,
                BodyCompressionMethod.BUFFER);
    return RecordBatch.createRecordBatch(out, rows, nodeVector, bufferVector, codec, 0);
  }

  /** Adds a message with the body so far, and returns where its header ends. */
  private int message(FlatBufferBuilder out, byte type, int header, int metadata) {
    out.finish(Message.createMessage(out, MetadataVersion.V5, type, header, body.size(), metadata));
    byte[] bytes = out.sizedByteArray();
    event.add(ArrowEvent.MESSAGE_MARKER, Integer.BYTES);
    event.add(bytes.length + (-bytes.length & 7), Integer.BYTES);
    event.add(bytes, 0, bytes.length);
    int end = event.size();
    event.pad();
    event.add(body.array(), 0, body.size());
    body.resize(0);
    nodes.clear();
    buffers.clear();
    return end;
  }
}
