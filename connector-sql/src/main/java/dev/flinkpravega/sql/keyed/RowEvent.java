package dev.flinkpravega.sql.keyed;

import com.google.common.base.Suppliers;
import dev.flinkpravega.arrow.ArrowEvent;
import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.client.write.StoredRow;
import dev.flinkpravega.source.Event;
import dev.flinkpravega.source.Outages;
import dev.flinkpravega.sql.schema.RowKey;
import dev.flinkpravega.sql.schema.TableShape;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/**
 * The smallest unit of a stream that can be rewritten alone: an event, or one row of an Arrow
 * event. Statements and compaction work on these, so they need no special case for a format that
 * packs rows. Not thread-safe.
 */
@Internal
public final class RowEvent {
  /** Splits a table's events into {@link RowEvent}s. */
  public static final class Splitter implements Serializable {
    private static final long serialVersionUID = 1L;

    private final boolean packed;
    private final int limit;

    public Splitter(TableShape shape) {
      packed = shape.packsRows();
      limit = shape.maxEventBytes();
    }

    /**
     * Returns the event's units in their order.
     *
     * @param changes the rows that the table decodes from the event; null if it cannot decode it
     */
    public List<RowEvent> split(Event event, @Nullable List<RowData> changes) {
      if (!packed || changes == null || changes.isEmpty() || !ArrowEvent.isArrow(event.payload())) {
        return List.of(new RowEvent(event, 0, changes, () -> StoredRow.of(null, event.payload())));
      }
      // Unpack only when a stored row is needed. That row includes the undeclared columns.
      Supplier<IntFunction<StoredRow>> rows = Suppliers.memoize(() -> unpack(event));
      List<RowEvent> parts = new ArrayList<>(changes.size());
      for (RowData change : changes) {
        int index = parts.size();
        parts.add(new RowEvent(event, index, List.of(change), () -> rows.get().apply(index)));
      }
      return parts;
    }

    private IntFunction<StoredRow> unpack(Event event) {
      try {
        return StoredRow.rowsOf(ArrowEvent.parse(event.payload(), limit));
      } catch (IOException e) {
        throw new UnrecoverableException(
            "Could not copy the rows of " + Outages.describe(event) + ": " + e.getMessage(), e);
      }
    }
  }

  public final SegmentId segment;
  public final long offset;

  /** The index of this row within its event. */
  public final int index;

  /** Null if the event cannot be decoded. */
  public final @Nullable List<RowData> changes;

  private final Supplier<StoredRow> stored;

  private RowEvent(
      Event event, int index, @Nullable List<RowData> changes, Supplier<StoredRow> stored) {
    segment = new SegmentId(event.stream(), event.segment());
    offset = event.offset();
    this.index = index;
    this.changes = changes;
    this.stored = stored;
  }

  /**
   * Returns each key's last change. Empty if the event cannot be decoded, because no reader gets a
   * row from it.
   */
  public Map<String, RowData> byKey(RowKey key) {
    return changes == null ? Map.of() : Fold.byKey(changes, key);
  }

  public StoredRow stored() {
    return stored.get();
  }
}
