package dev.flinkpravega.sql.compaction;

import dev.flinkpravega.client.UnrecoverableException;
import dev.flinkpravega.client.stream.Cut;
import dev.flinkpravega.client.stream.SegmentId;
import dev.flinkpravega.client.write.EventBatch;
import dev.flinkpravega.flink.FlinkInternals;
import dev.flinkpravega.source.Event;
import dev.flinkpravega.source.ScanSettings;
import dev.flinkpravega.source.read.EventDecoding;
import dev.flinkpravega.sql.codec.TableDecoding;
import dev.flinkpravega.sql.keyed.Fold;
import dev.flinkpravega.sql.keyed.SpillingMap;
import dev.flinkpravega.sql.schema.RowKey;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;

/**
 * Where each key's latest event is, among those that it has been shown, in any order and however
 * often.
 */
final class LatestEvents implements Copier.Originals, AutoCloseable {
  private final EventDecoding<RowData> decoding;
  private final RowKey key;
  private final SpillingMap places;
  private final CopyRoutes routes;
  private boolean obsolete;
  private boolean unusual;

  LatestEvents(ScanSettings settings, TableDecoding table, SpillingMap places, CopyRoutes routes)
      throws Exception {
    this.places = places;
    this.routes = routes;
    RowType row = table.shape().rowType();
    key = new RowKey(row, table.shape().primaryKey());
    // All columns, so that it refuses or skips the same events as a query of the whole table.
    List<Integer> columns =
        IntStream.range(0, row.getFieldCount()).boxed().collect(Collectors.toList());
    decoding =
        EventDecoding.open(
            table.decoder(columns, List.of()),
            settings,
            FlinkInternals.plainContext().getMetricGroup());
  }

  @Override
  public boolean note(Event event) {
    List<RowData> changes = decoding.decode(event);
    obsolete |= changes.isEmpty();
    unusual |= changes.size() > 1 || event.payload().length > EventBatch.MAX_EVENT_BYTES;
    for (RowData change : changes) {
      String changed = key.keyOf(change);
      byte[] known = places.get(changed);
      obsolete |= known != null || !Fold.leavesRow(change);
      // Segment ids grow as a stream scales.
      if (known == null || Arrays.compareUnsigned(known, placeOf(event)) < 0) {
        places.put(changed, placeOf(event));
        routes.note(event, change);
      }
    }
    return true;
  }

  /** Whether some event could go. */
  boolean hasObsolete() {
    return obsolete;
  }

  /** Whether {@link #copyOf} might refuse one. */
  boolean hasUnusual() {
    return unusual;
  }

  /** Empty unless the event gives some key its present row. */
  Optional<Copy> copyOf(Event event) {
    List<RowData> changes = decoding.decode(event);
    Map<String, RowData> last = Fold.byKey(changes, key);
    if (last.entrySet().stream()
        .noneMatch(
            change -> Fold.leavesRow(change.getValue()) && isLatest(event, change.getKey()))) {
      return Optional.empty();
    }
    if (event.payload().length > EventBatch.MAX_EVENT_BYTES) {
      throw refusal(event, "has more than 8 MiB, and cannot be appended on a condition");
    }
    Copy copy =
        new Copy(
            event,
            List.copyOf(last.keySet()),
            changes.stream().mapToDouble(routes::hashOf).toArray());
    return Optional.of(copy).filter(this::isDue);
  }

  @Override
  public SegmentId target(Copy copy, Cut tail) {
    return routes.target(copy, tail);
  }

  @Override
  public boolean isDue(Copy copy) {
    long current = copy.keys.stream().filter(changed -> isLatest(copy.event, changed)).count();
    if (current > 0 && current < copy.keys.size()) {
      throw refusal(
          copy.event, "holds several keys, and a copy would undo the later changes of some");
    }
    return current > 0;
  }

  private boolean isLatest(Event event, String changed) {
    return Arrays.equals(places.get(changed), placeOf(event));
  }

  private static byte[] placeOf(Event event) {
    return ByteBuffer.allocate(2 * Long.BYTES)
        .putLong(event.segment())
        .putLong(event.offset())
        .array();
  }

  static UnrecoverableException refusal(Event event, String reason) {
    return new UnrecoverableException(
        String.format(
            "Stream '%s' was not compacted, and has all its events: the one at offset %d of segment %d %s. While nothing else uses the table, REPLACE TABLE AS SELECT from itself leaves one event for each key.",
            event.stream(), event.offset(), event.segment(), reason));
  }

  @Override
  public void close() {
    try (decoding) {
      decoding.flush();
    }
  }
}
