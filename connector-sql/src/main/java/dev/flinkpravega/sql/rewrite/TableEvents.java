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

/**
 * Decodes a table's events into changes and encodes its rows as events, outside any source or sink.
 */
@Internal
public final class TableEvents implements Merging.Encoder {
  private static final long serialVersionUID = 1L;

  final RowType type;
  final RowKey key;

  /** Whether an event replaces its key's row, with no need for the row before. */
  final boolean goesByKey;

  /**
   * Whether each event is a plain row, as in an upsert table, and so can be written again
   * unchanged.
   */
  final boolean holdsRows;

  /** Whether queries skip an event that cannot be decoded. */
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

  /** {@code packing} is null unless the format's rows are packed into Arrow events. */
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
    // Decode all columns, so that the same events are refused as in a query of the whole table.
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

  /** Returns the layout of the changes. Only for a table with a merge rule. */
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

  /**
   * Returns how rows are merged, for a table with a merge rule. The check may refuse an event whose
   * rows are encoded again.
   */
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

  /** Visits the {@link RowEvent}s between two stream cuts, in order for each key. */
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

  /** Returns the hash of the row's routing key. */
  double hashOf(RowData row) {
    if (hasher == null) {
      hasher = new KeyHasher();
    }
    return hasher.hash(Objects.requireNonNull(routingKey).keyOf(row));
  }

  /** Returns a fingerprint of an event or a row. It is never 0, which stands for no event. */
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
