package dev.flinkpravega.client.write;

import io.pravega.client.stream.Serializer;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.function.ObjDoubleConsumer;
import org.apache.flink.annotation.Internal;

/**
 * Events in the order they were written, in one array. Each is its key's hash (a double from 0 to
 * 1), its length (an int) and its bytes. No segment is chosen yet, so a batch stays valid when the
 * stream scales. Write-ahead logs store this layout. Not thread-safe.
 */
@Internal
public final class EventBatch {
  /** The largest event that fits an append, and so a transaction. */
  public static final int MAX_EVENT_BYTES = Serializer.MAX_EVENT_SIZE;

  /** What an event takes beside its own bytes. */
  public static final int HEADER_BYTES = Double.BYTES + Integer.BYTES;

  private ByteBuffer buffer;
  private int count;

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
      int room = Math.min(bytes.length - at - HEADER_BYTES, MAX_EVENT_BYTES);
      if (room < 0
          || batch.lengthAt(at) < 0
          || batch.lengthAt(at) > room
          || !(batch.hashAt(at) >= 0 && batch.hashAt(at) <= 1)) {
        throw new IOException("no event starts at byte " + at + " of a batch");
      }
      batch.count++;
    }
    return batch;
  }

  public void add(double hash, byte[] event) {
    add(hash, event, 0, event.length);
  }

  /** Copies the event that starts at an offset of another batch. */
  void add(EventBatch other, int at) {
    add(other.hashAt(at), other.array(), at + HEADER_BYTES, other.lengthAt(at));
  }

  private void add(double hash, byte[] source, int offset, int length) {
    if (!fits(length)) {
      int size = size();
      int capacity = Math.max(size + HEADER_BYTES + length, 2 * size);
      buffer = ByteBuffer.wrap(Arrays.copyOf(array(), capacity)).position(size);
    }
    buffer.putDouble(hash).putInt(length).put(source, offset, length);
    count++;
  }

  boolean fits(int length) {
    return buffer.remaining() >= HEADER_BYTES + length;
  }

  /** The same events without room for more. */
  public EventBatch trimmed() {
    EventBatch copy = new EventBatch(Arrays.copyOf(array(), size()));
    copy.count = count;
    return copy;
  }

  /** Gives a copy of each event, and its hash. */
  public void forEach(ObjDoubleConsumer<byte[]> action) {
    for (int at = 0; at < size(); at = next(at)) {
      action.accept(Arrays.copyOfRange(array(), at + HEADER_BYTES, next(at)), hashAt(at));
    }
  }

  public int count() {
    return count;
  }

  /** How many bytes of {@link #array()} are in use. */
  public int size() {
    return buffer.position();
  }

  /** Not a copy. */
  public byte[] array() {
    return buffer.array();
  }

  double hashAt(int at) {
    return buffer.getDouble(at);
  }

  int lengthAt(int at) {
    return buffer.getInt(at + Double.BYTES);
  }

  int next(int at) {
    return at + HEADER_BYTES + lengthAt(at);
  }
}
