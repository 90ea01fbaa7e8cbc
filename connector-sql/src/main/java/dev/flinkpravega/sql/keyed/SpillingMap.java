package dev.flinkpravega.sql.keyed;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.annotation.Internal;
import org.h2.mvstore.MVMap;
import org.h2.mvstore.MVStore;
import org.h2.mvstore.type.ByteArrayDataType;
import org.h2.mvstore.type.StringDataType;
import org.jspecify.annotations.Nullable;

/**
 * Bytes by key: on the heap while they fit, and from then on in a file of H2's MVStore, whose cache
 * and unwritten pages share the same memory. A key is a {@code Long} or a {@code String}, and no
 * two keys have the same text. One thread changes the map; any may read it.
 */
@Internal
public final class SpillingMap implements AutoCloseable {
  /** A hash map's node and slot, and the headers of a key and an array. */
  private static final int ENTRY_BYTES = 80;

  private static final int STRING_BYTES = 24;
  private static final int LEAST_BUFFER_BYTES = 1 << 20;
  private static final int MOST_BUFFER_BYTES = 32 << 20;
  // A change rewrites its whole page.
  private static final int PAGE_BYTES = 4 << 10;
  private static final int LEAST_FILL_PERCENT = 40;

  private final long memory;
  private final Path directory;
  private volatile @Nullable Map<Object, byte[]> heap = new ConcurrentHashMap<>();
  private final AtomicLong heapBytes = new AtomicLong();

  // Guarded by this.
  private @Nullable Disk disk;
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

  /** In order, so that each page is written once. A reader that has the old map finds it whole. */
  private void spill(Map<Object, byte[]> rows) {
    Disk file = new Disk(directory, memory);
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

  /** An estimate. */
  public synchronized long memoryBytes() {
    return disk == null
        ? heapBytes.get()
        : ((long) disk.store.getCacheSizeUsed() << 20) + disk.store.getUnsavedMemory();
  }

  public synchronized long diskBytes() {
    return disk == null ? 0 : disk.store.getFileStore().size();
  }

  @Override
  public synchronized void close() {
    closed = true;
    clear();
  }

  private static final class Disk {
    final MVStore store;
    final MVMap<String, byte[]> map;
    private final File file;
    private final int bufferBytes;

    Disk(Path directory, long memory) {
      try {
        file = Files.createTempFile(directory, "pravega-table", ".mv").toFile();
      } catch (IOException e) {
        throw new UncheckedIOException(
            "The table needs more than its "
                + memory
                + " bytes of memory, and "
                + directory
                + " takes no file. Make room there, or raise 'lookup.max-memory'.",
            e);
      }
      // Saving copies the unwritten pages.
      bufferBytes = (int) Math.max(LEAST_BUFFER_BYTES, Math.min(MOST_BUFFER_BYTES, memory / 4));
      store =
          new MVStore.Builder()
              .fileName(file.getPath())
              .autoCommitDisabled()
              .autoCommitBufferSize(0)
              .cacheSize((int) Math.max(1, memory >> 21))
              .cacheConcurrency(1)
              .pageSplitSize(PAGE_BYTES)
              .open();
      // Nothing is ever recovered, so room can be used again at once.
      store.setRetentionTime(0);
      store.setVersionsToKeep(0);
      map =
          store.openMap(
              "rows",
              new MVMap.Builder<String, byte[]>()
                  .keyType(StringDataType.INSTANCE)
                  .valueType(ByteArrayDataType.INSTANCE));
      // Where an open file can lose its name, a killed process then leaves nothing behind.
      file.delete();
    }

    void saveIfDue() {
      if (store.getUnsavedMemory() > bufferBytes) {
        store.compact(LEAST_FILL_PERCENT, bufferBytes / 4);
        store.commit();
      }
    }

    void close() {
      store.closeImmediately();
      file.delete();
    }
  }
}
