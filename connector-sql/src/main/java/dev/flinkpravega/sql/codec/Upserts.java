package dev.flinkpravega.sql.codec;

import dev.flinkpravega.sql.schema.TableShape;
import java.util.List;
import java.util.Objects;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;

/** Turns decoded rows into upserts and deletions, which are applied by primary key alone. */
final class Upserts {
  private Upserts() {}

  /**
   * Sets the row kinds of an upsert table by its delete field. The index is -1 for events without
   * that field.
   */
  static RowDecoder.Changes byDeleteField(int field) {
    return rows -> {
      rows.removeIf(Objects::isNull);
      for (RowData row : rows) {
        boolean deleted = field >= 0 && !row.isNullAt(field) && row.getBoolean(field);
        row.setRowKind(deleted ? RowKind.DELETE : RowKind.UPDATE_AFTER);
      }
    };
  }

  /**
   * Sets the row kinds for a changelog format whose rows begin with these columns. An UPDATE_BEFORE
   * is dropped, unless the update changes the key; then it becomes a deletion.
   */
  static RowDecoder.Changes ofChangelog(TableShape shape, List<Integer> columns) {
    RowData.FieldGetter[] key =
        shape.primaryKey().stream()
            .map(
                column ->
                    RowData.createFieldGetter(
                        shape.rowType().getTypeAt(column).copy(true), columns.indexOf(column)))
            .toArray(RowData.FieldGetter[]::new);
    return rows -> {
      rows.removeIf(Objects::isNull);
      for (int i = rows.size() - 1; i >= 0; i--) {
        RowData row = rows.get(i);
        if (row.getRowKind() != RowKind.UPDATE_BEFORE) {
          continue;
        }
        RowData next = i + 1 < rows.size() ? rows.get(i + 1) : null;
        if (next != null && next.getRowKind() == RowKind.UPDATE_AFTER && keeps(key, row, next)) {
          rows.remove(i);
        } else {
          row.setRowKind(RowKind.DELETE);
        }
      }
    };
  }

  /**
   * Whether an update keeps its key. A key column that is NULL in the before-image counts as
   * unchanged.
   */
  private static boolean keeps(RowData.FieldGetter[] key, RowData before, RowData after) {
    for (RowData.FieldGetter part : key) {
      Object old = part.getFieldOrNull(before);
      if (old != null && !Objects.deepEquals(old, part.getFieldOrNull(after))) {
        return false;
      }
    }
    return true;
  }
}
