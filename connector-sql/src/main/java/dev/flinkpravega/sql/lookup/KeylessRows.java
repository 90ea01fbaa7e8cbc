package dev.flinkpravega.sql.lookup;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.common.primitives.Longs;
import dev.flinkpravega.sql.keyed.Fold;
import java.nio.file.Path;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/**
 * The rows of a table without a primary key, including duplicates. A retraction removes one equal
 * row, so a table of changes also counts the occurrences of each row.
 */
final class KeylessRows extends CopiedRows {
  private long added;

  /**
   * A retraction that is held back until the next change, which may be the other half of its
   * update.
   */
  private @Nullable RowData retraction;

  KeylessRows(LookupColumns columns, long memory, Path directory) {
    super(columns, memory, directory);
  }

  @Override
  void apply(RowData change) {
    settle();
    if (Fold.leavesRow(change)) {
      change(change, true);
    } else {
      retraction = change;
    }
  }

  @Override
  void settle() {
    if (retraction != null) {
      change(retraction, false);
    }
    retraction = null;
  }

  private void change(RowData row, boolean adds) {
    Object value = columns.sought.ofRow(row);
    if (value == null) {
      return;
    }
    byte[] content = bytes.of(row);
    if (columns.onlyInserts) {
      byValue.put(value, added++, content);
      return;
    }
    String text = new String(content, ISO_8859_1);
    byte[] counted = byKey.get(text);
    long count = counted == null ? 0 : Longs.fromByteArray(counted);
    if (adds) {
      byValue.put(value, count++ + ":" + text, content);
    } else if (count > 0) {
      byValue.remove(value, --count + ":" + text);
    }
    if (count == 0) {
      byKey.remove(text);
    } else {
      byKey.put(text, Longs.toByteArray(count));
    }
  }

  @Override
  long size() {
    return byValue.size();
  }

  @Override
  void clear() {
    retraction = null;
    super.clear();
  }
}
