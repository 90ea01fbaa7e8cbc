package dev.flinkpravega.sql.keyed;

import java.nio.file.Path;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/**
 * Groups changes by key, and keeps each key's changes in the order in which they were added. Uses
 * the disk if they do not fit in memory. Not thread-safe.
 */
@Internal
public final class ChangeSorter implements AutoCloseable {
  /** The number of hexadecimal digits in a change's sequence number. */
  private static final int DIGITS = 12;

  /** Receives all changes of one key, then those of the next key. */
  public interface Visitor {
    void change(int origin, RowData change);

    /** Called after the key's last change. */
    void end(String key);
  }

  private final MergedChanges changes;
  private final KeySorter sorter;
  private long count = 1L << (4 * DIGITS - 1);

  public ChangeSorter(MergedChanges changes, long memory) {
    this.changes = changes;
    sorter = new KeySorter(1, memory, Path.of(System.getProperty("java.io.tmpdir")));
  }

  /**
   * Adds a change. The origin is a number from 0 to 9 that the visitor receives with the change.
   */
  public void add(String key, int origin, RowData change) {
    // The length prefix ensures that no key is a prefix of another.
    sorter.put(
        key.length() + ":" + key + Long.toHexString(count++) + origin, 0, changes.bytesOf(change));
  }

  /** Visits all changes, key by key. It can be called more than once. */
  public void forEach(Visitor visitor) {
    AtomicReference<@Nullable String> current = new AtomicReference<>();
    sorter.forEach(
        (place, value) -> {
          String key = place.substring(place.indexOf(':') + 1, place.length() - DIGITS - 1);
          String before = current.getAndSet(key);
          if (before != null && !before.equals(key)) {
            visitor.end(before);
          }
          visitor.change(
              place.charAt(place.length() - 1) - '0',
              Objects.requireNonNull(changes.rowOf(value[0])));
        });
    Optional.ofNullable(current.get()).ifPresent(visitor::end);
  }

  @Override
  public void close() {
    sorter.close();
  }
}
