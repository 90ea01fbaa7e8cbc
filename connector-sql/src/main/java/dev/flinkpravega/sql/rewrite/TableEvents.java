package dev.flinkpravega.sql.rewrite;

import com.google.common.hash.Hashing;
import dev.flinkpravega.arrow.Packing;
import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.connection.PravegaConnection;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.write.KeyHasher;
import dev.flinkpravega.client.write.StoredRow;
import dev.flinkpravega.flink.FlinkInternals;
import dev.flinkpravega.source.Event;
import dev.flinkpravega.source.EventCheck;
import dev.flinkpravega.source.EventDecoder;
import dev.flinkpravega.source.Outages;
import dev.flinkpravega.source.scan.Ranges;
import dev.flinkpravega.sql.codec.Parts;
import dev.flinkpravega.sql.codec.RowEncoder;
import dev.flinkpravega.sql.codec.TableDecoding;
import dev.flinkpravega.sql.compaction.Merging;
import dev.flinkpravega.sql.keyed.MergedChanges;
import dev.flinkpravega.sql.keyed.RowEvent;
import dev.flinkpravega.sql.schema.RowKey;
import dev.flinkpravega.sql.schema.TableShape;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.serialization.SerializationSchema;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/** Turns a table's events into changes and its rows into events, outside any source or sink. */
@Internal
public final class TableEvents implements Merging.Encoder {
  private static final long serialVersionUID = 1L;

  final RowType type;
  final RowKey key;

  /** Whether an event replaces its key's row, with no need for the row before. */
  final boolean goesByKey;

  /** Whether an event is no more than a row, which can be written again as it is. */
  final boolean holdsRows;

  /** Whether queries go on without an event that cannot be decoded. */
  final boolean skipsErrors;

  private final @Nullable MergedChanges merged;
  private final EventDecoder<RowData> decoder;
  private final SerializationSchema<RowData> encoder;
  private final @Nullable Packing packing;
  private final RowEvent.Splitter splitter;
  private final @Nullable RowKey routingKey;
  private transient @Nullable KeyHasher hasher;
  private transient boolean decodes;
  private transient boolean encodes;

  /** The packing is null unless the format gives rows for it. */
  public TableEvents(
      TableDecoding decoding,
      SerializationSchema<RowData> format,
      @Nullable Packing packing,
      @Nullable RowKey routingKey,
      boolean skipsErrors) {
    TableShape shape = decoding.shape();
    this.packing = packing;
    splitter = new RowEvent.Splitter(shape);
    type = shape.rowType();
    key = new RowKey(type, shape.primaryKey());
    goesByKey = shape.changesGoByKey();
    holdsRows = shape.kind() == TableShape.Kind.UPSERT;
    this.skipsErrors = skipsErrors;
    this.routingKey = routingKey;
    // All columns, so that it refuses the same events as a query of the whole table.
    merged = shape.merges() ? MergedChanges.ofTable(decoding, List.of()) : null;
    decoder =
        merged != null
            ? merged.decoder
            : decoding.decoder(
                IntStream.range(0, type.getFieldCount()).boxed().collect(Collectors.toList()),
                List.of());
    encoder = new RowEncoder(format, shape, holdsRows, merged == null ? null : Parts.marked(shape));
  }

  boolean merges() {
    return merged != null;
  }

  /** For a table with a merge rule. */
  MergedChanges merged() {
    return Objects.requireNonNull(merged);
  }

  /** As {@link #read}, but gives each change with its key. */
  void readChanges(
      PravegaConnection connection, Cut from, Cut until, BiConsumer<String, RowData> visitor) {
    read(
        connection,
        from,
        until,
        event ->
            Objects.requireNonNullElse(event.changes, List.<RowData>of())
                .forEach(change -> visitor.accept(key.keyOf(change), change)));
  }

  /** For a table with a merge rule. The check may refuse an event whose rows are written anew. */
  public Merging merging(EventCheck check) {
    return new Merging(merged(), this, check);
  }

  @Override
  public StoredRow encodeWhole(RowData change) {
    return encode(change, change.getRowKind()).routedBy(hashOf(change));
  }

  List<RowEvent> partsOf(Event event) {
    return splitter.split(event, changesOf(event));
  }

  /** Gives the parts of the events between two cuts, a key's in their order. */
  void read(PravegaConnection connection, Cut from, Cut until, Consumer<RowEvent> visitor) {
    if (!from.equals(until)) {
      Ranges.read(
          connection,
          from,
          until,
          event -> {
            partsOf(event).forEach(visitor);
            return true;
          });
    }
  }

  List<RowData> changesOrNone(Event event) {
    return Objects.requireNonNullElse(changesOf(event), List.of());
  }

  /** Null if the event cannot be decoded. */
  @Nullable List<RowData> changesOf(Event event) {
    if (!decodes) {
      open(() -> decoder.open(FlinkInternals.plainContext()));
      decodes = true;
    }
    List<RowData> changes = new ArrayList<>(1);
    try {
      decoder.decode(event, FlinkInternals.collectingInto(changes));
    } catch (Exception e) {
      Outages.rethrowUnlessTheEvents(e, event);
      return null;
    }
    changes.removeIf(Objects::isNull);
    return changes;
  }

  StoredRow encode(RowData row, RowKind kind) {
    if (!encodes) {
      open(() -> encoder.open(FlinkInternals.plainEncodingContext()));
      encodes = true;
    }
    row.setRowKind(kind);
    byte[] bytes = encoder.serialize(row);
    return StoredRow.of(packing != null && Packing.isRow(bytes, 0) ? packing : null, bytes);
  }

  boolean hasRoutingKey() {
    return routingKey != null;
  }

  /** Of the row's routing key. */
  double hashOf(RowData row) {
    if (hasher == null) {
      hasher = new KeyHasher();
    }
    return hasher.hash(Objects.requireNonNull(routingKey).keyOf(row));
  }

  /** Tells an event or a row from others. It is never 0, which stands for none. */
  static long digestOf(StoredRow row) {
    return Hashing.farmHashFingerprint64().hashBytes(row.bytes()).asLong() | 1;
  }

  private interface Opening {
    void run() throws Exception;
  }

  private static void open(Opening opening) {
    try {
      opening.run();
    } catch (Exception e) {
      throw new PravegaException("Could not open the table's format: " + e.getMessage(), e);
    }
  }
}
