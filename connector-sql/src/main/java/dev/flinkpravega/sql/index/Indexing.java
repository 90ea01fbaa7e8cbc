package dev.flinkpravega.sql.index;

import com.google.common.collect.Maps;
import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.StreamName;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.connection.SideBySide;
import dev.flinkpravega.client.connection.UnreachableException;
import dev.flinkpravega.client.index.IndexWriter;
import dev.flinkpravega.client.index.Indexes;
import dev.flinkpravega.client.index.PageBuilder;
import dev.flinkpravega.client.index.StreamIndex;
import dev.flinkpravega.client.read.EventFrames;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.client.stream.Streams;
import dev.flinkpravega.flink.FlinkInternals;
import dev.flinkpravega.source.Event;
import dev.flinkpravega.source.EventDecoder;
import dev.flinkpravega.source.Outages;
import dev.flinkpravega.source.plan.SegmentRanges;
import dev.flinkpravega.source.scan.Ranges;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.Collector;

/** Brings a table's index of one stream up to the tail, several segments at a time. */
@Internal
public final class Indexing {
  private static final int MOST_TRIES = 10;
  private static final int THREADS = Math.min(4, Runtime.getRuntime().availableProcessors());

  private final PravegaConnection connection;
  private final TableIndex table;
  private final StreamName stream;

  public Indexing(PravegaConnection connection, TableIndex table, StreamName stream) {
    this.connection = connection;
    this.table = table;
    this.stream = stream;
  }

  /** Returns the whole index. */
  public StreamIndex run() throws InterruptedException {
    Streams streams = new Streams(connection);
    try (Indexes indexes = new Indexes(connection)) {
      IndexWriter writer = new IndexWriter(indexes, stream, table.description());
      for (int tries = 1; ; tries++) {
        Cut head = streams.head(stream);
        try {
          extend(writer, new SegmentRanges(connection, head, null));
          return writer.index();
        } catch (PravegaException e) {
          // The retention policy may have removed what was being read.
          if (tries == MOST_TRIES
              || e instanceof UnreachableException
              || streams.head(stream).equals(head)) {
            throw e;
          }
        }
      }
    }
  }

  private void extend(IndexWriter writer, SegmentRanges history) throws InterruptedException {
    writer.trim(new TreeMap<>(Maps.toMap(history.segments(), history::start)));
    SideBySide.run(
        connection,
        writer.behind(Maps.toMap(history.segments(), history::end)),
        THREADS,
        segment -> {
          Summariser summariser = new Summariser();
          long end = history.end(segment);
          writer.extend(
              segment,
              history.start(segment),
              end,
              page ->
                  Ranges.read(
                      connection,
                      new SegmentId(stream, segment),
                      page.end(),
                      end,
                      event -> !summariser.add(event, page)));
        });
  }

  private final class Summariser {
    private final EventDecoder<RowData> decoder;
    private final RowData.FieldGetter[] getters;
    private final int timeField;
    private final List<RowData> rows = new ArrayList<>();
    private final Collector<RowData> collector = FlinkInternals.collectingInto(rows);

    Summariser() throws IOException {
      // Every column, to find each event that some query would refuse. A lenient format refuses
      // none, but might leave out a record for the sake of a column that a query does not read.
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
      synchronized (table) {
        decoder = table.decoding.decoder(decoded, List.of());
        try {
          decoder.open(FlinkInternals.plainContext());
        } catch (Exception e) {
          throw new IOException("Could not open the table's format.", e);
        }
      }
    }

    /** Returns whether the page is full. */
    boolean add(Event event, PageBuilder page) {
      rows.clear();
      try {
        decoder.decode(event, collector);
      } catch (Exception e) {
        Outages.rethrowUnlessTheEvents(e, event);
        page.markOpaque();
        rows.clear();
      }
      rows.removeIf(Objects::isNull);
      for (RowData row : rows) {
        if (timeField >= 0 && row.isNullAt(timeField) && row.getRowKind() != RowKind.DELETE) {
          // A streaming query refuses a computed time that is NULL.
          page.markOpaque();
        }
        for (int column = 0; column < getters.length; column++) {
          Values.add(page, column, getters[column].getFieldOrNull(row));
        }
      }
      return page.addEvent(
          event.offset() + EventFrames.HEADER + event.payload().length, rows.size());
    }
  }
}
