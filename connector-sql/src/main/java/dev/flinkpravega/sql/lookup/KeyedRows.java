package dev.flinkpravega.sql.lookup;

import dev.flinkpravega.sql.keyed.Fold;
import dev.flinkpravega.sql.keyed.MergedChanges;
import dev.flinkpravega.sql.keyed.SpillingMap;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.Objects;
import java.util.Set;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/**
 * The rows of a table with a primary key. For lookups by other columns, they are also indexed by
 * those columns.
 */
final class KeyedRows extends CopiedRows {
  private static final int REMOVALS_HELD = 10_000;

  /** The keys whose deletion is held back, so that lookups still find their last row. */
  private final Set<Object> removals = new LinkedHashSet<>();

  /**
   * Under a merge rule, the states that lookups do not see: those of the held-back deletions, and
   * deletions that keep their sequence values.
   */
  private final SpillingMap unshown;

  KeyedRows(LookupColumns columns, long memory, Path directory) {
    super(columns, columns.merged == null ? memory : memory - memory / 4, directory);
    unshown = new SpillingMap(memory / 4, directory);
  }

  /** Returns a key's row. The caller needs no lock. */
  byte @Nullable [] get(Object key) {
    return byKey.get(key);
  }

  @Override
  void apply(RowData change) {
    Object key = Objects.requireNonNull(columns.key.ofRow(change));
    RowData row = columns.merged == null ? change : merge(columns.merged, key, change);
    if (row != null && Fold.leavesRow(row)) {
      removals.remove(key);
      show(key, row);
    } else if (removals.add(key) && removals.size() > REMOVALS_HELD) {
      Object oldest = removals.iterator().next();
      removals.remove(oldest);
      settle(oldest);
    }
  }

  /**
   * Merges a change into its key's state. Returns the new row, or null if the result must stay
   * hidden until the key is settled.
   */
  private @Nullable RowData merge(MergedChanges changes, Object key, RowData change) {
    byte[] hidden = unshown.get(key);
    byte[] old = hidden == null ? byKey.get(key) : hidden;
    RowData state = changes.fold.apply(old == null ? null : changes.rowOf(old), change);
    if (state == null || !Fold.leavesRow(state) || !Fold.leavesRow(change)) {
      unshown.put(key, changes.bytesOf(state));
      return null;
    } else if (hidden != null) {
      unshown.remove(key);
    }
    return state;
  }

  /**
   * Makes a held-back deletion visible. Under a merge rule, some of the row's columns may remain.
   */
  private void settle(Object key) {
    MergedChanges changes = columns.merged;
    RowData state =
        changes == null ? null : changes.rowOf(Objects.requireNonNull(unshown.get(key)));
    boolean hasRow = changes != null && changes.fold.hasRow(state);
    show(key, hasRow ? state : null);
    if (changes != null && (hasRow || state == null)) {
      unshown.remove(key);
    }
  }

  /** Makes lookups find this row for the key, or none. */
  private void show(Object key, @Nullable RowData row) {
    byte[] after = row == null ? null : bytes.of(row);
    if (!columns.findsOneRow()) {
      byte[] before = byKey.get(key);
      Object from = before == null ? null : columns.sought.ofRow(bytes.rowOf(before));
      Object to = row == null ? null : columns.sought.ofRow(row);
      if (from != null && !from.equals(to)) {
        byValue.remove(from, key);
      }
      if (after != null && to != null) {
        byValue.put(to, key, after);
      }
    }
    if (after == null) {
      byKey.remove(key);
    } else {
      byKey.put(key, after);
    }
  }

  @Override
  void settle() {
    removals.forEach(this::settle);
    removals.clear();
  }

  @Override
  long size() {
    return byKey.size();
  }

  @Override
  void clear() {
    removals.clear();
    unshown.clear();
    super.clear();
  }

  @Override
  long memoryBytes() {
    return super.memoryBytes() + unshown.memoryBytes();
  }

  @Override
  long diskBytes() {
    return super.diskBytes() + unshown.diskBytes();
  }

  @Override
  public void close() {
    try (unshown) {
      super.close();
    }
  }
}
