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

/** The row of each primary key and, for lookups by anything else, those rows by that value. */
final class KeyedRows extends CopiedRows {
  private static final int REMOVALS_HELD = 10_000;

  /** Keys that have no row any more, though lookups still find the one that they had. */
  private final Set<Object> removals = new LinkedHashSet<>();

  /**
   * Under a merge rule, the states that are not what lookups find: those of the removals, and the
   * deletions that keep their sequence values.
   */
  private final SpillingMap unshown;

  KeyedRows(LookupColumns columns, long memory, Path directory) {
    super(columns, columns.merged == null ? memory : memory - memory / 4, directory);
    unshown = new SpillingMap(memory / 4, directory);
  }

  /** Needs no lock. */
  byte @Nullable [] get(Object key) {
    return byKey.get(key);
  }

  /** The one place where a change meets its key's row. */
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

  /** The key's new row; null if the change may show only when the key is settled. */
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

  /** Shows what a deletion has left, which under a merge rule may be some columns. */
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
