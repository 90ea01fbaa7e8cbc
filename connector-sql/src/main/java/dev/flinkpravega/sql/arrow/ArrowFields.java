package dev.flinkpravega.sql.arrow;

import dev.flinkpravega.arrow.ArrowEvent;
import dev.flinkpravega.arrow.Column;
import dev.flinkpravega.arrow.Field;
import dev.flinkpravega.sql.json.JsonFields;
import dev.flinkpravega.sql.schema.FieldFinder;
import dev.flinkpravega.sql.schema.TableShape;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.RowType;

/** Finds the fields of a {@code pravega-arrow} table's events that have a value and no column. */
@Internal
public final class ArrowFields implements FieldFinder {
  private static final long serialVersionUID = 1L;

  private final Field declared;
  private final JsonFields json;
  private final int limit;

  public ArrowFields(TableShape shape) {
    RowType row = (RowType) shape.eventFields().getLogicalType();
    declared = ArrowTypes.schemaOf(row);
    json = new JsonFields(row, false);
    limit = shape.maxEventBytes();
  }

  @Override
  public Optional<String> undeclaredIn(byte[] bytes) throws IOException {
    if (!ArrowEvent.isArrow(bytes)) {
      return json.undeclaredIn(bytes);
    }
    ArrowEvent event = ArrowEvent.parse(bytes, limit);
    List<Field> stored = event.schema().children();
    Optional<String> found = Optional.empty();
    for (int i = 0; found.isEmpty() && i < stored.size(); i++) {
      int index = declared.indexOf(stored.get(i).name);
      if (index < 0 || !stored.get(i).equals(declared.children().get(index))) {
        found = inField(event.column(i), declared);
      }
    }
    return found;
  }

  /**
   * Finds an undeclared field in this column, given the struct that the table declares around it.
   */
  private static Optional<String> inField(Column column, Field parent) {
    String name = column.field.name;
    int index = parent.indexOf(name);
    return index < 0
        ? Optional.of(name).filter(any -> column.countNulls() < column.length)
        : inside(column, parent.children().get(index)).map(inner -> name + "." + inner);
  }

  private static Optional<String> inside(Column column, Field declared) {
    // A column of another type is skipped here, because the decoder reports it.
    if (column.field.kind != declared.kind || column.children.isEmpty()) {
      return Optional.empty();
    } else if (declared.kind == Field.Kind.STRUCT) {
      return column.children.stream()
          .flatMap(child -> inField(child, declared).stream())
          .findFirst();
    }
    Column items = column.children.get(0);
    Field item = declared.children().get(0);
    return declared.kind == Field.Kind.LIST
        ? inside(items, item)
        : inside(items.children.get(0), item.children().get(0))
            .or(() -> inside(items.children.get(1), item.children().get(1)));
  }
}
