package dev.flinkpravega.arrow;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Objects;
import org.apache.flink.annotation.Internal;

/** A growing byte array that stores numbers in little-endian order, as Arrow does. */
@Internal
public final class Bytes {
  private static final VarHandle SHORTS = view(short[].class);
  private static final VarHandle INTS = view(int[].class);
  private static final VarHandle LONGS = view(long[].class);

  private byte[] array;
  private int size;

  public Bytes(int capacity) {
    array = new byte[capacity];
  }

  private static VarHandle view(Class<?> type) {
    return MethodHandles.byteArrayViewVarHandle(type, ByteOrder.LITTLE_ENDIAN);
  }

  static int intAt(byte[] bytes, int at) {
    return (int) INTS.get(bytes, at);
  }

  public static long longAt(byte[] bytes, int at) {
    return (long) LONGS.get(bytes, at);
  }

  /** A signed number of 1, 2, 4 or 8 bytes. */
  static long numberAt(byte[] bytes, int at, int width) {
    switch (width) {
      case 1:
        return bytes[at];
      case 2:
        return (short) SHORTS.get(bytes, at);
      case 4:
        return intAt(bytes, at);
      default:
        return longAt(bytes, at);
    }
  }

  /** Adds the lowest 1 to 8 bytes of a number. */
  public void add(long number, int width) {
    LONGS.set(room(Long.BYTES), size, number);
    size += width;
  }

  public void add(byte[] bytes, int from, int length) {
    Objects.checkFromIndexSize(from, length, bytes.length);
    System.arraycopy(bytes, from, room(length), size, length);
    size += length;
  }

  public void addZeros(int count) {
    Arrays.fill(room(count), size, size + count, (byte) 0);
    size += count;
  }

  /** Adds zeros up to a multiple of 8 bytes. */
  void pad() {
    addZeros(-size & 7);
  }

  /** Returns the backing array, after growing it to take that many more bytes. */
  byte[] room(int bytes) {
    if (array.length - size < bytes) {
      array = Arrays.copyOf(array, Math.max(Math.addExact(size, bytes), 2 * size));
    }
    return array;
  }

  /** Sets the size, either to drop bytes or to include those written into {@link #room}. */
  public void resize(int bytes) {
    size = bytes;
  }

  public int size() {
    return size;
  }

  /** Returns the backing array, which may be longer than {@link #size}. */
  byte[] array() {
    return array;
  }

  public byte[] copy() {
    return Arrays.copyOf(array, size);
  }
}
