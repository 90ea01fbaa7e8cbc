package dev.flinkpravega.arrow;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.google.common.base.Strings;
import com.google.common.collect.Lists;
import com.google.flatbuffers.Table;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.zip.CRC32C;
import org.apache.arrow.flatbuf.DictionaryBatch;
import org.apache.arrow.flatbuf.KeyValue;
import org.apache.arrow.flatbuf.Message;
import org.apache.arrow.flatbuf.MessageHeader;
import org.apache.arrow.flatbuf.MetadataVersion;
import org.apache.arrow.flatbuf.RecordBatch;
import org.apache.arrow.flatbuf.Schema;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * Reads an Arrow event, and unpacks each column only when it is asked for. Any fault in the bytes
 * causes an {@link IOException}. Not thread-safe.
 *
 * <p>An event from {@link ArrowWriter} has a version in its schema's metadata, and a checksum and
 * {@link Bounds} in its record batch's metadata. Events from other programs need none of these.
 */
@Internal
public final class ArrowEvent {
  static final int MESSAGE_MARKER = -1;
  static final String VERSION_KEY = "pravega.version";
  static final String VERSION = "1";
  static final String CHECKSUM_KEY = "pravega.crc32c";
  static final int CHECKSUM_BYTES = 8;
  static final String BOUNDS_KEY = "pravega.bounds";
  private static final int MOST_METADATA = 1000;

  private final byte[] bytes;
  private final int limit;
  private final List<Layout> columns;
  private final Field schema;
  private final Batch batch;
  private final Unpacker unpacker;
  private final @Nullable Column[] unpacked;
  private @Nullable KeyValue storedBounds;
  private @Nullable List<@Nullable Column> bounds;
  private long cost;

  // Where the body of the most recently read message lies.
  private int bodyStart;
  private int bodyEnd;

  private interface Reading<T> {
    T run() throws IOException;
  }

  private ArrowEvent(byte[] bytes, int limit) throws IOException {
    this.bytes = bytes;
    this.limit = limit;
    Schema stored = header(nextMessage(), MessageHeader.Schema, new Schema());
    KeyValue version = find(VERSION_KEY, stored.customMetadataLength(), stored::customMetadata);
    columns = Layout.of(stored, bytes.length);
    schema = new Field("", Field.Kind.STRUCT, 0, 0, Lists.transform(columns, one -> one.field));
    unpacked = new Column[columns.size()];
    List<Layout> fields = columns.stream().flatMap(Layout::all).collect(Collectors.toList());
    Map<Long, Layout> encoded = new HashMap<>();
    for (Layout field : fields) {
      require(
          field.indexWidth == 0 || encoded.put(field.dictionary, field) == null,
          "two fields share a dictionary");
    }
    Map<Long, Batch> dictionaries = new HashMap<>();
    Message message = nextMessage();
    for (; message.headerType() == MessageHeader.DictionaryBatch; message = nextMessage()) {
      DictionaryBatch next = header(message, MessageHeader.DictionaryBatch, new DictionaryBatch());
      Layout field = encoded.remove(next.id());
      if (field == null || next.isDelta()) {
        throw malformed("a dictionary comes twice, or belongs to no field", null);
      }
      dictionaries.put(
          next.id(),
          new Batch(next.data(), List.of(field.ofDictionary()), bytes, bodyStart, bodyEnd));
    }
    require(encoded.isEmpty(), "a dictionary is missing");
    RecordBatch rows = header(message, MessageHeader.RecordBatch, new RecordBatch());
    checkOwn(version, message);
    batch = new Batch(rows, fields, bytes, bodyStart, bodyEnd);
    require(
        bytes.length - bodyEnd == Long.BYTES
            && Bytes.longAt(bytes, bodyEnd) == Integer.toUnsignedLong(MESSAGE_MARKER),
        "it does not end after its first record batch");
    checkSize(fields, dictionaries.values());
    unpacker = new Unpacker(dictionaries);
  }

  /** Whether the event starts like an Arrow stream, which JSON text never does. */
  public static boolean isArrow(byte[] event) {
    return event.length >= Integer.BYTES && Bytes.intAt(event, 0) == MESSAGE_MARKER;
  }

  /**
   * Checks the event's messages and its checksum, without unpacking any column.
   *
   * @param limit the largest unpacked size in bytes, where each value counts as at least 8 bytes
   */
  public static ArrowEvent parse(byte[] event, int limit) throws IOException {
    return guarded(() -> new ArrowEvent(event, limit));
  }

  /**
   * Turns runtime exceptions into decode errors. Arrow's classes and the decompressors do not
   * validate their input, so damaged bytes show up as failed array accesses.
   */
  private static <T> T guarded(Reading<T> reading) throws IOException {
    try {
      return reading.run();
    } catch (RuntimeException e) {
      throw malformed("a part of it cannot be read (" + e.getMessage() + ")", e);
    }
  }

  static void require(boolean holds, String otherwise) throws IOException {
    if (!holds) {
      throw malformed(otherwise, null);
    }
  }

  private static IOException malformed(String reason, @Nullable Throwable cause) {
    return new IOException(
        "It is damaged, or is not an Arrow stream with one record batch: " + reason + ".", cause);
  }

