package dev.flinkpravega.sql.rewrite;

import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.history.EventSink;
import dev.flinkpravega.client.history.NewRows;
import dev.flinkpravega.client.history.Span;
import dev.flinkpravega.client.stream.CutGeometry;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.source.scan.Ranges;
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

  /**
   * @param events null for a table without a routing key
   */
  public EarlierRows(PravegaConnection connection, Span span, @Nullable TableEvents events) {
    this.connection = connection;
    this.span = span;
    this.events = events;
  }

  /** An event goes where its routing key leads, or else to a segment that follows its own. */
  @Override
  public void writeTo(EventSink out) {
    CutGeometry geometry = new CutGeometry(connection);
    Ranges.readInOrder(
        connection,
        span.start,
        span.end,
        event -> {
          SegmentId origin = new SegmentId(event.stream(), event.segment());
          List<RowData> changes = events == null ? null : events.changesOf(event);
          out.add(
              events == null || changes == null || changes.isEmpty()
                  ? geometry.middle(origin)
                  : events.hashOf(changes.get(0)),
              event.payload());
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
