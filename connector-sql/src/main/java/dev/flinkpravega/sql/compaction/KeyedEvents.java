package dev.flinkpravega.sql.compaction;

import dev.flinkpravega.flink.FlinkInternals;
import dev.flinkpravega.source.Event;
import dev.flinkpravega.source.EventDecoder;
import dev.flinkpravega.source.ScanSettings;
import dev.flinkpravega.source.read.EventDecoding;
import dev.flinkpravega.sql.codec.Copies;
import dev.flinkpravega.sql.codec.TableDecoding;
import dev.flinkpravega.sql.keyed.RowEvent;
import dev.flinkpravega.sql.schema.RowKey;
import dev.flinkpravega.sql.schema.TableShape;
import java.io.Serializable;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/** All that a worker needs to know of the table that it compacts. */
final class KeyedEvents implements Serializable {
  private static final long serialVersionUID = 1L;

  final RowKey key;

  /** The routing key of the table's own writers. It consists of primary key columns. */
  final RowKey routingKey;

  final boolean upserts;
  final boolean packed;

  /** Null without a merge rule. */
  private final @Nullable Merging merging;

  private final ScanSettings settings;
  private final EventDecoder<RowData> decoder;
  private final RowEvent.Splitter splitter;

  KeyedEvents(
      ScanSettings settings, TableDecoding table, RowKey routingKey, @Nullable Merging merging) {
    this.merging = merging;
    this.settings = settings;
    this.routingKey = routingKey;
    TableShape shape = table.shape();
    key = new RowKey(shape.rowType(), shape.primaryKey());
    upserts = shape.kind() == TableShape.Kind.UPSERT;
    packed = shape.packsRows();
    splitter = new RowEvent.Splitter(shape);
    // Decode all columns, to refuse or skip the same events as a query of the whole table.
    decoder =
        merging != null
            ? merging.changes.decoder
            : table.decoder(
                IntStream.range(0, shape.rowType().getFieldCount())
                    .boxed()
                    .collect(Collectors.toList()),
                List.of());
  }

  /** Returns a copy of the merge logic for one worker, or null without a merge rule. */
  @Nullable Merging merging() throws Exception {
    return merging == null ? null : Copies.of(merging);
  }

  Reader open() throws Exception {
    return new Reader(
        EventDecoding.open(
            Copies.of(decoder), settings, FlinkInternals.plainContext().getMetricGroup()));
  }

  /** Decodes the table's events. Only one thread may use it. */
  final class Reader implements AutoCloseable {
    private final EventDecoding<RowData> decoding;

    private Reader(EventDecoding<RowData> decoding) {
      this.decoding = decoding;
    }

    /** Returns an event's changes, which are valid until the next call. */
    List<RowData> changesOf(Event event) {
      return decoding.decode(event);
    }

    /**
     * Splits an event into parts, which are valid until the next call. A skipped event has one
     * part, without changes.
     */
    List<RowEvent> partsOf(Event event) {
      return splitter.split(event, decoding.decode(event));
    }

    @Override
    public void close() {
      try (decoding) {
        decoding.flush();
      }
    }
  }
}
