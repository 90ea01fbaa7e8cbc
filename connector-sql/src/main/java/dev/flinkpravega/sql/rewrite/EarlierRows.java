package dev.flinkpravega.sql.rewrite;

import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.history.EventSink;
import dev.flinkpravega.client.history.NewRows;
import dev.flinkpravega.client.history.Span;
import dev.flinkpravega.client.stream.CutGeometry;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.client.write.StoredRow;
import dev.flinkpravega.source.scan.Ranges;
import dev.flinkpravega.sql.keyed.RowEvent;
import java.util.List;
import java.util.function.Consumer;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/** The events that gave a table its rows at an earlier time, for a restore. */
@Internal
public final class EarlierRows implements NewRows {
  private final PravegaConnection connection;
  private final Span span;
  private final @Nullable TableEvents events;

  /** {@code events} is null for a table whose events have no routing key and are not packed. */
  public EarlierRows(PravegaConnection connection, Span span, @Nullable TableEvents events) {
    this.connection = connection;
    this.span = span;
    this.events = events;
  }

  /** Routes each event by its routing key, or else to a segment that succeeds its original one. */
  @Override
  public void writeTo(EventSink out) {
    CutGeometry geometry = new CutGeometry(connection);
    Ranges.readInOrder(
        connection,
        span.start,
        span.end,
        event -> {
          double middle = geometry.middle(new SegmentId(event.stream(), event.segment()));
          if (events == null) {
            out.add(StoredRow.of(null, event.payload()).routedBy(middle));
            return;
          }
          for (RowEvent part : events.partsOf(event)) {
            List<RowData> changes = part.changes;
            out.add(
                part.stored()
                    .routedBy(
                        !events.hasRoutingKey() || changes == null || changes.isEmpty()
                            ? middle
                            : events.hashOf(changes.get(0))));
          }
        });
  }

  @Override
  public void forEach(Consumer<byte[]> action) {
    Ranges.readInOrder(connection, span.start, span.end, event -> action.accept(event.payload()));
  }

  @Override
  public boolean areEarlierEvents() {
    return true;
  }
}
