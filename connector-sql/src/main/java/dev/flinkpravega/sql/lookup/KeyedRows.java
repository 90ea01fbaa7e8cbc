package dev.flinkpravega.sql.lookup;

import dev.flinkpravega.sql.keyed.Fold;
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

  KeyedRows(LookupColumns columns, long memory, Path directory) {
    super(columns, memory, directory);
  }

  /** Needs no lock. */
  byte @Nullable [] get(Object key) {
    return byKey.get(key);
  }

  /** The one place where a change meets its key's row. */
  @Override
  void apply(RowData change) {
    Object key = Objects.requireNonNull(columns.key.ofRow(change));
    if (Fold.leavesRow(change)) {
      removals.remove(key);
      show(key, change);
    } else if (removals.add(key) && removals.size() > REMOVALS_HELD) {
      Object oldest = removals.iterator().next();
      removals.remove(oldest);
      show(oldest, null);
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
    removals.forEach(key -> show(key, null));
    removals.clear();
  }

  @Override
  long size() {
    return byKey.size();
  }

  @Override
  void clear() {
    removals.clear();
    super.clear();
  }
}
