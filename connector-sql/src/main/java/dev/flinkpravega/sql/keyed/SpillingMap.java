package dev.flinkpravega.sql.keyed;

import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * A map from keys to bytes that moves from the heap to a file of H2's MVStore when it outgrows its
 * memory. The store's cache and unwritten pages then share that memory. A key is a {@code Long} or
 * a {@code String}, and no two keys may have the same text. One thread changes the map; any thread
 * may read it.
 */
@Internal
public final class SpillingMap implements AutoCloseable {
  /**
   * The overhead of an entry: a hash map's node and slot, and the headers of a key and an array.
   */
  private static final int ENTRY_BYTES = 80;

  private static final int STRING_BYTES = 24;

  private final long memory;
  private final Path directory;
  private volatile @Nullable Map<Object, byte[]> heap = new ConcurrentHashMap<>();
  private final AtomicLong heapBytes = new AtomicLong();

  // Guarded by this.
  private @Nullable SpillFile disk;
  private boolean closed;

  /** The directory is not touched unless the map outgrows its memory. */
  public SpillingMap(long memory, Path directory) {
    this.memory = memory;
    this.directory = directory;
  }

  public byte @Nullable [] get(Object key) {
    Map<Object, byte[]> rows = heap;
    return rows != null ? rows.get(key) : getFromDisk(key);
  }

  private synchronized byte @Nullable [] getFromDisk(Object key) {
    Map<Object, byte[]> rows = heap;
    return disk != null ? disk.map.get(key.toString()) : rows == null ? null : rows.get(key);
  }

  public synchronized void put(Object key, byte[] value) {
    Map<Object, byte[]> rows = heap;
    if (disk != null) {
      disk.map.put(key.toString(), value);
      disk.saveIfDue();
    } else if (rows != null
        && heapBytes.addAndGet(weight(key, value) - weight(key, rows.put(key, value))) > memory) {
      spill(rows);
    }
  }

  public synchronized void remove(Object key) {
    Map<Object, byte[]> rows = heap;
    if (disk != null) {
      disk.map.remove(key.toString());
      disk.saveIfDue();
    } else if (rows != null) {
      heapBytes.addAndGet(-weight(key, rows.remove(key)));
    }
  }

  private static long weight(Object key, byte @Nullable [] value) {
    return value == null
        ? 0
        : ENTRY_BYTES
            + value.length
            + (key instanceof String ? STRING_BYTES + ((String) key).length() : 0);
  }

  /**
   * Moves the entries to disk in key order, so that each page is written once. The heap map is not
   * cleared, so a thread that is still reading it finds every entry.
   */
  private void spill(Map<Object, byte[]> rows) {
    SpillFile file = new SpillFile(directory, memory);
    disk = file;
    heap = null;
    Object[] keys = rows.keySet().toArray();
    Arrays.sort(keys, Comparator.comparing(Object::toString));
    for (Object key : keys) {
      file.map.put(key.toString(), rows.get(key));
      file.saveIfDue();
    }
    heapBytes.set(0);
  }

  public synchronized void clear() {
    if (disk != null) {
      disk.close();
    }
    disk = null;
    heap = closed ? null : new ConcurrentHashMap<>();
    heapBytes.set(0);
  }

  public synchronized long size() {
    Map<Object, byte[]> rows = heap;
    return disk != null ? disk.map.sizeAsLong() : rows == null ? 0 : rows.size();
  }

  /** Returns an estimate of the heap in use. */
  public synchronized long memoryBytes() {
    return disk == null ? heapBytes.get() : disk.memoryBytes();
  }

  public synchronized long diskBytes() {
    return disk == null ? 0 : disk.diskBytes();
  }

  @Override
  public synchronized void close() {
    closed = true;
    clear();
  }
}
