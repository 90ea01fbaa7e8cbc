package dev.flinkpravega.sql.codec;

import dev.flinkpravega.sql.schema.TableShape;
import java.util.List;
import java.util.Objects;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;

/** Makes decoded rows into changes that go by the key alone: upserts and deletions. */
final class Upserts {
  private Upserts() {}

  /** For an upsert table. The field's index is -1 for events without one. */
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
   * For a changelog format whose rows begin with these columns. The row before an update matters
   * only where the update changes the key, and is then a deletion.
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

  /** A part of the key that the row before leaves out has not changed. */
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