  private Message nextMessage() throws IOException {
    int start = bodyEnd + 2 * Integer.BYTES;
    require(
        start <= bytes.length && Bytes.intAt(bytes, bodyEnd) == MESSAGE_MARKER,
        "a message is missing");
    int length = Bytes.intAt(bytes, bodyEnd + Integer.BYTES);
    require(length > 0 && length <= bytes.length - start, "a message is missing or cut short");
    Message message = Message.getRootAsMessage(ByteBuffer.wrap(bytes, start, length));
    require(
        message.version() == MetadataVersion.V5, "its format is not that of Arrow 1.0 or later");
    bodyStart = start + length;
    long body = message.bodyLength();
    require(body >= 0 && body <= bytes.length - bodyStart, "a message is cut short");
    bodyEnd = bodyStart + (int) body;
    return message;
  }

  private static <T extends Table> T header(Message message, byte type, T header)
      throws IOException {
    require(
        message.headerType() == type && message.header(header) != null,
        "its messages are out of order");
    return header;
  }

  private static @Nullable KeyValue find(String key, int count, IntFunction<KeyValue> entries)
      throws IOException {
    require(count <= MOST_METADATA, "it has too much metadata");
    ByteBuffer wanted = US_ASCII.encode(key);
    for (int i = 0; i < count; i++) {
      if (wanted.equals(entries.apply(i).keyAsByteBuffer())) {
        return entries.apply(i);
      }
    }
    return null;
  }

  /**
   * Checks the checksum and the version that {@link ArrowWriter} adds, if they are present. Another
   * program that rewrites an event keeps the schema's metadata but drops the batch's, so an event
   * may have a version and no checksum.
   */
  private void checkOwn(@Nullable KeyValue version, Message rows) throws IOException {
    KeyValue checksum = find(CHECKSUM_KEY, rows.customMetadataLength(), rows::customMetadata);
    if (checksum != null) {
      ByteBuffer stored = checksum.valueAsByteBuffer();
      require(stored.equals(checksumOf(bytes, stored.position())), "its checksum does not match");
      storedBounds = find(BOUNDS_KEY, rows.customMetadataLength(), rows::customMetadata);
    }
    if (version != null && !VERSION.equals(version.value())) {
      throw new IOException(
          String.format(
              "It has version %.20s of format 'pravega-arrow', and this connector reads %s. Upgrade the connector.",
              version.value(), VERSION));
    }
  }

  /** Returns the CRC-32C of the event without the checksum's own bytes, in hexadecimal digits. */
  static ByteBuffer checksumOf(byte[] event, int place) {
    CRC32C crc = new CRC32C();
    crc.update(event, 0, place);
    crc.update(event, place + CHECKSUM_BYTES, event.length - place - CHECKSUM_BYTES);
    return US_ASCII.encode(Strings.padStart(Long.toHexString(crc.getValue()), CHECKSUM_BYTES, '0'));
  }

  private void checkSize(List<Layout> fields, Collection<Batch> dictionaries) throws IOException {
    require(
        columns.stream().allMatch(column -> batch.length(column) == batch.rows),
        "its columns differ in length");
    spend((long) batch.rows * schema.kind.cost() + fields.stream().mapToLong(batch::cost).sum());
    // Beside the values, buffers hold validity bits, offsets and dictionaries.
    long buffers = batch.bufferBytes() + dictionaries.stream().mapToLong(Batch::bufferBytes).sum();
    if (buffers > 2L * limit) {
      spend(buffers);
    }
  }

  private void spend(long more) throws IOException {
    cost += more;
    if (cost > limit) {
      throw new IOException(
          String.format(
              "It claims %d rows and at least %d bytes once unpacked, and the limit is %d. If that is right, raise 'connection.max-event-size'.",
              batch.rows, cost, limit));
    }
  }

  public int rows() {
    return batch.rows;
  }

  /** Returns the schema, as a struct with one child for each column. */
  public Field schema() {
    return schema;
  }

  public Compression compression() {
    return batch.compression;
  }

  /** Unpacks one of the schema's columns. */
  public Column column(int index) throws IOException {
    Column column = unpacked[index];
    if (column == null) {
      Layout layout = columns.get(index);
      column = guarded(() -> unpacker.unpack(batch, layout));
      // The size of a dictionary-encoded string column is known only after unpacking, since it
      // depends on how often each string repeats.
      if (layout.all().anyMatch(field -> field.indexWidth > 0 && field.field.kind.hasBytes())) {
        spend(column.cost() - layout.all().mapToLong(batch::cost).sum());
      }
      unpacked[index] = column;
    }
    return column;
  }

  /** Unpacks all columns, as a struct. */
  public Column columns() throws IOException {
    List<Column> all = new ArrayList<>();
    for (int i = 0; i < unpacked.length; i++) {
      all.add(column(i));
    }
    return new Column(schema, batch.rows, null, new byte[0], Column.NO_OFFSETS, all);
  }

  /** Whether the event has checksummed statistics for {@link #nulls} and {@link #bounds}. */
  public boolean hasStatistics() {
    return storedBounds != null;
  }

  public int nulls(int column) {
    return batch.nulls(columns.get(column));
  }

  /** Returns a column's minimum and maximum as two rows, or empty if they are not known. */
  public Optional<Column> bounds(int column) throws IOException {
    KeyValue stored = storedBounds;
    if (stored == null) {
      return Optional.empty();
    }
    if (bounds == null) {
      bounds = guarded(() -> Bounds.read(stored.value(), schema.children()));
    }
    return Optional.ofNullable(bounds.get(column));
  }
}
