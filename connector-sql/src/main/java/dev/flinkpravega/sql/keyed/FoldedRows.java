package dev.flinkpravega.sql.keyed;

import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiConsumer;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/**
 * Folds changes that arrive in order for each key, and gives each key's final state. Keys are
 * folded on the heap until half the memory is used; the changes of all further keys go to a {@link
 * ChangeSorter}. Not thread-safe.
 */
@Internal
public final class FoldedRows implements AutoCloseable {
  /** The overhead of an entry: a hash map's node, and the headers of a key and an array. */
  private static final int ENTRY_BYTES = 100;

  private final MergedChanges changes;
  private final long heapLimit;
  private final Map<String, byte[]> states = new HashMap<>();
  private final ChangeSorter others;
  private long heapBytes;
  private boolean full;

  public FoldedRows(MergedChanges changes, long memory) {
    this.changes = changes;
    heapLimit = memory / 2;
    others = new ChangeSorter(changes, memory / 2);
  }

  public void add(String key, RowData change) {
    byte[] old = states.get(key);
    if (old == null && full) {
      others.add(key, 0, change);
      return;
    }
    byte[] next =
        changes.bytesOf(changes.fold.apply(old == null ? null : changes.rowOf(old), change));
    heapBytes += next.length + (old == null ? ENTRY_BYTES + key.length() : -old.length);
    full |= heapBytes > heapLimit;
    if (old != null && next.length > old.length && heapBytes > heapLimit + heapLimit / 2) {
      // Rows grow as parts arrive, so move this key to the sorter, starting with its current state.
      RowData state = Objects.requireNonNull(changes.rowOf(next));
      if (Fold.leavesRow(state)) {
        states.remove(key);
        heapBytes -= ENTRY_BYTES + key.length() + next.length;
        others.add(key, 0, state);
        return;
      }
    }
    states.put(key, next);
  }

  public boolean isEmpty() {
    return states.isEmpty() && !full;
  }

  /** Visits each key that has a state. It can be called more than once. */
  public void forEach(BiConsumer<String, RowData> action) {
    states.forEach(
        (key, bytes) -> {
          RowData state = changes.rowOf(bytes);
          if (state != null) {
            action.accept(key, state);
          }
        });
    others.forEach(
        new ChangeSorter.Visitor() {
          private @Nullable RowData state;

          @Override
          public void change(int origin, RowData change) {
            state = changes.fold.apply(state, change);
          }

          @Override
          public void end(String key) {
            if (state != null) {
              action.accept(key, state);
            }
            state = null;
          }
        });
  }

  @Override
  public void close() {
    others.close();
  }
}
