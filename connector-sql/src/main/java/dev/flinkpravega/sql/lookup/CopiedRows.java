package dev.flinkpravega.sql.lookup;

import dev.flinkpravega.flink.table.RowBytes;
import dev.flinkpravega.sql.keyed.SpillingMap;
import dev.flinkpravega.sql.keyed.SpillingMultimap;
import java.nio.file.Path;
import java.util.function.Predicate;
import org.apache.flink.table.data.RowData;

/**
 * The rows of a {@link TableCopy}: a map for applying changes, and a multimap by lookup value. The
 * copy locks this object to change or visit it. The methods that report sizes do not need that
 * lock.
 */
abstract class CopiedRows implements AutoCloseable {
  final LookupColumns columns;
  final RowBytes bytes;
  final SpillingMap byKey;
  final SpillingMultimap byValue;

  CopiedRows(LookupColumns columns, long memory, Path directory) {
    this.columns = columns;
    bytes = new RowBytes(columns.type);
    long forKeys = columns.findsOneRow() ? memory : columns.onlyInserts ? 0 : memory / 2;
    byKey = new SpillingMap(forKeys, directory);
    byValue = new SpillingMultimap(memory - forKeys, directory);
  }

  /**
   * Applies a change. A deletion may take effect only at {@link #settle}, because an update can be
   * a deletion and an insertion in two events, and no lookup may see the gap between them.
   */
  abstract void apply(RowData change);

  /**
   * Applies the deletions that were held back. Called when the copy has reached the stream's tail.
   */
  abstract void settle();

  abstract long size();

  final void visit(Object value, Predicate<byte[]> visitor) {
    byValue.visit(value, visitor);
  }

  void clear() {
    byKey.clear();
    byValue.clear();
  }

  long memoryBytes() {
    return byKey.memoryBytes() + byValue.memoryBytes();
  }

  long diskBytes() {
    return byKey.diskBytes() + byValue.diskBytes();
  }

  @Override
  public void close() {
    try (byKey) {
      byValue.close();
    }
  }
}
