package dev.flinkpravega.sql.index;

import com.google.common.base.Throwables;
import dev.flinkpravega.client.index.PageBuilder;
import dev.flinkpravega.client.read.EventFrames;
import dev.flinkpravega.flink.FlinkInternals;
import dev.flinkpravega.source.Event;
import dev.flinkpravega.source.EventDecoder;
import dev.flinkpravega.source.Outages;
import dev.flinkpravega.sql.codec.Copies;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.BiPredicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.Collector;

/** Decodes events, and adds the values of their indexed columns to an index page. */
final class Summariser implements Serializable {
  private static final long serialVersionUID = 1L;

  private final EventDecoder<RowData> decoder;
  private final RowData.FieldGetter[] getters;
  private final int timeField;

  Summariser(TableIndex table) {
    // Decode every column, to find each event that some query would refuse. A lenient format
    // refuses none, but might drop a record because of a column that a query does not read, so it
    // decodes only the indexed columns.
    List<Integer> decoded =
        table.lenient
            ? table.columns
            : IntStream.range(0, table.decoding.shape().rowType().getFieldCount())
                .boxed()
                .collect(Collectors.toList());
    getters =
        table.columns.stream()
            .map(
                column ->
                    RowData.createFieldGetter(
                        table.typeOf(column).copy(true), decoded.indexOf(column)))
            .toArray(RowData.FieldGetter[]::new);
    timeField = decoded.indexOf(table.timeColumn);
    decoder = table.decoding.decoder(decoded, List.of());
  }

  /**
   * Returns a function that adds an event to a page and returns whether the page is full. Only one
   * thread may use it.
   */
  BiPredicate<Event, PageBuilder> open() throws IOException {
    EventDecoder<RowData> own;
    try {
      own = Copies.of(decoder);
      own.open(FlinkInternals.plainContext());
    } catch (Exception e) {
      Throwables.throwIfUnchecked(e);
      throw new IOException("Could not open the table's format.", e);
    }
    List<RowData> rows = new ArrayList<>();
    Collector<RowData> collector = FlinkInternals.collectingInto(rows);
    return (event, page) -> {
      rows.clear();
      try {
        own.decode(event, collector);
      } catch (Exception e) {
        Outages.rethrowUnlessTheEvents(e, event);
        page.markOpaque();
        rows.clear();
      }
      rows.removeIf(Objects::isNull);
      rows.forEach(row -> add(row, page));
      return page.addEvent(
          event.offset() + EventFrames.HEADER + event.payload().length, rows.size());
    };
  }

  private void add(RowData row, PageBuilder page) {
    if (timeField >= 0 && row.isNullAt(timeField) && row.getRowKind() != RowKind.DELETE) {
      // A streaming query refuses a computed time that is NULL.
      page.markOpaque();
    }
    for (int column = 0; column < getters.length; column++) {
      Values.add(page, column, getters[column].getFieldOrNull(row));
    }
  }
}
