package dev.flinkpravega.sql.keyed;

import java.nio.file.Path;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/**
 * Brings each key's changes together, in the order in which they were added, on disk if they are
 * many. One thread uses it.
 */
@Internal
public final class ChangeSorter implements AutoCloseable {
  /** Those of a change's number. */
  private static final int DIGITS = 12;

  /** Is given one key's changes after another's. */
  public interface Visitor {
    void change(int origin, RowData change);

    /** Follows the key's last change. */
    void end(String key);
  }

  private final MergedChanges changes;
  private final KeySorter sorter;
  private long count = 1L << (4 * DIGITS - 1);

  public ChangeSorter(MergedChanges changes, long memory) {
    this.changes = changes;
    sorter = new KeySorter(1, memory, Path.of(System.getProperty("java.io.tmpdir")));
  }

  /** The origin is a digit that the visitor gets with the change. */
  public void add(String key, int origin, RowData change) {
    // With its length before it, no key is the beginning of another.
    sorter.put(
        key.length() + ":" + key + Long.toHexString(count++) + origin, 0, changes.bytesOf(change));
  }

  /** It can be repeated. */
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
