package dev.flinkpravega.sql.keyed;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import org.apache.flink.annotation.Internal;
import org.h2.mvstore.Cursor;
import org.jspecify.annotations.Nullable;

/**
 * A multimap from groups to named byte arrays that moves from the heap to a file when it outgrows
 * its memory. In the file, a group's members are adjacent. A change costs the same in a group of
 * any size. Groups and names are keys as in {@link SpillingMap}. The methods that report sizes take
 * no lock.
 */
@Internal
public final class SpillingMultimap implements AutoCloseable {
  /**
   * The overhead of a member: a linked node and its slot, and the headers of a name and an array.
   */
  private static final int MEMBER_BYTES = 88;

  /** The overhead of a group: a node and its slot, a key, and a map. */
  private static final int GROUP_BYTES = 120;

  private static final int STRING_BYTES = 24;

  private final long memory;
  private final Path directory;

  /** A group with one member is stored as an immutable map, which is much smaller. */
  private Map<Object, Map<Object, byte[]>> heap = new HashMap<>();

  private final AtomicLong heapBytes = new AtomicLong();
  private final AtomicLong members = new AtomicLong();
  private volatile @Nullable SpillFile disk;
  private boolean closed;

  /** The directory is not touched unless the groups outgrow their memory. */
  public SpillingMultimap(long memory, Path directory) {
    this.memory = memory;
    this.directory = directory;
  }

  /** Gives the group's members to the visitor for as long as that returns true. */
  public synchronized void visit(Object group, Predicate<byte[]> visitor) {
    SpillFile file = disk;
    if (file == null) {
      for (byte[] member : heap.getOrDefault(group, Map.of()).values()) {
        if (!visitor.test(member)) {
          return;
        }
      }
      return;
    }
    String prefix = prefixOf(group);
    Cursor<String, byte[]> cursor = file.map.cursor(prefix);
    while (cursor.hasNext()) {
      if (!cursor.next().startsWith(prefix) || !visitor.test(cursor.getValue())) {
        return;
      }
    }
  }

  public synchronized void put(Object group, Object name, byte[] value) {
    SpillFile file = disk;
    if (file != null) {
      members.addAndGet(file.map.put(prefixOf(group) + name, value) == null ? 1 : 0);
      file.saveIfDue();
    } else if (!closed) {
      byte[] old = putOnHeap(group, name, value);
      members.addAndGet(old == null ? 1 : 0);
      if (heapBytes.addAndGet(weight(name, value) - weight(name, old)) > memory) {
        spill();
      }
    }
  }

  private byte @Nullable [] putOnHeap(Object group, Object name, byte[] value) {
    Map<Object, byte[]> known = heap.get(group);
    if (known instanceof LinkedHashMap) {
      return known.put(name, value);
    }
    if (known == null) {
      heapBytes.addAndGet(GROUP_BYTES + weight(group));
    } else if (!known.containsKey(name)) {
      Map<Object, byte[]> several = new LinkedHashMap<>(4);
      several.putAll(known);
      heap.put(group, several);
      return several.put(name, value);
    }
    heap.put(group, Map.of(name, value));
    return known == null ? null : known.get(name);
  }

  public synchronized void remove(Object group, Object name) {
    SpillFile file = disk;
    if (file != null) {
      members.addAndGet(file.map.remove(prefixOf(group) + name) == null ? 0 : -1);
      file.saveIfDue();
      return;
    }
    Map<Object, byte[]> known = heap.get(group);
    byte[] old = known == null ? null : known.get(name);
    if (known == null || old == null) {
      return;
    }
    if (known.size() == 1) {
      heap.remove(group);
      heapBytes.addAndGet(-GROUP_BYTES - weight(group));
    } else {
      known.remove(name);
    }
    members.decrementAndGet();
    heapBytes.addAndGet(-weight(name, old));
  }

  private static long weight(Object name, byte @Nullable [] value) {
    return value == null ? 0 : MEMBER_BYTES + value.length + weight(name);
  }

  private static long weight(Object key) {
    return key instanceof String ? STRING_BYTES + ((String) key).length() : 0;
  }

  /**
   * Returns the group's key prefix. It starts with the length, so that no prefix begins with
   * another.
   */
  private static String prefixOf(Object group) {
    String text = group.toString();
    return text.length() + ":" + text;
  }

  /** Moves the members to disk in key order, so that each page is written once. */
  private void spill() {
    SpillFile file = new SpillFile(directory, memory);
    disk = file;
    TreeMap<String, byte[]> sorted = new TreeMap<>();
    for (Iterator<Map.Entry<Object, Map<Object, byte[]>>> groups = heap.entrySet().iterator();
        groups.hasNext();
        groups.remove()) {
      Map.Entry<Object, Map<Object, byte[]>> group = groups.next();
      String prefix = prefixOf(group.getKey());
      group.getValue().forEach((name, value) -> sorted.put(prefix + name, value));
    }
    heap = new HashMap<>();
    sorted.forEach(
        (key, value) -> {
          file.map.put(key, value);
          file.saveIfDue();
        });
    heapBytes.set(0);
  }

  public synchronized void clear() {
    SpillFile file = disk;
    disk = null;
    if (file != null) {
      file.close();
    }
    heap = new HashMap<>();
    heapBytes.set(0);
    members.set(0);
  }

  /** Returns the number of members in all groups. */
  public long size() {
    return members.get();
  }

  /** Returns an estimate of the heap in use. */
  public long memoryBytes() {
    SpillFile file = disk;
    return file == null ? heapBytes.get() : file.memoryBytes();
  }

  public long diskBytes() {
    SpillFile file = disk;
    return file == null ? 0 : file.diskBytes();
  }

  @Override
  public synchronized void close() {
    closed = true;
    clear();
  }
}
