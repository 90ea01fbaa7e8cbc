package dev.flinkpravega.sql.rewrite;

import com.google.common.hash.Hashing;
import dev.flinkpravega.client.PravegaException;
import dev.flinkpravega.client.write.KeyHasher;
import dev.flinkpravega.flink.FlinkInternals;
import dev.flinkpravega.source.Event;
import dev.flinkpravega.source.EventDecoder;
import dev.flinkpravega.source.Outages;
import dev.flinkpravega.sql.codec.RowEncoder;
import dev.flinkpravega.sql.codec.TableDecoding;
import dev.flinkpravega.sql.keyed.Fold;
import dev.flinkpravega.sql.schema.RowKey;
import dev.flinkpravega.sql.schema.TableShape;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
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
public final class TableEvents implements Serializable {
  private static final long serialVersionUID = 1L;

  final RowType type;
  final RowKey key;

  /** Whether an event replaces its key's row, with no need for the row before. */
  final boolean goesByKey;

  /** Whether an event is no more than a row, which can be written again as it is. */
  final boolean holdsRows;

  /** Whether queries go on without an event that cannot be decoded. */
  final boolean skipsErrors;

  private final EventDecoder<RowData> decoder;
  private final SerializationSchema<RowData> encoder;
  private final RowKey routingKey;
  private transient @Nullable KeyHasher hasher;
  private transient boolean decodes;
  private transient boolean encodes;

  public TableEvents(
      TableDecoding decoding,
      SerializationSchema<RowData> format,
      RowKey routingKey,
      boolean skipsErrors) {
    TableShape shape = decoding.shape();
    type = shape.rowType();
    key = new RowKey(type, shape.primaryKey());
    goesByKey = shape.changesGoByKey();
    holdsRows = shape.kind() == TableShape.Kind.UPSERT;
    this.skipsErrors = skipsErrors;
    this.routingKey = routingKey;
    // All columns, so that it refuses the same events as a query of the whole table.
    decoder =
        decoding.decoder(
            IntStream.range(0, type.getFieldCount()).boxed().collect(Collectors.toList()),
            List.of());
    encoder = new RowEncoder(format, shape, holdsRows);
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

  /** The change that counts for each key. An event that cannot be decoded gives no reader a row. */
  Map<String, RowData> byKey(Event event) {
    List<RowData> changes = changesOf(event);
    return changes == null ? Map.of() : Fold.byKey(changes, key);
  }

  byte[] eventOf(RowData row, RowKind kind) {
    if (!encodes) {
      open(() -> encoder.open(FlinkInternals.plainEncodingContext()));
      encodes = true;
    }
    row.setRowKind(kind);
    return encoder.serialize(row);
  }

  /** Of the row's routing key. */
  double hashOf(RowData row) {
    if (hasher == null) {
      hasher = new KeyHasher();
    }
    return hasher.hash(routingKey.keyOf(row));
  }

  /** Tells an event from others. It is never 0, which stands for no event. */
  static long digestOf(byte[] event) {
    return Hashing.farmHashFingerprint64().hashBytes(event).asLong() | 1;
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
