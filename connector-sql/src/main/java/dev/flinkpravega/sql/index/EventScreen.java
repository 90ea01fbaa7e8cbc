package dev.flinkpravega.sql.index;

import dev.flinkpravega.client.index.Bounds;
import dev.flinkpravega.source.Event;
import dev.flinkpravega.sql.arrow.EventStatistics;
import dev.flinkpravega.sql.schema.RowRules;
import dev.flinkpravega.sql.schema.TableShape;
import java.io.IOException;
import java.io.Serializable;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;

/**
 * Returns an event's statistics only if the scan is sure to decode that event without an error. All
 * other events go to the decoder, so skipping never hides a bad event. Immutable.
 */
@Internal
public final class EventScreen implements Serializable {
  private static final long serialVersionUID = 1L;

  private final RowType fields;

  /** The fields that the scan decodes, and those of them that must have a value. */
  private final TreeSet<Integer> decoded;

  private final TreeSet<Integer> required;
  private final boolean needsEveryField;
  private final boolean canTell;
  private final int maxEventBytes;

  /** Creates a screen for a scan of these physical columns. */
  public EventScreen(TableIndex table, List<Integer> columns) {
    TableShape shape = table.decoding.shape();
    fields = (RowType) shape.eventFields().getLogicalType();
    required = RowRules.columnsWithRules(shape).collect(Collectors.toCollection(TreeSet::new));
    decoded = new TreeSet<>(columns);
    decoded.addAll(required);
    if (shape.kind() == TableShape.Kind.UPSERT) {
      decoded.add(fields.getFieldCount() - 1);
    }
    needsEveryField = table.needsEveryField;
    canTell =
        table.usesEventStatistics()
            && required.stream().map(fields::getTypeAt).noneMatch(EventScreen::hasInnerRule);
    maxEventBytes = shape.maxEventBytes();
  }

  /**
   * Whether the type has a nested NOT NULL field. Statistics count only the NULLs of top-level
   * columns.
   */
  private static boolean hasInnerRule(LogicalType type) {
    return type.getChildren().stream()
        .anyMatch(inner -> !inner.isNullable() || hasInnerRule(inner));
  }

  Optional<EventStatistics> statisticsOf(Event event) {
    try {
      return canTell
          ? EventStatistics.of(event.payload(), maxEventBytes).filter(this::isSound)
          : Optional.empty();
    } catch (IOException damaged) {
      return Optional.empty();
    }
  }

  private boolean isSound(EventStatistics event) {
    for (int index : decoded) {
      RowType.RowField field = fields.getFields().get(index);
      OptionalInt nulls = event.nulls(field.getName(), field.getType());
      if (nulls.isEmpty()
          || (nulls.getAsInt() > 0 && required.contains(index))
          || (needsEveryField && !event.has(field.getName()))) {
        return false;
      }
    }
    return true;
  }

  Optional<EventStatistics.Column> column(EventStatistics event, String name) {
    return event.column(name, fields.getTypeAt(fields.getFieldIndex(name)));
  }

  Optional<Bounds> bounds(EventStatistics event, String name) {
    return column(event, name).flatMap(column -> Values.boundsOf(column, event.rows()));
  }
}
