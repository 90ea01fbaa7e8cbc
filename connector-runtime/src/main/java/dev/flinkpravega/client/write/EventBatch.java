package dev.flinkpravega.client.write;

import dev.flinkpravega.arrow.ArrowEvent;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.read.EventFrames;
import io.pravega.client.stream.Serializer;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.flink.annotation.Internal;

/**
 * Events in the order they were written, in one array. Each entry is its key's hash (a double from
 * 0 to 1), its length (an int) and its bytes. No segment is chosen yet, so a batch stays valid when
 * the stream scales. Write-ahead logs store this layout. Not thread-safe.
 *
 * <p>An event of several rows has -1 for a hash. Its bytes then begin with the number of rows and
 * the number of hashes (two ints), and the hashes: one for each row, or one for all.
 */
@Internal
public final class EventBatch {
  /** The largest event that fits an append, and so a transaction. */
  public static final int MAX_EVENT_BYTES = Serializer.MAX_EVENT_SIZE;

  /** The bytes that an entry needs in addition to its event. */
  public static final int HEADER_BYTES = Double.BYTES + Integer.BYTES;

  private static final double PACKED = -1;
  private static final int PACKED_HEADER_BYTES = 2 * Integer.BYTES;

  private ByteBuffer buffer;
  private int count;
  private int events;
  private int eventBytes;

  public EventBatch(int capacity) {
    buffer = ByteBuffer.allocate(capacity);
  }

  private EventBatch(byte[] bytes) {
    buffer = ByteBuffer.wrap(bytes).position(bytes.length);
  }

  /** Takes over the bytes of a stored batch, after checking that they are whole events. */
  public static EventBatch of(byte[] bytes) throws IOException {
    EventBatch batch = new EventBatch(bytes);
    for (int at = 0; at < bytes.length; at = batch.next(at)) {
      if (!batch.hasEntry(at)) {
        throw new IOException("no event starts at byte " + at + " of a batch");
      }
      batch.note(at);
    }
    return batch;
  }

  private boolean hasEntry(int at) {
    int room = Math.min(size() - at - HEADER_BYTES, MAX_EVENT_BYTES);
    if (room < 0 || lengthAt(at) < 0 || lengthAt(at) > room) {
      return false;
    }
    if (!isPacked(at)) {
      return isHash(hashAt(at));
    }
    int places = (lengthAt(at) - PACKED_HEADER_BYTES) / Double.BYTES;
    return places > 0
        && rowsAt(at) > 0
        && (hashesAt(at) == 1 || hashesAt(at) == rowsAt(at))
        && hashesAt(at) <= places
        && IntStream.range(0, hashesAt(at)).allMatch(row -> isHash(hashAt(at, row)));
  }

  private static boolean isHash(double value) {
    return value >= 0 && value <= 1;
  }

  public void add(double hash, byte[] event) {
    add(hash, event, 0, event.length);
  }

  /** Copies the entry that starts at an offset of another batch. */
  void add(EventBatch other, int at) {
    add(other.hashAt(at), other.array(), at + HEADER_BYTES, other.lengthAt(at));
  }

  void add(double hash, byte[] source, int offset, int length) {
    int at = begin(hash, length);
    buffer.put(source, offset, length);
    note(at);
  }

  /** Adds an event of columns, with a hash for each row or one for all. */
  void addPacked(int rows, double[] hashes, byte[] event) {
    if (rows == 1) {
      add(hashes[0], event);
      return;
    }
    int kept = Arrays.stream(hashes).allMatch(hash -> hash == hashes[0]) ? 1 : rows;
    int at = begin(PACKED, PACKED_HEADER_BYTES + kept * Double.BYTES + event.length);
    buffer.putInt(rows).putInt(kept).asDoubleBuffer().put(hashes, 0, kept);
    buffer.position(buffer.position() + kept * Double.BYTES).put(event);
    note(at);
  }

  private int begin(double hash, int length) {
    int at = size();
    if (!fits(length)) {
      int capacity = Math.max(at + HEADER_BYTES + length, 2 * at);
      buffer = ByteBuffer.wrap(Arrays.copyOf(array(), capacity)).position(at);
    }
    buffer.putDouble(hash).putInt(length);
    return at;
  }

  private void note(int at) {
    count += rowsAt(at);
    events++;
    eventBytes += next(at) - eventAt(at);
  }

  boolean fits(int length) {
    return buffer.remaining() >= HEADER_BYTES + length;
  }

  /** Returns a copy without unused capacity. */
  public EventBatch trimmed() {
    EventBatch copy = new EventBatch(Arrays.copyOf(array(), size()));
    copy.count = count;
    copy.events = events;
    copy.eventBytes = eventBytes;
    return copy;
  }

  /** Gives a copy of each event. */
  public void forEachEvent(Consumer<byte[]> action) {
    for (int at = 0; at < size(); at = next(at)) {
      action.accept(Arrays.copyOfRange(array(), eventAt(at), next(at)));
    }
  }

  /** Gives each row with its hash, unpacked if it shares its event. */
  public void forEachRow(Consumer<StoredRow> action) {
    for (int at = 0; at < size(); at = next(at)) {
      forEachRow(at, action);
    }
  }

  void forEachRow(int at, Consumer<StoredRow> action) {
    if (!isPacked(at)) {
      action.accept(new StoredRow(null, hashAt(at), array(), eventAt(at), lengthAt(at)));
      return;
    }
    IntFunction<StoredRow> rows;
    try {
      // It was within the limit when it was packed.
      rows =
          StoredRow.rowsOf(
              ArrowEvent.parse(
                  Arrays.copyOfRange(array(), eventAt(at), next(at)), Integer.MAX_VALUE));
    } catch (IOException e) {
      throw new UnrecoverableException("Could not unpack a writer's event. " + e.getMessage(), e);
    }
    for (int row = 0; row < rowsAt(at); row++) {
      action.accept(rows.apply(row).routedBy(hashAt(at, hashesAt(at) == 1 ? 0 : row)));
    }
  }

  /** The number of rows, where an event that was not packed here counts as one. */
  public int count() {
    return count;
  }

  long eventBytes() {
    return eventBytes;
  }

  /** Returns the bytes that these events add to a stream, including their headers. */
  public long streamBytes() {
    return eventBytes + (long) events * EventFrames.HEADER;
  }

  /** How many bytes of {@link #array()} are in use. */
  public int size() {
    return buffer.position();
  }

  /** Returns the backing array, not a copy. */
  public byte[] array() {
    return buffer.array();
  }

  boolean isPacked(int at) {
    return hashAt(at) == PACKED;
  }

  double hashAt(int at) {
    return buffer.getDouble(at);
  }

  /** One of the {@link #hashesAt} hashes of a packed entry. */
  double hashAt(int at, int index) {
    return buffer.getDouble(at + HEADER_BYTES + PACKED_HEADER_BYTES + index * Double.BYTES);
  }

  int hashesAt(int at) {
    return buffer.getInt(at + HEADER_BYTES + Integer.BYTES);
  }

  private int rowsAt(int at) {
    return isPacked(at) ? buffer.getInt(at + HEADER_BYTES) : 1;
  }

  int lengthAt(int at) {
    return buffer.getInt(at + Double.BYTES);
  }

  /** Where the entry's event begins. It ends at the {@link #next} entry. */
  int eventAt(int at) {
    return at
        + HEADER_BYTES
        + (isPacked(at) ? PACKED_HEADER_BYTES + hashesAt(at) * Double.BYTES : 0);
  }

  int next(int at) {
    return at + HEADER_BYTES + lengthAt(at);
  }
}
