package dev.flinkpravega.sql.keyed;

import dev.flinkpravega.sql.schema.RowKey;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;

/**
 * How changes give a table's rows: a key's last change counts, and a deletion or the row before an
 * update leaves the key without a row. Batch reads, lookups, compaction and statements all use it.
 */
@Internal
public final class Fold {
  private Fold() {}

  /** Whether a key has a row after this change. That row is the change itself. */
  public static boolean leavesRow(RowData change) {
    return change.getRowKind() == RowKind.INSERT || change.getRowKind() == RowKind.UPDATE_AFTER;
  }

  /** The change that counts for each key, among changes that are in order. */
  public static Map<String, RowData> byKey(List<RowData> changes, RowKey key) {
    if (changes.size() == 1) {
      return Map.of(key.keyOf(changes.get(0)), changes.get(0));
    }
    Map<String, RowData> last = new LinkedHashMap<>();
    changes.forEach(change -> last.put(key.keyOf(change), change));
    return last;
  }
}
